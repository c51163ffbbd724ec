#include "engines/slurm/listings/settings.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/ascii.h"
#include "engines/slurm/listings/command.h"

bool slurm_settings_read(slurm_settings *self, error *err)
{
    slurm_request request = {.arguments =
                                 (const char *const[]){"scontrol", "show", "config", NULL}};
    if (!slurm_command_run(&request, &self->lines, err))
        return false;
    slurm_settings_cut(self);
    return true;
}

void slurm_settings_cut(slurm_settings *self)
{
    for (size_t i = 0; i < self->lines.length; i++)
        if (self->lines.characters[i] == '\n')
            self->lines.characters[i] = '\0';
}

void slurm_settings_free(slurm_settings *self)
{
    text_free(&self->lines);
}

const char *slurm_setting(const slurm_settings *self, const char *key)
{
    const char *first = text_string(&self->lines);
    for (const char *line = first; line < first + self->lines.length; line += strlen(line) + 1) {
        if (strncasecmp(line, key, strlen(key)) != 0)
            continue;
        const char *rest = ascii_skip_blanks(line + strlen(key));
        if (ascii_take(&rest, '='))
            return strcmp(ascii_skip_blanks(rest), "(null)") == 0 ? "" : ascii_skip_blanks(rest);
    }
    return "";
}

bool slurm_setting_has(const slurm_settings *self, const char *key, const char *item)
{
    for (const char *at = slurm_setting(self, key); *at; ascii_take(&at, ',')) {
        size_t length = strcspn(at, ",");
        if (length == strlen(item) && strncasecmp(at, item, length) == 0)
            return true;
        at += length;
    }
    return false;
}

bool slurm_settings_has_database(const slurm_settings *self)
{
    return slurm_setting_has(self, "AccountingStorageType", "accounting_storage/slurmdbd");
}

int slurm_settings_release(const slurm_settings *self)
{
    const char *year = slurm_setting(self, "SLURM_VERSION");
    if (ascii_count_digits(year) != 2 || year[2] != '.' || ascii_count_digits(year + 3) != 2)
        return 0;
    return (int)(ascii_digits_value(year, 2) * 100 + ascii_digits_value(year + 3, 2));
}

const char *slurm_settings_file(const slurm_settings *self)
{
    /* The last is where a node with no files of its own keeps the controller's. */
    const char *candidates[] = {getenv("SLURM_CONF"), slurm_setting(self, "SLURM_CONF"),
                                "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"};
    for (int i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && access(candidates[i], R_OK) == 0)
            return candidates[i];
    return NULL;
}

bool slurm_check_alone(const char *federation_listing, error *err)
{
    return !strstr(federation_listing, "Federation:") ||
           error_set(err,
                     "this cluster is in a federation, whose jobs mete cannot hold; take it out "
                     "with `sacctmgr modify cluster NAME set federation=`, or only watch it, "
                     "with `mete serve --shadow`");
}
