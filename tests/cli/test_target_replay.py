"""Policy targets inside the scheduler: in a replay, and live."""
import csv
from collections import defaultdict

from harness import OPTIMISED, SHARED, MeteTest, needs_shared
from live_harness import LiveTest, until

ACCOUNTS = """accounts:
  big: {share: 8}
  lab: {share: 1, domain: life, accounts: {x: 1, y: 1}}
  zoo: {share: 1, domain: life}
"""
NODES = "nodes: [{names: n, gpus: 8}]\n"
TARGETS = "targets: {file: target.csv, window: 4h}\n"
TARGET = "domain,target\nbig,25%\nlife,75%\n"
WINDOW = 4 * 3600


def share_error(schedule, domain_of, target, end):
    """The mean absolute error, in points, over the windows from 0 to `end`."""
    used = defaultdict(lambda: defaultdict(int))
    for row in csv.DictReader(schedule.splitlines()):
        start, stop = int(row["start"]), min(int(row["end"]), end)
        for window in range(start // WINDOW, (stop - 1) // WINDOW + 1 if stop > start else 0):
            inside = min(stop, (window + 1) * WINDOW) - max(start, window * WINDOW)
            used[window][domain_of[row["job"]]] += int(row["gpus"]) * inside
    misses = [abs(each[name] / sum(each.values()) - share)
              for each in used.values() for name, share in target.items()]
    return 100 * sum(misses) / len(misses)


class Replay(MeteTest):
    def setUp(self):
        super().setUp()
        self.write("target.csv", TARGET)
        self.payers = ["big", "x", "zoo"] * 400
        self.write("jobs.csv", "id,submit,duration,gpus,account\n" + "".join(
            f"{index},{index * 100},3600,1,{payer}\n" for index, payer in enumerate(self.payers)))

    def replay(self, cluster, *options):
        return self.mete_json("replay", "jobs.csv", "--cluster", self.write("site.yaml", cluster),
                              "--policy", "mete", *options)["policies"]["mete"]

    def test_shares_follow_the_target_and_what_is_owed_the_budgets(self):
        guided = self.replay(NODES + ACCOUNTS + TARGETS, "--schedule", "schedule.csv")
        plain = self.replay(NODES + ACCOUNTS)
        self.assertAlmostEqual(guided["domains"]["life"]["share"], 0.75, delta=0.04)
        self.assertGreater(plain["accounts"]["big"]["got_gpu_hours"],
                           2 * guided["accounts"]["big"]["got_gpu_hours"])
        self.assertEqual(guided["occupancy"], plain["occupancy"])
        self.assertNotIn("share_error", plain)
        self.assertEqual({path: each["share"] for path, each in guided["accounts"].items()},
                         {"big": 0.8, "lab/x": 0.05, "lab/y": 0.05, "zoo": 0.1})
        domain_of = {str(index): "big" if payer == "big" else "life"
                     for index, payer in enumerate(self.payers)}
        expected = share_error((self.folder / "schedule.csv").read_text(), domain_of,
                               {"big": 0.25, "life": 0.75}, 100 * (len(self.payers) - 1))
        self.assertAlmostEqual(guided["share_error"]["mae"], expected, places=3)

    def test_a_domain_is_not_held_to_the_size_of_its_first_job(self):
        self.write("jobs.csv", "submit,duration,gpus,account\n" + "0,600,1,big\n" * 200
                   + "1,600,1,zoo\n" + "2,600,1,zoo\n" * 200 + f"{WINDOW - 1},1,1,big\n")
        domains = self.replay(NODES + ACCOUNTS + TARGETS)["domains"]
        self.assertGreater(domains["life"]["share"], 0.65)

    def test_the_table_and_the_page_show_the_domains(self):
        site = self.write("site.yaml", NODES + ACCOUNTS + TARGETS)
        shown = self.mete("replay", "jobs.csv", "--cluster", site, "--report", "page.html").stdout
        self.assertRegex(shown, r"Target error, points +[\d.]+")
        self.assertRegex(shown, r"\nlife +75.0% ")
        page = (self.folder / "page.html").read_text()
        self.assertEqual(page.count("<figcaption><b>life</b>"), 3)

    def test_without_accounts_each_domain_is_one(self):
        self.write("target.csv", "domain,target\nbig,0.5\nx,0.25\nzoo,0.25\n")
        self.assertAlmostEqual(self.replay(NODES + TARGETS)["domains"]["big"]["share"], 0.5,
                               delta=0.03)

    def test_a_cluster_file_that_does_not_fit_its_target_is_refused(self):
        for accounts, words in [
                ("{big: 1, lif: 1}", '"lif" (is it "life"?) is a domain in the accounts but not'),
                ("{big: 1}", '"life" is a domain in'),
                ("{big: 1, life: {accounts: {x: {domain: big}}}}", "only a top-level account")]:
            site = self.write("site.yaml", f"{NODES}accounts: {accounts}\n{TARGETS}")
            refusal = self.mete("replay", "jobs.csv", "--cluster", site, status=2).stderr
            self.assertIn(words, refusal)

    def test_a_job_cannot_name_a_domain(self):
        self.write("jobs.csv", "submit,duration,gpus,account\n0,1,1,life\n")
        site = self.write("site.yaml", NODES + ACCOUNTS + TARGETS)
        self.assertIn('there is no account "life"',
                      self.mete("replay", "jobs.csv", "--cluster", site, status=2).stderr)


@needs_shared
class Philly(MeteTest):
    program = OPTIMISED

    def test_shares_follow_the_strategy(self):
        folder = SHARED / "data" / "workloads"
        site, jobs = folder / "philly-targets.yaml", folder / "philly.csv"
        backfill, mete = (
            self.mete_json("replay", jobs, "--cluster", site, "--policy", policy, "--schedule",
                           "schedule.csv")["policies"][policy] for policy in ("backfill", "mete"))
        self.assertLessEqual(mete["share_error"]["mae"], 2.1)
        self.assertGreaterEqual(mete["occupancy"], 0.955)
        self.assertLessEqual(mete["wait_s"]["mean"], backfill["wait_s"]["mean"])
        self.mete("verify", "--cluster", site, jobs, "schedule.csv")


class Live(LiveTest):
    def test_the_target_outranks_the_budgets_across_a_restart(self):
        self.write("target.csv", TARGET)
        self.serve(gpus=4, cluster=NODES.replace("8", "4") + ACCOUNTS + TARGETS)
        self.post("/v1/nodes/drain", {})
        for payer in ["big", "zoo"] * 4:
            self.submit("sleep 600", gpus=1, account=payer)
        self.restart()
        self.post("/v1/nodes/resume", {})

        def held():
            return {each["path"]: each["running_gpus"]
                    for each in self.get("/v1/shares")["accounts"]}
        until(lambda: sum(held().values()) == 4, "four jobs to run")
        self.assertEqual(held(), {"big": 1, "lab": 0, "lab/x": 0, "lab/y": 0, "zoo": 3})

        def received():
            domains = self.get("/v1/activity")["targets"]["domains"]
            return [each["received"][-1] for each in domains]
        until(lambda: received() == [0.25, 0.75], "the chart to show the shares")
        self.audit()
