"""`mete update`, `requeue` and `signal`, against a real daemon with real jobs."""
import contextlib
import sqlite3

from live_harness import ANN, BOB, LiveTest, needs_root, until

AWAIT_GO = "until [ -e go ]; do sleep 0.05; done"


class ChangeTest(LiveTest):
    def refusal(self, *arguments, user=None):
        return self.mete(*arguments, user=user, status=1).stderr


class UpdateTest(ChangeTest):
    def test_a_waiting_job_takes_new_terms_and_keeps_them_and_its_place(self):
        self.serve(gpus=2)
        self.start_blocker(gpus=2)
        first = self.submit("echo $CUDA_VISIBLE_DEVICES >> order", time_limit=60, name="old",
                            output="%x.out")
        second = self.submit("echo second >> order", gpus=2)
        self.mete("update", first, "--gpus", 2, "--time", 0, "--name", "new")
        self.assertIn("could never run", self.mete("update", first, "-G", 3, status=2).stderr)
        self.restart()
        shown = self.job(first)
        self.assertEqual([shown[key] for key in ("gpus", "time_limit", "name", "output")],
                         [2, None, "new", str(self.folder / "old.out")])
        self.write("go", "")
        self.wait(second)
        self.assertEqual((self.folder / "order").read_text(), "0,1\nsecond\n")
        self.assertIn("requeue --hold", self.refusal("update", first, "-t", 5))
        self.audit()

    def test_next_goes_first(self):
        self.serve(gpus=1)
        self.start_blocker()
        jobs = [self.submit(f"echo {name} >> order") for name in "abc"]
        self.assertIn("priority 6", self.mete("update", jobs[2], "--next").stderr)
        self.write("go", "")
        self.mete("wait", *jobs)
        self.assertEqual((self.folder / "order").read_text().split(), list("cab"))

    def test_a_running_job_is_extended_and_shortened(self):
        self.serve(gpus=2)
        job = self.start_blocker(time_limit=3600)
        self.mete("update", job, "--extend", "1h", "--priority", 7)
        self.assertIn("cannot change", self.refusal("update", job, "-G", 2))
        self.restart()
        self.assertEqual([self.job(job)[key] for key in ("time_limit", "priority")], [7200, 7])
        self.post(f"/v1/jobs/{job}/update", {"time_limit": 0.001})
        self.assertEqual(self.wait(job)["state"], "timeout")
        self.audit()

    def test_one_task_has_its_own_limit(self):
        self.serve(gpus=1)
        array = self.submit("true", array="0-2", hold=True, time_limit=60)
        self.mete("update", f"{array}_0", "--time", 10)
        self.assertIn("shares its gpus", self.refusal("update", f"{array}_1", "-G", 0))
        self.mete("update", array, "--extend", 1)
        self.restart()
        self.assertEqual([job["time_limit"] for job in self.get("/v1/jobs")], [660, 120, 120])

    def test_gates_change_and_cannot_form_a_circle(self):
        self.serve(gpus=2)
        held = self.submit("true", hold=True)
        second = self.submit("true", dependency=f"afterok:{held}", begin=4102444800)
        third = self.submit("true", dependency=f"afterok:{second}")
        refusal = self.mete("update", held, "-d", f"afterany:{third}", status=2)
        self.assertIn("wait for itself", refusal.stderr)
        blocker = self.start_blocker()
        self.mete("update", second, "-d", "afterok:last")
        self.mete("cancel", held)
        self.write("go", "")
        self.wait(blocker)
        self.assertEqual(self.job(second)["reason"], "begin")
        self.mete("update", second, "--begin", "now")
        self.assertEqual(self.wait(third)["state"], "completed")

    def test_bad_changes_are_refused(self):
        self.serve(gpus=1)
        job = self.submit("true", hold=True)
        for body, words in (({}, "nothing"), ({"priorty": 3}, "priority"),
                            ({"array": "1"}, "array"),
                            ({"priority": 11}, "to 10"), ({"extend": -1}, "extend"),
                            ({"elastic": True}, "range")):
            self.assertIn(words, self.post(f"/v1/jobs/{job}/update", body, 400)["error"])

    @needs_root
    def test_an_owner_cannot_extend_a_job_that_passed_a_larger_one(self):
        self.serve(gpus=2)
        self.start_blocker(time_limit=7200)
        self.submit("true", gpus=2, user=BOB)
        job = self.start_blocker("passer", user=ANN, time_limit=600)
        self.assertIn("administrator", self.refusal("update", job, "-t", "9h", user=ANN))
        self.mete("update", job, "-t", 9, user=BOB, status=1)
        self.mete("update", job, "-t", 9, user=ANN)
        self.mete("update", job, "-t", "9h")
        self.assertEqual(self.mete_json("cancel", "--user", BOB), {"ids": [2]})
        self.mete("update", job, "-t", "10h", user=ANN)

    @needs_root
    def test_an_owner_cannot_extend_a_job_into_a_planned_drain(self):
        self.serve()
        self.mete("drain", "--at", "now+2h")
        job = self.start_blocker(user=ANN, time_limit=600)
        self.mete("update", job, "--extend", "1h", user=ANN)
        self.assertIn("into the drain", self.refusal("update", job, "--extend", "1h", user=ANN))
        self.mete("update", job, "--extend", "1h")


