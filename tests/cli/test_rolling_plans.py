"""Rolling plans in the mete policy, jobs with a range of GPUs, and the value of a replay."""
import json
import math
import statistics

import yaml

from harness import OPTIMISED, SHARED, needs_shared
from plan_problems import FAMILIES, family_problem
from replay_harness import DAY, HOUR, MINUTE, ReplayTest, batch, job, site


def discounted_hours(age, length):
    return (0.98 ** (age + length) - 0.98 ** age) / math.log(0.98)


class Value(ReplayTest):
    def value(self, cluster, jobs, policy="mete"):
        self.replay(cluster, jobs, policy)
        scores = self.mete_json("replay", "jobs.csv", "--cluster", "cluster.yaml")
        return scores["policies"][policy]["value"]

    def test_each_hour_of_work_is_discounted_from_the_submission(self):
        value = self.value(site(1), [job("a", 0, 10 * HOUR, 8, priority=3),
                                     job("b", HOUR, 2 * HOUR, 4, priority=2)], "fifo")
        self.assertAlmostEqual(value, 24 * discounted_hours(0, 10) + 8 * discounted_hours(9, 2),
                               delta=0.06)

    def test_work_that_is_thrown_away_is_worth_nothing(self):
        value = self.value(site(1), [job("a", 0, DAY, 8, min_runtime=0, resumable="no"),
                                     job("b", HOUR, HOUR, 8, "b")])
        self.assertAlmostEqual(value, 40 * discounted_hours(30 / HOUR, 1), delta=0.06)

    def test_the_planner_beats_priority_order_which_beats_fifo(self):
        totals = {"fifo": 0, "plain": 0, "planned": 0}
        for seed in range(1, 4):
            self.write("jobs.csv", self.mete("generate", "--jobs", 600, "--accounts", 1, "--gpus",
                                             32, "--load", 1.5, "--seed", seed).stdout)
            replay = "replay", "jobs.csv", "--nodes", 4, "--gpus-per-node", 8, "--policy"
            plain = self.mete_json(*replay, "fifo,mete", "--no-plans")["policies"]
            totals["fifo"] += plain["fifo"]["value"]
            totals["plain"] += plain["mete"]["value"]
            totals["planned"] += self.mete_json(*replay, "mete")["policies"]["mete"]["value"]
        self.assertGreater(totals["planned"], totals["plain"])
        self.assertGreater(totals["plain"], totals["fifo"])


class Order(ReplayTest):
    """A job holds the one node for five hours while others queue."""

    def order(self, *jobs):
        plan = self.replay(site(1, protection=None), [job("first", 0, 5 * HOUR, 8), *jobs])
        return [run.job for run in plan.all[1:]]

    @staticmethod
    def waiting(name, submit, hours, **columns):
        return job(name, submit, hours * HOUR, 8, time_limit=hours * HOUR, **columns)

    def test_the_work_that_is_worth_most_now_goes_first(self):
        jobs = self.waiting("stale", 1, 2), self.waiting("fresh", 4 * HOUR, 3)
        self.assertEqual(self.order(*jobs), ["fresh", "stale"])

    def test_jobs_that_ask_for_the_same_keep_their_order(self):
        self.assertEqual(self.order(self.waiting("old", 1, 2), self.waiting("new", 4 * HOUR, 2)),
                         ["old", "new"])

    def test_a_fresh_job_passes_anothers_stale_one_of_higher_priority_only_for_a_gain(self):
        self.assertEqual(self.order(self.waiting("stale", 1, 2, priority=7, user="other"),
                                    self.waiting("fresh", 4 * HOUR, 2, priority=6)),
                         ["stale", "fresh"])
        for owner, second in ("other", "fresh"), ("", "stale"):
            plan = self.replay(site(1, protection=None), [
                job("first", 0, DAY, 8), job("stale", 1, HOUR, 1, priority=7, user=owner),
                job("fresh", 23 * HOUR, HOUR, 8, priority=6)])
            self.assertEqual(plan.all[1].job, second)

    def test_a_plan_takes_no_turn_from_another_user_or_a_higher_priority(self):
        for columns in ({"user": "other"}, {"priority": 6}):
            with self.subTest(columns):
                self.assertEqual(self.order(self.waiting("stale", 1, 2, **columns),
                                            self.waiting("fresh", 4 * HOUR, 3)),
                                 ["stale", "fresh"])

    def test_jobs_with_no_limit_go_by_priority_and_age(self):
        self.assertEqual(self.order(job("old", 1, HOUR, 8), job("new", 4 * HOUR, 2 * HOUR, 8),
                                    job("urgent", 4 * HOUR, HOUR, 8, priority=9)),
                         ["urgent", "old", "new"])


