/* The local engine with real processes: how they start and stop, and what a restart can tell. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"
#include "support/check.h"
#include "support/engine_rig.h"

#define UNTIL_TOLD "until [ -e go ]; do sleep 0.02; done; "
/* An orphan in a session of its own that ignores TERM. */
#define ESCAPEE "(setsid sh -c 'trap \"\" TERM; echo $$ > escapee; exec sleep 100' &); "

enum { NOBODY = 65534 };

static void stop(engine_rig *rig, int run)
{
    local_engine_type.launcher->stop(rig->engine, run);
}

ENGINE_TEST(a_job_gets_its_surroundings_and_nothing_else)
{
    engine_rig_start(rig, 4, 0);
    assert_true(engine_rig_choose(rig, 2, 1));
    engine_rig_run(rig, 1, 2,
                   "echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER $METE_GPUS $METE_JOB_ID "
                   "$METE_RESTART_COUNT \"$ODD\" >&2; umask; ls /proc/self/fd; "
                   "grep SigBlk /proc/self/status; sh -c 'kill -PIPE $$'; exit $?");
    run_end end = engine_rig_await_end(rig, 1);
    assert_int_equal(end.fate, RUN_EXITED);
    assert_int_equal(end.exit_code, 128 + SIGPIPE);
    assert_false(end.stopped || end.signal);
    assert_string_equal(engine_rig_read(rig, "out"), "1,2 PCI_BUS_ID 2 1001 0 a=b\n\xff\n0027\n"
                                                     "0\n1\n2\n3\nSigBlk:\t0000000000000000\n");
}

ENGINE_TEST(output_is_replaced_at_first_and_appended_to_on_restarts)
{
    engine_rig_start(rig, 1, 0);
    engine_rig_write("out", "stale\n");
    for (int run = 1; run <= 2; run++) {
        engine_launch order = engine_rig_order(rig, run, 1, "echo $METE_RESTART_COUNT; echo e >&2");
        order.restarts = run - 1;
        order.errors = "errors";
        engine_rig_launch(rig, &order);
        engine_rig_await_end(rig, run);
    }
    assert_string_equal(engine_rig_read(rig, "out"), "0\n1\n");
    assert_string_equal(engine_rig_read(rig, "errors"), "e\ne\n");
}

ENGINE_TEST(a_command_that_cannot_run_says_why)
{
    engine_rig_start(rig, 2, 0);
    engine_launch order = engine_rig_order(rig, 1, 1, "");
    order.command = (const char *[]){"no-such-program", NULL};
    engine_rig_launch(rig, &order);
    assert_int_equal(engine_rig_await_end(rig, 1).exit_code, 127);
    assert_contains(engine_rig_read(rig, "out"), "mete: cannot run no-such-program");
    order = engine_rig_order(rig, 2, 1, "");
    order.folder = "/no/such/folder";
    engine_rig_launch(rig, &order);
    assert_contains(engine_rig_await_end(rig, 2).failure, "cannot enter /no/such/folder");
}

ENGINE_TEST(a_job_has_only_its_users_rights)
{
    if (geteuid() != 0)
        skip();
    engine_rig_start(rig, 1, 0);
    engine_rig_write("roots", "kept\n");
    assert_int_equal(chmod("roots", 0600), 0);
    for (int run = 1; run <= 2; run++) {
        engine_launch order = engine_rig_order(rig, run, 1, "id -u; id -G");
        order.user = order.group = NOBODY;
        order.output = run == 1 ? "out" : "roots";
        engine_rig_launch(rig, &order);
        engine_rig_await_end(rig, run);
    }
    assert_string_equal(engine_rig_read(rig, "out"), "65534\n65534\n");
    assert_contains(rig->runs[2].failure, "cannot write to roots: Permission denied");
    assert_string_equal(engine_rig_read(rig, "roots"), "kept\n");
}

