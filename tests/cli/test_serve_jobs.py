"""The life of a job under a real daemon, through the API."""
import base64
import csv
import io
import time

from live_harness import LiveTest, until


class Running(LiveTest):
    def test_a_job_runs_in_its_folder_and_its_status_is_kept(self):
        self.serve(gpus=4)
        job = self.submit("echo $PWD $METE_JOB_ID $CUDA_VISIBLE_DEVICES; exit 3", gpus=2)
        ended = self.wait(job)
        self.assertEqual((ended["state"], ended["exit_code"]), ("failed", 3))
        self.assertEqual(self.output(job), f"{self.folder} {job} 0,1\n")
        self.assertEqual([(run["gpus"], run["outcome"]) for run in ended["runs"]], [(2, "failed")])
        self.assertEqual(self.job(job), ended)
        self.assertEqual(self.get("/v1/jobs"), [])
        self.assertEqual(self.get("/v1/jobs?all=1"), [ended])
        self.assertEqual(self.get("/v1/jobs?state=completed"), [])
        self.assertEqual(self.get("/v1/status")["jobs"]["failed"], 1)

    def test_a_job_without_gpus_runs_beside_a_full_machine(self):
        self.serve(gpus=1)
        self.start_blocker()
        self.assertEqual(self.wait(self.submit("true", gpus=0))["state"], "completed")

    def test_bytes_that_are_not_utf8_arrive_unchanged(self):
        self.serve()
        word = {"base64": base64.b64encode(b"caf\xe9").decode()}
        job = self.submit("", command=["printf", "%s", word], output="%x-%4j.log")
        self.assertEqual(self.wait(job)["command"][2], word)
        self.assertEqual((self.folder / "printf-0001.log").read_bytes(), b"caf\xe9")

    def test_a_command_that_cannot_be_run_fails_and_says_why(self):
        self.serve()
        job = self.submit("", command=["/no/such/program"])
        self.assertEqual(self.wait(job)["state"], "failed")
        self.assertIn("/no/such/program", self.get(f"/v1/jobs/{job}/why")["explanation"])

    def test_the_time_limit_stops_a_job_even_if_it_could_resume(self):
        self.serve()
        ended = self.wait(self.submit("exec sleep 600", time_limit=0.3, resumable=True))
        self.assertEqual((ended["state"], len(ended["runs"])), ("timeout", 1))
        self.assertGreaterEqual(ended["ended"] - ended["started"], 0.299)

    def test_cancelling(self):
        self.serve(gpus=1)
        running, waiting = self.start_blocker(resumable=True), self.submit("touch ran")
        for job in (waiting, running):
            self.assertEqual(self.post(f"/v1/jobs/{job}/cancel"), {"ids": [job]})
            self.assertEqual(self.wait(job)["state"], "cancelled")
        self.assertIn("already ended", self.post(f"/v1/jobs/{running}/cancel", status=409)["error"])
        self.assertEqual(self.wait(self.submit("true"))["state"], "completed")
        self.assertFalse((self.folder / "ran").exists())

    def test_history_is_a_workload_without_commands(self):
        self.serve()
        self.wait(self.submit("true secret", gpus=2, name="first", time_limit=60))
        self.post(f"/v1/jobs/{self.submit('true', hold=True)}/cancel")
        history = self.get("/v1/history")
        self.assertEqual([(row["name"], row["gpus"], row["time_limit"])
                          for row in csv.DictReader(io.StringIO(history))], [("first", "2", "60")])
        self.assertNotIn("secret", history)
        self.assertNotIn("first", self.get("/v1/history?to=1000"))
        replayed = self.mete_json("replay", "-", "--gpus", 2, stdin=history)
        self.assertEqual(replayed["input"]["jobs"], 1)

    def test_bad_submissions_are_refused_with_a_cure(self):
        self.serve()
        for terms, words in [
                ({"gpu": 1}, 'write "gpus"'), ({"gpus": 3}, "could never run"),
                ({"gpus": "two"}, "gpus: "), ({"gpus": -1}, "gpus: "), ({"command": []}, "program"),
                ({"command": None}, "no command"), ({"time_limit": 0}, "above 0"),
                ({"time_limit": 1e300}, "time_limit"), ({"priority": 11}, "1 to 10"),
                ({"folder": "here"}, "relative"), ({"name": "a\x1b[2J"}, "control"),
                ({"array": "5-1"}, "array: "), ({"array": "0-999999"}, "split it"),
                ({"dependency": "afterok:7"}, "no job 7"), ({"dependency": "soon"}, "afterok"),
                ({"kind": "art"}, "training"), ({"gpus": 2, "most_gpus": 1}, "raise it")]:
            with self.subTest(terms):
                self.assertIn(words, self.offer("true", status=400, **terms)["error"])
        self.assertEqual(self.get("/v1/jobs?all=1"), [])
        self.get("/v1/jobs/1", status=404)
        self.get("/v1/jobs/one", status=400)
        self.get("/v1/jobs?state=done", status=400)

    def test_a_user_has_a_bound_on_jobs(self):
        self.serve("--max-jobs-per-user", 3)
        array = self.submit("true", array="1-3", hold=True)
        self.assertIn("limit of 3", self.offer("true", status=429)["error"])
        self.post(f"/v1/jobs/{array}_2/cancel")
        self.offer("true")


