/* GET /v1/report: the GPU-hours budgeted, wanted, owed and got in a period, and the waits. */
#include "daemon/api/past_report.h"
#include "daemon/api/state.h"

typedef struct {
    grouping by;
    period covered;
    bool mine;
} report_request;

static bool read_grouping(const http_request *request, grouping *by, error *err)
{
    const char *words = http_query(request, "by");
    if (words && !grouping_parse(words, by, err))
        return error_locate(err, (place){.field = "by"});
    return api_read_count(request, "depth", 1, MAX_ACCOUNT_DEPTH, &by->depth, err) &&
           (grouping_check_depth(*by, err) || error_locate(err, (place){.field = "depth"}));
}

static void answer(server *self, http_request *request, const report_request *asked)
{
    error err;
    statement *facts = past_statement(self, asked->by, asked->covered, &err);
    if (!facts) {
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
        return;
    }
    person reader = caller_of(self, request).who;
    if (asked->mine)
        statement_keep_own(facts, reader.name,
                           permissions_managed_paths(&self->site->accounts, &reader));
    json_t *document = statement_close(facts, &err);
    if (document)
        http_reply_json(request, STATUS_OK, document);
    else
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
    statement_destroy(facts);
}

void api_report(http_request *request, void *context)
{
    server *self = server_wake(context);
    report_request asked = {.by.owner = BY_ACCOUNT};
    error err;
    if (!past_whole_period(self, &asked.covered, &err))
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
    else if (!read_grouping(request, &asked.by, &err) ||
             !api_read_flag(request, "mine", &asked.mine, &err) ||
             !api_read_period(request, &asked.covered, &err))
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
    else
        answer(self, request, &asked);
}
