#include "report/html/time_plot.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/arithmetic.h"
#include "report/html/html_escape.h"

static long zone_offset(time_t when)
{
    struct tm local = {0};
    (void)localtime_r(&when, &local);
    return local.tm_gmtoff;
}

/* The first second with another offset than `before` has, given that `after` has one. */
static time_t zone_change(time_t before, time_t after)
{
    long offset = zone_offset(before);
    while (after - before > 1) {
        time_t middle = before + (after - before) / 2;
        *(zone_offset(middle) == offset ? &before : &after) = middle;
    }
    return after;
}

/* The C library does not list a zone's changes, so they are looked for. In a period of over 16
 * years, two that are a month apart may be missed. */
static void append_offsets(text *out, time_t begin, time_t end)
{
    enum { PROBES = 200 };
    time_t stride = divide_up(end - begin, PROBES);
    text_printf(out, ",\"offsets\":[[%" PRId64 ",%ld]", (int64_t)begin, zone_offset(begin));
    for (time_t from = begin; from < end; from += stride) {
        long next = zone_offset(from + stride);
        if (next != zone_offset(from))
            text_printf(out, ",[%" PRId64 ",%ld]", (int64_t)zone_change(from, from + stride), next);
    }
    text_append(out, "]");
}

void period_append_json(text *out, period shown)
{
    text_printf(out, "{\"begin\":%.15g,\"end\":%.15g", (double)shown.begin / SECOND,
                (double)shown.end / SECOND);
    if (shown.dated)
        append_offsets(out, shown.begin / SECOND, shown.end / SECOND);
    text_append(out, "}");
}

void means_append_json(text *out, const double *means, int count)
{
    text_append(out, "[");
    for (int i = 0; i < count; i++) {
        double parts = means[i] < 1 ? 100 : means[i] < 100 ? 10 : 1;
        text_printf(out, "%s%.10g", i ? "," : "", fabs(round(parts * means[i]) / parts));
    }
    text_append(out, "]");
}

text time_plot_begin(const char *title, period shown)
{
    text members = text_formatted("{\"title\":");
    html_append_json(&members, title);
    text_append(&members, ",\"period\":");
    period_append_json(&members, shown);
    return members;
}

void time_plot_finish(text *out, const char *tag, text *members)
{
    text_printf(out, "<%s data-chart=\"", tag);
    html_append_text(out, text_string(members));
    text_printf(out, "}\"></%s>\n", tag);
    text_free(members);
}
