#include "cli/submit/job_command.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/ascii.h"
#include "base/match.h"
#include "base/path.h"
#include "base/system.h"
#include "formats/io/json_bytes.h"
#include "formats/io/json_values.h"

static const char *cure_for_unknown(const char *program)
{
    if (access(program, F_OK) == 0)
        return "; to run the file here, name its interpreter first, or put ./ before it";
    return strpbrk(program, " =") ? "; for a line of shell, use --wrap" : "";
}

static bool is_shell(const char *program)
{
    static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish"};
    return MATCHES_ANY(path_last_part(program), same_word, shells);
}

/* `interpreter` holds the words of a "#!" line, such as "/usr/bin/env" and "bash". */
static bool names_shell(const json_t *interpreter)
{
    JSON_EACH (word, interpreter)
        if (json_is_string(word) && is_shell(json_string_value(word)))
            return true;
    return false;
}

/* What is not a regular file that can be read comes back empty. */
static job_script load_if_regular(const char *path)
{
    job_script script = {.name = path};
    struct stat facts;
    int file =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : NONE;
    if (file != NONE)
        job_script_load(file, path, &script, &(error){0});
    close_if_open(&file);
    return script;
}

/* A bare name means a program on the PATH before it means a file here. */
static job_script load_program(const char *word)
{
    return strchr(word, '/') || !is_on_path(word) ? load_if_regular(word) : (job_script){0};
}

static bool is_script(const job_script *file)
{
    return job_script_names_interpreter(file) || file->has_directives;
}

/* As for sbatch, a script is looked for here, whichever folder the job is to run in. */
static json_t *whole_path(const char *name)
{
    char *here = *name == '/' ? NULL : getcwd(NULL, 0);
    text path = text_formatted("%s%s%s", here ? here : "", here ? "/" : "",
                               name + (here && has_prefix(name, "./") ? 2 : 0));
    json_t *value = json_of_bytes(text_string(&path));
    text_free(&path);
    free(here);
    return value;
}

static json_t *keep_if(bool fine, json_t *draft)
{
    if (!fine)
        json_decref(draft);
    return fine ? draft : NULL;
}

json_t *job_command_plain(const char *const *words)
{
    return json_pack("{so s{}}", "command", json_of_bytes_list(words), "options");
}

/* Makes the script, which is that word of the command, give the job its name and options. */
static bool adopt_script(json_t *draft, const job_script *script, size_t word, notes *remarks,
                         error *err)
{
    json_array_set_new(json_object_get(draft, "command"), word, whole_path(script->name));
    json_object_set_new(draft, "name", json_of_text(path_last_part(script->name)));
    if (script->has_sbatch_lines)
        json_object_set_new(draft, "sbatch_lines", json_true());
    return job_script_apply(script, false, draft, remarks, err);
}

static bool attach_copy(json_t *draft, const job_script *script, size_t word, error *err)
{
    if (!job_script_check_whole(script, err))
        return false;
    json_object_set_new(draft, "script", json_of_bytes(text_string(&script->content)));
    json_object_set_new(draft, "script_word", json_integer((json_int_t)word));
    return true;
}

static json_t *draft_of_script(const job_script *script, const char *const *words, bool must_copy,
                               notes *remarks, error *err)
{
    json_t *draft = job_command_plain(words);
    json_t *interpreter = json_array();
    bool fine = job_script_append_interpreter(script, interpreter, err);
    bool copied =
        must_copy || (names_shell(interpreter) && job_script_check_whole(script, &(error){0}));
    size_t word = copied || access(*words, X_OK) != 0 ? json_array_size(interpreter) : 0;
    for (size_t i = 0; i < word; i++)
        json_array_insert(json_object_get(draft, "command"), i, json_array_get(interpreter, i));
    json_decref(interpreter);
    return keep_if(fine && adopt_script(draft, script, word, remarks, err) &&
                       (!copied || attach_copy(draft, script, word, err)),
                   draft);
}

json_t *job_command_script(const job_script *script, const char *const *words, notes *remarks,
                           error *err)
{
    return draft_of_script(script, words, true, remarks, err);
}

/* In "bash -l job.sh" the script is the first word that is no option. It counts if a shell runs
 * it, and `may_count`. Another program may take it for data, so its user is only told. */
static json_t *draft_of_program(const char *const *words, bool may_count, notes *remarks,
                                error *err)
{
    size_t word = 1;
    bool runs_file = may_count && is_shell(words[0]);
    for (; words[word] && *words[word] == '-'; word++)
        runs_file &= has_prefix(words[word], "--") || !strchr(words[word], 'c');
    job_script script = words[word] ? load_if_regular(words[word]) : (job_script){0};
    json_t *draft = job_command_plain(words);
    bool fine = true;
    if (script.has_directives && runs_file)
        fine = adopt_script(draft, &script, word, remarks, err) &&
               attach_copy(draft, &script, word, err);
    else if (script.has_directives)
        notes_add(remarks, "the directives in %s count only if it is the command; leave out %s",
                  script.name, words[0]);
    text_free(&script.content);
    return keep_if(fine, draft);
}

/* Whether a line begins with that command. */
static bool calls_srun(const job_script *script)
{
    for (const char *line = text_string(&script->content); line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\n");
        if (has_prefix(line, "srun "))
            return true;
    }
    return false;
}

json_t *job_command_batch(const char *const *words, notes *remarks, error *err)
{
    job_script script = load_program(words[0]);
    if (!is_script(&script) && !strchr(words[0], '/') && !is_on_path(words[0]))
        notes_add(remarks, "there is no program \"%s\" on your PATH%s", words[0],
                  cure_for_unknown(words[0]));
    if (script.has_sbatch_lines && calls_srun(&script) && !is_on_path("srun"))
        notes_add(remarks,
                  "%s calls srun, which is not on your PATH; `mete slurm-commands` makes one",
                  script.name);
    json_t *draft = is_script(&script)
                        ? draft_of_script(&script, words, script.has_directives, remarks, err)
                        : draft_of_program(words, true, remarks, err);
    text_free(&script.content);
    return draft;
}

json_t *job_command_steered(const char *const *words, notes *remarks, error *err)
{
    job_script script = load_program(words[0]);
    json_t *draft = draft_of_program(words, false, remarks, err);
    json_t *interpreter = json_array();
    bool fine = true;
    if (is_script(&script)) {
        json_object_set_new(draft, "script", json_true());
        json_object_set_new(draft, "sbatch_lines", json_boolean(script.has_sbatch_lines));
        fine = job_script_append_interpreter(&script, interpreter, err) &&
               job_script_apply(&script, true, draft, remarks, err);
    }
    json_decref(interpreter);
    text_free(&script.content);
    return keep_if(fine, draft);
}
