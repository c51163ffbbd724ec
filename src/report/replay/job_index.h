/* The jobs that a report carries, each with all its runs under every policy, for the page's script
 * to search and to draw. If not all have room, those that ran or waited longest are kept. */
#ifndef METE_REPORT_REPLAY_JOB_INDEX_H
#define METE_REPORT_REPLAY_JOB_INDEX_H

#include "report/replay/replay_view.h"

typedef struct {
    bool *kept; /* by job */
    int count;  /* of those that are */
    bool with_replicas;
    text packed; /* an element for the page, with JobIndex in assets/replay_data.js */
} job_index;

job_index job_index_create(const replay_view *view, size_t max_bytes);
void job_index_free(job_index *self);

#endif
