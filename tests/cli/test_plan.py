"""mete plan: its plans, its bound, its outputs and its errors."""
import json
import shutil
import statistics
import subprocess
import sys
import unittest

import yaml

from harness import OPTIMISED, ROOT, SHARED, MeteTest, needs_shared
from plan_problems import awkward_problem, large_problem, sized_problem, solve_with_cbc

EXAMPLES = ROOT / "examples" / "plans"
REFERENCE = SHARED / "reference" / "plans"


class PlanTest(MeteTest):
    def plan(self, problem, *options):
        path = self.write("problem.yaml", yaml.safe_dump(problem))
        return self.mete_json("plan", path, *options)

    def checked(self, path, *options):
        """Our scores, once the independent checker has agreed with them."""
        ours = self.mete_json("plan", path, "--grid", "grid.csv", *options)
        done = subprocess.run(
            [sys.executable, "-B", SHARED / "check" / "check_plan.py", path, "grid.csv"],
            cwd=self.folder, capture_output=True, encoding="utf-8")
        theirs = json.loads(done.stdout)
        self.assertEqual(theirs.pop("faults"), [])
        for name, score in theirs.items():
            self.assertAlmostEqual(ours[name], score, delta=2e-4, msg=name)
        self.assertGreaterEqual(ours["upper_bound"], ours["value"])
        self.assertGreaterEqual(ours["value"], ours["fifo"]["value"])
        return ours


class Quality(PlanTest):
    program = OPTIMISED

    @needs_shared
    def test_reference_problems(self):
        fast, bounds = [], []
        for name, known in json.loads((REFERENCE / "optima.json").read_text()).items():
            with self.subTest(name):
                best = known["best_known"]["value"]
                fifo = self.checked(REFERENCE / name, "--policy", "fifo")
                self.assertEqual({key: fifo[key] for key in known["fifo"]}, known["fifo"])
                full = self.checked(REFERENCE / name)
                quick = self.checked(REFERENCE / name, "--effort", "fast")
                self.assertGreaterEqual(full["value"], 0.99 * best)
                self.assertGreaterEqual(min(full["upper_bound"], quick["upper_bound"]), best)
                fast.append(quick["value"] / best)
                bounds.append(full["upper_bound"] / known["upper_bound"])
        self.assertGreaterEqual(min(fast), 0.9)
        self.assertGreaterEqual(statistics.mean(fast), 0.95)
        self.assertLessEqual(statistics.mean(bounds), 1.035)

    @unittest.skipUnless(shutil.which("cbc"), "no CBC: install coinor-cbc")
    def test_small_problems_reach_the_optimum_of_the_exact_model(self):
        missed = []
        for seed in range(40):
            ours = self.plan(awkward_problem(seed), "--lp", "model.lp")
            optimum, proven = solve_with_cbc(self.folder / "model.lp", 100)
            self.assertTrue(proven, seed)
            self.assertLessEqual(ours["value"], optimum + 1e-3, seed)
            self.assertGreaterEqual(ours["upper_bound"], optimum - 1e-3, seed)
            if ours["value"] < optimum - 1e-3:
                missed.append(seed)
        self.assertLessEqual(len(missed), 2, missed)

    @needs_shared
    def test_a_week_of_a_thousand_jobs_beats_fifo(self):
        path = self.write("large.yaml", json.dumps(large_problem()))
        ours = self.checked(path, "--effort", "fast")
        self.assertGreater(ours["value"], 1.1 * ours["fifo"]["value"])

    def test_the_examples_show_what_they_are_for(self):
        recovered, urgent, idle = (self.mete_json("plan", EXAMPLES / f"{name}.yaml")
                                   for name in ("reservations", "priorities", "uncontended"))
        self.assertGreater(recovered["utilization"], recovered["fifo"]["utilization"] + 0.25)
        self.assertEqual(recovered["unmet_demand"], 0)
        self.assertEqual(urgent["utilization"], urgent["fifo"]["utilization"])
        self.assertGreater(urgent["value"], 2 * urgent["fifo"]["value"])
        self.assertEqual((idle["value"], idle["gap"]), (idle["fifo"]["value"], 0))