class Gates(LiveTest):
    def test_an_array_keeps_to_its_throttle(self):
        self.serve(gpus=4)
        answer = self.offer("echo $METE_ARRAY_JOB_ID $METE_ARRAY_TASK_ID; "
                            "until [ -e go ]; do sleep 0.05; done; [ $METE_ARRAY_TASK_ID != 5 ]",
                            array="1-7:2,3%2", output="%A_%a.out")
        self.assertEqual(answer["ids"], [1, 2, 3, 4])
        self.wait("1_3", until="started")
        self.assertEqual([(job["state"], job["reason"]) for job in self.get("/v1/jobs")],
                         [("running", None)] * 2 + [("pending", "throttle")] * 2)
        self.write("go", "")
        self.assertEqual(self.wait(1)["array"], {"id": 1, "index": 5})
        self.assertEqual((self.folder / "1_7.out").read_text(), "1 7\n")
        runs = [job["runs"][0] for job in self.get("/v1/jobs?all=1")]
        for run in runs:
            self.assertLessEqual(sum(r["start"] <= run["start"] < r["end"] for r in runs), 2)

    def test_dependencies(self):
        self.serve(gpus=4)
        good, bad = self.start_blocker("good"), self.start_blocker("bad", then="false")
        expected = {f"afterok:{good}": "completed", f"afterok:{good}:{bad}": "cancelled",
                    f"afterany:{bad},afterok:{good}": "completed", f"afternotok:{bad}": "completed",
                    f"afternotok:{good}": "cancelled", f"afterok:{bad}?afterok:{good}": "completed"}
        jobs = {text: self.submit("true", dependency=text) for text in expected}
        chained = self.submit("true", dependency=f"afterok:{jobs[f'afternotok:{good}']}")
        self.assertEqual(self.wait(self.submit("true", dependency=f"after:{bad}"))["exit_code"], 0)
        self.assertEqual({self.job(job)["reason"] for job in jobs.values()}, {"dependency"})
        self.assertEqual(self.get(f"/v1/jobs/{jobs[f'afterok:{good}']}/why")["explanation"],
                         f"It waits for job {good} to complete.")
        self.write("good", "")
        self.write("bad", "")
        self.assertEqual({text: self.wait(job)["state"] for text, job in jobs.items()}, expected)
        self.assertEqual(self.wait(chained)["state"], "cancelled")
        late = self.offer("true", dependency=f"afterok:{bad}")
        self.assertIn("never be met", late["warnings"][0])
        self.assertEqual(self.wait(late["id"])["state"], "cancelled")

    def test_a_dependency_on_an_array_waits_for_every_task(self):
        self.serve()
        array = self.submit("true", array="0-2", hold=True)
        after_all = self.submit("true", dependency=f"afterok:{array}")
        after_one = self.submit("true", dependency=f"afterok:{array}_0")
        self.post(f"/v1/jobs/{array}_0/release")
        self.assertEqual(self.wait(after_one)["state"], "completed")
        self.assertEqual(self.job(after_all)["reason"], "dependency")
        self.assertEqual(self.post(f"/v1/jobs/{array}/release")["ids"], [2, 3])
        self.assertEqual(self.wait(after_all)["state"], "completed")

    def test_hold_and_release(self):
        self.serve(gpus=1)
        running, job = self.start_blocker(), self.submit("true")
        self.post(f"/v1/jobs/{running}/hold", status=409)
        self.post(f"/v1/jobs/{job}/release", status=409)
        self.post(f"/v1/jobs/{job}/hold")
        self.write("go", "")
        self.wait(self.submit("true"))
        self.assertEqual((self.job(job)["held"], self.job(job)["reason"]), (True, "held"))
        self.post(f"/v1/jobs/{job}/release")
        self.assertEqual(self.wait(job)["state"], "completed")

    def test_a_job_does_not_begin_early(self):
        self.serve()
        begin = time.time() + 0.5
        distant = self.submit("true", begin=begin + 3600)
        near = self.submit("true", begin=begin)
        self.assertGreaterEqual(self.wait(near)["started"], begin - 0.01)
        self.assertEqual(self.job(distant)["reason"], "begin")


