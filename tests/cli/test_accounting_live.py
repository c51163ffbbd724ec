"""mete report of a daemon."""
import re
import sqlite3
import time
from contextlib import closing
from itertools import product

from live_harness import ANN, BOB, EVE, LiveTest, UnixConnection, needs_root, until
from test_serve_gpus import GpuTest

HOUR, DAY = 3600, 86400


def metrics_of(test):
    with closing(UnixConnection(test.socket)) as connection:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


class FromDaemon(LiveTest):
    def test_recent_runs_and_old_totals_add_up(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\naccounts: {a: 1, b: 1}\n")
        (run,) = self.wait(self.submit("sleep 0.2", gpus=2, account="a"))["runs"]
        hours = 2 * (run["end"] - run["start"]) / HOUR
        self.stop()
        day = (int(time.time()) // DAY - 200) * DAY * 1000
        hour = HOUR * 1000
        store = sqlite3.connect(self.state / "mete.db")
        with store:
            # The daemon began in the afternoon, and no part of that day's totals may be lost.
            store.execute("INSERT INTO shares VALUES ('b', ?, 0.5, 2, 0)", (day + 15 * hour,))
            store.execute("INSERT INTO totals VALUES (?, 'b', 'u', ?, 0, 0, 2, 1244000, 1234000,"
                          " '[[10,1],[1200,1]]', -1, ?, ?, '7_2')",
                          (day, 12 * hour, 8 * hour, 2 * hour))
            store.execute("INSERT INTO dues VALUES (?, 'b', ?, ?)", (day, 16 * hour, 12 * hour))
        store.close()
        self.start_again()
        old, recent = self.mete_json("report")["rows"]
        self.assertEqual([old[key] for key in ("name", "gpu_hours", "owed_gpu_hours",
                                               "owed_delivered", "jobs")], ["b", 12, 16, 0.75, 2])
        self.assertEqual((old["wait_s"]["mean"], old["wait_s"]["max"]), (622, 1234))
        self.assertEqual(old["longest_wait_job"], "7_2")
        self.assertEqual((old["wanted_gpu_hours"], old["idle_gpu_hours"], old["utilization"]),
                         (None, 6, 0.25))
        self.assertAlmostEqual(recent["gpu_hours"], hours, delta=2e-6)
        self.assertEqual((recent["name"], recent["jobs"]), ("a", 1))
        self.assertGreaterEqual(recent["owed_gpu_hours"], hours / 2 - 2e-6)
        self.assertIn("no record", self.mete("report", "--from", "2100-01-01", status=2).stderr)

    def test_the_metrics_of_summed_days_agree_with_the_runs(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\naccounts: {a: 1, b: 1}\n")
        self.wait(self.submit("true", gpus=2, account="a"))
        self.stop()
        store = sqlite3.connect(self.state / "mete.db")
        with store:
            for change in ("shares SET since = since - 5 * :day",
                           "jobs SET submitted = submitted - 4 * :day,"
                           " started = started - 4 * :day,"
                           " waiting_since = waiting_since - 4 * :day",
                           "runs SET started = started - 4 * :day,"
                           " waiting_since = waiting_since - 4 * :day,"
                           " details = json_set(details, '$.gpu_utilization', 40)",
                           "counters SET summed_until = 0"):
                store.execute("UPDATE " + change, {"day": DAY * 1000})
        store.close()
        self.start_again()
        # Days are summed soon after a start. Before and after that, the answer must be the same.
        for _ in range(20):
            levels = dict(re.findall(r"^mete_([a-z]+)_ratio (.*)", metrics_of(self), re.M))
            for name, value in ("occupancy", 0.8), ("impact", 1), ("utilization", 0.4):
                self.assertAlmostEqual(float(levels[name]), value, delta=0.005)
            time.sleep(0.1)

    def test_waits_between_runs_count_and_so_does_one_that_was_given_up(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\naccounts: {a: 1, b: 1, c: 1}\n")
        resumed = self.submit("test -e once || { touch once; sleep 60; }", gpus=2, account="a",
                              min_runtime=0, resumable=True)
        until(lambda: (self.folder / "once").exists())
        blocker = self.submit("until test -e go; do sleep 0.05; done", gpus=2, account="b")
        until(lambda: self.job(blocker)["state"] == "running")
        starved = self.submit("true", gpus=2, account="c")
        time.sleep(0.3)
        self.mete("cancel", starved)
        (self.folder / "go").touch()
        first, second = self.wait(resumed)["runs"]
        rows = {row["name"]: row for row in self.mete_json("report")["rows"]}
        self.assertAlmostEqual(rows["a"]["total_wait_s"]["mean"] - rows["a"]["wait_s"]["mean"],
                               second["start"] - first["end"], delta=0.11)
        self.assertEqual(rows["c"]["owed_delivered"], 0)

    def test_a_wait_stays_in_the_past_when_its_job_is_held_put_off_or_requeued(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\naccounts: {a: 1, b: 1}\n")
        self.start_blocker(gpus=2, account="a")
        job = self.submit("true", gpus=2, account="b")

        def moment():
            time.sleep(0.2)
            return self.get("/v1/status")["now"]

        def wanted(begin, end):
            rows = self.get(f"/v1/report?from={begin}&to={end}")["rows"]
            return next(row["wanted_gpu_hours"] for row in rows if row["name"] == "b") * HOUR
        for stop, resume in ((["hold"], ["release"]), (["cancel"], ["requeue"]),
                             (["update", "--begin", "now+1h"], ["update", "--begin", "now"])):
            with self.subTest(stop[0]):
                waiting = moment(), moment()
                self.mete(*stop, job)
                barred = moment(), moment()
                self.mete(*resume, job)
                self.assertAlmostEqual(wanted(*waiting), 2 * (waiting[1] - waiting[0]), delta=0.02)
                self.assertEqual(wanted(*barred), 0)

    def test_a_wait_stays_with_the_account_and_size_that_its_job_had(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\n"
                                   "accounts: {a: 1, b: 1, c: 1, d: 1}\n")
        self.start_blocker(gpus=2, account="a")
        job = self.submit("true", gpus=2, account="b")

        def moment():
            time.sleep(0.2)
            return self.get("/v1/status")["now"]
        periods = {("b", 2): (moment(), moment())}
        for account, gpus in ("c", 2), ("c", 1):
            self.mete("update", job, "--account", account, "--gpus", gpus)
            periods[account, gpus] = moment(), moment()

        def check():
            for (account, gpus), (begin, end) in periods.items():
                rows = self.get(f"/v1/report?from={begin}&to={end}")["rows"]
                wanted = {row["name"]: round(row["wanted_gpu_hours"] * HOUR / (end - begin))
                          for row in rows if row["wanted_gpu_hours"]}
                self.assertEqual(wanted, {"a": 2, account: gpus})
                self.assertEqual({row["name"] for row in rows if row["owed_gpu_hours"]},
                                 {"a", account})
        check()
        self.write("go", "")
        self.wait(job)
        check()
        self.mete("requeue", "--hold", job)
        self.mete("update", job, "--account", "d")
        check()
        self.assertEqual({row["name"] for row in self.mete_json("report")["rows"] if row["jobs"]},
                         {"a", "c"})

    def test_the_job_that_waited_longest_is_named(self):
        self.serve(gpus=1)
        array = self.submit("sleep 0.2", array="4-5")
        self.wait(array)
        self.assertEqual(self.report()["total"]["longest_wait_job"], f"{array}_5")

    def report(self, *options, **how):
        return self.mete_json("report", *options, **how)

    def test_budgets_and_targets_are_those_of_the_time(self):
        site = "nodes: [{names: n, gpus: 2}]\ntargets: {file: target.csv}\naccounts: %s\n"
        self.write("target.csv", "domain,target\na,50\nb,50\n")
        self.serve(gpus=2, cluster=site % "{a: 1, b: 3}")
        before = self.get("/v1/status")["now"]
        self.write("target.csv", "domain,target\na,80\nb,20\n")
        self.write("cluster.yaml", site % "{a: {share: 3, accounts: {x: 2, y: 1}}, b: 1}")
        self.mete("reload")
        after = self.get("/v1/status")["now"]

        def budgets(query):
            return {row["name"]: (round(row["budget"], 3), round(row["target"], 3))
                    for row in self.get(f"/v1/report?{query}")["rows"]}
        until(lambda: self.get("/v1/status")["now"] > after + 1)
        self.assertEqual(budgets(f"to={before}"), {"a": (0.25, 0.5), "b": (0.75, 0.5)})
        self.assertEqual(budgets(f"from={after}"),
                         {"a/x": (0.5, 0.533), "a/y": (0.25, 0.267), "b": (0.25, 0.2)})
        self.assertEqual(budgets(f"from={after}&depth=1"), {"a": (0.75, 0.8), "b": (0.25, 0.2)})

    def test_a_managers_change_counts_from_its_moment(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\naccounts: {a: 1, b: 3}\n")
        before = self.get("/v1/status")["now"]
        self.mete("budget", "set", "a", "--share", 9)
        after = self.get("/v1/status")["now"]
        until(lambda: self.get("/v1/status")["now"] > after + 1)
        for query, budget in (f"to={before}", 0.25), (f"from={after + 0.5}", 0.75):
            rows = {row["name"]: row for row in self.get(f"/v1/report?{query}")["rows"]}
            self.assertAlmostEqual(rows["a"]["budget"], budget, places=3)

    def test_availability_and_shortfall_are_recorded_and_downtime_is_unknown(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\n"
                                   "services: [{name: chat, demand: 2}]\n")

        def lately(key):
            found = self.get(f"/v1/report?from={self.get('/v1/status')['now'] - 0.05}")
            return (found["services"][0] if key == "unmet_demand" and found["services"]
                    else found["total"]).get(key)
        until(lambda: (lately("availability"), lately("occupancy")) == (1, 1))
        self.post("/v1/services/chat/demand", {"gpus": 2, "for": 600})
        self.mete("drain", "--evict")
        until(lambda: (lately("availability"), lately("unmet_demand")) == (0, 1))
        self.stop()
        down = time.time()
        until(lambda: time.time() > down + 0.3)
        self.start_again()
        until(lambda: lately("availability") == 0)
        found = self.get(f"/v1/report?from={down + 0.1}&to={down + 0.2}")
        self.assertEqual((found["total"]["availability"], found["services"]), (None, []))
        whole = self.report()
        self.assertTrue(0 < whole["total"]["availability"] < 1)
        self.assertTrue(0 < whole["services"][0]["unmet_demand"] < 1)

    @needs_root
    def test_mine(self):
        self.serve(gpus=2, cluster="nodes: [{names: n, gpus: 2}]\n"
                                   f"accounts: {{a: {{managers: [{EVE}]}}, b: 1}}\n")
        for user, account in (ANN, "a"), (BOB, "b"):
            self.wait(self.submit("true", account=account, user=user))
        for user, (by, names) in product((ANN, EVE), [("account", ["a"]), ("user", [ANN])]):
            rows = self.report("--mine", "--by", by, user=user)["rows"]
            self.assertEqual([row["name"] for row in rows], names)


class Utilization(GpuTest):
    def test_it_is_in_the_report_and_the_metrics_where_it_is_known(self):
        self.show_gpus("10 H100 25", "11 H100 -1")
        self.serve_hardware("nodes: [{names: n, gpus: 2}]\n"
                            "accounts: {lab: {accounts: {seen: 1, unseen: 1}}}\n")
        jobs = [self.submit("until test -e go; do sleep 0.05; done", account=account, array="7")
                for account in ("seen", "unseen")]
        until(lambda: any(run["gpu_utilization"] for run in self.job(f"{jobs[0]}_7")["runs"]))
        self.write("go", "")
        for job in jobs:
            self.wait(job)
        found = self.mete_json("report")
        rows = {row["name"]: row for row in found["rows"]}
        self.assertEqual((rows["lab/seen"]["utilization"], rows["lab/unseen"]["utilization"]),
                         (0.25, None))
        (idle,) = found["idle_jobs"]
        self.assertEqual(idle["job"], f"{jobs[0]}_7")
        self.assertAlmostEqual(idle["idle_gpu_hours"], rows["lab/seen"]["gpu_hours"] * 0.75, 5)
        metrics = metrics_of(self)
        samples = re.findall(r"^mete_(?:account_)?utilization_ratio(.*)", metrics, re.M)
        self.assertCountEqual(samples, [" 0.25", '{account="lab",depth="1"} 0.25',
                                        '{account="lab/seen",depth="2"} 0.25'])
        for level in "availability", "occupancy", "impact":
            self.assertRegex(metrics, f"\nmete_{level}_ratio [01]")
            self.assertIn(f'\nmete_account_{level}_ratio{{account="lab/unseen"', metrics)