class Rules(PlanTest):
    @needs_shared
    def test_awkward_problems_break_no_rule(self):
        for seed in range(24):
            with self.subTest(seed=seed):
                problem = awkward_problem(seed, [6, 70, 300][seed % 3], 30, 20)
                path = self.write("problem.yaml", json.dumps(problem))
                self.checked(path, "--effort", "fast")
                self.checked(path, "--effort", "fast", "--policy", "fifo")

    def test_a_plan_repeats(self):
        problem = sized_problem(1, 32, 24, 2, 0.5, 20, 1.2)
        self.assertEqual(*(self.plan(problem, "--effort", "fast") for _ in range(2)))

    def test_a_service_warms_up_ahead_of_a_rise(self):
        service = {"name": "chat", "priority": 1, "max_swap": 1, "demand": [0, 0, 0, 3]}
        ours = self.plan({"gpus": 4, "steps": 4, "discount": 1, "services": [service]},
                         "--effort", "fast")
        self.assertEqual((ours["value"], ours["held_idle"], ours["fifo"]["held_idle"]), (3, 3, 9))

    def test_each_job_that_is_left_out_has_its_reason(self):
        ours = self.plan({
            "gpus": 8, "steps": 4,
            "services": [{"name": "chat", "priority": 10, "demand": [2] * 4}],
            "jobs": [{"name": "running", "work": 99, "running_on": [0, 1, 2, 3]},
                     {"name": "chosen", "gpus": 2, "work": 8, "priority": 9},
                     {"name": "arrives_too_late", "gpus": 1, "work": 1, "arrival": 4},
                     {"name": "too_wide", "gpus": 16, "work": 1},
                     {"name": "too_long", "gpus": "1-64", "work": 33},
                     {"name": "running_jobs", "gpus": 8, "work": 8},
                     {"name": "services", "gpus": 4, "work": 4},
                     {"name": "other_jobs", "gpus": 2, "work": 8}]}, "--effort", "fast")
        self.assertEqual(len(ours["left_out"]), 6)
        for job in ours["left_out"]:
            self.assertEqual(job["cause"], job["name"])
        self.assertEqual(ours["left_out"][2]["reason"],
                         "it takes 5 steps at its widest, and arrives with 4 left")


class Outputs(PlanTest):
    PROBLEM = """{gpus: 2, steps: 3, services: [{name: 'a,<b>', demand: [0, 0, 1]}],
                  jobs: [{name: wide, gpus: 2, work: 4}]}"""

    def test_the_grids_stand_side_by_side(self):
        said = self.mete("plan", "-", "--effort", "fast", stdin=self.PROBLEM).stdout
        self.assertRegex(said, r"fifo +mete\n.*\n +0 \.\.\. +aa[.A]\n +1 --A +aa[.A]\n")

    def test_files_keep_odd_names_whole(self):
        done = self.mete("plan", "-", "--policy", "fifo", "--grid", "-", "--report", "plan.html",
                         stdin=self.PROBLEM)
        self.assertEqual(done.stdout, 'step,gpu,name\n0,1,"a,<b>"\n1,1,"a,<b>"\n2,1,"a,<b>"\n')
        self.assertIn("wide: services leave no block free", done.stderr)
        page = (self.folder / "plan.html").read_text()
        self.assertIn("a,&lt;b&gt;", page)
        self.assertNotIn("a,<b>", page)

    def test_a_tiny_percentage_is_text_in_the_page(self):
        problem = "{gpus: 64, steps: 32, jobs: [{name: small, gpus: 1, work: 1}]}"
        page = self.mete("plan", "-", "--effort", "fast", "--report", "-", stdin=problem).stdout
        self.assertIn("<td>&lt;0.1%</td>", page)
        self.assertNotIn("<0.1%", page)

    def test_an_empty_problem_is_worth_nothing(self):
        self.assertEqual(self.plan({"gpus": 1, "steps": 1})["upper_bound"], 0)

    def test_problems_that_cannot_hold(self):
        for body, message in [
            ("jobs: [{name: a, work: 1, running_on: [1]}, {name: b, work: 1, running_on: [1]}]",
             "3: running_on: a and b are both running on GPU 1"),
            ("jobs: [{name: a, work: 1, gpus: 5-7}]", "3: gpus: a job runs on a power of two"),
            ("jobs: [{name: a, work: 1, gpus: 4-2}]", "must rise"),
            ("jobs: [{name: a, work: 1, running_on: [4]}]", "3: running_on: "),
            ("jobs: [{name: a, work: 1, running_on: [0], arrival: 1}]", "cannot arrive at step 1"),
            ("jobs: [{name: a, gpus: 1}]", '"work" is missing'),
            ("jobs: [{name: a, gpus: 1, work: 1, kind: trainig}]", "not a kind of job"),
            ("services: [{name: a, demand: [1]}]", "3: demand: the curve's length is 1, but steps"),
            ("services: [{name: a, demand: [1, 1]}, {name: a}]", '"a" is used twice'),
            ("services: [{name: a, demand: [1, 1], max_swap: 1, running_on: [0, 1, 2]}]",
             "cannot come down to its peak of 1"),
            ("discount: 1.5", "3: discount: 1.5 is out of range"),
            ("job: []", 'did you mean "jobs"'),
        ]:
            with self.subTest(body):
                self.write("bad.yaml", f"gpus: 4\nsteps: 2\n{body}\n")
                done = self.mete("plan", "bad.yaml", "--grid", "grid.csv", status=2)
                self.assertIn(message, done.stderr)
                self.assertFalse((self.folder / "grid.csv").exists())

    def test_a_table_is_not_taken_for_a_problem(self):
        self.write("jobs.csv", "name,gpus,work\na,4,16\n")
        self.assertRegex(self.mete("plan", "jobs.csv", status=2).stderr,
                         "jobs.csv:1: a problem is YAML.* as --workload FILE")

    def test_a_model_too_large_to_write_is_refused(self):
        self.write("large.yaml", json.dumps(large_problem()))
        done = self.mete("plan", "large.yaml", "--lp", "model.lp", status=2)
        self.assertIn("million terms", done.stderr)


if __name__ == "__main__":
    unittest.main()
