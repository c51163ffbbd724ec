/* The words that several commands use for the fields of the daemon's documents. */
#include "client/documents.h"

#include <math.h>
#include <string.h>

#include "base/ascii.h"
#include "base/notation/signal_names.h"
#include "base/system.h"
#include "formats/io/json_bytes.h"

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!ascii_is_digit(*at) && ascii_count_letters(at) == 0 && !strchr("%+,-./:=@_", *at))
            return true;
    return !*word;
}

static void append_quoted(text *line, const char *word)
{
    text_append_char(line, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            text_append(line, "'\\''");
        else
            text_append_char(line, *word);
    }
    text_append_char(line, '\'');
}

void append_command(text *line, const json_t *command)
{
    error ignored;
    char **words = json_bytes_read_list(command, &ignored);
    if (!words)
        return;
    for (char **word = words; *word; word++) {
        text_append(line, word == words ? "" : " ");
        if (needs_quotes(*word))
            append_quoted(line, *word);
        else
            text_append(line, *word);
    }
    json_bytes_free_list(words);
}

moment_label moment_from_now(instant when)
{
    duration ahead = when - wall_time();
    moment_label label;
    snprintf(label.string, sizeof label.string, "%s (%s%s%s)", date_label(when).string,
             ahead > 0 ? "in " : "", duration_rough(llabs(ahead)).string, ahead > 0 ? "" : " ago");
    return label;
}

void append_drain(text *line, const json_t *drain)
{
    if (field_known(drain, "gpu"))
        text_printf(line, "GPU %lld of ", field_integer(drain, "gpu"));
    text_printf(line, "%s is ", field_text(drain, "node"));
    if (field_flag(drain, "begun"))
        text_append(line, "drained");
    else
        text_printf(line, "to be drained from %s",
                    moment_from_now(field_time(drain, "from")).string);
    text_printf(line, " until %s",
                field_known(drain, "until") ? date_label(field_time(drain, "until")).string
                                            : "`mete resume`");
    if (field_known(drain, "reason"))
        text_printf(line, ": %s", field_text(drain, "reason"));
    if (field_flag(drain, "begun") && field_integer(drain, "runs") > 0)
        text_printf(line, "; %lld still running there", field_integer(drain, "runs"));
}

job_label job_label_of(const json_t *job)
{
    const json_t *array = json_object_get(job, "array");
    job_label label;
    if (json_is_object(array))
        snprintf(label.string, sizeof label.string, "%lld_%lld", field_integer(array, "id"),
                 field_integer(array, "index"));
    else
        snprintf(label.string, sizeof label.string, "%lld", field_integer(job, "id"));
    return label;
}

job_label job_gpus(const json_t *job)
{
    job_label label;
    snprintf(label.string, sizeof label.string, "%.9g",
             round(field_number(job, "gpus") * 100) / 100);
    return label;
}

bool job_has_ended(const json_t *job)
{
    return !field_is(job, "state", "pending") && !field_is(job, "state", "running") &&
           !field_is(job, "state", "stopping");
}

const char *job_state_word(const json_t *job)
{
    bool held = field_flag(job, "held") && field_is(job, "state", "pending");
    return held ? "held" : field_text(job, "state");
}

style job_state_style(const json_t *job)
{
    if (field_is(job, "state", "running"))
        return STYLE_GOOD;
    if (field_is(job, "state", "completed") || field_is(job, "state", "cancelled"))
        return STYLE_FAINT;
    return job_has_ended(job) ? STYLE_BAD : STYLE_PLAIN;
}

const char *job_reason_phrase(const json_t *job)
{
    static const struct {
        const char *key, *phrase;
    } reasons[] = {
        {"held", "until released"},
        {"begin", "begins later"},
        {"throttle", "array throttle"},
        {"busy", "resources in use"},
        {"reserved", "kept for another"},
        {"plan", "kept by the plan"},
        {"turn", "not its turn"},
        {"cap", "at its GPU cap"},
        {"drained", "nodes drained"},
        {"eviction", "making room"},
        {"backoff", "start failed"},
        {"disk", "daemon's disk full"},
        {"configuration", "no longer fits"},
        {"blocks", "no block fits"},
        {"service", "kept for a service"},
        {"maintenance", "maintenance ahead"},
        {"new", "just submitted"},
        {"comment", "faulty comment"},
        {"partition", "partition down"},
        {"account", "account not allowed"},
        {"limit", "a limit of Slurm's"},
        {"slurm", "left to Slurm"},
    };
    for (int i = 0; i < COUNT_OF(reasons); i++)
        if (field_is(job, "reason", reasons[i].key))
            return reasons[i].phrase;
    return field_text(job, "reason");
}

job_label job_ending(const json_t *job)
{
    job_label label = {""};
    long long signal = field_integer(job, "signal");
    if (signal_name(signal))
        snprintf(label.string, sizeof label.string, "SIG%s", signal_name(signal));
    else if (signal > 0)
        snprintf(label.string, sizeof label.string, "signal %lld", signal);
    else if (field_known(job, "exit_code"))
        snprintf(label.string, sizeof label.string, "exit %lld", field_integer(job, "exit_code"));
    return label;
}

const json_t *job_last_run(const json_t *job)
{
    const json_t *runs = json_object_get(job, "runs");
    return json_array_size(runs) ? json_array_get(runs, json_array_size(runs) - 1) : NULL;
}

duration run_length(const json_t *run)
{
    instant start = field_time(run, "start");
    instant end = field_time(run, "end");
    if (end == UNSTATED)
        end = wall_time();
    return start == UNSTATED || end < start ? 0 : end - start;
}
