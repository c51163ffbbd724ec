"""mete replay --contributions, and the example that uses every method at once."""
import json
import re

from harness import OPTIMISED, ROOT, MeteTest

CENTRE = ROOT / "examples" / "centre.csv", "--cluster", ROOT / "examples" / "centre.yaml"
METHODS = ["budgets", "horizon", "racks", "targets", "elastic"]
SITE = {
    "nodes": [{"names": "n[1-8]", "gpus": 4}],
    "topology": [{"topology": "t", "block": {"block_sizes": [4], "blocks": [
        {"block": "a", "nodes": "n[1-4]"}, {"block": "b", "nodes": "n[5-8]"}]}}],
    "accounts": {"team1": {"share": 3, "max_gpus": 24}, "team2": {"share": 1}},
    "targets": {"file": "target.csv"},
    "contract": {"default_min_runtime": "1h", "default_resumable": True, "restart_cost": "1m"},
    "services": [{"name": "chat", "step": "6h", "demand": [1, 4, 8, 2]}],
}


class Contributions(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("target.csv", "domain,target\nteam1,0.3\nteam2,0.7\n")

    def jobs(self, *options):
        return self.mete("generate", "--jobs", 200, "--accounts", 2, "--gpus", 32, "--largest", 16,
                         "--load", 1.2, "--unallocated", 0.1, *options).stdout

    def arguments(self, site=SITE, jobs=None):
        return ("replay", self.write("jobs.csv", jobs or self.jobs("--elastic", 0.3)), "--cluster",
                self.write("site.yaml", json.dumps(site)), "--policy", "mete")

    def test_a_method_without_which_a_job_cannot_fit_is_left_out(self):
        jobs = "submit,duration,gpus,segment,account\n0,100,11-25,2,team2\n0,100,1,,team1\n"
        done = self.mete(*self.arguments(jobs=jobs), "--contributions", "--json")
        self.assertNotIn("elastic", json.loads(done.stdout)["contributions"])
        self.assertIn("the contribution of elastic is left out", done.stderr)

    def test_off_is_what_a_site_without_the_method_gets(self):
        slow = "--cross-block-slowdown", 1.5
        result = self.mete_json(*self.arguments(), *slow, "--contributions")
        self.assertEqual(list(result["contributions"]), METHODS)
        self.assertEqual(result["policies"], self.mete_json(*self.arguments())["policies"])
        no_targets = {key: value for key, value in SITE.items() if key != "targets"}
        peak = {**SITE, "services": [{"name": "chat", "step": "6h", "demand": 8}]}
        for method, inputs, options in (("racks", {}, (*slow, "--rules", "tree")),
                                        ("targets", {"site": no_targets}, ()),
                                        ("horizon", {"site": peak}, ("--no-plans",)),
                                        ("elastic", {"jobs": self.jobs()}, ())):
            alone = self.mete_json(*self.arguments(**inputs), *options)["policies"]["mete"]
            without = result["contributions"][method]["without"]
            for score in "wait_s", "turnaround_s", "preemptions", "owed_delivered":
                self.assertEqual(without[score], alone[score], (method, score))
            self.assertNotEqual(without["wait_s"], result["policies"]["mete"]["wait_s"], method)

    def test_without_budgets_a_job_waits_its_turn_and_is_still_owed_its_share(self):
        self.write("jobs.csv", "submit,duration,gpus,account\n"
                   "0,9000,2,a\n1,9000,2,a\n60,100,1,b\n20000,1,1,a\n")
        result = self.mete_json("replay", "jobs.csv", "--gpus", 2, "--min-runtime", "1h",
                                "--resumable", "--contributions")
        self.assertEqual(list(result["contributions"]), ["budgets"])
        without = result["contributions"]["budgets"]["without"]
        self.assertEqual(without["preemptions"], 0)
        self.assertEqual(without["accounts"]["b"]["wait_s"]["max"], 18000 - 60)
        self.assertEqual(without["accounts"]["b"]["share"], 0.5)
        self.assertEqual(result["policies"]["mete"]["accounts"]["b"]["wait_s"]["max"], 3600 - 60)

    def test_the_terminal_and_the_report_say_what_off_means(self):
        shown = self.mete(*self.arguments(), "--contributions", "--report", "r.html").stdout
        table = shown[shown.index("What each method"):shown.index("By domain")]
        self.assertRegex(table, " +".join(["all on", *METHODS]))
        self.assertLessEqual(max(map(len, table.splitlines())), 80)
        page = (self.folder / "r.html").read_text(encoding="utf-8")
        for method in METHODS:
            self.assertIn(f"Without {method}: ", table)
            self.assertIn(f"Without {method}.", page)
        self.assertEqual(len(re.findall(r" ![\d<>]", table)), page.count('<td class="worse">'))

    def test_it_says_so_when_no_method_applies(self):
        self.write("jobs.csv", "submit,duration,gpus\n0,1,1\n")
        self.assertIn("No method was switched off",
                      self.mete("replay", "jobs.csv", "--contributions").stdout)

    def test_options_that_contradict_it_are_refused(self):
        for options, advice in ((("--policy", "fifo"), "add it to --policy"),
                                (("--rules", "both"), "leave out --rules both"),
                                (("--no-plans",), "leave out --no-plans")):
            said = self.mete("replay", *CENTRE, "--contributions", *options, status=2).stderr
            self.assertIn(advice, said)

    def test_a_replay_ends_though_a_job_fits_only_in_valleys_shorter_than_its_restart(self):
        site = {"nodes": [{"names": "n1", "gpus": 2}],
                "contract": {"default_min_runtime": "1m", "default_resumable": True,
                             "restart_cost": "5m"},
                "services": [{"name": "chat", "step": "2m", "demand": [0, 1]}]}
        result = self.mete_json(*self.arguments(site, "submit,duration,gpus\n0,9000,2\n"))
        self.assertEqual(result["policies"]["mete"]["unfinished"], 1)


class Centre(MeteTest):
    program = OPTIMISED

    def test_its_jobs_are_those_of_the_documented_command(self):
        comments = CENTRE[2].read_text(encoding="utf-8").replace("\\\n#", "")
        command = re.search(r"mete (generate [^>]*)>", comments)[1]
        self.assertTrue(self.mete(*command.split()).stdout == CENTRE[0].read_text(encoding="utf-8"))

    def test_its_schedule_has_every_outcome_and_no_fault(self):
        self.mete("replay", *CENTRE, "--schedule", "schedule.csv")
        self.assertFalse(self.mete_json("verify", *CENTRE, "schedule.csv")["faults"])
        rows = (self.folder / "schedule.csv").read_text(encoding="utf-8").splitlines()[1:]
        self.assertEqual({row.rsplit(",", 1)[1] for row in rows},
                         {"completed", "preempted", "resized", "node-failed", "service"})
