/* The pin: the change that makes Slurm start a job where mete has planned it. */
#include <inttypes.h>

#include "base/notation/hostlist.h"
#include "engines/slurm/cycle/planner.h"

static void append_hosts(const name_table *hosts, text *out)
{
    int_array ids = {0};
    for (name_id id = 0; id < names_count(hosts); id++)
        ARRAY_PUSH(&ids, id);
    hostlist_fold(hosts, ids.items, ids.count, out);
    ARRAY_FREE(&ids);
}

static void append_other_hosts(const slurm_view *view, const name_table *chosen, text *out)
{
    name_table others = {0};
    ARRAY_EACH (each, &view->nodes)
        if (names_find(chosen, each->name) == NONE)
            names_add(&others, each->name);
    append_hosts(&others, out);
    names_free(&others);
}

/* Slurm will not shrink a job whose tasks and CPUs are still counted for more nodes. */
static void append_width(const job_record *record, int nodes, text *line, text *undo)
{
    const slurm_reading *reading = &record->reading;
    const slurm_row *row = record->row;
    int tasks = max_int(max_int(1, row->tasks_per_node), row->task_count / reading->counted_nodes);
    int cpus = max_int(tasks, row->cpus / reading->counted_nodes);
    text_printf(line, " NumTasks=%" PRId64 " NumCPUs=%" PRId64, (int64_t)tasks * nodes,
                (int64_t)cpus * nodes);
    text_printf(undo, ";NumTasks=%" PRId64 ";NumCPUs=%" PRId64, (int64_t)tasks * reading->min_nodes,
                (int64_t)cpus * reading->min_nodes);
}

/* Newer releases show a range that ends at a node for each task, and take the fewest of it. */
static bool wishes_for_more(const job_record *record, int nodes)
{
    int most = record->reading.max_nodes;
    return most > nodes && (record->row->tasks_per_node || most != record->row->task_count);
}

/* Whether its owner has named all its nodes. With --distribution=arbitrary, nobody may then name or
 * count them again. */
static bool is_pinned_by_owner(const job_record *record, int nodes)
{
    const job_spec *terms = &record->reading.terms;
    return *terms->only_nodes && terms->nodes == nodes && !terms->elastic &&
           !wishes_for_more(record, nodes);
}

/* Only Slurm knows whether a job that needs more nodes than it shows may have them. */
static void append_count(const slurm_reading *reading, int nodes, text *line, text *undo)
{
    if (reading->keeps_count || nodes > reading->max_nodes)
        return;
    text_printf(line, " NumNodes=%d-%d", nodes, nodes);
    text_printf(undo, ";NumNodes=%d-%d", reading->min_nodes, reading->max_nodes);
}

static void append_nodes(const write_planner *self, const job_source *source, text *line,
                         text *undo)
{
    const slurm_reading *reading = &source->record->reading;
    const name_table *chosen = &source->memo->nodes;
    int nodes = names_count(chosen);
    append_count(reading, nodes, line, undo);
    /* Before 25.11 a job of several segments cannot name its nodes, but it can exclude the rest.
     * Any job of several nodes may be one, since those releases do not show a segment. */
    bool may_have_segments = self->owner->has_blocks && nodes > 1 && !*reading->terms.only_nodes;
    if (may_have_segments || reading->keeps_count) {
        text_append(line, " ExcNodeList=");
        append_other_hosts(self->view, chosen, line);
        text_printf(undo, ";ExcNodeList=%s", reading->excluded_nodes);
    } else {
        text_append(line, " ReqNodeList=");
        append_hosts(chosen, line);
        text_printf(undo, ";ReqNodeList=%s", reading->terms.only_nodes);
    }
}

/* mete plans a job on the fewest nodes, and with no regard to --prefer. Where that would spare
 * nobody a wait, Slurm may do better by the job, unless a start of it has failed. */
static bool may_have_better(const write_planner *self, const snapshot_job *job,
                            const job_source *source)
{
    const job_record *record = source->record;
    bool could_use = record->memo->details.prefers ||
                     record->reading.max_nodes > names_count(&source->memo->nodes);
    return could_use && job->order.uncontested && self->starts == 1 && !job->terms->elastic &&
           !job->terms->rules.segment && !record->reading.keeps_count && !source->memo->refusal;
}

/* Leaves the choice of nodes to Slurm. Of a range it takes as many as it can, but only until root
 * has set their count; so where that must be bounded, or has been before, it is set exactly. */
static void append_bounds(const job_source *source, int spare_gpus, text *line, text *undo)
{
    const slurm_reading *reading = &source->record->reading;
    const slurm_row *row = source->record->row;
    int nodes = names_count(&source->memo->nodes);
    int64_t each = divide_up(reading->terms.gpus, nodes);
    int64_t allowed = each ? nodes + spare_gpus / each : INT_MAX;
    if (!reading->terms.elastic && allowed >= reading->max_nodes &&
        (reading->max_nodes <= nodes || row->restarts == 0))
        return;
    int most = (int)min_i64(allowed, min_int(reading->max_nodes, reading->partition->idle_nodes));
    append_count(reading, wishes_for_more(source->record, nodes) ? max_int(nodes, most) : nodes,
                 line, undo);
}

static void append_place(const write_planner *self, const snapshot_job *job,
                         const job_source *source, text *line, text *undo)
{
    if (is_pinned_by_owner(source->record, names_count(&source->memo->nodes)))
        return;
    if (may_have_better(self, job, source))
        append_bounds(source, job->order.spare_gpus, line, undo);
    else if (source->record->reading.approximate)
        append_bounds(source, 0, line, undo);
    else
        append_nodes(self, source, line, undo);
}

void planner_pin(write_planner *self, const snapshot_job *job, const job_source *source)
{
    const job_record *record = source->record;
    text *line = &self->pins;
    text undo = {0};
    text_append(line, "update JobId=");
    slurm_name_job(record->row, job->index, line);
    text_append(line, " StartTime=now");
    append_place(self, job, source, line, &undo);
    if (job->terms->elastic)
        append_width(record, names_count(&source->memo->nodes), line, &undo);
    text_printf(line, " AdminComment=" SLURM_MARK_PINNED "%s%s\n",
                slurm_notes_for(record->row, self->view->wall).string, text_string(&undo));
    text_free(&undo);
    ARRAY_PUSH(&self->pinned, source->memo);
}
