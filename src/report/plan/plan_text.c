/* The results of `mete plan` for a person at a terminal. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "base/plural.h"
#include "report/plan/plan_outputs.h"
#include "report/terminal/table.h"

enum { MAX_GRID_ROWS = 64, MAX_LISTED = 40, GRID_MARGIN = 7, GRID_GAP = 3, TICK_SPACING = 6 };
enum { FREE_MARK = '.', IDLE_MARK = '-' };

static char mark_of(const horizon *problem, int owner)
{
    static const char service_marks[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    static const char job_marks[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    if (owner < problem->services.count)
        return service_marks[owner % (COUNT_OF(service_marks) - 1)];
    return job_marks[(owner - problem->services.count) % (COUNT_OF(job_marks) - 1)];
}

/* A grid that is too large shows one GPU, or one step, in every few. */
typedef struct {
    int gpu_stride, step_stride;
    int rows, columns;
} sampling;

static sampling sampling_for(const horizon *problem, const terminal *screen)
{
    sampling shown = {.gpu_stride = (int)divide_up(problem->gpus, MAX_GRID_ROWS),
                      .step_stride =
                          (int)divide_up(problem->steps, max_int(1, screen->width - GRID_MARGIN))};
    shown.rows = (int)divide_up(problem->gpus, shown.gpu_stride);
    shown.columns = (int)divide_up(problem->steps, shown.step_stride);
    return shown;
}

static void paint(char *picture, sampling shown, holding block, char mark)
{
    for (int64_t row = divide_up(block.gpu, shown.gpu_stride);
         row * shown.gpu_stride < block.gpu + block.width; row++)
        for (int64_t column = divide_up(block.start, shown.step_stride);
             column * shown.step_stride < block.end; column++)
            picture[row * shown.columns + column] = mark;
}

/* The marks, row by row. The caller frees them. */
static char *picture_of(const horizon *problem, const scored_plan *which, sampling shown)
{
    size_t size = (size_t)shown.rows * (size_t)shown.columns;
    char *picture = memset(memory_zeroed(size, 1), FREE_MARK, size);
    ARRAY_EACH (block, &which->plan)
        paint(picture, shown, *block, mark_of(problem, block->owner));
    ARRAY_EACH (block, &which->scores.idle)
        paint(picture, shown, *block, IDLE_MARK);
    return picture;
}

static void print_marks(const terminal *screen, const char *marks, int count)
{
    text run = {0};
    for (int i = 0; i < count; i++) {
        text_append_char(&run, marks[i]);
        if (i + 1 < count && marks[i + 1] == marks[i])
            continue;
        style look = marks[i] >= 'A' && marks[i] <= 'Z' ? STYLE_GOOD : STYLE_PLAIN;
        if (marks[i] == FREE_MARK || marks[i] == IDLE_MARK)
            look = marks[i] == FREE_MARK ? STYLE_FAINT : STYLE_BAD;
        terminal_write(screen, look, text_string(&run));
        text_clear(&run);
    }
    text_free(&run);
}

static void pad(text *line, int column)
{
    while ((int)line->length < column)
        text_append_char(line, ' ');
}

/* Prints `count` plans side by side. */
static void print_grids(const horizon *problem, const scored_plan *plans, int count, sampling shown,
                        const terminal *screen)
{
    int pitch = max_int(shown.columns, TICK_SPACING) + GRID_GAP;
    char **pictures = memory_zeroed((size_t)count, sizeof *pictures);
    text titles = {0};
    text ticks = text_formatted("   GPU");
    for (int i = 0; i < count; i++) {
        pictures[i] = picture_of(problem, &plans[i], shown);
        pad(&titles, GRID_MARGIN + i * pitch);
        text_append(&titles, plans[i].policy);
        for (int column = 0; column == 0 || column + 4 <= shown.columns; column += TICK_SPACING) {
            pad(&ticks, GRID_MARGIN + i * pitch + column);
            text_printf(&ticks, "%d", column * shown.step_stride);
        }
    }
    fputc('\n', screen->out);
    terminal_write(screen, STYLE_BOLD, text_string(&titles));
    fprintf(screen->out, "\n%s\n", text_string(&ticks));
    for (int row = 0; row < shown.rows; row++) {
        fprintf(screen->out, "%*d ", GRID_MARGIN - 1, row * shown.gpu_stride);
        for (int i = 0; i < count; i++) {
            fprintf(screen->out, "%*s", i > 0 ? pitch - shown.columns : 0, "");
            print_marks(screen, pictures[i] + (ptrdiff_t)row * shown.columns, shown.columns);
        }
        fputc('\n', screen->out);
    }
    for (int i = 0; i < count; i++)
        free(pictures[i]);
    free(pictures);
    text_free(&titles);
    text_free(&ticks);
}

