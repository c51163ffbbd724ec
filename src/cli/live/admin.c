/* mete reload and mete backup: administrators' commands, each of which is one
 * request. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "client/client.h"
#include "formats/io/json_bytes.h"
#include "formats/io/json_values.h"
#include "options/console.h"

typedef struct {
    const char *file;
    bool json;
} admin_args;

static const option reload_options[] = {
    {"json", NULL, "print JSON", OPTION_FLAG(admin_args, json)},
    {0},
};

static void confirm_reload(const json_t *answer)
{
    console_json_notes(json_object_get(answer, "notes"));
    console_note("the configuration is reloaded");
}

static int run_reload(void *args)
{
    const admin_args *asked = args;
    return client_post_and_print("/v1/reload", json_object(), asked->json, confirm_reload);
}

const command_spec command_reload = {
    .name = "reload",
    .about = "Has the daemon read its cluster file again. If the file has a fault, it is shown "
             "here, and the daemon keeps the settings that it had. It is for administrators.",
    .groups = {{"Options", reload_options, 0}},
    .examples = {"mete reload"},
    COMMAND_RUNS(run_reload, admin_args, .json = false),
};

static const option backup_options[] = {
    {NULL, "FILE", "where to write it, outside the state folder", OPTION_TEXT(admin_args, file),
     .required = true},
    {"json", NULL, "print JSON", OPTION_FLAG(admin_args, json)},
    {0},
};

static void confirm_backup(const json_t *answer)
{
    (void)answer;
    console_note("the backup is written; to restore it, serve an empty folder that has it as "
                 "mete.db");
}

/* It is the daemon that writes the file, from a folder of its own. */
static int run_backup(void *args)
{
    const admin_args *asked = args;
    char here[PATH_MAX] = "";
    if (strcmp(asked->file, "-") == 0)
        return console_refuse("a backup cannot go to standard output; name a file");
    if (*asked->file != '/' && !getcwd(here, sizeof here))
        return console_refuse("cannot tell where %s is: %s; give its whole path", asked->file,
                              strerror(errno));
    text path = text_formatted("%s%s%s", here, *here ? "/" : "", asked->file);
    json_t *body = json_pack("{so}", "file", json_of_bytes(text_string(&path)));
    text_free(&path);
    return client_post_and_print("/v1/backup", body, asked->json, confirm_backup);
}

const command_spec command_backup = {
    .name = "backup",
    .about = "Has the daemon write all its jobs and history, as they are at one moment, to one "
             "file, while it goes on scheduling. The file holds the jobs' environments, so this is "
             "for root and the daemon's own user. To restore it, let running jobs end, and serve "
             "an empty state folder that has it as mete.db.",
    .groups = {{"Options", backup_options, 0}},
    .examples = {"mete backup /var/backups/mete.db"},
    COMMAND_RUNS(run_backup, admin_args, .json = false),
};
