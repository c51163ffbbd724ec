"""The cluster file's `limits` and `idle`, and the charge for GPUs that a job leaves unusable."""
import csv

from harness import MeteTest
from live_harness import LiveTest, until
from test_serve_gpus import GpuTest

LAB = "nodes: [{names: lab, gpus: 4, cpus: 16, memory: 64G}]\n"


def outcomes(job):
    return [run["outcome"] for run in job["runs"]]


class Limits(LiveTest):
    def test_a_job_with_no_limit_gets_the_default_and_none_gets_more_than_the_most(self):
        self.serve(gpus=4, cluster=LAB + "limits: {default_time: 8h, max_time: 3d}")
        hour = 3600
        for terms, granted in [({}, 8), ({"time_limit": 20 * hour}, 20),
                               ({"time_limit": 100 * hour, "resumable": True}, 72)]:
            answer = self.offer("true", hold=True, **terms)
            self.assertEqual(self.job(answer["id"])["time_limit"], granted * hour)
        self.assertIn("at most 3d", " ".join(answer["warnings"]))
        refusal = self.offer("true", time_limit=100 * hour, status=400)["error"]
        self.assertRegex(refusal, "at most 3d.*--resumable")

        self.mete("update", 1, "--time", "4d", status=2)
        self.write("cluster.yaml", LAB + "limits: {max_time: 1h}")
        self.mete("reload")
        self.mete("update", 1, "--priority", 6)
        self.restart()
        self.assertEqual(self.job(1)["time_limit"], 8 * hour)
        self.assertEqual(self.job(self.submit("true"))["time_limit"], hour)

    def test_only_a_resumable_job_at_the_sites_limit_is_requeued_and_not_for_ever(self):
        self.serve(gpus=4, cluster=LAB + "limits: {max_time: 1s, max_requeues: 2}")
        jobs = [self.submit("sleep 600", resumable=True),
                self.submit("sleep 600", resumable=True, time_limit=1), self.submit("sleep 600"),
                self.submit("sleep 600", resumable=True, time_limit=2)]
        ended = [self.wait(job) for job in jobs]
        self.assertEqual([(job["state"], outcomes(job)) for job in ended],
                         [("timeout", ["timeout"] * runs) for runs in (3, 1, 1, 2)])
        self.assertIn("the site set", self.mete("why", jobs[2]).stdout)
        self.assertNotIn("the site set", self.mete("why", jobs[1]).stdout)
        self.audit()

    def test_a_user_is_capped_across_accounts(self):
        self.serve(gpus=4, cluster=LAB + "limits: {max_gpus_per_user: 2}\naccounts: {a: 1, b: 1}")
        self.start_blocker(gpus=2, account="a")
        job = self.submit("true", account="b")
        until(lambda: self.job(job)["reason"] == "cap")
        self.assertIn("Each user may hold 2 GPUs", self.mete("why", job).stdout)
        self.assertIn("max_gpus_per_user: 2",
                      self.offer("true", gpus=3, account="b", status=400)["error"])
        self.write("go", "")
        self.assertEqual(self.wait(job)["state"], "completed")
        self.audit()

    def test_a_job_pays_for_the_gpus_that_its_cpus_or_memory_leave_unusable(self):
        cases = {"modest": ({"cpus": 7}, 1), "cpus": ({"cpus": 13}, 3),
                 "memory": ({"memory_mib": 65536}, 4), "none": ({"gpus": 0, "cpus": 8}, 2),
                 "wide": ({"gpus": 3, "cpus": 8}, 3)}
        self.serve(gpus=4, cluster=f"{LAB}accounts: {dict.fromkeys(cases, 1)}")
        lengths = {}
        for name, (terms, gpus) in cases.items():
            answer = self.offer("sleep 0.2", account=name, **terms)
            self.assertEqual(f"charged for {gpus} GPUs" in " ".join(answer["warnings"]),
                             gpus > terms.get("gpus", 1), name)
            run = self.wait(answer["id"])["runs"][0]
            lengths[name] = run["end"] - run["start"]
        for _ in range(2):
            self.assertEqual({each["path"]: round(each["gpu_hours"] * 3600 / lengths[each["path"]])
                              for each in self.get("/v1/shares")["accounts"]},
                             {name: gpus for name, (_, gpus) in cases.items()})
            self.restart()
        self.audit()


