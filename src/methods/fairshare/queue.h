/* The waiting jobs. Expect millions.
 *
 * Jobs that differ in nothing that decides their order, or what keeps them waiting, form a *group*,
 * and wait there first come, first served. A round, which is one scheduling pass, looks at one job
 * of a group, and at others only if they are short or small enough to fit where that one did not.
 * So its cost does not grow with the number of jobs that wait.
 *
 * Each group is on three lists: that of its *line*, which is an account's or everyone's; that of
 * its *user*, within the line and a priority; and that of its *family* of alike shapes, in all
 * lines. Which group goes first is the policy's business. */
#ifndef METE_METHODS_FAIRSHARE_QUEUE_H
#define METE_METHODS_FAIRSHARE_QUEUE_H

#include "base/int_map.h"
#include "base/ordered_set.h"
#include "model/shape.h"
#include "model/workload.h"

typedef struct {
    int line, user, priority;
    const shape *shape;
    int64_t tag;   /* whatever else sets jobs apart, such as whose caps apply */
    duration span; /* the longest that it can stay in another job's way */
    instant since;
} queue_ticket;

typedef struct {
    queue_ticket ticket;
    int64_t sequence; /* its number in the order of arrival */
    int group;
} queue_entry;

typedef enum { OF_LINE, OF_USER, OF_FAMILY, GROUP_LISTS } group_list;

typedef struct {
    int owner[GROUP_LISTS]; /* its line, user and family, as indexes */
    int previous[GROUP_LISTS], next[GROUP_LISTS];
    int64_t tag;
    ordered_set jobs;
    instant moved_at; /* when one of its jobs was last served */

    /* These hold for one round, and are set when it first looks at the group. */
    int64_t round;
    int candidate;    /* the next job to try, or NONE */
    duration longest; /* the longest span that is still on offer */
    int skips;
    int obstacle; /* for the caller: what stopped its first job */
} queue_group;

/* The users of a line take turns. Each waits for the turn after the one in which they were last
 * served, and a newcomer joins the present one, however many jobs the others have queued. */
typedef struct {
    int priority;
    int64_t turn;
} queue_user;

typedef struct {
    int64_t turns[MAX_PRIORITY + 1]; /* the present one, at each priority */
    int groups[MAX_PRIORITY + 1];    /* how many it has at each */
    int64_t newest;                  /* the sequence of the last job that joined */
} queue_line;

typedef struct {
    const shape *shape; /* any one of them */
    int groups;
    instant oldest; /* no job has waited since before this; the caller may raise it */
} queue_family;

typedef struct {
    ARRAY(queue_entry) entries; /* by job */
    ordered_forest forest;
    ARRAY(queue_group) groups;
    int_array unused_groups;
    int_array first_group[GROUP_LISTS]; /* by owner */
    ARRAY(queue_line) lines;
    ARRAY(queue_user) users;
    int_map user_ids;
    ARRAY(queue_family) families; /* one that has no groups may be used again */
    int64_t arrivals, round, arrivals_by_round;
    int obstacle; /* of the groups that this round has not looked at */
    int waiting;
} queue;

/* A zeroed queue is empty and ready. */
void queue_unshare(queue *self);
void queue_free(queue *self);

/* Adds a job, which is a small number of the caller's choice, behind the others of its group. */
void queue_add(queue *self, int job, queue_ticket wanted);

/* Puts a job that has been in the queue back, at its old place in the order of arrival. */
void queue_restore(queue *self, int job, queue_ticket wanted);

/* Records that a job, which is still in the queue, is being served. That uses its user's turn. */
void queue_note_served(queue *self, int job, instant now);

void queue_remove(queue *self, int job);

/* The first group on a list, or NONE. */
static inline int queue_first_group(const queue *self, group_list list, int owner)
{
    return owner < self->first_group[list].count ? self->first_group[list].items[owner] : NONE;
}

#define QUEUE_EACH_GROUP(id, self, list, owner)                                                    \
    for (int(id) = queue_first_group(self, list, owner); (id) != NONE;                             \
         (id) = (self)->groups.items[id].next[list])

/* The group of a job that is in the queue. */
static inline queue_group *queue_group_of(const queue *self, int member)
{
    return &self->groups.items[self->entries.items[member].group];
}

static inline const queue_user *queue_user_of(const queue *self, const queue_group *group)
{
    return &self->users.items[group->owner[OF_USER]];
}

static inline int queue_groups(const queue *self)
{
    return self->groups.count - self->unused_groups.count;
}

/* Whether a job of a higher priority waits in this one's line. */
bool queue_is_outranked(const queue *self, int job);

bool queue_has_several_priorities(const queue *self, int line);

/* Since when the longest-waiting job of a line has waited; NEVER if it is empty. */
instant queue_oldest(const queue *self, int line);

/* Appends the `limit` jobs of a line that came first, in that order. */
void queue_list(const queue *self, int line, int limit, int_array *jobs);

/* ---- Rounds ---- */

/* Puts every job on offer. `obstacle` is what stops those that are not looked at. */
void queue_begin_round(queue *self, int obstacle);

/* A group's first job that is still on offer, or NONE. */
int queue_candidate(queue *self, int group);

/* Of a line's jobs that are on offer and want at most `max_gpus`, the one that came first. */
int queue_next(queue *self, int line, int max_gpus);

/* Shorter than any span. */
enum { NO_SPAN = -1 };

/* For the rest of the round, offers only the group's jobs with at most this span. */
void queue_narrow(queue *self, int id, duration longest_span);

/* Records what stopped a job that is on offer. */
void queue_note_obstacle(queue *self, int job, int obstacle);

/* What stopped the first job of this one's group in the last round; 0 if it came since. */
int queue_obstacle(const queue *self, int job);

/* Each offers a later job of this one's group instead: the next, or the next that needs fewer CPUs
 * or less memory. They fail if there is none, or once a round has skipped too many. */
bool queue_skip(queue *self, int job);
bool queue_skip_to_smaller(queue *self, int job);

#endif