ENGINE_TEST(a_child_gets_the_signal_and_its_grace_though_its_shell_dies)
{
    engine_rig_start(rig, 1, 0);
    engine_launch order = engine_rig_order(
        rig, 1, 1,
        "sh -c 'trap \"sleep 0.1; echo saved; exit\" USR1; echo $$ > pid; " UNTIL_TOLD "'; :");
    order.stop_signal = SIGUSR1;
    engine_rig_launch(rig, &order);
    engine_rig_await_pid(rig, "pid");
    stop(rig, 1);
    run_end end = engine_rig_await_end(rig, 1);
    assert_true(end.stopped);
    assert_int_equal(end.signal, SIGUSR1);
    assert_contains(engine_rig_read(rig, "out"), "saved\n");
}

ENGINE_TEST(escapees_are_dead_before_the_end_is_reported)
{
    engine_rig_start(rig, 1, 0);
    for (int run = 1; run <= 2; run++) {
        unlink("escapee");
        engine_launch order = engine_rig_order(rig, run, 1, ESCAPEE "trap '' TERM; " UNTIL_TOLD);
        order.grace = 50;
        engine_rig_launch(rig, &order);
        pid_t escapee = engine_rig_await_pid(rig, "escapee");
        if (run == 1)
            stop(rig, run);
        else
            engine_rig_write("go", "");
        run_end end = engine_rig_await_end(rig, run);
        assert_false(process_runs(escapee));
        assert_int_equal(end.stopped, run == 1);
        assert_true(run == 1 ? end.signal != 0 : end.exit_code == 0);
    }
}

ENGINE_TEST(a_new_engine_tells_running_from_ended_from_never_begun)
{
    engine_rig_start(rig, 3, 0);
    engine_rig_run(rig, 1, 1, "exec sleep 100");
    engine_rig_run(rig, 2, 1, "echo $PPID > pid; " UNTIL_TOLD "exit 7");
    assert_true(engine_rig_choose(rig, 3, 1));
    pid_t supervisor = engine_rig_await_pid(rig, "pid");
    engine_destroy(rig->engine);
    rig->engine = NULL;
    engine_rig_write("go", "");
    assert_int_equal(waitpid(supervisor, NULL, 0), supervisor);

    for (int restart = 0; restart < 2; restart++) {
        engine_rig_start(rig, 3, 3);
        assert_int_equal(engine_rig_await_end(rig, 2).exit_code, 7);
        assert_in_range(rig->runs[2].end.ago, 1, 10 * MINUTE);
        assert_int_equal(engine_rig_await_end(rig, 3).fate, RUN_NEVER_BEGAN);
        assert_true(rig->runs[1].starts == 1 && rig->runs[1].ends == 0);
    }
    assert_false(engine_rig_choose(rig, 4, 3));
    stop(rig, 1);
    assert_true(engine_rig_await_end(rig, 1).stopped);
    assert_true(engine_rig_choose(rig, 4, 3));
}

ENGINE_TEST(after_a_reboot_only_a_recorded_end_is_believed)
{
    engine_rig_start(rig, 2, 0);
    engine_rig_run(rig, 1, 1, "exit 3");
    assert_true(engine_rig_choose(rig, 2, 1));
    engine_rig_await_end(rig, 1);
    char boot_marker[64];
    snprintf(boot_marker, sizeof boot_marker, "runs/boot-%s", this_boot().text);
    assert_int_equal(rename(boot_marker, "runs/boot-earlier"), 0);
    for (int restart = 0; restart < 2; restart++) {
        engine_rig_start(rig, 2, 2);
        assert_int_equal(engine_rig_await_end(rig, 1).exit_code, 3);
        run_end cut_short = engine_rig_await_end(rig, 2);
        assert_int_equal(cut_short.fate, RUN_LOST);
        assert_string_equal(cut_short.failure, "the machine was restarted");
    }
    engine_rig_write("runs/1", "damaged");
    engine_rig_start(rig, 2, 1);
    assert_int_equal(engine_rig_await_end(rig, 1).fate, RUN_LOST);
    assert_int_equal(access("runs/2", F_OK), -1);
}

