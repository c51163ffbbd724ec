/* A running Slurm's settings, as `scontrol show config` gives them. */
#ifndef METE_ENGINES_SLURM_LISTINGS_SETTINGS_H
#define METE_ENGINES_SLURM_LISTINGS_SETTINGS_H

#include "base/text.h"

/* Slurm's releases are named by year and month, and compare as 2205, 2411 and so on. */
enum {
    SLURM_OLDEST_SUPPORTED = 2205,
    SLURM_WITH_ACCOUNT_TREES = 2302, /* in a partition's AllowAccounts and DenyAccounts */
    SLURM_WITH_BLOCKS = 2311,
    SLURM_WITH_SEGMENTS = 2405, /* and BlockSizes, --exclusive=topo and switch/nvidia_imex */
    SLURM_WITH_TOPOLOGY_YAML = 2505,
    SLURM_WITH_STEADY_TASKS = 2505,    /* before it, any change to a job may recount its tasks */
    SLURM_WITH_SEGMENT_RULES = 2511,   /* the two options that arrange segments */
    SLURM_WITH_EXCLUSIVE_FIELD = 2605, /* before it, OverSubscribe said that too */
};

/* Zeroed, it is empty. */
typedef struct {
    text lines; /* each ends with a zero byte */
} slurm_settings;

/* Makes it ready, once `lines` has been given what that command printed. */
void slurm_settings_cut(slurm_settings *self);

/* Asks the controller, and waits. */
bool slurm_settings_read(slurm_settings *self, error *err);
void slurm_settings_free(slurm_settings *self);

/* The value, or "" if there is none. */
const char *slurm_setting(const slurm_settings *self, const char *key);

/* Whether a setting that is a list with commas has this item, in any letter case. */
bool slurm_setting_has(const slurm_settings *self, const char *key, const char *item);

/* Whether it has slurmdbd, and so sacct and sacctmgr. */
bool slurm_settings_has_database(const slurm_settings *self);

/* The controller's release, or 0. */
int slurm_settings_release(const slurm_settings *self);

/* The slurm.conf that Slurm's commands use on this machine, or NULL if there is none to read. */
const char *slurm_settings_file(const slurm_settings *self);

#define SLURM_SHOW_FEDERATION "scontrol", "show", "federation"

/* Fails if that command's answer names a federation. Its other clusters start jobs that mete holds,
 * and their own jobs stay held, since a change to one must be made where it was submitted. */
bool slurm_check_alone(const char *federation_listing, error *err);

#endif
