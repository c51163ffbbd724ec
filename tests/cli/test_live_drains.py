"""Drains of one GPU, and drains with dates."""
import time
from concurrent.futures import ThreadPoolExecutor

from live_harness import PATIENCE, LiveTest, until

PRINT_GPUS = "echo $CUDA_VISIBLE_DEVICES"


class DrainTest(LiveTest):
    def gpus_given(self, **terms):
        job = self.submit(PRINT_GPUS, **terms)
        self.wait(job)
        return self.output(job).strip()

    def drains(self):
        return [(each["gpu"], each["begun"]) for each in self.get("/v1/drains")]

    def test_a_drained_gpu_outlasts_a_restart_and_its_machines_drain(self):
        self.serve(gpus=3)
        self.mete("drain", "--gpu", 0, "--reason", "ECC errors")
        self.mete("drain")
        self.restart()
        self.assertRegex(self.mete("resume").stderr, "undone: .* is drained.*\n.*stays: GPU 0")
        self.mete("reload")
        whole = self.submit(PRINT_GPUS, gpus=3)
        self.assertEqual(self.gpus_given(gpus=2), "1,2")
        self.assertRegex(self.mete("why", whole).stdout, "GPU 0 of .* is drained: ECC errors")
        self.assertEqual(self.job(whole)["reason"], "drained")
        self.assertIn("drained: ECC errors", self.mete("nodes").stdout)
        self.assertIn("no drain to end", self.mete("resume", "--gpu", 1).stderr)
        self.assertIn("undone: GPU 0", self.mete("resume", "--gpu", 0).stderr)
        self.assertEqual(self.wait(whole)["state"], "completed")
        self.audit()

    def test_a_reason_gets_one_full_stop(self):
        self.serve()
        self.mete("drain", "--gpu", 0, "--reason", "Too hot")
        self.mete("drain", "--gpu", 1, "--reason", "The fan is broken.")
        self.assertRegex(self.mete("why", self.submit("true")).stdout,
                         r"drained: Too hot\.\n.* drained: The fan is broken\.\n")

    def test_calling_off_maintenance_leaves_a_faulty_gpu_drained(self):
        self.serve()
        self.assertIn("put --gpu before", self.mete("drain", 1, status=2).stderr)
        self.mete("drain", "--gpu", 1)
        self.mete("drain", "--at", "now+2h")
        self.mete("resume")
        self.assertEqual(self.drains(), [(1, True)])
        self.mete("resume")
        self.assertEqual(self.drains(), [])

    def test_a_wait_ends_with_the_job_on_the_gpu_which_then_goes_to_nobody(self):
        self.serve()
        self.start_blocker("first")
        self.start_blocker("second")
        queued = self.submit(PRINT_GPUS)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(self.mete, "drain", "--gpu", 0, "--wait")
            self.assertEqual(until(lambda: self.get("/v1/drains"))[0]["runs"], 1)
            self.assertFalse(waiting.done())
            self.write("first", "")
            waiting.result(PATIENCE)
        self.assertEqual(self.job(queued)["reason"], "busy")
        self.write("second", "")
        self.wait(queued)
        self.assertEqual(self.output(queued), "1\n")

    def test_a_job_is_evicted_from_one_gpu_once_its_protection_ends(self):
        self.serve(cluster="nodes: [{names: lab, gpus: 2}]\ncontract: {max_min_runtime: 1h}")
        job = self.start_blocker(min_runtime=1, resumable=True)
        self.mete("drain", "--gpu", 0, "--evict", "--wait")
        first, second = until(lambda: (runs := self.job(job)["runs"])[1:] and runs)
        self.assertEqual((first["stopped_by"], second["placement"]), ("a drain", "lab:1"))
        self.assertGreaterEqual(first["end"] - first["start"], 0.999)
        self.audit()

    def test_a_part_of_a_split_gpu_stands_for_all_of_it(self):
        self.serve(cluster="nodes: [{names: lab, gpus: 2, split: {gpus: 1, ways: 2}}]")
        self.mete("drain", "--gpu", 2)
        self.assertEqual([bool(gpu["reason"]) for gpu in self.get("/v1/nodes")[0]["gpus"]],
                         [False, True, True])

    def test_only_jobs_that_end_before_a_planned_drain_start(self):
        self.serve()
        self.mete("drain", "--at", "now+2h", "--for", "1h", "--reason", "new driver")
        self.restart()
        long = self.submit("true", time_limit=3 * 3600)
        self.assertEqual(self.gpus_given(time_limit=3600), "0")
        why = self.get(f"/v1/jobs/{long}/why")
        self.assertEqual((why["reason"], why["expected_start"]),
                         ("maintenance", self.get("/v1/drains")[0]["until"]))
        self.assertIn("new driver", " ".join(why["advice"]))
        self.assertIn("is to be drained from", self.mete("nodes").stdout)
        self.mete("drain")
        self.mete("resume")
        self.assertEqual(self.drains(), [(None, False)])
        self.mete("resume")
        self.assertEqual(self.wait(long)["state"], "completed")
        self.audit()

    def test_a_drain_begins_and_ends_at_its_dates(self):
        self.serve()
        begins = time.time() + 1
        self.post("/v1/nodes/drain", {"at": begins, "for": 3600})
        until(lambda: self.get("/v1/nodes")[0]["state"] == "drained")
        self.assertGreaterEqual(time.time(), begins - 0.1)
        job = self.submit("true")
        ends = self.post("/v1/nodes/drain", {"for": 0.5})["drains"][0]["until"]
        self.assertGreaterEqual(self.wait(job)["started"], ends)
        self.assertEqual(self.drains(), [])
        self.audit()

    def test_what_cannot_be_drained_is_refused(self):
        self.serve()
        for words, cause in ((["--gpu", 2], "has no GPU 2"), (["--at", "soon"], "--at"),
                             (["--at", "2025-01-01", "--for", "1h"], "over already"),
                             (["--for", 0], "for: ")):
            self.assertIn(cause, self.mete("drain", *words, status=2).stderr)
        self.assertIn("gpu: ", self.post("/v1/nodes/drain", {"gpu": "0"}, status=400)["error"])
        self.assertEqual(self.drains(), [])