ENGINE_TEST(a_killed_supervisor_loses_its_run_and_leaves_no_process)
{
    engine_rig_start(rig, 1, 0);
    engine_rig_run(rig, 1, 1, "echo $PPID > pid; " ESCAPEE "exec sleep 100");
    pid_t escapee = engine_rig_await_pid(rig, "escapee");
    kill(engine_rig_await_pid(rig, "pid"), SIGKILL);
    assert_int_equal(engine_rig_await_end(rig, 1).fate, RUN_LOST);
    ENGINE_AWAIT(rig, !process_runs(escapee));
}

ENGINE_TEST(each_of_many_runs_is_launched_once_and_leaves_no_file)
{
    enum { RUNS = 40 };
    engine_rig_start(rig, 1, 0);
    for (int run = 1; run <= RUNS; run++) {
        engine_launch order = engine_rig_order(rig, run, 0, "exit $((METE_JOB_ID - 1000))");
        engine_rig_launch(rig, &order);
        error err;
        assert_false(local_engine_type.launcher->launch(rig->engine, &order, &err));
    }
    for (int run = 1; run <= RUNS; run++) {
        assert_int_equal(engine_rig_await_end(rig, run).exit_code, run);
        local_engine_type.launcher->forget(rig->engine, run);
    }
    assert_int_equal(access("runs/1", F_OK) + access("runs/1.line", F_OK), -2);
}

/* Starts a daemon that launches runs as fast as it can, and kills it after `delay` microseconds. */
static void launch_until_killed(engine_rig *rig, int runs, int delay)
{
    engine_rig_start(rig, 1, 0);
    engine_launch order = engine_rig_order(rig, 1, 0, "printf x >> ran-$METE_JOB_ID; exit 5");
    for (int run = 2; run <= runs; run++)
        assert_true(engine_rig_choose(rig, run, 0));
    pid_t daemon = fork();
    if (daemon == 0) {
        for (int run = 1; run <= runs; run++) {
            order.run = rig->runs[run].run;
            engine_rig_launch(rig, &order);
        }
        _exit(EXIT_SUCCESS);
    }
    usleep(delay);
    kill(daemon, SIGKILL);
    assert_int_equal(waitpid(daemon, NULL, 0), daemon);
}

ENGINE_TEST(whenever_the_daemon_dies_each_run_ran_once_or_never_began)
{
    enum { RUNS = 8, KILLS = 60 };
    for (int round = 0; round < KILLS; round++) {
        launch_until_killed(rig, RUNS, round * 97);
        engine_rig_start(rig, 1, RUNS);
        for (int run = 1; run <= RUNS; run++) {
            run_end end = engine_rig_await_end(rig, run);
            bool ran = end.fate != RUN_NEVER_BEGAN;
            char trace[32];
            snprintf(trace, sizeof trace, "ran-%d", run + 1000);
            assert_string_equal(engine_rig_read(rig, trace), ran ? "x" : "");
            assert_int_equal(end.exit_code, ran ? 5 : 0);
            unlink(trace);
            ARRAY_FREE(&rig->runs[run].run.gpus);
        }
    }
}

int main(int argc, char **argv)
{
    engine_rig_answer_supervise(argc, argv);
    const struct CMUnitTest tests[] = {
        ENGINE_CASE(a_job_gets_its_surroundings_and_nothing_else),
        ENGINE_CASE(output_is_replaced_at_first_and_appended_to_on_restarts),
        ENGINE_CASE(a_command_that_cannot_run_says_why),
        ENGINE_CASE(a_job_has_only_its_users_rights),
        ENGINE_CASE(a_child_gets_the_signal_and_its_grace_though_its_shell_dies),
        ENGINE_CASE(escapees_are_dead_before_the_end_is_reported),
        ENGINE_CASE(a_new_engine_tells_running_from_ended_from_never_begun),
        ENGINE_CASE(after_a_reboot_only_a_recorded_end_is_believed),
        ENGINE_CASE(a_killed_supervisor_loses_its_run_and_leaves_no_process),
        ENGINE_CASE(each_of_many_runs_is_launched_once_and_leaves_no_file),
        ENGINE_CASE(whenever_the_daemon_dies_each_run_ran_once_or_never_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
