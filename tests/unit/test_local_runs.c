/* The local engine with real processes: how they start and stop, and what a restart can tell. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engines/local/attach.h"
#include "engines/local/attach_wire.h"
#include "engines/local/run_files.h"
#include "support/check.h"
#include "support/engine_rig.h"

#define UNTIL_TOLD "until [ -e go ]; do sleep 0.02; done; "
/* An orphan in a session of its own that ignores TERM. */
#define ESCAPEE "(setsid sh -c 'trap \"\" TERM; echo $$ > escapee; exec sleep 100' &); "

enum { NOBODY = 65534 };

static void stop(engine_rig *rig, int run)
{
    rig->engine->calls->stop(rig->engine, run);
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
    char seal[64];
    snprintf(seal, sizeof seal, "runs/boot-%s", this_boot().text);
    assert_int_equal(rename(seal, "runs/boot-earlier"), 0);
    for (int restart = 0; restart < 2; restart++) {
        engine_rig_start(rig, 2, 2);
        assert_int_equal(engine_rig_await_end(rig, 1).exit_code, 3);
        assert_int_equal(engine_rig_await_end(rig, 2).fate, RUN_LOST);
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
        assert_false(rig->engine->calls->launch(rig->engine, &order, &err));
    }
    for (int run = 1; run <= RUNS; run++) {
        assert_int_equal(engine_rig_await_end(rig, run).exit_code, run);
        rig->engine->calls->forget(rig->engine, run);
    }
    assert_int_equal(access("runs/1", F_OK) + access("runs/1.line", F_OK), -2);
}

static const char *launch_interactive(engine_rig *rig, const char *script)
{
    engine_rig_start(rig, 1, 0);
    engine_launch order = engine_rig_order(rig, 1, 1, script);
    order.interactive = true;
    engine_rig_launch(rig, &order);
    ENGINE_AWAIT(rig, rig->runs[1].starts);
    return rig->runs[1].attach;
}

static void await_screen(int master, const char *wanted)
{
    char screen[1024] = "";
    struct pollfd output = {master, POLLIN, 0};
    for (size_t length = 0; !strstr(screen, wanted); length++)
        if (length + 1 == sizeof screen || TEMP_FAILURE_RETRY(poll(&output, 1, 30000)) != 1 ||
            read(master, screen + length, 1) != 1)
            fail_msg("\"%s\" never came after \"%s\"", wanted, screen);
}

ENGINE_TEST(a_terminal_is_relayed_resized_and_restored)
{
    const char *address = launch_interactive(
        rig, "trap 'exit 9' INT; stty size </dev/tty; read word; echo got-$word; "
             "until [ \"$(stty size)\" = '50 132' ]; do sleep 0.02; done; echo wide; " UNTIL_TOLD);
    int master;
    pid_t client = forkpty(&master, NULL, NULL, &(struct winsize){.ws_row = 31, .ws_col = 97});
    if (client == 0) {
        int exit_code;
        error err;
        struct termios modes;
        if (!attach_to_run(address, &exit_code, &err))
            _exit(dprintf(STDOUT_FILENO, "%s", err.message));
        bool restored = tcgetattr(STDIN_FILENO, &modes) == 0 && (modes.c_lflag & ICANON);
        _exit(restored ? exit_code : 1);
    }
    await_screen(master, "31 97\r\n");
    assert_true(write_all(master, "hello\r", 6));
    await_screen(master, "got-hello");
    ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 132});
    await_screen(master, "wide");
    assert_true(write_all(master, "\003", 1));
    int status;
    assert_int_equal(waitpid(client, &status, 0), client);
    assert_int_equal(WEXITSTATUS(status), 9);
    assert_false(engine_rig_await_end(rig, 1).stopped);
    close(master);
}

ENGINE_TEST(losing_the_client_stops_the_job)
{
    int link = attach_connect(launch_interactive(rig, "echo $$; exec sleep 100"));
    int file = open("lent", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_true(attach_send_streams(link, (int[]){file, file, file}));
    engine_rig_await_pid(rig, "lent");
    close(link);
    close(file);
    run_end end = engine_rig_await_end(rig, 1);
    assert_true(end.stopped && end.abandoned);
}

ENGINE_TEST(another_user_is_turned_away_and_the_run_waits_on)
{
    if (geteuid() != 0)
        skip();
    const char *address = launch_interactive(rig, "true");
    assert_int_equal(seteuid(NOBODY), 0);
    int link = attach_connect(address);
    assert_int_equal(seteuid(0), 0);
    assert_true(link != NONE && attach_receive_byte(link) == NONE);
    close(link);
    stop(rig, 1);
    run_end end = engine_rig_await_end(rig, 1);
    assert_true(end.stopped && !end.abandoned);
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
        ENGINE_CASE(a_terminal_is_relayed_resized_and_restored),
        ENGINE_CASE(losing_the_client_stops_the_job),
        ENGINE_CASE(another_user_is_turned_away_and_the_run_waits_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
