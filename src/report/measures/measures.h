/* The headline measures by which policies are compared, so that every output shows the same
 * ones in the same words. */
#ifndef METE_REPORT_MEASURES_MEASURES_H
#define METE_REPORT_MEASURES_MEASURES_H

#include "base/notation/quantity.h"
#include "base/text.h"
#include "replay/scores/comparison.h"
#include "report/terminal/table.h"

typedef enum {
    UNIT_RATIO,
    UNIT_FINE_RATIO,
    UNIT_SECONDS,
    UNIT_COUNT,
    UNIT_POINTS,
    UNIT_HOURS
} measure_unit;
typedef enum { HIGHER_IS_BETTER, LOWER_IS_BETTER, NEITHER_IS_BETTER } measure_direction;

/* How a value is read from a member of `scores`: a double, an int, or one figure of a spread. */
typedef enum {
    FIGURE_NUMBER,
    FIGURE_COUNT,
    FIGURE_MEAN,
    FIGURE_P50,
    FIGURE_P90,
    FIGURE_MAX
} measure_figure;

typedef struct {
    const char *label;       /* "Mean wait" */
    const char *explanation; /* a sentence */
    size_t offset;           /* of its member in `scores` */
    measure_figure figure;
    measure_unit unit;
    measure_direction direction;
    enum { NEEDS_NOTHING, NEEDS_SERVICES, NEEDS_DOMAINS, NEEDS_RACKS } needs; /* to apply at all */
    bool hidden_at_zero; /* not worth a row while it is 0 for everyone */
    bool detail;         /* left out of a brief table */
} measure;

/* In the order of showing. */
extern const measure headline_measures[];
extern const int headline_measure_count;

/* The measure's value in these scores, as it is shown. */
number_label measure_label(const measure *self, const scores *of);

/* Whether the measure says anything about these scores. */
bool measure_informs(const measure *self, const scores *of);

/* Whether the measure says anything about these policies. */
bool measure_applies(const measure *self, const comparison *results);

/* Whether `candidate` is a policy that no policy beats and some policy trails, judged on the values
 * as they are shown. What was recorded does not compete. Nor does a policy that stops more jobs
 * short than another: the work that it drops shortens every queue. */
bool measure_is_best(const measure *self, const comparison *results,
                     const policy_result *candidate);

/* Adds a sentence for each policy that does not compete for that reason. */
void measure_explain_exclusions(const comparison *results, notes *into);

typedef enum { CHANGE_SMALL, CHANGE_WORSE, CHANGE_BETTER } measure_change;

/* A change is small if it is under a point for a ratio, or else under a tenth. So is one that
 * favours the side that stops more jobs short. */
measure_change measure_compare(const measure *self, const scores *before, const scores *after);

/* A count, or one figure of a spread, as a value to show; NAN for NONE, or an empty spread. */
double measure_of_count(int count);
double measure_of_spread(const spread *of, measure_figure figure);

/* "92.5%", "3h 05m" or "1,204"; "-" for NAN. A ratio shows as 0% or 100% only if it is. */
number_label measure_format(measure_unit unit, double value);

/* The same as the next cell of a table, on a terminal or in a page. */
void measure_add_cell(table *rows, measure_unit unit, double value);
void measure_append_cell(text *out, measure_unit unit, double value);

#endif
