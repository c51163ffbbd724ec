"""mete replay: its options, its outputs, and what it says about its input."""
import csv

from harness import ROOT, MeteTest

EXAMPLE = ROOT / "examples" / "lab.csv", "--cluster", ROOT / "examples" / "lab.yaml"


class Replay(MeteTest):
    def starts(self, workload, *options):
        self.write("jobs.csv", workload)
        self.mete("replay", "jobs.csv", *options, "--schedule", "schedule.csv")
        with open(self.folder / "schedule.csv", encoding="utf-8") as rows:
            return [(row["job"], int(row["start"])) for row in csv.DictReader(rows)]

    def test_the_example_shows_three_policies_and_its_assumptions(self):
        shown = self.mete("replay", *EXAMPLE).stdout
        self.assertRegex(shown, r"fifo +backfill +mete")
        self.assertIn("never preempt", " ".join(shown.split()))
        self.assertLessEqual(max(map(len, shown.splitlines()[1:])), 80)

    def test_five_policies_leave_the_labels_whole(self):
        folder = ROOT / "examples" / "slurm"
        shown = self.mete("replay", folder / "sacct.txt", "--cluster", folder / "slurm.conf").stdout
        self.assertIn("\nIdle by fragmentation ", shown)
        self.assertLessEqual(max(map(len, shown.splitlines()[1:])), 80)
        self.assertRegex(self.mete("report", folder / "sacct.txt", "--csv").stderr,
                         r"the log's \d+ accounts have equal shares")

    def test_a_note_names_only_the_first_few_of_many_jobs(self):
        giants = "".join(f"g{i},0,60,9\n" for i in range(105))
        self.write("jobs.csv", f"id,submit,duration,gpus\n{giants}fits,0,60,1\n")
        said = " ".join(self.mete("replay", "jobs.csv", "--gpus", 8).stderr.split())
        self.assertIn("100 more can never fit: g5, g6, ", said)
        self.assertIn(", g14 and 90 more", said)

    def test_two_runs_give_the_same_bytes(self):
        def outputs():
            shown = self.mete("replay", *EXAMPLE, "--schedule", "s.csv", "--report", "r.html")
            return [shown.stdout, *((self.folder / n).read_bytes() for n in ("s.csv", "r.html"))]
        self.assertEqual(outputs(), outputs())

    def test_scores_worked_out_by_hand(self):
        self.write("jobs.csv",
                   "submit,start,duration,gpus\n0,50,100,2\n0,150,100,4\n200,250,10,1\n")
        result = self.mete_json("replay", "jobs.csv", "--gpus", 4, "--policy", "fifo")
        self.assertEqual(list(result["policies"]), ["recorded", "fifo"])
        fifo, recorded = result["policies"]["fifo"], result["policies"]["recorded"]
        self.assertEqual((fifo["occupancy"], recorded["occupancy"]), (0.75, 0.5))
        self.assertEqual(fifo["wait_s"], {"mean": 33.3, "p50": 0, "p90": 100, "p99": 100,
                                          "max": 100})
        self.assertEqual(recorded["wait_s"]["mean"], 83.3)

    def test_availability_counts_overlapping_outages_once(self):
        self.write("jobs.csv", "submit,duration,gpus\n0,10,1\n1000,10,1\n")
        self.write("c.yaml", "nodes: [{names: 'n[1-2]', gpus: 4}]\noutages:\n"
                   "- {nodes: n1, at: 100, for: 200, kind: fail}\n"
                   "- {nodes: n1, at: 200, for: 300, kind: drain}\n")
        result = self.mete_json("replay", "jobs.csv", "--cluster", "c.yaml")
        self.assertEqual(result["policies"]["mete"]["availability"], 0.8)

    def test_load_scales_arrivals_from_the_first(self):
        jobs = "submit,duration,gpus\n100,1,1\n300,1,1\n"
        self.assertEqual(self.starts(jobs, "--gpus", 1, "--load", 2), [("1", 100), ("2", 200)])

    def test_exact_estimates_let_backfill_plan(self):
        jobs = "submit,duration,gpus\n0,100,1\n1,100,2\n2,500,1\n"
        options = "--gpus", 2, "--policy", "backfill"
        self.assertEqual(self.starts(jobs, *options), [("1", 0), ("3", 2), ("2", 502)])
        self.assertEqual(self.starts(jobs, *options, "--estimates", "exact"),
                         [("1", 0), ("2", 100), ("3", 200)])

    def test_a_job_that_overruns_its_limit_runs_on(self):
        jobs = "submit,duration,gpus,time_limit\n0,100,1,10\n1,5,1,10\n"
        self.assertEqual(self.starts(jobs, "--gpus", 1), [("1", 0), ("2", 100)])

    def test_a_contract_can_be_given_to_a_log_that_has_none(self):
        jobs = "submit,duration,gpus,account\n0,9000,2,a\n60,100,1,b\n"
        self.assertEqual(self.starts(jobs, "--gpus", 2), [("1", 0), ("2", 9000)])
        self.assertEqual(self.starts(jobs, "--gpus", 2, "--min-runtime", "1h", "--resumable"),
                         [("1", 0), ("2", 3600), ("1", 3700)])

    def test_a_job_that_can_never_fit_is_named_and_blocks_nobody(self):
        self.write("jobs.csv", "id,submit,duration,gpus\ngiant,0,10,64\nsmall,1,10,1\n")
        options = "replay", "jobs.csv", "--nodes", 2, "--gpus-per-node", 8
        self.assertIn("jobs.csv:2: job giant can never fit", self.mete(*options).stderr)
        result = self.mete_json(*options)
        self.assertEqual(result["input"]["skipped"], {"never_fits": 1})
        self.assertEqual({scores["wait_s"]["max"] for scores in result["policies"].values()}, {0})

    def test_with_no_cluster_the_pool_is_the_peak_of_recorded_use(self):
        self.write("jobs.csv", "submit,start,duration,gpus\n0,0,10,4\n0,5,10,2\n0,10,10,3\n")
        result = self.mete_json("replay", "jobs.csv")
        self.assertEqual(result["cluster"]["gpus"], 6)
        self.assertIn("No cluster was given", result["assumptions"][0])

    def test_an_unknown_account_is_refused_at_its_line(self):
        self.write("jobs.csv", "submit,duration,gpus,account\n0,1,1,speech\n0,1,1,vison\n")
        self.write("c.yaml", "nodes: [{names: n1, gpus: 1}]\naccounts: {vision: 1, speech: 1}\n")
        said = self.mete("replay", "jobs.csv", "--cluster", "c.yaml", status=2).stderr
        self.assertIn("jobs.csv:3: account:", said)
        self.assertIn("vision", said)

    def test_bad_usage_says_what_to_do_and_writes_nothing(self):
        jobs = self.write("jobs.csv", "submit,duration,gpus\n0,1,4\n")
        for options, advice in ((("--policy", "backfil"), "did you mean backfill"),
                                (("--policy", "fifo,mete", "--schedule", "s.csv"), "one policy"),
                                (("--report", "jobs.csv"), "jobs.csv"),
                                (("--gpus", 2, "--report", "r.html"), "no job can ever fit")):
            self.assertIn(advice, self.mete("replay", "jobs.csv", *options, status=2).stderr)
            self.assertEqual(list(self.folder.iterdir()), [jobs])
