"""`mete plan` on a log, and the plan that a daemon follows."""
import time

from harness import MeteTest
from live_harness import LiveTest, until

HOUR = 3600
LOG = """id,submit,start,duration,gpus,priority,begin
done,2024-03-03 20:00,2024-03-03 20:00,1h,8,5,
running,2024-03-03 22:00,2024-03-03 23:00,4h,3,5,
queued,2024-03-03 23:30,2024-03-04 05:00,2h,3,5,
urgent,2024-03-03 23:40,2024-03-04 03:00,4h,2-8,9,2024-03-04 03:00
tomorrow,2024-03-05 01:00,2024-03-05 01:00,1h,1,5,
"""


class FromALog(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("jobs.csv", LOG)
        self.plan = "plan", "--workload", "jobs.csv", "--effort", "fast"

    def test_it_is_the_problem_that_one_would_write(self):
        self.write("cluster.yaml", "nodes: [{names: a, gpus: 8}]\n"
                   "services: [{name: chat, demand: [0, 0, 0, 0, 2, 2], max_swap: 1}]\n")
        self.write("problem.yaml", """gpus: 8
steps: 6
services: [{name: chat, demand: [0, 0, 0, 0, 2, 2], max_swap: 1}]
jobs:
  - {name: running, work: 9, running_on: [0, 1, 2]}
  - {name: queued, work: 8, gpus: 4}
  - {name: urgent, work: 8, gpus: 2-8, arrival: 3, priority: 9}
""")
        made = self.mete_json(*self.plan, "--cluster", "cluster.yaml", "--at", "2024-03-04",
                              "--horizon", "6h", "--step", "1h")
        self.assertEqual(made, self.mete_json("plan", "problem.yaml", "--effort", "fast"))
        self.assertEqual(len(made["jobs"]), 3)

    def test_a_log_with_no_dates_is_entered_by_its_own_clock(self):
        self.write("jobs.csv", "id,submit,duration,gpus\na,0,60,1\nb,172800,60,1\n")
        for at in "172800", "2d":
            plan = self.mete_json(*self.plan, "--at", at)
            self.assertEqual([job["name"] for job in plan["jobs"]], ["b"])

    def test_a_column_of_hours_is_offered_as_the_duration(self):
        self.write("jobs.csv", "Job,GPUs,Hours,Submit\na,1,3,2024-03-04 09:00\n")
        self.assertIn("add --column duration=hours", self.mete(*self.plan, status=2).stderr)
        job, = self.mete_json(*self.plan, "--column", "duration=hours")["jobs"]
        self.assertEqual(job["end"] - job["start"], 3)

    def test_it_says_what_it_rounds(self):
        said = self.mete(*self.plan, "--gpus", 8, "--at", "2024-03-04").stderr
        self.assertIn("the GPUs of 1 job are rounded up", said)

    def test_what_makes_no_problem_is_refused(self):
        for words, cure in ((("plan",), "give one of PROBLEM"),
                            ((*self.plan, "--live"), "give one of PROBLEM"),
                            (("plan", "p.yaml", "--gpus", 8), "--workload FILE"),
                            (("plan", "--live", "--grid", "g.csv"), "at most --json"),
                            ((*self.plan, "--at", "2025-01-01"), "give an --at from 2024-03-03"),
                            ((*self.plan, "--horizon", "inf"), "--horizon: give"),
                            ((*self.plan, "--step", "1s"), "longer --step")):
            with self.subTest(words):
                self.assertIn(cure, self.mete(*words, status=2).stderr)


class Live(LiveTest):
    def hold_for_an_announced_job(self):
        self.serve(gpus=2)
        self.begin = time.time() + HOUR
        self.announced = self.submit("true", gpus=2, priority=9, time_limit=4 * HOUR,
                                     begin=self.begin)
        self.held = self.submit("true", gpus=2, priority=1, time_limit=9 * HOUR)
        until(lambda: self.job(self.held)["reason"] == "plan")

    def test_gpus_wait_for_an_announced_job_and_the_plan_shows_it(self):
        self.hold_for_an_announced_job()
        self.assertEqual(self.wait(self.submit("true", time_limit=60))["state"], "completed")
        self.restart()
        until(lambda: self.job(self.held)["reason"] == "plan")
        plan = self.mete_json("plan", "--live")
        self.assertEqual([(run["id"], round((run["from"] - self.begin) / HOUR, 2), run["gpus"])
                          for run in plan["jobs"]], [(self.announced, 0, 2), (self.held, 4, 2)])
        self.assertTrue(plan["upper_bound"] >= plan["value"] > plan["fifo"]["value"] > 0, plan)
        self.assertAlmostEqual(plan["utilization"], 13 / 24, delta=0.001)
        self.assertAlmostEqual(self.get(f"/v1/jobs/{self.held}/why")["expected_start"],
                               self.begin + 4 * HOUR, delta=1)
        self.assertIn("uses 54.2% of 2 GPUs", self.mete("plan", "--live").stdout)
        self.audit()

    def test_they_stop_waiting_once_it_is_no_longer_coming(self):
        self.hold_for_an_announced_job()
        for change, undo in ((("hold",), ("release",)),
                             (("update", "--begin", "now+3d"), ("update", "--begin", "now+1h")),
                             (("cancel",), None)):
            self.mete(*change, self.announced)
            self.assertEqual(self.wait(self.held)["state"], "completed")
            if undo:
                self.mete(*undo, self.announced)
                self.held = self.submit("true", gpus=2, priority=1, time_limit=9 * HOUR)
                until(lambda: self.job(self.held)["reason"] == "plan")
        self.audit()

    def test_tasks_go_by_their_labels(self):
        self.serve(gpus=1)
        self.start_blocker(time_limit=HOUR)
        array = self.submit("true", array="7-8", name="sweep", time_limit=30 * HOUR)
        self.assertRegex(self.mete("plan", "--live").stdout,
                         rf"(?s)\n *{array}_7 +sweep .*\n  {array}_8: its room")
        found = self.get(f"/v1/plan/outline?list=left_out&search={array}")["jobs"]
        self.assertEqual([job["label"] for job in found], [f"{array}_8"])
        self.mete("hold", f"{array}_8")
        self.assertIn(f"`mete release {array}_8`", self.mete("why", f"{array}_8").stdout)

    def test_a_job_with_no_limit_is_planned_by_a_prediction(self):
        self.serve(gpus=2, cluster="nodes: [{names: lab, gpus: 2}]\n"
                                   "services: [{name: chat, demand: 1}]\n")
        running = self.start_blocker()
        waiting = self.submit("true")
        distant = self.submit("true", begin=time.time() + 48 * HOUR)
        plan = self.get("/v1/plan")
        first, second = plan["jobs"]
        self.assertEqual([(run["id"], run["running"], run["predicted"]) for run in plan["jobs"]],
                         [(running, True, True), (waiting, False, True)])
        self.assertEqual(second["from"], first["until"])
        self.assertEqual([(job["id"], job["cause"]) for job in plan["left_out"]],
                         [(distant, "arrives_too_late")])
        self.assertEqual(plan["services"][0]["gpus"], [1] * 48)
