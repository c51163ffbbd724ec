"""What is told of a job's life: in the daemon's log, to the hook, and by `why` and `show`."""
import json
import os
import subprocess

from live_harness import ANN, LiveTest, needs_root, until

NODES = "nodes: [{names: lab, gpus: 2, cpus: 4, memory: 1G}]\n"
USER = subprocess.check_output(["id", "-un"], text=True).strip()


class HookTest(LiveTest):
    def serve_hook(self, script):
        self.write("notify", "#!/bin/sh\n" + script).chmod(0o755)
        self.serve(cluster=NODES + "hooks: {job_event: ./notify}")

    def events(self, count):
        file = self.folder / "events"
        until(lambda: file.exists() and file.read_text().count("\n") >= count, "the events")
        return [json.loads(line) for line in file.read_text().splitlines()]

    def test_the_hook_and_the_log_get_each_event_in_order(self):
        self.serve_hook("cat >>events")
        job = self.submit("[ $METE_RESTART_COUNT = 1 ] && touch began && sleep 600; exit 3",
                          hold=True, retries=1, name="a'b; $(c)")
        self.mete("update", job, "--time", "1h")
        self.mete("release", job)
        until((self.folder / "began").exists)
        self.mete("signal", job, "CONT")
        self.mete("cancel", job)
        events = self.events(9)
        self.assertEqual([(each["event"], each["by"], each["outcome"]) for each in events], [
            ("submitted", USER, None), ("updated", USER, None), ("released", USER, None),
            ("started", None, None), ("requeued", None, "failed"), ("started", None, None),
            ("signalled", USER, None), ("stopping", USER, "cancel"), ("ended", USER, "cancelled")])
        self.assertEqual((events[4]["event"], events[4]["exit_code"]), ("requeued", 3))
        shown = self.job(job)
        for key in "id name user account state gpus restarts exit_code output".split():
            self.assertEqual(events[-1][key], shown[key])
        self.assertNotIn("PATH", json.dumps(events))
        lines = [line for line in self.log.read_text().splitlines() if " job 1 " in line]
        self.assertEqual([line.split()[3].rstrip(":") for line in lines],
                         [each["event"] for each in events])
        self.assertIn("mete: job 1 started on lab:0", lines)
        self.audit()

    def test_the_waiting_tasks_of_an_array_share_an_event(self):
        self.serve_hook("cat >>events")
        self.mete("cancel", self.submit("true", array="1-500", hold=True))
        self.assertEqual([(each["event"], each["tasks"]) for each in self.events(2)],
                         [("submitted", 500), ("ended", 500)])
        self.assertIn(f"500 tasks of job 1 ended: cancelled by {USER}", self.log.read_text())

    def test_a_hook_that_hangs_delays_no_job_and_loses_no_event(self):
        self.serve_hook("until [ -e go ]; do sleep 0.1; done; cat >>events; exit 7")
        self.assertEqual(self.wait(self.submit("true", array="1-3"))["state"], "completed")
        self.assertFalse((self.folder / "events").exists())
        self.write("go", "")
        self.assertEqual([each["event"] for each in self.events(7)].count("ended"), 3)
        until(lambda: "hook failed with status 7" in self.log.read_text())

    def test_a_hook_that_cannot_be_run_draws_a_warning(self):
        script = self.write("notify", "#!/bin/sh\n")
        self.serve(cluster=NODES + "hooks: {job_event: ./notify --all}")
        self.assertIn("job_event: ./notify is not executable", self.log.read_text())

        def warning(hook):
            self.write("cluster.yaml", NODES + "hooks: " + json.dumps({"job_event": hook}))
            return self.mete("reload").stderr.partition("job_event: ")[2]
        self.assertIn("not executable", warning([str(script)]))
        self.assertEqual(warning("sh notify"), "")
        script.chmod(0o755)
        self.assertIn("put ./ before it", warning("notify"))
        self.assertIn("./notfy is not a file", warning("./notfy"))
        for hook in "./notify>>log", "cd /; true", "A=/b ./notify", "$PWD/notify", ["cat"]:
            self.assertEqual(warning(hook), "", hook)

    @needs_root
    def test_root_runs_no_hook_that_another_user_can_change(self):
        self.serve_hook("cat >>events")
        (self.folder / "notify").chmod(0o757)
        self.assertIn("can be written", self.post("/v1/reload", status=400)["error"])
        self.wait(self.submit("true"))
        self.assertIn("hook was not run", self.log.read_text())
        self.assertFalse((self.folder / "events").exists())

    def test_a_log_that_nobody_reads_does_not_stop_the_daemon(self):
        os.mkfifo(self.log)
        pipe = os.open(self.log, os.O_RDWR)
        self.addCleanup(os.close, pipe)
        self.log = self.write("unused.log", "")
        self.daemon = subprocess.Popen(
            [self.program(None), "serve", "--state", self.state, "--gpus", "1"], stderr=pipe)
        until(self.is_answering)
        for _ in range(300):
            self.submit("true", hold=True, name="x" * 250)
        self.assertLess(os.read(pipe, 1 << 20).count(b"submitted"), 300)
        self.submit("true", hold=True)
        self.assertIn(b"was not being read", os.read(pipe, 1 << 20))


