"""Block against tree rules in a replay: the columns, the scores for racks and the rack view."""
import csv
import io

from harness import ROOT, MeteTest

INPUTS = "--cluster", "cluster.yaml", "jobs.csv"
RACKS = 'nodes: [{names: "n[1-8]", gpus: 4}]\ntopology: topology.conf\n'
# Each rack has one node free for 1,000 s, while "wide" wants two. The last job ends the period.
JOBS = """id,submit,duration,gpus
a,0,1000,12
b,0,1000,12
wide,100,301,8
last,2000,10,1
"""


class RackReplayTest(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("topology.conf", "BlockName=r1 Nodes=n[1-4]\nBlockName=r2 Nodes=n[5-8]\n"
                                    "BlockSizes=4\n")
        self.write("cluster.yaml", RACKS)
        self.write("jobs.csv", JOBS)

    def scores(self, *options):
        return self.mete_json("replay", *INPUTS, *options)["policies"]

    def test_blocks_leave_gpus_idle_and_a_tree_splits_a_job(self):
        block, tree = self.scores("--rules", "both").values()
        self.assertAlmostEqual(block["fragmentation"], 8 * 900 / (32 * 2000), places=4)
        self.assertEqual((block["split_jobs"], block["wait_s"]["max"]), (0, 900))
        self.assertEqual((tree["fragmentation"], tree["split_jobs"], tree["wait_s"]["max"]),
                         (0, 1, 0))
        self.assertEqual(self.scores()["mete"], block)
        self.assertEqual(self.scores("--rules", "tree")["mete"], tree)

    def test_a_wait_for_too_few_gpus_is_not_fragmentation(self):
        self.write("cluster.yaml", RACKS + "outages: [{nodes: 'n[4,8]', at: 0, for: 400, "
                                           "kind: drain}]\n")
        self.assertAlmostEqual(self.scores()["mete"]["fragmentation"], 8 * 600 / (32 * 2000),
                               places=4)

    def test_nor_is_a_wait_for_a_turn(self):
        self.write("jobs.csv", "submit,duration,gpus\n0,1000,16\n1,10,32\n2,10,4\n2000,10,1\n")
        fifo = self.scores("--policy", "fifo")["fifo"]
        self.assertEqual((fifo["wait_s"]["max"], fifo["fragmentation"]), (1008, 0))

    def test_a_split_job_is_slowed_and_verify_must_be_told(self):
        slowed = "--rules", "tree", "--cross-block-slowdown", 1.5
        said = self.mete_json("replay", *INPUTS, *slowed, "--schedule", "s.csv")["assumptions"]
        self.assertIn("takes 1.5 times as long", " ".join(said))
        self.assertIn("wide,100,552,", (self.folder / "s.csv").read_text())
        checked = self.mete_json("verify", *INPUTS, "s.csv", *slowed)
        self.assertEqual(checked["scores"]["split_jobs"], 1)
        self.mete("verify", *INPUTS, "s.csv", "--rules", "tree", status=1)
        self.mete("verify", *INPUTS, "s.csv", "--cross-block-slowdown", 1.5, status=1)

    def test_the_table_and_the_report_have_a_column_each(self):
        shown = self.mete("replay", *INPUTS, "--rules", "both", "--report", "r.html").stdout
        self.assertRegex(shown, r"block +tree\n")
        self.assertRegex(shown, r"Split jobs +\* 0 +1\n")
        self.assertIn("runs no slower", " ".join(shown.split()))
        page = (self.folder / "r.html").read_text()
        self.assertEqual(page.count('<figure class="rack-map"'), 2)
        self.assertIn("&#34;r2&#34;", page)

    def test_without_racks_nothing_is_said_of_them(self):
        self.write("cluster.yaml", RACKS.splitlines()[0])
        scores = self.scores("--report", "r.html")["mete"]
        self.assertEqual((scores["fragmentation"], scores["split_jobs"]), (None, None))
        self.assertNotIn("Every rack", (self.folder / "r.html").read_text())
        self.assertIn("has no racks", self.mete("replay", *INPUTS, "--rules=both", status=2).stderr)

    def test_what_cannot_go_with_both_rules(self):
        for command, cure in [(["replay", "--schedule=s.csv"], "--rules block"),
                              (["replay", "--policy=fifo,mete"], "name one"),
                              (["verify", "s.csv"], "--rules block")]:
            done = self.mete(command[0], *INPUTS, *command[1:], "--rules=both", status=2)
            self.assertIn(cure, done.stderr)

    def test_generated_segments_keep_each_job_s_arrival_and_work(self):
        def generate(*options):
            done = self.mete("generate", "--mix=large-model", "--jobs=2000", "--gpus=1152",
                             *options)
            return list(csv.DictReader(io.StringIO(done.stdout)))

        plain, cut = generate(), generate("--segment=18", "--gpus-per-node=4")
        self.assertEqual({int(job["gpus"]) for job in cut if job["segment"]}, {72, 144, 288, 504})
        for before, after in zip(plain, cut):
            gpus = int(after["gpus"])
            self.assertEqual(before["submit"], after["submit"])
            self.assertAlmostEqual(int(before["gpus"]) * int(before["duration"]),
                                   gpus * int(after["duration"]), delta=gpus)
            self.assertLessEqual(int(after["duration"]), int(after["time_limit"]))
        self.assertIn("go together", self.mete("generate", "--segment=4", status=2).stderr)

    def test_the_examples_pass_the_verifier(self):
        for cluster, rules in ("nvl72.yaml", "tree"), ("nvl72-drained.yaml", "block"):
            inputs = ("--cluster", ROOT / "examples" / cluster, ROOT / "examples" / "nvl72.csv",
                      "--rules", rules, "--cross-block-slowdown", 1.5)
            self.mete("replay", *inputs, "--schedule", "s.csv")
            self.assertEqual(self.mete_json("verify", *inputs, "s.csv")["never_fit"], 0)
