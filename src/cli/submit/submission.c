/* Completes a submission, and catches the mistakes that would otherwise show only hours later, when
 * the job starts. */
#include "cli/submit/submission.h"

#include <errno.h>
#include <unistd.h>

#include "base/match.h"
#include "cli/submit/node_options.h"
#include "cli/submit/slurm_variables.h"
#include "cli/submit/surroundings.h"
#include "cli/submit/task_flags.h"
#include "client/job_names.h"
#include "formats/io/json_bytes.h"
#include "options/console.h"

static bool set_folder(json_t *submission, error *err)
{
    char *typed = field_bytes(submission, "folder");
    text inside = text_formatted("%s/.", typed ? typed : ".");
    char *folder = realpath(text_string(&inside), NULL);
    bool found = folder != NULL;
    if (found)
        json_object_set_new(submission, "folder", json_of_bytes(folder));
    else
        error_set(err, "cannot run in %s: %s; choose a folder with --chdir",
                  typed ? typed : "the present folder", strerror(errno));
    free(folder);
    text_free(&inside);
    free(typed);
    return found;
}

/* Like an array, a sweep has failed if any one of its jobs has. */
static bool append_last(text *dependency, const job_labels *jobs, const char *whole, error *err)
{
    bool any_will_do = same_word(whole, "afternotok:last");
    if (jobs->count > 1 && !any_will_do && (strchr(whole, '?') || has_part(whole, "afternotok")))
        return error_set(err, "--dependency: a sweep does not go with \"?\", nor with afternotok "
                              "and more; list the ids that you mean");
    ARRAY_EACH (each, jobs)
        text_printf(dependency, "%s:%s", any_will_do && each != jobs->items ? "?afternotok" : "",
                    each->string);
    return true;
}

bool submission_resolve_dependency(client *daemon, json_t *submission, error *err)
{
    static const char mention[] = ":last";
    const char *whole = field_text(submission, "dependency");
    if (!strstr(whole, mention))
        return true;
    job_labels newest = {0};
    ARRAY_PUSH(&newest, (job_label){"last"});
    bool fine = job_names_resolve(daemon, &newest, err);
    text resolved = {0};
    const char *rest = whole;
    for (const char *found; fine && (found = strstr(rest, mention));
         rest = found + strlen(mention)) {
        text_append_bytes(&resolved, rest, (size_t)(found - rest));
        fine = append_last(&resolved, &newest, whole, err);
    }
    text_append(&resolved, rest);
    json_object_set_new(submission, "dependency", json_string(text_string(&resolved)));
    text_free(&resolved);
    ARRAY_FREE(&newest);
    return fine;
}

/* A job that cannot open its file has nowhere to say so. */
static void check_writable(const json_t *submission, const char *key, notes *remarks)
{
    char *folder = field_bytes(submission, "folder");
    char *file = field_bytes(submission, key);
    text path = {0};
    if (!file || *file != '/')
        text_printf(&path, "%s/", folder);
    text_append(&path, file ? file : "mete-%j.out");
    if (access(text_string(&path), W_OK) != 0) {
        strrchr(path.characters, '/')[1] = '\0';
        if (!strchr(path.characters, '%') && access(path.characters, W_OK) != 0)
            notes_add(remarks, "the job will fail unless it can write its %s file in %s (%s)", key,
                      path.characters, strerror(errno));
    }
    text_free(&path);
    free(file);
    free(folder);
}

static void multiply_by_nodes(json_t *draft)
{
    static const char *const keys[] = {"gpus", "most_gpus"};
    const json_t *options = json_object_get(draft, "options");
    bool per_node = field_known(options, "gres") || field_known(options, "gpus-per-node");
    for (int i = 0; per_node && field_known(draft, "nodes") && i < COUNT_OF(keys); i++)
        if (field_known(draft, keys[i]))
            json_object_set_new(
                draft, keys[i],
                json_integer(field_integer(draft, keys[i]) * field_integer(draft, "nodes")));
}

/* The first resource of a draft's --gres that is no GPU, or NULL. The caller frees it. */
static char *other_resource(const json_t *draft)
{
    string_list items = {0};
    string_list_split(&items, field_text(json_object_get(draft, "options"), "gres"), ",");
    char *found = NULL;
    ARRAY_EACH (item, &items) {
        (*item)[strcspn(*item, ":")] = '\0';
        if (!found && find_match(*item, same_word, STRING_LIST("gpu", "gres/gpu", "none")) == NONE)
            found = memory_copy_string(*item);
    }
    string_list_free(&items);
    return found;
}

static void check_remarkable(const json_t *submission, notes *remarks)
{
    char *other = other_resource(submission);
    if (other)
        notes_add(remarks, "--gres: mete hands out no %s, and ignores it", other);
    free(other);
    if (!field_flag(submission, "interactive"))
        check_writable(submission, "output", remarks);
    if (field_known(submission, "error"))
        check_writable(submission, "error", remarks);
}

bool submission_finish(client *daemon, json_t *draft, submitter by, notes *remarks, error *err)
{
    bool as_sbatch = by == SUBMITTED_BY_SLURM_COMMAND || field_flag(draft, "sbatch_lines");
    json_object_del(draft, "sbatch_lines");
    /* Outside sbatch's scripts, "USR1@90" is just a signal and a grace period. */
    if (!as_sbatch && !field_flag(draft, "warn_main"))
        json_object_del(draft, "warning");
    multiply_by_nodes(draft);
    task_layout layout = {.cpus_per_task = field_integer(draft, "cpus")};
    layout.tasks = task_flags_multiply(draft, by == SUBMITTED_BY_METE);
    if (!node_options_obey(daemon, draft, err) || !set_folder(draft, err) ||
        !submission_resolve_dependency(daemon, draft, err))
        return false;
    if (as_sbatch || layout.tasks > 1)
        json_object_set_new(draft, "variables", slurm_variables_for(draft, layout));
    surroundings_add(draft, field_known(draft, "variables"));
    check_remarkable(draft, remarks);
    return true;
}

bool submission_finish_steered(json_t *draft, error *err)
{
    multiply_by_nodes(draft);
    char *other = other_resource(draft);
    bool truncates = field_known(draft, "append") && !field_flag(draft, "append");
    bool fine = (!other && !truncates) ||
                error_set(err, "--%s%s is not passed on to Slurm; call sbatch for that",
                          other ? "gres=" : "open-mode=", other ? other : "truncate");
    free(other);
    return fine && task_flags_check_absent(draft, err);
}

json_t *submission_send(client *daemon, const json_t *submission, const json_t *told, error *err)
{
    json_t *receipt = client_post(daemon, "/v1/jobs", submission, err);
    const json_t *warnings = json_object_get(receipt, "warnings");
    if (!json_equal(warnings, told))
        console_json_notes(warnings);
    return receipt;
}
