#include "report/accounting/domain_timeline.h"

#include <math.h>

#include "base/notation/time_text.h"
#include "formats/io/json_values.h"
#include "report/html/line_chart.h"

enum { MAX_STEPS = 96, MAX_CHARTS = 48, DECIMALS = 4 };

/* Sums of fractions of GPUs miss an exact 0 by far less than this. */
static const double NOTHING = 1e-9;

static const char *const figure_keys[DOMAIN_FIGURES] = {"demand", "received"};

struct domain_timeline {
    const account_tree *tree;
    time_grid grid;
    ARRAY(series *) gpus[DOMAIN_FIGURES]; /* by domain */
};

domain_timeline *domain_timeline_create(const account_tree *tree, period covered)
{
    if (tree->domains == 0)
        return NULL;
    domain_timeline *self = memory_zeroed(1, sizeof *self);
    *self = (domain_timeline){.tree = tree, .grid = time_grid_over(covered, MAX_STEPS)};
    for (domain_figure figure = 0; figure < DOMAIN_FIGURES; figure++)
        for (name_id domain = 0; domain < tree->domains; domain++)
            ARRAY_PUSH(&self->gpus[figure], series_create(self->grid));
    return self;
}

void domain_timeline_destroy(domain_timeline *self)
{
    for (domain_figure figure = 0; self && figure < DOMAIN_FIGURES; figure++) {
        ARRAY_EACH (each, &self->gpus[figure])
            series_destroy(*each);
        ARRAY_FREE(&self->gpus[figure]);
    }
    free(self);
}

void domain_timeline_add(domain_timeline *self, name_id domain, domain_figure figure,
                         usage_span what)
{
    if (self && domain != NONE)
        series_add(self->gpus[figure].items[domain], what.from, what.until, what.gpus);
}

/* Gives each entry of `domains` its share of one figure at each step. */
static void put_shares(const domain_timeline *self, domain_figure figure, json_t *domains)
{
    double totals[MAX_STEPS] = {0};
    ARRAY(double *) means = {0};
    ARRAY_EACH (each, &self->gpus[figure]) {
        ARRAY_PUSH(&means, series_means(*each));
        for (int step = 0; step < self->grid.count; step++)
            totals[step] += (*ARRAY_LAST(&means))[step];
    }
    for (name_id domain = 0; domain < means.count; domain++) {
        json_t *shares = json_array();
        for (int step = 0; step < self->grid.count; step++) {
            double share = totals[step] > NOTHING ? means.items[domain][step] / totals[step] : 0;
            json_array_append_new(shares, json_of_number(fmax(share, 0), DECIMALS));
        }
        json_object_set_new(json_array_get(domains, domain), figure_keys[figure], shares);
        free(means.items[domain]);
    }
    ARRAY_FREE(&means);
}

static json_t *seconds_json(int64_t milliseconds)
{
    return json_of_number((double)milliseconds / (double)SECOND, 3);
}

json_t *domain_timeline_json(const domain_timeline *self)
{
    if (!self)
        return NULL;
    json_t *domains = json_array();
    for (account_id id = FIRST_DOMAIN; accounts_is_domain(self->tree, id); id++) {
        const account *each = &self->tree->accounts.items[id];
        json_array_append_new(domains, json_pack("{so so}", "name", json_of_text(each->name),
                                                 "target", json_of_number(each->target, DECIMALS)));
    }
    for (domain_figure figure = 0; figure < DOMAIN_FIGURES; figure++)
        put_shares(self, figure, domains);
    period covered = self->grid.whole;
    return json_pack("{so so so sb so}", "from", seconds_json(covered.begin), "to",
                     seconds_json(covered.end), "step", seconds_json(self->grid.step), "dated",
                     covered.dated, "domains", domains);
}

/* ---- Drawing ---- */

static const chart_line chart_lines[] = {
    {"Part of use", COLOR_FIRST_SERIES, LINE_FILLED, NULL},
    {"Part of demand", COLOR_FIRST_SERIES + 1, LINE_PLAIN, NULL},
    {"Target", COLOR_REFERENCE, LINE_DASHED, NULL},
};

static double percent_of(const json_t *share)
{
    return 100 * fmin(fmax(json_number_value(share), 0), 1);
}

static void draw_domain(text *out, const json_t *entry, time_grid grid)
{
    double means[COUNT_OF(chart_lines)][MAX_STEPS];
    for (int step = 0; step < grid.count; step++) {
        means[0][step] =
            percent_of(json_array_get(json_object_get(entry, figure_keys[DOMAIN_RECEIVED]), step));
        means[1][step] =
            percent_of(json_array_get(json_object_get(entry, figure_keys[DOMAIN_DEMAND]), step));
        means[2][step] = percent_of(json_object_get(entry, "target"));
    }
    chart_line lines[COUNT_OF(chart_lines)];
    for (int i = 0; i < COUNT_OF(lines); i++) {
        lines[i] = chart_lines[i];
        lines[i].means = means[i];
    }
    line_chart_draw(out, &(line_chart){.title = field_text(entry, "name"),
                                       .unit = "%",
                                       .grid = grid,
                                       .lines = lines,
                                       .line_count = COUNT_OF(lines),
                                       .reach = 1,
                                       .shaded_from = NEVER,
                                       .small = true});
}

static int64_t milliseconds_at(const json_t *object, const char *key)
{
    double value = json_number_value(json_object_get(object, key)) * (double)SECOND;
    return llround(fmin(fmax(value, (double)-MAX_DURATION), (double)MAX_DURATION));
}

void domain_charts_draw(text *out, const json_t *targets)
{
    period covered = {milliseconds_at(targets, "from"), milliseconds_at(targets, "to"),
                      json_is_true(json_object_get(targets, "dated"))};
    if (covered.end <= covered.begin)
        return;
    time_grid grid = time_grid_over(covered, MAX_STEPS);
    line_chart_legend(out, chart_lines, COUNT_OF(chart_lines));
    text_append(out, "\n<div class=\"multiples\">\n");
    const json_t *domains = json_object_get(targets, "domains");
    for (size_t i = 0; i < json_array_size(domains) && i < MAX_CHARTS; i++)
        draw_domain(out, json_array_get(domains, i), grid);
    text_append(out, "</div>\n");
    if (json_array_size(domains) > MAX_CHARTS)
        html_remark(out, "%zu more domains have no chart.", json_array_size(domains) - MAX_CHARTS);
    html_remark(out, "Each value is a mean over %s.", duration_exact(grid.step).string);
}

void domain_section_draw(text *out, const json_t *targets)
{
    if (!targets)
        return;
    html_section_open(out, "domains", "Domains and their targets", DOMAIN_CHARTS_INTRODUCTION);
    domain_charts_draw(out, targets);
    html_section_close(out);
}
