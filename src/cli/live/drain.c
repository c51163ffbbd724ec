/* mete drain and mete resume: take nodes or one GPU out of service, and put them back. */
#include <poll.h>

#include "cli/commands.h"
#include "cli/submit/job_flags.h"
#include "client/client.h"
#include "client/documents.h"
#include "engines/registry.h"
#include "formats/spec/spec_json.h"
#include "options/console.h"

enum { POLL_INTERVAL_MS = 250 };

typedef struct {
    const char *nodes, *reason;
    int gpu;
    instant at;
    duration length;
    bool evict, wait, json;
} drain_args;

/* A drain begins at the same kinds of time as a job does. */
static bool read_start(const option *self, const char *word, void *member, error *err)
{
    (void)self;
    return begin_parse(word, member, err);
}

static const option shared_options[] = {
    {NULL, "NODES", "a host list such as node[01-04]; all by default",
     OPTION_TEXT(drain_args, nodes)},
    {"gpu", "N", "only this GPU, as `mete nodes` numbers it",
     OPTION_INT(drain_args, gpu, 0, MAX_GPUS)},
    {"json", NULL, "print JSON", OPTION_FLAG(drain_args, json)},
    {0},
};

static const option drain_options[] = {
    {"at", "TIME", "begin at a date, 18:00 or now+2h",
     OPTION_WITH(read_start, instant, drain_args, at)},
    {"for", "DURATION", "end by itself after this long; a bare number is minutes",
     OPTION_DURATION(drain_args, length, MINUTE)},
    {"evict", NULL, "also preempt each running job when its protection ends",
     OPTION_FLAG(drain_args, evict)},
    {"reason", "TEXT", "what `mete nodes` tells users", OPTION_TEXT(drain_args, reason)},
    {"wait", NULL, "return only once it has begun and nothing runs there",
     OPTION_FLAG(drain_args, wait)},
    {0},
};

static json_t *body_naming(const drain_args *asked)
{
    return json_pack("{so* so*}", "nodes", asked->nodes ? json_of_text(asked->nodes) : NULL, "gpu",
                     asked->gpu == NONE ? NULL : json_integer(asked->gpu));
}

static void note_drains(const json_t *drains, const char *opening)
{
    JSON_EACH (each, drains) {
        text line = {0};
        append_drain(&line, each);
        console_note("%s%s", opening, text_string(&line));
        text_free(&line);
    }
}

/* Whether the ordered drain is among these, and if so whether it has done its work. */
static bool find_drain(const json_t *drains, const json_t *ordered, bool *done)
{
    static const char *const keys[] = {"node", "gpu", "from"};
    JSON_EACH (each, drains) {
        bool same = true;
        for (int i = 0; i < COUNT_OF(keys); i++)
            same &= json_equal(json_object_get(each, keys[i]), json_object_get(ordered, keys[i]));
        if (same) {
            *done &= field_flag(each, "begun") && field_integer(each, "runs") == 0;
            return true;
        }
    }
    return false;
}

static int await_empty(client *daemon, const json_t *ordered)
{
    for (;; poll(NULL, 0, POLL_INTERVAL_MS)) {
        error err;
        json_t *drains = client_await(daemon, "/v1/drains", NULL, &err);
        if (!drains)
            return client_error(daemon, &err);
        bool stands = true;
        bool done = true;
        JSON_EACH (each, ordered)
            stands &= find_drain(drains, each, &done);
        json_decref(drains);
        if (!stands)
            console_note("the drain has ended before it was seen empty");
        if (!stands || done)
            return stands ? EXIT_OK : EXIT_FAILED;
    }
}

static int run_drain(void *args)
{
    const drain_args *asked = args;
    if (engine_redirects("drain"))
        return EXIT_FAILED;
    json_t *body = body_naming(asked);
    json_object_update_new(
        body, json_pack("{sb so* so* so*}", "evict", asked->evict, "reason",
                        asked->reason ? json_of_text(asked->reason) : NULL, "at",
                        asked->at == UNSTATED ? NULL : json_of_seconds(asked->at), "for",
                        asked->length == FOREVER ? NULL : json_of_seconds(asked->length)));
    client *daemon = client_default();
    error err;
    json_t *answer = client_post(daemon, "/v1/nodes/drain", body, &err);
    json_decref(body);
    if (!answer)
        return client_error(daemon, &err);
    const json_t *ordered = json_object_get(answer, "drains");
    if (asked->json)
        console_json(json_incref(answer));
    else
        note_drains(ordered, "");
    if (!asked->json && asked->gpu == NONE && !field_flag(json_array_get(ordered, 0), "begun"))
        console_note("until then, only jobs whose --time ends before it will start");
    int status = asked->wait ? await_empty(daemon, ordered) : EXIT_OK;
    json_decref(answer);
    return status;
}

const command_spec command_drain = {
    .name = "drain",
    .about =
        "Starts no more jobs on the nodes, or on one GPU, until `mete resume`. Running jobs go "
        "on. It is for administrators.",
    .groups = {{"Options", shared_options, 0}, {"The drain", drain_options, 0}},
    .examples = {"mete drain --evict --wait && sudo reboot",
                 "mete drain --gpu 3 --reason 'ECC errors'",
                 "mete drain --at 18:00 --for 2h --reason 'driver update'"},
    COMMAND_RUNS(run_drain, drain_args, .gpu = NONE, .at = UNSTATED, .length = FOREVER),
};

static bool is_listed(const json_t *list, const json_t *item)
{
    bool found = false;
    JSON_EACH (each, list)
        found |= json_equal(each, item);
    return found;
}

/* Which drains a resume ends depends on which there are, so each is named. */
static void confirm_resume(const json_t *before, const json_t *answer)
{
    const json_t *left = json_object_get(answer, "drains");
    json_t *ended = json_array();
    JSON_EACH (each, before)
        if (is_listed(json_object_get(answer, "nodes"), json_object_get(each, "node")) &&
            !find_drain(left, each, &(bool){true}))
            json_array_append_new(ended, json_deep_copy(each));
    if (json_array_size(ended) == 0)
        console_note("there was no drain to end");
    note_drains(ended, "this is undone: ");
    note_drains(left, "this stays: ");
    json_decref(ended);
}

static int run_resume(void *args)
{
    const drain_args *asked = args;
    if (engine_redirects("resume"))
        return EXIT_FAILED;
    client *daemon = client_default();
    error err;
    json_t *body = body_naming(asked);
    json_t *before = client_get(daemon, "/v1/drains", &err);
    json_t *answer = before ? client_post(daemon, "/v1/nodes/resume", body, &err) : NULL;
    if (answer && asked->json)
        console_json(json_incref(answer));
    else if (answer)
        confirm_resume(before, answer);
    int status = answer ? EXIT_OK : client_error(daemon, &err);
    json_decref(body);
    json_decref(before);
    json_decref(answer);
    return status;
}

const command_spec command_resume = {
    .name = "resume",
    .about =
        "Ends the drain of the nodes, or of one GPU. Where there is none, it ends those that "
        "are planned, or else those of the nodes' GPUs. It is for administrators. To let a held "
        "job start, use `mete release`.",
    .groups = {{"Options", shared_options, 0}},
    .examples = {"mete resume", "mete resume --gpu 3"},
    COMMAND_RUNS(run_resume, drain_args, .gpu = NONE),
};
