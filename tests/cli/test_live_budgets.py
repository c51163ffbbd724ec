"""`mete budget`: who may change what, what lasts, and what it does to a running daemon."""
import contextlib
import json
import sqlite3
import time
from datetime import datetime, timezone

import yaml

from live_harness import ANN, BOB, EVE, LiveTest, needs_root, until
from web_harness import WebTest

FAR, FARTHER = "2100-01-01", "2100-02-01"


def cluster(a1=1, a1_keys="", more=""):
    """Ann manages vision, and Bob's group the accounts below vision/a2."""
    return f"""\
nodes: [{{names: lab, gpus: 4}}]
accounts:
  vision:
    share: 3
    managers: [{ANN}]
    max_gpus: 3
    max_priority: 7
    accounts:
      a1: {{share: {a1}{a1_keys}}}
      a2: {{managers: ["@{BOB}"], accounts: {{x: 1, y: 1}}}}
  speech: {{share: 1, accounts: {{s1: 1}}}}
{more}"""


def date(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


class BudgetTest(LiveTest):
    def budget(self, *words, **options):
        return self.mete("budget", *words, **options)

    def accounts(self):
        return {row["path"]: row for row in self.get("/v1/shares")["accounts"]}

    def shares(self):
        return {path: row["share"] for path, row in self.accounts().items()}

    def reload(self, text):
        self.write("cluster.yaml", text)
        return self.mete("reload").stderr

    def start(self, text):
        self.serve(gpus=4, cluster=text)


@needs_root
class Rights(BudgetTest):
    def test_a_manager_changes_their_subtree_and_nothing_else(self):
        self.start(cluster())
        self.budget("set", "a1", "--share", 3, "--reason", "a deadline", user=ANN)
        self.budget("set", "vision/a2/x", "--share", 4, "--max-gpus", 1, user=BOB)
        self.budget("add", "vision/a3", "--managers", EVE, user=ANN)
        self.budget("add", "a3/new", user=EVE)
        self.assertEqual(self.accounts()["vision/a1"]["fraction"], 0.45)

        before = self.get("/v1/budgets")
        changes = ({"share": 9}, {"max_gpus": None}, {"max_priority": 10}, {"allocation": None},
                   {"managers": [ANN, BOB, EVE]}, {"share": 9, "dry_run": True})
        for user, paths in ((ANN, ("vision", "speech", "speech/s1")),
                            (BOB, ("vision/a2", "vision/a1", "vision", "a3/new")),
                            (EVE, ("vision/a3", "vision/a2/x"))):
            for path in paths:
                for change in changes:
                    self.post("/v1/budgets/set", {"account": path, **change}, 403, user)
                for verb in "add", "remove", "cancel":
                    named = f"vision/{path}" if (verb, path) == ("add", "a3/new") else path
                    self.post(f"/v1/budgets/{verb}", {"account": named}, 403, user)
            self.post("/v1/budgets/add", {"account": "mine"}, 403, user)
            self.post("/v1/reload", {}, 403, user)
        self.assertIn("ask a manager of vision",
                      self.budget("set", "a2", "--share", 9, user=BOB, status=1).stderr)
        self.post("/v1/budgets/set", {"account": "a1", "max_min_runtime": 9}, 400, ANN)
        self.assertEqual(self.get("/v1/budgets"), before)

        # A wider cap below lifts none above.
        self.budget("set", "a1", "--max-gpus", 4, "--max-priority", 10, user=ANN)
        self.offer("true", 400, ANN, account="a1", gpus=4)
        taken = self.offer("true", user=ANN, account="a1", priority=10)
        self.assertIn("cut to 7", taken["warnings"][0])
        self.assertEqual(self.wait(taken["id"])["priority"], 7)

        log = self.mete_json("budget", "log", "a1", user=EVE)
        self.assertEqual((log[0]["user"], log[0]["reason"], log[0]["was"]),
                         (ANN, "a deadline", {"share": 1}))
        self.assertIn(f"{ANN}  vision/a1: share 1 -> 3 (a deadline)", self.budget("log").stdout)
        kept = self.get("/v1/budgets"), self.get("/v1/budgets/log"), self.shares()
        for upset in self.restart, lambda: self.mete("reload"):
            upset()
            self.assertEqual((self.get("/v1/budgets"), self.get("/v1/budgets/log"), self.shares()),
                             kept)
        self.assertGreater(self.audit()["passes"], 0)

    def test_only_an_administrator_exports_the_services(self):
        self.start(cluster(more="services: [{name: chat, demand: 0, step: 1h}]"))
        self.assertIn("services", yaml.safe_load(self.budget("export").stdout))
        self.assertEqual(set(yaml.safe_load(self.budget("export", user=ANN).stdout)),
                         {"nodes", "accounts"})

    def test_only_a_priority_that_a_manager_set_preempts_a_colleague(self):
        self.start(cluster(more="contract: {default_min_runtime: 1s, grace: 0}"))
        victim = self.start_blocker(user=BOB, account="a1", gpus=3, resumable=True)
        eager = self.submit("true", user=EVE, account="a1", gpus=3, priority=6)
        until(lambda: time.time() > self.job(victim)["protected_until"] + 0.5)
        self.mete("update", eager, "--priority", 7, user=EVE)
        self.mete("update", eager, "--priority", 7, user=BOB, status=1)
        self.mete("update", eager, "--time", 7, user=ANN, status=1)
        self.assertEqual((self.job(victim)["state"], self.job(eager)["state"]),
                         ("running", "pending"))
        self.mete("update", eager, "--priority", 6, user=ANN)
        self.assertEqual(self.wait(eager)["state"], "completed")
        self.assertEqual(self.job(victim)["restarts"], 1)
        self.audit()


class ReadOnlyAddress(WebTest):
    def test_a_lone_machine_takes_no_change_over_tcp(self):
        for body in {"account": "root", "share": 2}, {"account": "root", "credential": "MUNGE:x:"}:
            answer = self.fetch("/v1/budgets/set", "POST", body, tcp=True)
            self.assertEqual(answer.status, 403)
            self.assertIn("read-only", answer.text)
        self.assertEqual(self.get("/v1/budgets/log"), [])


class WithTheFile(BudgetTest):
    def test_the_later_word_holds_and_neither_is_undone_in_silence(self):
        self.start(cluster())
        self.budget("set", "a1", "--share", 5, "--max-gpus", 2)
        self.budget("set", "a1", "--share", 8, "--from", FAR)
        said = self.reload(cluster().replace("s1: 1", "s1: 6"))
        self.assertIn("1 account (vision/a1) stands", said)
        self.assertEqual((self.shares()["vision/a1"], self.shares()["speech/s1"]), (5, 6))

        self.assertIn("vision/a1: the cluster file has a new share", self.reload(cluster(a1=2)))
        a1 = self.accounts()["vision/a1"]
        self.assertEqual((a1["share"], [change["share"] for change in a1["changes"]]), (2, [8]))
        self.offer("true", 400, account="a1", gpus=3)

        self.kill()
        self.write("cluster.yaml", cluster(a1=2, a1_keys=", max_gpus: 3"))
        self.start_again()
        self.submit("true", account="a1", gpus=3)
        self.assertEqual([(line["user"], line["was"], line["change"])
                          for line in self.get("/v1/budgets/log")[2:]],
                         [(None, {"share": 5}, {"share": 2}),
                          (None, {"max_gpus": 2}, {"max_gpus": 3})])
        self.budget("cancel", "a1")
        self.assertEqual(self.accounts()["vision/a1"]["changes"], [])

    def test_a_slip_in_the_file_loses_nothing(self):
        self.start(cluster())
        self.budget("add", "speech/s2", "--share", 4)
        self.assertIn("speech/s2 has no place", self.reload(cluster().replace("speech", "speach")))
        self.reload(cluster())
        self.assertEqual(self.shares()["speech/s2"], 4)

    def test_an_export_is_a_cluster_file_with_everything(self):
        self.serve(gpus=4, cluster=cluster(more="default_account: a1\nfair_share: {window: 2d}"),
                   env={"TZ": "America/St_Johns"})
        self.budget("set", "a1", "--share", 0.5, "--allocation", 90, "--until", FAR)
        self.budget("set", "speech", "--share", 7, "--from", FAR, "--until", FARTHER)
        for name in "010", "no", "null", "é: #[x]":
            self.budget("add", f"speech/{name}", "--share", 2, "--users", "root")
        self.budget("remove", "a2/y")
        before, exported = self.accounts(), self.budget("export").stdout
        written = yaml.safe_load(exported)
        self.assertEqual(written["fair_share"], {"window": "2d"})
        self.assertEqual(written["accounts"]["speech"]["accounts"]["010"]["share"], 2)

        self.assertNotIn("mete budget", self.reload(exported))
        self.assertEqual((self.accounts(), self.budget("export").stdout), (before, exported))
        self.write("jobs.csv", f"id,submit,duration,gpus,account\n1,{FAR},60,1,no\n")
        scores = self.mete_json("replay", "jobs.csv", "--cluster=cluster.yaml", "--policy=mete")
        self.assertEqual(scores["policies"]["mete"]["accounts"]["speech/no"]["share"],
                         round(0.7 * 2 / 9, 4))

        # From here the file alone has them, and may drop them.
        self.reload(cluster())
        self.assertNotIn("speech/no", self.shares())

    def test_offsets_are_refused(self):
        self.start(cluster())
        self.write("cluster.yaml", cluster(a1_keys=", changes: [{share: 2, from: 3d}]"))
        self.assertIn("write a date", self.mete("reload", status=2).stderr)


class Accounts(BudgetTest):
    def test_a_removed_account_takes_no_jobs_and_its_use_is_still_charged(self):
        self.start(cluster(more="default_account: s1"))
        self.budget("add", "a1/tmp")
        job = self.start_blocker(account="tmp")
        self.assertIn("it has jobs", self.budget("remove", "tmp", status=1).stderr)
        self.write("go", "")
        self.wait(job)
        self.budget("remove", "tmp")
        self.restart()
        self.offer("true", 403, account="tmp")
        self.assertGreater(self.accounts()["vision"]["gpu_hours"], 0)
        self.assertEqual(self.accounts()["speech"]["gpu_hours"], 0)
        self.wait(self.submit("true", account="a1"))
        self.assertEqual(self.accounts()["vision/a1/(own)"]["fraction"], 0.375)
        self.budget("remove", "a2/y")
        self.assertNotIn("vision/a2/y", self.shares())
        self.budget("add", "a1/tmp")
        self.assertEqual(self.wait(self.submit("true", account="tmp"))["state"], "completed")
        self.audit()

    def test_bad_requests_change_nothing(self):
        self.start(cluster(more="default_account: s1"))
        for status, message, words in (
                (2, "nothing is to be changed", "set a1"),
                (2, "out of range", "set a1 --share -1"),
                (2, "see with --dry-run", "set a1 --share 50%"),
                (2, "out of range", "set a1 --max-priority 11"),
                (2, "out of range", "set a1 --allocation -5"),
                (2, "has passed", "set a1 --share 2 --until 2001-01-01"),
                (2, "not after", f"set a1 --share 2 --from {FARTHER} --until {FAR}"),
                (2, "only a share or an allocation", f"set a1 --max-gpus 1 --until {FAR}"),
                (2, 'write "vision"', "set visoin --share 2"),
                (1, "exists", "add vision/a1"),
                (1, "mean speech/s1", "add vision/s1"),
                (1, "by itself", "add vision/(own)"),
                (1, "cannot be called", "add vision/"),
                (1, "a share above 0", "add a1/first --share 0"),
                (1, "lies below", "remove a2"),
                (1, "default_account", "remove s1"),
                (1, "planned no change", "cancel a1")):
            self.assertIn(message, self.budget(*words.split(), status=status).stderr)
        for keys in ({"share": "2"}, {"colour": 1}, {"users": "ann"}, {"closed": True},
                     {"allocation": 5}, {"share": 2, "from": 1e300},
                     {"share": 2, "dry_run": "yes"}):
            self.post("/v1/budgets/set", {"account": "a1", **keys}, 400)
        self.assertEqual(self.get("/v1/budgets/log"), [])
        self.assertIn('no group "nonesuch"',
                      self.budget("set", "a1", "--managers", "root,@nonesuch").stderr)

    def test_a_users_own_account_can_have_a_share(self):
        self.serve()
        self.budget("set", BOB, "--share", 3)
        self.budget("set", "no-such-user", "--share", 3, status=2)
        self.restart()
        self.wait(self.submit("true"))
        self.assertEqual(self.accounts()[BOB]["fraction"], 0.75)
        self.audit()


class Delivery(BudgetTest):
    def starts(self, account):
        jobs = self.get(f"/v1/jobs?account={account}")
        return [run["start"] for job in jobs for run in job["runs"]]

    def await_holdings(self, a, b):
        until(lambda: [row["running_gpus"] for row in self.accounts().values()] == [a, b],
              f"a to hold {a} GPUs, and b {b}")

    def soon(self):
        return int(self.get("/v1/status")["now"]) + 3

    def test_gpus_change_hands_when_a_share_begins_and_when_it_lapses(self):
        self.start(json.dumps({"nodes": [{"names": "lab", "gpus": 4}], "accounts": {"a": 0, "b": 1},
                               "contract": {"default_min_runtime": 1, "default_resumable": True,
                                            "grace": 0}}))
        for name in "ba":
            self.submit("sleep 600", account=name, array="1-4")
        self.await_holdings(0, 4)
        begin = self.soon()
        self.budget("set", "a", "--share", 1, "--from", date(begin))
        self.budget("set", "b", "--share", 0, "--from", date(begin))
        self.await_holdings(4, 0)
        self.assertGreaterEqual(min(self.starts("a")), begin)

        # Both keep their present shares until the date, and then go back to those beneath.
        end = self.soon() + 5
        for name, beneath, meanwhile in ("a", 0, 1), ("b", 1, 0):
            self.post("/v1/budgets/set", {"account": name, "share": beneath, "from": end - 1})
            self.post("/v1/budgets/set", {"account": name, "share": meanwhile, "from": end - 1,
                                          "until": end})
        self.await_holdings(0, 4)
        self.assertGreaterEqual(sorted(self.starts("b"))[-4], end)
        self.assertEqual(self.shares(), {"a": 0, "b": 1})
        self.audit()

    def test_a_share_is_on_record_from_its_date_though_the_daemon_was_down(self):
        self.start(cluster())
        begin = self.soon()
        change = self.post("/v1/budgets/set", {"account": "speech", "share": 9, "from": begin})
        self.kill()
        time.sleep(max(0, begin + 0.2 - time.time()))
        self.start_again()
        self.stop()
        with contextlib.closing(sqlite3.connect(self.state / "mete.db")) as database:
            (since,), = database.execute(
                "SELECT since FROM shares WHERE account = 'speech' AND fraction = 0.75")
        self.assertAlmostEqual(since / 1000, max(begin, change["at"]), delta=0.01)

    def test_a_dry_run_shows_who_gains_and_changes_nothing(self):
        self.start(json.dumps({"nodes": [{"names": "lab", "gpus": 4}], "accounts": {"a": 1, "b": 1},
                               "contract": {"default_min_runtime": 1, "default_resumable": True,
                                            "grace": 0}}))
        self.assertIn("no job has run", self.budget("add", "c", "--dry-run").stderr)
        for name in "ab":
            first = self.submit("sleep 600", account=name, array="1-4")
        until(lambda: time.time() > self.job(first)["submitted"] + 4)
        a, b = self.mete_json("budget", "set", "a", "--share", 99, "--dry-run")["accounts"]
        self.assertEqual((a["before"]["fraction"], a["after"]["fraction"]), (0.5, 0.99))
        self.assertGreater(a["after"]["gpu_hours"], a["before"]["gpu_hours"])
        self.assertLess(b["after"]["gpu_hours"], b["before"]["gpu_hours"])
        self.assertRegex(self.budget("set", "a", "--share", 3, "--dry-run").stdout,
                         r"a +50.0% +75.0%")
        self.assertEqual((self.shares(), self.get("/v1/budgets/log")), ({"a": 1, "b": 1}, []))

    def test_when_an_allocation_has_run_out_jobs_run_as_unallocated_work(self):
        self.start(cluster(more="contract: {default_resumable: true, grace: 0}"))
        self.budget("set", "vision", "--allocation", 1000)
        first = self.start_blocker(account="a1", gpus=3)
        second = self.submit("sleep 600", account="x", gpus=3)
        grant = self.accounts()["vision"]["allocation"]
        self.assertAlmostEqual(grant["used"] + grant["balance"], 1000, places=5)
        self.assertAlmostEqual((grant["runs_out"] - time.time()) / 3600, 1000 / 3, delta=1)

        self.budget("set", "vision", "--allocation", grant["used"] + 3 / 3600, "--from=2001-01-01")
        until(lambda: self.accounts()["vision"]["allocation"]["balance"] < 0)
        self.assertIn("used up", self.mete("shares").stdout)
        self.assertIn("allocation", self.offer("true", account="a1", hold=True)["warnings"][0])
        self.restart()
        self.assertIsNone(self.job(first)["min_runtime"])
        rival = self.submit("true", account="s1", gpus=4, hold=True)
        self.write("go", "")
        self.assertEqual(self.wait(second, "started")["min_runtime"], 0)
        used = self.accounts()["vision"]["allocation"]["used"]

        # The run stays as it began, though the account is granted more.
        self.budget("set", "vision", "--allocation", 1000, "--from", "2001-01-01")
        self.restart()
        self.assertEqual(self.accounts()["vision"]["allocation"]["used"], used)
        self.mete("release", rival)
        self.assertEqual(self.wait(rival)["state"], "completed")
        again = self.wait(second, "started")
        self.assertEqual((again["restarts"], again["min_runtime"]), (1, None))
        self.audit()