static void print_all_grids(const plan_view *view, const terminal *screen)
{
    sampling shown = sampling_for(view->problem, screen);
    int count = view->plans.count;
    bool beside = GRID_MARGIN + count * (shown.columns + GRID_GAP) - GRID_GAP <= screen->width;
    for (int i = 0; i < count; i += beside ? count : 1)
        print_grids(view->problem, view->plans.items + i, beside ? count : 1, shown, screen);
    text key = text_formatted(
        "Steps run across. Capitals are services, %c is held idle by one, %c is free.", IDLE_MARK,
        FREE_MARK);
    if (shown.gpu_stride > 1)
        text_printf(&key, " One GPU in %d is shown.", shown.gpu_stride);
    if (shown.step_stride > 1)
        text_printf(&key, " One step in %d is shown.", shown.step_stride);
    terminal_wrap(screen, 0, text_string(&key));
    text_free(&key);
}

static void print_scores(const plan_view *view, const terminal *screen)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "");
    ARRAY_EACH (each, &view->plans)
        TABLE_COLUMNS(rows, ALIGN_RIGHT, each->policy);
    for (plan_row row = 0; row < PLAN_ROWS; row++) {
        table_add_text(rows, plan_row_label(row));
        ARRAY_EACH (each, &view->plans)
            table_add_text(rows, plan_row_cell(view, each, row).string);
    }
    table_finish(rows, screen);
}

static void add_owner(table *rows, const plan_view *view, int owner)
{
    const horizon *problem = view->problem;
    const scored_plan *chosen = ARRAY_LAST(&view->plans);
    const horizon_job *task = horizon_job_of(problem, owner);
    table_add_cell(rows, STYLE_PLAIN, "%c %s", mark_of(problem, owner),
                   names_get(&problem->names, owner));
    table_add_cell(rows, STYLE_PLAIN, "%g",
                   task ? task->priority : problem->services.items[owner].priority);
    table_add_text(rows, task ? plan_gpus_label(view, chosen, owner).string : "");
    table_add_text(rows, task ? plan_steps_label(chosen, owner).string : "");
    table_add_text(rows, number_grouped(chosen->scores.owners.items[owner].value, 1).string);
    if (view->plans.count > 1)
        table_add_text(
            rows, number_grouped(view->plans.items->scores.owners.items[owner].value, 1).string);
}

static void print_rest(int count, const terminal *screen)
{
    if (count > MAX_LISTED)
        fprintf(screen->out, "and %s more, which --json and --report list\n",
                number_grouped(count - MAX_LISTED, 0).string);
}

static void print_owners(const plan_view *view, const terminal *screen)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "  Name");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Priority", "On GPUs", "At steps", "Value",
                  view->plans.count > 1 ? "Under fifo" : NULL);
    for (int owner = 0; owner < min_int(horizon_owners(view->problem), MAX_LISTED); owner++)
        add_owner(rows, view, owner);
    fputc('\n', screen->out);
    table_finish(rows, screen);
    print_rest(horizon_owners(view->problem), screen);
}

static void print_left_out(const plan_view *view, const terminal *screen)
{
    const plan_scores *got = &ARRAY_LAST(&view->plans)->scores;
    fputc('\n', screen->out);
    terminal_write(screen, STYLE_BOLD, "Left out");
    fputc('\n', screen->out);
    text line = {0};
    int listed = 0;
    for (int owner = 0; owner < got->owners.count && listed < MAX_LISTED; owner++) {
        if (got->owners.items[owner].verdict == PLAN_INCLUDED)
            continue;
        text_clear(&line);
        plan_view_explain(view, ARRAY_LAST(&view->plans), owner, PLAN_IN_STEPS, &line);
        terminal_paragraph(screen, "  ", "%s: %s", names_get(&view->problem->names, owner),
                           text_string(&line));
        listed++;
    }
    text_free(&line);
    print_rest(got->jobs_left_out, screen);
}

void plan_print(const plan_view *view, const terminal *screen)
{
    const horizon *problem = view->problem;
    text words = text_formatted("%s: %s for %d step%s of %s", view->source,
                                number_counted(problem->gpus, "GPU").string, problem->steps,
                                plural(problem->steps), duration_exact(problem->step).string);
    text_make_printable(words.characters);
    terminal_write(screen, STYLE_BOLD, text_string(&words));
    fputs("\n\n", screen->out);
    print_scores(view, screen);
    text_clear(&words);
    plan_view_summarise(view, &words);
    fputc('\n', screen->out);
    terminal_wrap(screen, 0, text_string(&words));
    text_free(&words);

    print_all_grids(view, screen);
    if (horizon_owners(problem) > 0)
        print_owners(view, screen);
    if (ARRAY_LAST(&view->plans)->scores.jobs_left_out > 0)
        print_left_out(view, screen);
}