class RetryTest(LiveTest):
    def test_a_job_runs_until_it_succeeds_and_only_then_releases_its_dependents(self):
        self.serve()
        job = self.mete("submit", "--retries", 5, "--hold", "--wrap",
                        "echo $METE_RESTART_COUNT; [ $METE_RESTART_COUNT = 2 ]").stdout.strip()
        after = self.submit("true", dependency=f"afterok:{job}")
        self.mete("release", job)
        self.assertEqual(self.wait(after)["state"], "completed")
        self.assertEqual(self.output(job), "0\n1\n2\n")
        self.assertRegex(self.mete("show", job).stdout, r"(?s)Retries +2 of 5 used.*failed, exit 1")
        self.audit()

    def test_retries_are_counted_across_a_restart_and_afresh_after_a_requeue(self):
        self.serve()
        job = self.submit("[ $METE_RESTART_COUNT = 1 ] && touch began && "
                          "until [ -e go ]; do sleep 0.05; done; exit 3", retries=2, resumable=True)
        until((self.folder / "began").exists)
        self.assertIn("retry 1 of 2", self.mete("why", job).stdout)
        self.kill()
        self.write("go", "")
        self.start_again()
        self.assertEqual([run["exit_code"] for run in self.wait(job)["runs"]], [3] * 3)
        self.mete("requeue", job)
        self.mete("wait", job, status=3)
        self.assertEqual(len(self.job(job)["runs"]), 6)
        self.audit()

    def test_a_cancellation_or_a_time_limit_is_not_retried(self):
        self.serve()
        cancelled = self.start_blocker(retries=3)
        self.mete("cancel", cancelled)
        late = self.submit("sleep 600", retries=3, time_limit=0.1)
        self.assertEqual([[run["outcome"] for run in self.wait(job)["runs"]]
                          for job in (cancelled, late)], [["cancelled"], ["timeout"]])


class ExplanationTest(LiveTest):
    def why(self, job):
        return self.get(f"/v1/jobs/{job}/why")["explanation"]

    @needs_root
    def test_whoever_cancelled_or_signalled_a_job_is_named(self):
        self.serve()
        running, signalled = self.start_blocker(user=ANN), self.start_blocker("other", user=ANN)
        waiting = self.submit("true", hold=True, user=ANN)
        self.mete("cancel", waiting, user=ANN)
        self.mete("signal", signalled, "KILL", user=ANN)
        self.mete("cancel", "--user", ANN, "--pending")
        self.wait(signalled)
        self.mete("cancel", "--user", ANN)
        self.restart()
        self.assertIn("cancelled by root", self.mete("wait", running, status=143).stderr)
        self.assertEqual(self.why(running), "It was cancelled by root.")
        self.assertEqual(self.why(waiting), f"It was cancelled by {ANN}.")
        self.assertEqual(self.why(signalled),
                         f"It failed with status 137, on SIGKILL, after a signal from {ANN}.")
        self.assertRegex(self.mete("show", running).stdout, "Ended by +root")

    def test_the_job_that_preempted_another_is_named(self):
        self.serve(cluster=NODES + "accounts: {a: 1, b: 1}\ncontract: {max_min_runtime: 1h}")
        victim = self.start_blocker(gpus=2, account="a", min_runtime=0)
        taker = self.submit("true", account="b")
        self.assertEqual(self.wait(victim)["runs"][0]["stopped_by"], f"job {taker}")
        self.assertEqual(self.why(victim), f"It was preempted by job {taker}, and cannot resume.")

    def test_the_resource_that_a_job_lacks_is_named(self):
        self.serve(cluster=NODES)
        self.start_blocker(cpus=3, memory_mib=1000)
        for terms, resource, words in (({"gpus": 2}, "gpus", "2 GPUs, and 1 is free"),
                                       ({"cpus": 2}, "cpus", "2 CPUs, and 1 is free"),
                                       ({"memory_mib": 99}, "memory", "99 MiB of memory, and 24")):
            job = self.submit("true", **terms)
            self.assertIn(f"It needs {words}", self.why(job))
            self.assertRegex(self.mete("show", job).stdout, f"Waits for +{resource}\n")
