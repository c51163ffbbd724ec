/* What the handlers share: permissions, names, the query, and answers that wait for a commit. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "daemon/api/state.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"

enum { DEFAULT_PAGE_ROWS = 50, MAX_PAGE_ROWS = 500, MAX_PAGE_OFFSET = 1000000000 };

bool api_require_administrator(const server *self, http_request *request, const char *action)
{
    if (caller_of(self, request).administrator)
        return true;
    const char *group = self->options.admin_group;
    http_reply_error(request, STATUS_FORBIDDEN, "only an administrator may %s; ask %s%s%s", action,
                     person_find(geteuid(), getegid()).name, group ? ", or a member of " : "",
                     group ? group : "");
    return false;
}

http_status api_find_target(server *self, const char *name, const caller *owner, job_target *target,
                            error *err)
{
    job_name parsed;
    if (!job_name_parse(name, &parsed, err))
        return STATUS_BAD_REQUEST;
    if (!target_resolve(self, parsed, target, err))
        return STATUS_NOT_FOUND;
    if (!owner || !target->group || caller_owns(owner, target->group->granted.uid))
        return STATUS_OK;
    error_set(err, "job %" PRId64 " belongs to %s; ask them, or an administrator", target->id,
              batch_user(self, target->group));
    return STATUS_FORBIDDEN;
}

bool api_read_flag(const http_request *request, const char *key, bool *flag, error *err)
{
    const char *value = http_query(request, key);
    return !value || boolean_parse(value, flag, err) || error_locate(err, (place){.field = key});
}

bool api_read_time(const http_request *request, const char *key, instant *bound, error *err)
{
    const char *value = http_query(request, key);
    double seconds = 0;
    if (!value)
        return true;
    if (!number_parse(value, &seconds, err))
        return date_parse(value, bound, err) || error_locate(err, (place){.field = key});
    /* To the store, 0 is no bound at all. */
    *bound = llround(fmin(fmax(seconds * SECOND, 1), MAX_DURATION));
    return true;
}

bool api_read_count(const http_request *request, const char *key, int least, int most, int *count,
                    error *err)
{
    const char *value = http_query(request, key);
    int64_t number = *count;
    if (value && !integer_parse(value, least, most, &number, err))
        return error_locate(err, (place){.field = key});
    *count = (int)number;
    return true;
}

bool api_read_list(const http_request *request, const char *const *names, int count, int *index,
                   error *err)
{
    const char *value = http_query(request, "list");
    for (int i = 0; value && i < count; i++)
        if (strcmp(value, names[i]) == 0) {
            *index = i;
            return true;
        }
    if (!value)
        return true;
    text known = {0};
    for (int i = 0; i < count; i++)
        text_printf(&known, "%s%s", i == 0 ? "" : i == count - 1 ? " or " : ", ", names[i]);
    error_set(err, "list: there is no list \"%.40s\"; write %s", value, text_string(&known));
    text_free(&known);
    return false;
}

bool api_read_account(const server *self, const http_request *request, const char **path,
                      error *err)
{
    /* A name that the tree lacks may still be the path of an account that has been removed. */
    const char *named = http_query(request, "account");
    const account_tree *tree = &self->site->accounts;
    account_id found = NONE;
    if (named && accounts_know(tree, named) && !accounts_find(tree, named, &found, err))
        return false;
    *path = found == NONE ? named : tree->accounts.items[found].path;
    return true;
}

bool api_read_period(const http_request *request, period *covered, error *err)
{
    instant now = covered->end;
    if (!api_read_time(request, "from", &covered->begin, err) ||
        !api_read_time(request, "to", &covered->end, err))
        return false;
    covered->end = min_i64(covered->end, now);
    return covered->begin < covered->end ||
           error_set(
               err,
               "the daemon has no record of that period; give an earlier --from or a later --to");
}

bool api_read_page(const http_request *request, page_request *page, error *err)
{
    *page = (page_request){.limit = DEFAULT_PAGE_ROWS};
    return api_read_count(request, "offset", 0, MAX_PAGE_OFFSET, &page->offset, err) &&
           api_read_count(request, "limit", 0, MAX_PAGE_ROWS, &page->limit, err);
}

static void send_replies(server *self, int64_t unused)
{
    (void)unused;
    ARRAY_EACH (each, &self->api->replies)
        http_reply_json(each->request, each->new_batch ? STATUS_CREATED : STATUS_OK,
                        each->document);
    self->api->replies.count = 0;
}

static void send_failures(server *self, int64_t unused)
{
    (void)unused;
    ARRAY_EACH (each, &self->api->replies) {
        if (each->new_batch)
            admission_revoke(self, each->new_batch);
        json_decref(each->document);
        http_reply_error(each->request, STATUS_STORAGE_FULL, "%s: %s",
                         each->new_batch ? "the job was not taken"
                                         : "this was done, but a restart may undo it",
                         commit_fault(self)->message);
    }
    self->api->replies.count = 0;
}

void api_reply_when_durable(server *self, http_request *request, json_t *document,
                            int64_t new_batch)
{
    if (self->api->replies.count == 0)
        after_commit(self, STAGE_REPLY, send_replies, send_failures, 0);
    ARRAY_PUSH(&self->api->replies, (pending_reply){request, document, new_batch});
    commit_now(self);
}
