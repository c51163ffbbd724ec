#include "core/usage/caps.h"

/* What counts against one cap, in parts of GPUs: see cluster_gpu_parts(). */
typedef struct {
    int user; /* or EVERY_USER */
    int parts[CAP_USES];
    int64_t what_if;        /* the one that its supposed GPUs belong to */
    int64_t closed_in_pass; /* the last pass in which it let nobody in */
} cap_tally;

typedef ARRAY(cap_tally) cap_tallies;

struct caps {
    ARRAY(cap_tallies) by_account;
    bool any_apply;  /* to a job that has been submitted */
    int64_t what_if; /* the number of the present one */
};

typedef struct {
    account_id account;
    int user;
    int max_gpus;
} cap;

typedef struct {
    cap items[2 * (MAX_ACCOUNT_DEPTH + 2)];
    int count;
} cap_list;

struct caps *caps_create(void)
{
    return memory_zeroed(1, sizeof(struct caps));
}

struct caps *caps_copy(const struct caps *self)
{
    struct caps *copy = memory_copy(self, 1, sizeof *self);
    ARRAY_UNSHARE(&copy->by_account);
    ARRAY_EACH (tallies, &copy->by_account)
        ARRAY_UNSHARE(tallies);
    return copy;
}

void caps_destroy(struct caps *self)
{
    ARRAY_EACH (tallies, &self->by_account)
        ARRAY_FREE(tallies);
    ARRAY_FREE(&self->by_account);
    free(self);
}

void caps_admit(core *self, const job_request *request)
{
    const account_tree *tree = &self->site->accounts;
    ARRAY_PAD(&self->caps->by_account, tree->accounts.count, (cap_tallies){0});
    self->caps->any_apply |= self->site->limits.max_gpus_per_user != NO_CAP;
    for (account_id id = request->account; id != NONE; id = tree->accounts.items[id].parent)
        self->caps->any_apply |= tree->accounts.items[id].max_gpus != NO_CAP ||
                                 tree->accounts.items[id].max_gpus_per_user != NO_CAP;
}

/* Lists the caps over a job, innermost first. */
static inline void list_caps(const core *self, const job_request *request, cap_list *caps)
{
    const account *accounts = self->site->accounts.accounts.items;
    caps->count = 0;
    if (!self->caps->any_apply)
        return;
    for (account_id id = request->account; id != NONE; id = accounts[id].parent) {
        if (accounts[id].max_gpus_per_user != NO_CAP)
            caps->items[caps->count++] = (cap){id, request->user, accounts[id].max_gpus_per_user};
        if (accounts[id].max_gpus != NO_CAP)
            caps->items[caps->count++] = (cap){id, EVERY_USER, accounts[id].max_gpus};
    }
    int of_site = self->site->limits.max_gpus_per_user;
    if (of_site != NO_CAP && !request->is_replica)
        caps->items[caps->count++] = (cap){ROOT_ACCOUNT, request->user, of_site};
}

static int parts_of(const core *self, const job_request *request, int gpus)
{
    return cluster_gpu_parts(self->site, gpus, request->shape->allowed.are_parts);
}

static int64_t limit_of(const core *self, cap which)
{
    return cluster_gpu_parts(self->site, which.max_gpus, false);
}

/* The index of a tally among its account's; their count if there is none yet. */
static int tally_index(const cap_tallies *tallies, int user)
{
    int index = 0;
    while (index < tallies->count && tallies->items[index].user != user)
        index++;
    return index;
}

static const cap_tally *find_tally(const struct caps *self, cap which)
{
    static const cap_tally untouched = {.closed_in_pass = NONE};
    const cap_tallies *tallies = &self->by_account.items[which.account];
    int index = tally_index(tallies, which.user);
    return index < tallies->count ? &tallies->items[index] : &untouched;
}

static cap_tally *tally_of(struct caps *self, account_id id, int user)
{
    cap_tallies *tallies = &self->by_account.items[id];
    int index = tally_index(tallies, user);
    ARRAY_PAD(tallies, index + 1, (cap_tally){.user = user, .closed_in_pass = NONE});
    cap_tally *tally = &tallies->items[index];
    if (tally->what_if != self->what_if)
        tally->parts[CAP_SUPPOSED] = 0;
    tally->what_if = self->what_if;
    return tally;
}

bool caps_are_in_use(const core *self)
{
    return self->caps->any_apply;
}

int64_t caps_tag(const core *self, const job_request *request)
{
    cap_list caps;
    list_caps(self, request, &caps);
    uint32_t user = 0;
    for (int i = 0; i < caps.count; i++)
        if (caps.items[i].user != EVERY_USER)
            user = (uint32_t)request->user;
    return caps.count ? (int64_t)request->account << 32 | user : NONE;
}

void caps_count(core *self, const job_request *request, cap_use use, int gpus)
{
    cap_list caps;
    list_caps(self, request, &caps);
    for (int i = 0; i < caps.count; i++)
        tally_of(self->caps, caps.items[i].account, caps.items[i].user)->parts[use] +=
            parts_of(self, request, gpus);
}

void caps_forget_suppositions(core *self)
{
    self->caps->what_if++;
}

static cap_breach find_breach(const core *self, const job_request *request, int gpus,
                              bool after_stops)
{
    cap_list caps;
    list_caps(self, request, &caps);
    for (int i = 0; gpus > 0 && i < caps.count; i++) {
        cap each = caps.items[i];
        const cap_tally *tally = find_tally(self->caps, each);
        int supposed = tally->what_if == self->caps->what_if ? tally->parts[CAP_SUPPOSED] : 0;
        if (tally->closed_in_pass == self->pass.number)
            return (cap_breach){each.account, each.user, CAP_IS_CLOSED};
        int64_t room = limit_of(self, each) - tally->parts[CAP_HELD] - tally->parts[CAP_CLAIMED] -
                       supposed - (after_stops ? 0 : tally->parts[CAP_STOPPING]);
        int64_t excess = parts_of(self, request, gpus) - room;
        if (excess > 0)
            return (cap_breach){each.account, each.user,
                                (int)divide_up(excess, parts_of(self, request, 1))};
    }
    return (cap_breach){0};
}

cap_breach caps_breach(const core *self, const job_request *request, int gpus)
{
    return find_breach(self, request, gpus, false);
}

cap_breach caps_breach_after_stops(const core *self, const job_request *request, int gpus)
{
    return find_breach(self, request, gpus, true);
}

bool caps_allow_beside_services(const core *self, const job_request *request)
{
    cap_list caps;
    list_caps(self, request, &caps);
    for (int i = 0; i < caps.count; i++)
        if (parts_of(self, request, request->shape->gpus) >
            limit_of(self, caps.items[i]) -
                find_tally(self->caps, caps.items[i])->parts[CAP_SERVING])
            return false;
    return true;
}

bool caps_cover(const core *self, cap_breach breach, const job_request *request)
{
    account_id id = request->account;
    while (id != NONE && id != breach.account)
        id = self->site->accounts.accounts.items[id].parent;
    return id != NONE && (breach.user == EVERY_USER || breach.user == request->user);
}

void caps_close(core *self, cap_breach breach)
{
    tally_of(self->caps, breach.account, breach.user)->closed_in_pass = self->pass.number;
}
