/* Words what the controller achieved, as tables and as JSON. */
#include "cli/offline/targets_outcome.h"

#include <math.h>

#include "base/notation/quantity.h"
#include "formats/io/json_values.h"
#include "report/measures/measures.h"

/* The part of the uncontrolled error that the controller removes. */
static double error_cut(const control_scores *of)
{
    double before = of->uncontrolled.absolute;
    return before > 0 ? 1 - of->controlled.absolute / before : NAN;
}

/* What the domain gains by inflating its demand, in points. */
static double gain(const stress_outcome *self, bool controlled)
{
    const double_array *with = controlled ? &self->with.share : &self->with.demand_share;
    const double_array *without = controlled ? &self->without.share : &self->without.demand_share;
    return 100 * (with->items[self->domain] - without->items[self->domain]);
}

static void put_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_of_number(value, TARGET_DECIMALS));
}

static json_t *scores_json(const control_scores *of)
{
    json_t *object = targets_error_json(&of->controlled);
    put_number(object, "utilization", of->utilization);
    put_number(object, "lowest_possible_mae", of->lowest_mae);
    put_number(object, "uncontrolled_mae", deviation_mae(&of->uncontrolled));
    put_number(object, "uncontrolled_rmse", deviation_rmse(&of->uncontrolled));
    put_number(object, "uncontrolled_utilization", of->uncontrolled_utilization);
    put_number(object, "error_reduction", error_cut(of));
    return object;
}

static json_t *stress_json(const control_outcome *self)
{
    const stress_outcome *stress = &self->stress;
    json_t *object = json_pack(
        "{ss so so si}", "kind", stress->kind, "domain",
        json_of_text(names_get(&self->terms.target->names, stress->domain)), "first_window",
        json_of_text(names_get(self->windows, stress->when.first)), "windows", stress->when.count);
    put_number(object, "factor", stress->factor);
    json_object_update_new(object, scores_json(&stress->with));
    put_number(object, "share_gain", gain(stress, true));
    put_number(object, "uncontrolled_share_gain", gain(stress, false));
    return object;
}

json_t *control_outcome_json(const control_outcome *self)
{
    const domain_shares *target = self->terms.target;
    json_t *domains = json_object();
    for (name_id id = 0; id < target->shares.count; id++) {
        json_t *entry = json_object();
        put_number(entry, "target", target->shares.items[id]);
        put_number(entry, "demand_share", self->whole.demand_share.items[id]);
        put_number(entry, "share", self->whole.share.items[id]);
        json_set_named(domains, names_get(&target->names, id), entry);
    }
    json_t *object = scores_json(&self->whole);
    put_number(object, "capacity", self->terms.capacity);
    put_number(object, "kappa", self->terms.kappa);
    json_object_set_new(object, "windows", json_integer(names_count(self->windows)));
    json_object_set_new(object, "domains", domains);
    if (self->stress.kind)
        json_object_set_new(object, "stress", stress_json(self));
    return object;
}

static table *tabulate_errors(const control_scores *of)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Uncontrolled", "Controlled", "Lowest possible");
    table_add_cell(rows, STYLE_PLAIN, "Target error, points");
    measure_add_cell(rows, UNIT_POINTS, deviation_mae(&of->uncontrolled));
    measure_add_cell(rows, UNIT_POINTS, deviation_mae(&of->controlled));
    measure_add_cell(rows, UNIT_POINTS, of->lowest_mae);
    table_add_cell(rows, STYLE_PLAIN, "Target error, RMS");
    measure_add_cell(rows, UNIT_POINTS, deviation_rmse(&of->uncontrolled));
    measure_add_cell(rows, UNIT_POINTS, deviation_rmse(&of->controlled));
    table_end_row(rows);
    table_add_cell(rows, STYLE_PLAIN, "Occupancy");
    measure_add_cell(rows, UNIT_RATIO, of->uncontrolled_utilization);
    measure_add_cell(rows, UNIT_RATIO, of->utilization);
    table_end_row(rows);
    return rows;
}

static void print_stress(const control_outcome *self, const terminal *screen)
{
    const stress_outcome *stress = &self->stress;
    fputc('\n', screen->out);
    terminal_paragraph(
        screen, "",
        "During the %s, in which %s asks for %g times as much for %d windows from window %s:",
        stress->kind, names_get(&self->terms.target->names, stress->domain), stress->factor,
        stress->when.count, names_get(self->windows, stress->when.first));
    fputc('\n', screen->out);
    table *rows = tabulate_errors(&stress->with);
    table_add_cell(rows, STYLE_PLAIN, "Share it gains, points");
    measure_add_cell(rows, UNIT_POINTS, gain(stress, false));
    measure_add_cell(rows, UNIT_POINTS, gain(stress, true));
    table_end_row(rows);
    table_finish(rows, screen);
}

void control_outcome_print(const control_outcome *self, const terminal *screen)
{
    const domain_shares *target = self->terms.target;
    fprintf(screen->out, "%s on %s GPUs, with kappa %g\n\n",
            number_counted(names_count(self->windows), "window").string,
            number_grouped(self->terms.capacity, 0).string, self->terms.kappa);
    table_finish(tabulate_errors(&self->whole), screen);
    fputc('\n', screen->out);
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Domain");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Target", "Demand", "Granted");
    for (name_id id = 0; id < target->shares.count; id++) {
        table_add_text(rows, names_get(&target->names, id));
        measure_add_cell(rows, UNIT_RATIO, target->shares.items[id]);
        measure_add_cell(rows, UNIT_RATIO, self->whole.demand_share.items[id]);
        measure_add_cell(rows, UNIT_RATIO, self->whole.share.items[id]);
    }
    table_finish(rows, screen);
    if (self->stress.kind)
        print_stress(self, screen);
}