class BeginTimes(ReplayTest):
    """One node, on which nothing is preempted."""

    def starts(self, *jobs, policy="mete"):
        plan = self.replay(site(1, protection=None), list(jobs), policy)
        return {run.job: run.start for run in plan.all}

    @staticmethod
    def announced(account="a", priority=9):
        return job("announced", 0, 4 * HOUR, 8, account, begin=HOUR, time_limit=4 * HOUR,
                   priority=priority)

    @staticmethod
    def ready(name, hours, account="a", gpus=8):
        return job(name, 0, int(hours * HOUR), gpus, account, time_limit=int(hours * HOUR),
                   priority=2)

    def test_no_policy_starts_a_job_before_its_begin_time_or_counts_that_as_a_wait(self):
        for policy in "fifo", "backfill", "slurm", "mete":
            with self.subTest(policy):
                start = self.starts(self.announced(), policy=policy)["announced"]
                self.assertTrue(HOUR <= start <= HOUR + MINUTE, start)
                scores = self.mete_json("replay", "jobs.csv", "--cluster", "cluster.yaml",
                                        "--policy", policy)["policies"][policy]
                self.assertEqual(scores["wait_s"]["max"], start - HOUR)

    def test_gpus_wait_for_a_more_valuable_job_and_short_work_fills_the_gap(self):
        jobs = self.announced(), self.ready("long", 9), self.ready("short", 1)
        self.assertEqual(self.starts(*jobs), {"short": 0, "announced": HOUR, "long": 5 * HOUR})

    def test_they_do_not_wait_for_a_less_valuable_one(self):
        self.assertEqual(self.starts(self.announced(priority=1), self.ready("long", 9))["long"], 0)

    def test_they_do_not_wait_at_the_cost_of_another_account(self):
        self.assertEqual(self.starts(self.announced("b"), self.ready("long", 9))["long"], 0)

    def test_they_do_not_wait_for_a_job_that_cannot_use_them(self):
        cluster = {"nodes": [{"names": "a", "gpus": 8, "type": "a100"},
                             {"names": "h", "gpus": 8, "type": "h100"}]}
        plan = self.replay(cluster, [job("first", 0, DAY, 8, gpu_type="h100", time_limit=DAY),
                                     job("long", 1, DAY, 8, gpu_type="a100", priority=1),
                                     {**self.announced(), "gpu_type": "h100", "begin": 600}])
        self.assertEqual(plan.runs("long")[0].start, 1)

    def test_a_range_leaves_room_for_an_announced_job(self):
        plan = self.replay(site(1, protection=None), [
            job("range", 0, 20 * HOUR, "4-8", time_limit=20 * HOUR, priority=2),
            {**self.announced(), "gpus": 4}])
        self.assertEqual([(run.start, run.gpus) for run in plan.all], [(0, 4), (HOUR, 4)])

    def test_the_verifier_finds_a_start_before_the_begin_time(self):
        self.write("jobs.csv", "id,submit,begin,duration,gpus\na,0,100,50,1\n")
        self.write("schedule.csv", "job,start,end,gpus,placement,outcome\n"
                                   "a,99,149,1,n1:0,completed\n")
        self.write("cluster.yaml", "nodes: [{names: n1, gpus: 1}]\n")
        said = self.mete("verify", "jobs.csv", "--cluster", "cluster.yaml", "schedule.csv",
                         status=1)
        self.assertIn("starts before its begin time at 100", said.stdout + said.stderr)

    def test_begin_times_survive_a_conversion_and_follow_the_load(self):
        self.write("jobs.csv", "id,submit,duration,gpus,begin\na,0,50,1,\nb,200,50,1,1000\n")
        self.assertEqual(self.mete("convert", "jobs.csv").stdout,
                         (self.folder / "jobs.csv").read_text())
        self.mete("replay", "jobs.csv", "--load", 2, "--policy", "mete", "--schedule", "out.csv")
        self.assertIn("\nb,500,550,", (self.folder / "out.csv").read_text())


class Timetables(ReplayTest):
    """One node, on which nothing is preempted, and jobs of one priority."""

    def runs(self, *jobs, **keys):
        plan = self.replay(site(1, protection=None, **keys), list(jobs))
        return {run.job: (run.start, run.gpus) for run in plan.all}

    @staticmethod
    def timed(name, hours, gpus, begin=0):
        return job(name, 0, hours * HOUR, gpus, time_limit=hours * HOUR, begin=begin * HOUR)

    def test_a_range_waits_a_little_to_start_much_wider_even_after_the_last_begin_time(self):
        runs = self.runs(self.timed("first", 2, 7), self.timed("range", 80, "1-8", begin=1))
        self.assertEqual(runs["range"], (2 * HOUR, 8))

    def test_a_range_does_not_start_narrow_because_a_replica_is_still_stopping(self):
        runs = self.runs(self.timed("range", 40, "1-4", begin=1), self.timed("first", 40, 4),
                         services=[{"name": "chat", "demand": [2] + [0] * 99}])
        self.assertEqual(runs["range"], (HOUR, 4))

    def test_of_two_jobs_of_one_size_the_one_that_fills_a_gap_goes_first(self):
        runs = self.runs(self.timed("long", 4, 8), self.timed("short", 3, 8),
                         {**self.timed("urgent", 9, 8, begin=3), "priority": 10})
        self.assertEqual((runs["short"], runs["urgent"]), ((0, 8), (3 * HOUR, 8)))

    def test_jobs_that_ask_for_the_same_keep_their_order(self):
        runs = self.runs(*(self.timed(f"task-{i}", 1, 4, begin=1) for i in range(12)),
                         self.timed("other", 3, "1-8", begin=2))
        starts = [runs[f"task-{i}"][0] for i in range(12)]
        self.assertEqual(starts, sorted(starts))


