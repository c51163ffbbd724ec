/* Workloads in CSV, and beneath them compression and encodings. The selector's bits are options. */
#include "fuzz/support/workloads.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const columns[] = {"gpus=cards", "start="};
    static const date_order orders[] = {DATES_DAY_FIRST, DATES_BY_CONTENT, DATES_BY_CONTENT,
                                        DATES_MONTH_FIRST};
    sample given = {bytes, length};
    char bits = sample_take_selector(&given);
    input *source = sample_open(given);
    if (source)
        check_workload(source, (workload_options){.columns = columns,
                                                  .column_count = bits & 4 ? COUNT_OF(columns) : 0,
                                                  .dates = orders[bits & 3],
                                                  .keep_cpu_jobs = !(bits & 8)});
    input_close(source);
    return 0;
}