class RequeueTest(ChangeTest):
    def test_an_ended_job_runs_again_with_its_environment(self):
        self.serve(gpus=1)
        job = int(self.mete("submit", "--wrap", "echo $WORD $METE_RESTART_COUNT; [ -e go ]",
                            env={"WORD": "first"}).stdout)
        self.wait(job)
        after = self.submit("true", dependency=f"afterok:{job}")
        self.wait(after)
        self.assertIn("cannot be met", self.refusal("requeue", after))
        self.write("go", "")
        self.assertEqual(self.mete("requeue", job, after, env={"WORD": "other"}).stdout, "1\n2\n")
        self.mete("wait", job, after)
        self.assertEqual(self.output(job), "first 0\nfirst 1\n")
        counts = self.get("/v1/status")["jobs"]
        self.assertEqual((counts["completed"], sum(counts.values())), (2, 2))
        self.audit()

    def test_failed_tasks_run_again_beside_one_that_goes_on(self):
        self.serve(gpus=2)
        array = self.submit(f"case $METE_ARRAY_TASK_ID in 0) {AWAIT_GO};; "
                            "1|3) [ -e mended ];; esac", array="0-3")
        self.wait(f"{array}_3")
        self.assertEqual(self.mete("requeue", array, "--failed", "--hold").stdout, "2\n4\n")
        self.restart()
        self.write("mended", "")
        self.write("go", "")
        self.mete("release", array)
        self.mete("wait", array)
        self.assertEqual([job["restarts"] for job in self.get("/v1/jobs?all=1")], [0, 1, 0, 1])
        self.assertIn("nothing of it has failed",
                      self.refusal("requeue", array, "--failed"))

    def test_a_job_requeues_itself_and_exits(self):
        self.serve(gpus=1)
        job = int(self.mete("submit", "--wrap", f'''trap "" TERM; [ $METE_RESTART_COUNT = 1 ] ||
                            {{ {self.program(None)} requeue $METE_JOB_ID; exit 9; }}''').stdout)
        self.assertEqual([run["outcome"] for run in self.wait(job)["runs"]],
                         ["requeued", "completed"])
        self.assertEqual(self.get("/v1/status")["counters"]["preempted"], 0)
        self.audit()

    def test_a_running_job_is_stopped_and_held(self):
        self.serve(gpus=1)
        job = self.start_blocker(resumable=True)
        self.mete("requeue", job, "--hold")
        until(lambda: self.job(job)["reason"] == "held")
        self.restart()
        self.assertEqual(self.job(job)["reason"], "held")
        self.mete("requeue", job, status=1)

    @needs_root
    def test_a_wiped_environment_is_replaced_only_by_its_owner(self):
        self.serve(gpus=1)
        job = self.submit("echo $WORD", user=ANN)
        self.wait(job)
        self.assertIn("belongs to", self.refusal("requeue", job, user=BOB))
        self.stop()
        with contextlib.closing(sqlite3.connect(self.state / "mete.db")) as store, store:
            store.execute("UPDATE jobs SET ended = ended - 8 * 86400000")
            store.execute("UPDATE launches SET document = json_remove(document, '$.environment')")
        self.start_again()
        self.assertIn("its owner", self.refusal("requeue", job))
        done = self.mete("requeue", job, user=ANN, env={"WORD": "new"})
        self.assertIn("present one", done.stderr)
        self.wait(job)
        self.assertEqual(self.output(job), "\nnew\n")


class SignalTest(ChangeTest):
    def test_signals_reach_every_process_or_the_first(self):
        self.serve(gpus=1)
        self.write("child.sh", f"trap 'touch child.1' USR1; trap 'touch child.2' USR2\n"
                               f"touch ready; {AWAIT_GO}")
        job = self.submit("trap 'touch main.1' USR1; trap 'touch main.2' USR2; "
                          f"sh child.sh & {AWAIT_GO}; wait")
        waiting = self.submit("true")
        until((self.folder / "ready").exists)
        self.restart()
        self.mete("signal", job, "USR2", "--main")
        self.mete("signal", job, "sigusr1")
        for name in ("main.2", "main.1", "child.1"):
            until((self.folder / name).exists, name)
        self.assertFalse((self.folder / "child.2").exists())
        self.assertIn("not running", self.refusal("signal", waiting, "INT"))
        self.mete("signal", job, "NOSUCH", status=2)
        self.post(f"/v1/jobs/{job}/signal", {"signal": 0}, 400)
        self.mete("signal", job, "KILL")
        self.assertEqual([self.wait(job)[key] for key in ("state", "signal")], ["failed", 9])