class Idle(GpuTest):
    def test_stop_ends_only_jobs_that_are_known_to_be_idle(self):
        self.show_gpus(*(f"{bus} H100 0" for bus in range(1, 5)))
        self.serve_hardware(LAB + "idle: {after: 1s, action: stop}\nlimits: {max_requeues: 1}")
        jobs = [self.submit("sleep 600", resumable=each) for each in (False, True)]
        self.assertEqual([outcomes(self.wait(job)) for job in jobs], [["idle"], ["idle"] * 2])
        self.assertEqual(self.job(jobs[0])["state"], "cancelled")
        self.assertIn("idle", self.mete("why", jobs[0]).stdout)

        self.show_gpus("1 H100 0", "2 H100 50", "3 H100 -1", "4 H100 0")
        until(lambda: self.gpus()[1]["utilization"] == 50)
        spared = [self.start_blocker("busy", gpus=2), self.start_blocker("unread"),
                  self.start_blocker("none", gpus=0)]
        self.assertEqual(self.wait(self.submit("sleep 600"))["state"], "cancelled")
        self.assertEqual([self.job(job)["state"] for job in spared], ["running"] * 3)
        self.audit()

    def test_by_default_an_idle_job_is_only_flagged(self):
        self.show_row(4)
        self.serve_hardware(LAB + "idle: {after: 1s}")
        job = self.start_blocker()
        until(lambda: self.job(job)["idle"])
        self.write("go", "")
        self.assertEqual(self.wait(job)["state"], "completed")


class Replay(MeteTest):
    def replay(self, terms, status=0):
        self.write("lab.yaml", LAB + terms)
        self.write("jobs.csv", "submit,duration,gpus,user\n0,100,2,ann\n0,100,1,ann\n0,100,1,bob\n")
        return self.mete("replay", "jobs.csv", "--cluster", "lab.yaml", "--policy", "mete",
                         "--schedule", "out.csv", status=status)

    def test_the_cap_on_users_holds(self):
        self.replay("limits: {max_gpus_per_user: 2}")
        with open(self.folder / "out.csv") as schedule:
            self.assertEqual(sorted(row["start"] for row in csv.DictReader(schedule)),
                             ["0", "0", "100"])

    def test_services_belong_to_no_user(self):
        self.replay("limits: {max_gpus_per_user: 2}\nservices: [{name: chat, demand: [3, 0]}]")
        with open(self.folder / "out.csv") as schedule:
            starts = [row["start"] for row in csv.DictReader(schedule) if "chat" in row.values()]
        self.assertEqual(starts[:3], ["0"] * 3)

    def test_the_verifier_knows_the_cap(self):
        self.replay("")
        self.write("lab.yaml", LAB + "limits: {max_gpus_per_user: 2}")
        told = self.mete("verify", "jobs.csv", "out.csv", "--cluster", "lab.yaml", status=1)
        self.assertRegex(told.stdout + told.stderr, r'"ann" to 3 GPUs')

    def test_faulty_terms_are_refused_with_their_place(self):
        for terms, cause in [("idle: {action: kill}", "flag or stop"), ("idle: {after: 0}", "1s"),
                             ("limits: {max_tim: 3d}", "max_time"),
                             ("limits: {max_time: 72}", "no unit; write 72h"),
                             ("limits: {default_time: 8}", "no unit"),
                             ("idle: {after: 30}", "no unit"),
                             ("max_time: 3d", 'belongs under "limits"'),
                             ("services: [{name: a, cooldown: 1m}]", 'belongs under "traffic"'),
                             ("limits: {max_gpus_per_user: 0}", "1")]:
            self.assertRegex(self.replay(terms, status=2).stderr, f"lab.yaml:2.*{cause}")