TEAMS = """
nodes: [{names: lab, gpus: 2}]
accounts: {vision: 1, speech: 1}
contract: {max_min_runtime: 1h, default_min_runtime: 1h, grace: 20s}
"""
CHECKPOINTS = ("echo run $METE_RESTART_COUNT; [ $METE_RESTART_COUNT = 1 ] && exit; "
               "trap 'echo saved; exit 0' USR1; touch ready; while :; do sleep 0.05; done")


class Preemption(LiveTest):
    def test_a_resumable_job_is_requeued_and_its_dependents_go_on_waiting(self):
        self.serve(cluster=TEAMS)
        victim = self.submit(CHECKPOINTS, account="vision", gpus=2, min_runtime=0, resumable=True,
                             signal=10)
        dependent = self.submit("true", account="vision", dependency=f"afterany:{victim}")
        until((self.folder / "ready").exists)
        self.start_blocker(account="speech", gpus=2)
        self.assertEqual((self.job(victim)["state"], self.job(victim)["restarts"]), ("pending", 1))
        self.assertEqual(self.job(dependent)["reason"], "dependency")
        self.write("go", "")
        self.assertEqual([run["outcome"] for run in self.wait(victim)["runs"]],
                         ["preempted", "completed"])
        self.assertRegex(self.output(victim), r"(?s)^run 0\n.*saved\nrun 1\n$")
        self.assertEqual(self.wait(dependent)["state"], "completed")
        self.assertGreaterEqual(self.audit()["decisions"], 5)

    def test_a_job_that_cannot_resume_is_warned_and_ends_when_preempted(self):
        self.serve(cluster=TEAMS)
        answer = self.offer("exec sleep 600", account="vision", gpus=2, min_runtime=0)
        self.assertIn("lose its work", answer["warnings"][0])
        self.wait(answer["id"], until="started")
        self.assertEqual(self.offer("true", account="speech", time_limit=60)["warnings"], [])
        self.assertEqual(self.wait(answer["id"])["state"], "preempted")

    def test_an_eviction_waits_for_the_end_of_protection(self):
        self.serve(cluster=TEAMS)
        job = self.submit("exec sleep 600", account="vision", min_runtime=1, resumable=True)
        self.wait(job, until="started")
        self.post("/v1/nodes/drain", {"evict": True})
        until(lambda: self.job(job)["state"] == "pending")
        run = self.job(job)["runs"][0]
        self.assertGreaterEqual(run["end"] - run["start"], 0.999)

    def test_a_job_that_begins_later_has_an_expected_start(self):
        self.serve(gpus=2)
        began = self.job(self.start_blocker(time_limit=7200))["started"]
        narrow, wide = (self.submit("true", gpus=gpus, begin=began + 3600, time_limit=60)
                        for gpus in (1, 2))
        for job, wait in ((narrow, 3600), (wide, 7200)):
            why = self.get(f"/v1/jobs/{job}/why")
            self.assertEqual(why["reason"], "begin")
            self.assertAlmostEqual(why["expected_start"], began + wait, delta=1)
        endless = self.start_blocker("endless")
        self.assertIn(f"no --time, such as {endless}.", self.mete("why", wide).stdout)
        self.audit()

    def test_the_expected_start_is_the_real_start(self):
        self.serve(gpus=2)
        ahead = [self.submit("exec sleep 600", gpus=2, time_limit=limit) for limit in (2, 0.5)]
        job = self.submit("true", gpus=2, time_limit=5)
        began = self.wait(ahead[0], until="started")["started"]
        why = self.get(f"/v1/jobs/{job}/why")
        if self.job(ahead[0])["state"] != "running":
            self.skipTest("this machine is too slow to ask in time")
        self.assertAlmostEqual(why["expected_start"], began + 2.5, delta=0.001)
        # A forecast leaves out only the moments that processes take to start and to die.
        started = self.wait(job)["started"]
        self.assertEqual([self.job(each)["state"] for each in ahead], ["timeout"] * 2)
        self.assertLessEqual(why["expected_start"], started)
        self.assertLess(started, why["expected_start"] + 10)
