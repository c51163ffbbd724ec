/* What all the parts of a replay's report agree on: the time shown, and who has which colour. */
#ifndef METE_REPORT_REPLAY_REPLAY_VIEW_H
#define METE_REPORT_REPLAY_REPLAY_VIEW_H

#include "replay/scores/comparison.h"
#include "report/html/html_page.h"
#include "report/html/series.h"

enum { MAX_LISTED_ACCOUNTS = 100, MAX_CHARTED_ACCOUNTS = 24, MAX_REPORT_WEEKS = 260 };

/* Who fared worst under a policy. Each account or job is NONE if nobody fared badly in that way. */
typedef struct {
    account_id worst_account; /* by the part of its owed time that it got */
    int longest_wait;         /* a job, of those whose waits are scored */
    int *longest_wait_in;     /* the same, by account_id */
    int most_runs, run_count; /* a job, and how often it ran */
} policy_extremes;

typedef struct {
    const comparison *results;
    const experiment *setting;
    period scored;      /* the one that the scores cover */
    period shown;       /* from its beginning to the last end under any policy */
    int_array leaves;   /* the accounts that have jobs or waits, by falling GPU time asked for */
    int *rank;          /* by account_id: its place in `leaves`, or NONE */
    job_life **lives;   /* by policy, then job */
    instant **ready_at; /* by policy, then stretch: when its job began to wait for it */

    int weeks;                 /* of the scored period, that the reader can choose */
    policy_extremes *extremes; /* by policy */
    int_array featured;        /* the accounts that are listed: those that fared worst come first */
} replay_view;

/* `results` must outlive the view. */
replay_view *replay_view_create(const comparison *results);
void replay_view_destroy(replay_view *self);

/* For those two alone. */
void replay_view_find_extremes(replay_view *self);
void replay_view_free_extremes(replay_view *self);

/* At most so many featured accounts, in the order of `leaves`. The caller frees the list. */
int_array replay_view_featured(const replay_view *self, int most);

/* The week, from 1, in which a time lies; or 0 if the reader cannot choose it. */
int replay_view_week(const replay_view *self, instant when);

color replay_view_policy_color(const replay_view *self, int index);

/* Where there are services, they take this colour from the accounts. */
#define SERVICES_COLOR ((color)(COLOR_OTHER - 1))

/* The largest accounts have a colour each, and the rest share COLOR_OTHER. */
color replay_view_account_color(const replay_view *self, account_id leaf);

/* An account's whole path, since names may repeat across the tree. */
const char *replay_view_account_name(const replay_view *self, account_id leaf);

/* Whom a colour stands for, or NULL if nobody has it. */
const char *replay_view_color_name(const replay_view *self, color shade);

/* The account that pays for a stretch. */
static inline account_id replay_view_payer(const replay_view *self, const stretch *stay)
{
    return self->setting->terms.items[stay->job].account;
}

#endif
