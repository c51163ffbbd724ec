/* A local engine in a temporary folder, which is the current one, running real shell scripts. */
#ifndef METE_TESTS_ENGINE_RIG_H
#define METE_TESTS_ENGINE_RIG_H

#include "base/text.h"
#include "engines/local/local.h"

enum { RIG_RUNS = 256 };

/* What has been reported about a run. */
typedef struct {
    engine_run run;
    int starts, ends;
    run_end end;
    char failure[400], attach[64];
} heard_run;

typedef struct {
    char folder[32];
    struct event_base *loop;
    cluster *site;
    engine *engine;
    heard_run runs[RIG_RUNS]; /* by id; a run's job is its id plus 1000 */
    int gpu_reports;
    text content;
} engine_rig;

/* Opens a test that has `rig`, with no engine yet. */
#define ENGINE_TEST(name)                                                                          \
    static void name##_body(engine_rig *rig);                                                      \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_body(*state);                                                                       \
    }                                                                                              \
    static void name##_body(engine_rig *rig)
#define ENGINE_CASE(name)                                                                          \
    cmocka_unit_test_setup_teardown(name, engine_rig_set_up, engine_rig_tear_down)

int engine_rig_set_up(void **state);
int engine_rig_tear_down(void **state);

/* Comes first in main(), since supervisors are the test program itself. */
void engine_rig_answer_supervise(int argc, char **argv);

/* Replaces any engine with a new one, which adopts the runs from 1 to `adopted`. */
void engine_rig_start(engine_rig *rig, int declared_gpus, int adopted);

bool engine_rig_choose(engine_rig *rig, int run, int gpus);

/* Chooses GPUs, and returns an order to run `script` with its output in "out". */
engine_launch engine_rig_order(engine_rig *rig, int run, int gpus, const char *script);
void engine_rig_launch(engine_rig *rig, const engine_launch *order);
void engine_rig_run(engine_rig *rig, int run, int gpus, const char *script);

/* Turns the loop until the condition holds, and fails if that takes very long. */
#define ENGINE_AWAIT(rig, condition)                                                               \
    for (int turns = 0; !(condition); turns++)                                                     \
    engine_rig_turn(rig, turns)
void engine_rig_turn(engine_rig *rig, int turns);
run_end engine_rig_await_end(engine_rig *rig, int run);

/* A file's content, until the next call; empty if there is no such file. */
const char *engine_rig_read(engine_rig *rig, const char *path);
void engine_rig_write(const char *path, const char *content);

/* Waits for a script to write a line with a process id. */
pid_t engine_rig_await_pid(engine_rig *rig, const char *path);

/* Whether it exists, and is no zombie. */
bool process_runs(pid_t pid);

#endif