class Problems(ReplayTest):
    """Problems of `mete plan`, replayed on one node with their arrivals announced."""
    program = OPTIMISED

    def earned(self, problem):
        """The problem's own value, of the work that is done inside its horizon."""
        jobs = []
        for each in problem["jobs"]:
            length = each["work"] * HOUR // int(str(each["gpus"]).partition("-")[0])
            jobs.append(job(each["name"], 0, length, each["gpus"], time_limit=length,
                            begin=each["arrival"] * HOUR, priority=each["priority"]))
        plan = self.replay(
            site(1, problem["gpus"], protection=None, services=problem["services"]), jobs)
        value = 0
        for step in range(problem["steps"]):
            for each in problem["jobs"] + problem["services"]:
                held = plan.mean_held(each["name"], step * HOUR, (step + 1) * HOUR)
                if "demand" in each:
                    self.assertGreaterEqual(held, each["demand"][step])
                    held = each["demand"][step]
                value += each["priority"] * 0.98 ** step * held
        return value

    @needs_shared
    def test_reference_problems_earn_nearly_what_their_best_plans_do(self):
        folder = SHARED / "reference" / "plans"
        for name, known in json.loads((folder / "optima.json").read_text()).items():
            problem = yaml.safe_load((folder / name).read_text())
            if any("running_on" in each for each in problem["jobs"] + problem["services"]):
                continue
            # The best plan of `mixed` widens jobs into a valley that their limits outlast. No
            # schedule that keeps those GPUs for the services earns over 96.8% of it.
            least = 0.95 if name.startswith("mixed") else 0.97
            with self.subTest(name):
                self.assertGreaterEqual(self.earned(problem), least * known["best_known"]["value"])

    def test_other_problems_earn_as_much_as_their_plans_on_average(self):
        parts = []
        for family in sorted(FAMILIES.keys() - {"in-flight"}):
            for seed in 1, 2:
                problem = family_problem(family, seed)
                planned = self.mete_json("plan", self.write("problem.yaml", json.dumps(problem)),
                                         "--effort", "fast")
                parts.append(self.earned(problem) / planned["value"])
        self.assertGreaterEqual(statistics.mean(parts), 0.99)


class Valleys(ReplayTest):
    def test_services_that_peak_in_turn_claim_only_their_highest_sum(self):
        services = [{"name": "day", "demand": [1, 4, 1, 1]},
                    {"name": "night", "demand": [1, 1, 1, 4]}]
        cluster = site(1, protection=None, services=services, contract={"grace": 30})
        plan = self.replay(cluster, [job("fits", 0, DAY, 3, time_limit=DAY),
                                     job("more", 0, DAY, 1, time_limit=DAY)])
        self.assertEqual((plan.start("fits"), plan.start("more")), (0, DAY))
        scores = self.mete_json("replay", "jobs.csv", "--cluster", "cluster.yaml")
        self.assertEqual(scores["policies"]["mete"]["unmet_demand"], 0)


class Ranges(ReplayTest):
    def test_a_range_takes_the_widest_power_of_two_that_nobody_wants(self):
        for limit in ("", 8 * HOUR):
            with self.subTest(limit=limit):
                (run,) = self.replay(site(4), [job("a", 0, 8 * HOUR, "3-20", time_limit=limit)]).all
                self.assertEqual((run.gpus, run.end), (16, 90 * MINUTE))

    def test_a_range_with_no_power_of_two_gets_its_low_end(self):
        self.assertEqual(self.replay(site(1), [job("a", 0, HOUR, "5-7")]).all[0].gpus, 5)

    def test_ranges_leave_room_for_each_other(self):
        plan = self.replay(site(1), batch("a", 4, 0, HOUR, "2-8"))
        self.assertEqual([(run.start, run.gpus) for run in plan.all], [(0, 2)] * 4)

    def test_a_job_keeps_the_width_that_it_started_with(self):
        plan = self.replay(site(1), [job("a", 0, 4 * DAY, "2-8"), job("b", HOUR, HOUR, 4, "b")])
        self.assertEqual([run.gpus for run in plan.runs("a")], [8, 8])

    def test_a_cap_limits_the_width(self):
        cluster = site(2, accounts={"a": {"share": 1, "max_gpus": 6}})
        self.assertEqual(self.replay(cluster, [job("a", 0, HOUR, "1-16")]).all[0].gpus, 4)

    def test_a_cap_below_the_first_power_of_two_leaves_the_low_end(self):
        cluster = site(1, accounts={"a": {"share": 1, "max_gpus": 3}})
        plan = self.replay(cluster, [job("a", 0, HOUR, "3-8"), job("b", DAY, HOUR, 1)])
        self.assertEqual(plan.runs("a")[0].gpus, 3)

    def test_the_baselines_give_the_narrowest(self):
        self.assertEqual(self.replay(site(1), [job("a", 0, HOUR, "2-8")], "fifo").all[0].gpus, 2)
