"""Services in a replay: their curves, their scores, the verifier's rules and the Philly trace."""
import csv
import json
import math

import yaml

from harness import OPTIMISED, SHARED, MeteTest, needs_shared
from replay_harness import ReplayTest, job, site

HEADER = "job,start,end,gpus,placement,outcome\n"
NODES = "nodes: [{names: a, gpus: 4, type: x}, {names: b, gpus: 4, type: y}]\n"


class ServiceCase(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("jobs.csv", "id,submit,duration,gpus\n1,0,3600,1\n2,14400,60,1\n")

    def describe(self, terms, more=""):
        self.write("site.yaml", f"{NODES}{more}services:\n- {{name: chat, {terms}}}\n")

    def scores(self, *options):
        return self.mete_json("replay", "jobs.csv", "--cluster", "site.yaml", *options)["policies"]

    def hourly(self, begin=0, **options):
        self.mete("replay", "jobs.csv", "--cluster", "site.yaml", "--policy", "mete",
                  "--schedule", "out.csv", **options)
        with open(self.folder / "out.csv", encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["job"] == "chat"]
        return [sum(int(row["gpus"]) for row in rows if int(row["start"]) <= time < int(row["end"]))
                for time in range(begin, begin + 14400, 3600)]


class NeverShort(ReplayTest):
    def replay_in_full(self, cluster, jobs):
        plan = self.replay(cluster, jobs)
        scores = self.mete_json("replay", "jobs.csv", "--cluster", "cluster.yaml")
        self.assertEqual(scores["policies"]["mete"]["unmet_demand"], 0)
        return plan

    @staticmethod
    def chat(*demand, step=600, **terms):
        return [{"name": "chat", "step": step, "demand": demand, **terms}]

    def test_a_rise_takes_both_the_surplus_and_the_low_end_of_an_elastic_job(self):
        for grace in 0, 30:
            with self.subTest(grace=grace):
                cluster = site(1, 4, services=self.chat(0, 4, replica_gpus=2))
                cluster["contract"].update(default_min_runtime=60, grace=grace)
                self.replay_in_full(cluster, [job("wide", 0, 3000, "2-4", elastic="yes"),
                                              job("last", 2000, 1, 1)])

    def test_a_job_that_loses_its_low_end_in_a_resize_goes_on_elsewhere(self):
        cluster = {"nodes": [{"names": "x", "gpus": 4, "type": "x"},
                             {"names": "y", "gpus": 2, "type": "y"}],
                   "contract": {"default_min_runtime": 60, "default_resumable": True, "grace": 30},
                   "services": self.chat(0, 4, replica_gpus=2, gpu_type="x")}
        plan = self.replay_in_full(cluster, [job("first", 0, 300, 2, gpu_type="y"),
                                             job("wide", 0, 3000, "2-4", elastic="yes"),
                                             job("last", 2000, 1, 1)])
        self.assertEqual([run.nodes for run in plan.runs("wide") if run.start <= 700 < run.end],
                         [{"y"}])

    def test_a_replica_takes_a_block_from_a_narrower_job_that_has_it_to_itself(self):
        blocks = {"block_sizes": [1], "blocks": [{"block": "b", "nodes": "n1"}]}
        cluster = site(1, 4, protection=60, services=self.chat(0, 2, replica_gpus=2),
                       topology=[{"topology": "racks", "block": blocks}])
        plan = self.replay_in_full(cluster, [job("alone", 0, 1000, 1, exclusive="topo"),
                                             job("last", 2000, 1, 1)])
        self.assertEqual(plan.runs("alone")[0].end, 600)

    def test_a_replica_stays_through_a_valley_too_short_to_stop_it_and_make_room_again(self):
        cluster = site(1, 1, protection=0, services=self.chat(1, 0, 0, 0, 0, step=120))
        cluster["contract"]["grace"] = 300
        plan = self.replay_in_full(cluster, [job("filler", 0, 9000, 1), job("last", 2000, 1, 1)])
        self.assertEqual(len(plan.runs("chat")), 1)

    def test_a_replica_that_is_moved_has_its_new_place_kept_for_it(self):
        cluster = {"nodes": [{"names": kind, "gpus": 4, "type": kind} for kind in "xy"],
                   "contract": {"grace": 30}, "services": self.chat(1, step=3600),
                   "outages": [{"nodes": "y", "at": 0, "for": 600, "kind": "drain"}]}
        plan = self.replay_in_full(cluster, [
            job("busy", 0, 9000, 3, gpu_type="x"), job("wide", 0, 600, 4, gpu_type="x"),
            job("narrow", 1, 9000, 1, gpu_type="x"), job("filler", 3610, 9000, 4, gpu_type="y"),
            job("last", 5000, 1, 1)])
        self.assertEqual([(run.start, run.nodes) for run in plan.runs("chat")[:2]],
                         [(0, {"x"}), (3630, {"y"})])


class CurveTest(ServiceCase):
    def test_a_large_cluster_starts_a_replica_as_soon_as_its_room_is_made(self):
        self.write("large.yaml", "nodes: [{names: n1, gpus: 2}, {names: 'empty[1-2500]'}]\n"
                   "contract: {default_min_runtime: 1m, default_resumable: true}\n"
                   "services: [{name: chat, step: 10m, demand: [0, 1]}]\n")
        self.write("large.csv", "submit,duration,gpus\n0,9000,2\n0,9000,2\n5000,1,1\n")
        result = self.mete_json("replay", "large.csv", "--cluster", "large.yaml")
        self.assertEqual(result["policies"]["mete"]["unmet_demand"], 0)

    def test_room_is_made_in_time_when_steps_are_shorter_than_the_grace_period(self):
        self.write("short.yaml", "nodes: [{names: n1, gpus: 2}]\n"
                   "contract: {default_min_runtime: 1m, default_resumable: true, grace: 5m}\n"
                   "services: [{name: chat, step: 2m, demand: [0, 0, 0, 0, 0, 0, 0, 1]}]\n")
        self.write("short.csv", "submit,duration,gpus\n0,9000,2\n5000,1,1\n")
        result = self.mete_json("replay", "short.csv", "--cluster", "short.yaml")
        result = result["policies"]["mete"]
        self.assertGreater(result["preemptions"], 0)
        self.assertEqual(result["unmet_demand"], 0)

    def test_files_as_people_save_them(self):
        for content in ("gpus\n2\n2\n5\n0\n", "2\n2\n5\n0", "whatever\r\n2\r\n2\r\n5\r\n0\r\n",
                        "Load\n\nHour;Chat;Other\n0;1,5;9\n1;2;9\n2;4,25;9\n3;0;9\n;;\n",
                        "hour\tDemand\n0\t2.0\n1\t2\n2\t5\n3\t0\n".encode("utf-16")):
            with self.subTest(content):
                self.write("chat.csv", content)
                self.describe("step: 1h, demand: chat.csv")
                self.assertEqual(self.hourly(), [2, 2, 5, 0])

    def test_a_named_column_and_a_type(self):
        self.write("all.csv", "east,west\n1,3\n2,4\n")
        self.describe("step: 1h, gpu_type: y, demand: {file: all.csv, column: West}")
        self.assertEqual(self.hourly(), [3, 4, 3, 4])
        self.assertNotRegex((self.folder / "out.csv").read_text(), "chat.*a:")

    def test_a_dated_curve_begins_on_monday_in_the_local_zone(self):
        self.write("jobs.csv", "submit,duration,gpus\n2024-01-03 00:00,60,1\n2024-01-03 05:00,60,1")
        self.describe("demand: [0, 1, 2, 3, 4]")
        self.assertEqual(self.hourly(1704258000, env={"TZ": "EST5"}), [3, 4, 0, 1])

    def test_mistakes_are_explained(self):
        self.write("two.csv", "x,y\n1,2\n")
        self.write("hours.csv", "hour\n0\n1\n")
        self.write("gap.csv", "hour,gpus\n0,1\n1,\n")
        for terms, words in (
                ("demand: [4], replica_gpus: 4, max_swap: 2", "site.yaml:3: max_swap: with 2, no"),
                ("demand: [9]", "needs 9 GPUs at its peak"), ("demand: []", "it is empty"),
                ("demand: [1, -1]", "not a number of GPUs"), ("step: 1h", "demand"),
                ("demand: two.csv", "step"), ("step: 1h, demand: two.csv", "no column is headed"),
                ("step: 1h, demand: gap.csv", "gap.csv:3: "), ("demand: 1, warm_up: 1", "warmup"),
                ("demand: 1, account: z", "account"), ("demand: 3, account: m", "max_gpus"),
                ("demand: 1, gpu_type: z", "a replica can never fit"),
                ("step: 1h, demand: hours.csv", "no column is headed"),
                ("demand: 1, user: ann", 'has no "command"'),
                ("demand: 1}\n- {name: chat, demand: 1", "already a service"),
                ("demand: 1}\n- {name: a/b, demand: 1", "cannot name a service"),
                ("demand: 1}\n- {name: 2, demand: 1", "jobs.csv:3: id: ")):
            with self.subTest(terms):
                self.describe(terms, "accounts: {m: {share: 1, max_gpus: 2}}\ndefault_account: m\n"
                              if "account" in terms else "")
                done = self.mete("replay", "jobs.csv", "--cluster", "site.yaml", status=2)
                self.assertIn(words, done.stderr)


class ScoreTest(ServiceCase):
    def test_only_demand_that_is_met_counts(self):
        self.describe("demand: [1, 2], actual_demand: [1, 4]")
        scores = self.scores("--report", "report.html")
        self.assertEqual(scores["backfill"]["services"]["chat"], {
            "demand_gpu_hours": 10, "held_gpu_hours": 8, "shortfall_gpu_hours": 4,
            "worst_shortfall_gpus": 2, "unmet_demand": 0.4})
        self.assertAlmostEqual(scores["backfill"]["occupancy"], (1 + 6) / 32, 3)
        self.assertAlmostEqual(scores["mete"]["occupancy"], (1 + 10) / 32, 3)
        self.assertEqual(scores["mete"]["unmet_demand"], 0)
        self.assertIn("GPUs of chat", (self.folder / "report.html").read_text("utf-8"))
        table = self.mete("replay", "jobs.csv", "--cluster", "site.yaml").stdout
        self.assertRegex(table, r"Unmet demand +40.000% +40.000% +\* 0.000%")


class VerifierTest(ServiceCase):
    def faults(self, *rows, more="", status=1):
        self.describe("demand: [3], max_swap: 2, gpu_type: x", more)
        jobs = "1,0,3600,1,a:3,completed\n2,14400,14460,1,b:0,completed\n"
        self.write("out.csv", HEADER + jobs + "".join(f"chat,{row}\n" for row in rows))
        return " ".join(self.mete_json("verify", "jobs.csv", "out.csv", "--cluster", "site.yaml",
                                       status=status)["faults"])

    def test_gpus_that_pass_between_rows_are_not_swapped(self):
        rows = "0,100,3,a:0-2,service", "100,14460,2,a:0-1,service"
        self.assertEqual(self.faults(*rows, status=0), "")

    def test_each_rule(self):
        for words, *rows in (
                ("swapped 3 GPUs", "0,9,1,a:0,service", "20,14460,2,a:1-2,service"),
                ("above its peak", "0,14460,3,a:0-2,service", "3600,14460,1,a:3,service"),
                ("that job 1 holds", "10,14460,1,a:3,service"),
                ("that service chat holds", "0,99,1,a:0,service", "9,99,1,a:0,service"),
                ("b:1 is not among", "0,99,1,b:1,service"), ("does not have", "0,9,1,a:4,service"),
                ("not 2", "0,9,2,a:0,service"), ("must be", "0,9,1,a:0,completed")):
            with self.subTest(words):
                self.assertIn(words, self.faults(*rows))
        outage = "outages: [{nodes: a, at: 4000, for: 1h, kind: fail}]\n"
        self.assertIn("runs on after", self.faults("0,5000,1,a:0,service", more=outage))
        self.assertEqual(self.faults("0,4000,3,a:0-2,service", more=outage, status=0), "")


@needs_shared
class PhillyTest(MeteTest):
    program = OPTIMISED
    jobs = SHARED / "data/workloads/philly.csv"
    site = SHARED / "data/workloads/philly-services.yaml"

    def checked(self, site, policy):
        ours = self.mete_json("replay", self.jobs, "--cluster", site, "--policy", policy,
                              "--schedule", "out.csv")["policies"][policy]
        self.mete("verify", self.jobs, "out.csv", "--cluster", site)
        theirs = self.outside_check(site, self.jobs, "out.csv")
        self.assertEqual(theirs["faults"], [])
        for score in ("occupancy", "unmet_demand", "preemptions"):
            self.assertEqual(ours[score], theirs[score], score)
        return ours

    def test_valleys_are_recovered_and_demand_is_met(self):
        ours = self.checked(self.site, "mete")
        self.assertLess(ours["unmet_demand"], 0.0005)
        reserved = self.checked(self.site, "backfill")
        self.assertGreater(ours["occupancy"], reserved["occupancy"] + 0.1)

    def test_demand_above_the_forecast_breaks_no_contract_and_is_reported(self):
        site = yaml.safe_load(self.site.read_text("utf-8"))
        for service in site["services"]:
            service["actual_demand"] = [math.ceil(gpus * 6 / 5) for gpus in service["demand"]]
        ours = self.checked(self.write("site.yaml", json.dumps(site, indent=1)), "mete")
        self.assertGreater(ours["services"]["chat"]["shortfall_gpu_hours"], 0)
        self.assertLess(ours["unmet_demand"], 0.05)


class ForecastOnly(ReplayTest):
    def test_a_job_that_a_forecast_keeps_out_for_good_is_no_fault(self):
        chat = {"name": "chat", "step": "10m", "demand": [0, 0, 2], "actual_demand": [0]}
        plan = self.replay(site(1, protection=None, services=[chat]),
                           [job("small", 0, 60, 1), job("whole", 0, 60, 8)])
        self.assertEqual([run.job for run in plan.all], ["small"])
