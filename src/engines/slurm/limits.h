/* Slurm's limits on the GPUs and the running jobs of associations and QOS, so that mete neither
 * starts nor makes room for a job that Slurm would refuse. */
#ifndef METE_ENGINES_SLURM_LIMITS_H
#define METE_ENGINES_SLURM_LIMITS_H

#include "base/names.h"
#include "base/text.h"

typedef enum {
    LIMIT_GROUP_GPUS,
    LIMIT_GROUP_JOBS,
    LIMIT_JOB_GPUS,
    LIMIT_USER_JOBS,
    LIMIT_USER_GPUS,    /* of a QOS only */
    LIMIT_ACCOUNT_GPUS, /* likewise */
    LIMIT_KINDS
} slurm_limit_kind;

/* A QOS or an association. */
typedef struct {
    int most[LIMIT_KINDS]; /* each may be NONE */
    const char *name;      /* of the QOS or the account */
    const char *parent;    /* of an account */
    bool is_qos, over_partition;
} slurm_limit_holder;

/* A zeroed one has no limits. */
typedef struct {
    ARRAY(slurm_limit_holder) holders;
    name_table keys;       /* a holder's index is the id of its key */
    name_table partitions; /* those that have a QOS */
    ARRAY(const char *) partition_qos;
    name_table strings;
    bool any;
} slurm_limits;

#define SLURM_QOS_FORMAT "format=Name,Flags,GrpTRES,GrpJobs,MaxTRES,MaxJobsPU,MaxTRESPU,MaxTRESPA"
#define SLURM_ASSOCIATION_FORMAT                                                                   \
    "format=Account,User,Partition,ParentName,GrpTRES,GrpJobs,MaxTRES,MaxJobs"

/* Each cuts up a listing: from `sacctmgr --parsable2 --noheader` in the formats above, and from
 * `scontrol --oneliner show partitions`. */
void slurm_limits_parse_qos(slurm_limits *self, char *listing);
void slurm_limits_parse_associations(slurm_limits *self, char *listing);
void slurm_limits_parse_partitions(slurm_limits *self, char *listing);
void slurm_limits_free(slurm_limits *self);

/* Sums, by keys of any kind. A zeroed one is empty and ready. */
typedef struct {
    name_table keys;
    ARRAY(int64_t) sums;
} slurm_tally;

/* The pointer lasts until the next call. */
int64_t *slurm_tally_at(slurm_tally *self, const void *key, size_t length);
void slurm_tally_free(slurm_tally *self);

typedef struct {
    const char *user, *account, *qos, *partition;
    int gpus;
} slurm_consumer;

/* Whether the job may run beside those in `used`. If not, appends which limit forbids it. */
bool slurm_limits_allow(const slurm_limits *self, slurm_consumer job, slurm_tally *used, text *why);

/* Counts it there. */
void slurm_limits_charge(const slurm_limits *self, slurm_consumer job, slurm_tally *used);

#endif
