"""Users and their rights, reloads, and what the daemon makes of the GPUs that it sees."""
import os
import pwd
import shutil
import signal
import unittest
import urllib.request
from unittest.mock import ANY

from harness import METE
from live_harness import ANN, BOB, EVE, LiveTest, needs_root, until

LAB = "nodes: [{names: lab, gpus: 2}]\n"
STAND_INS = METE.parent / "tests" / "stand_ins"


@needs_root
class Rights(LiveTest):
    def test_a_job_runs_as_its_user_who_alone_sees_and_controls_it(self):
        self.serve("--listen", 0)
        job = self.start_blocker(then="id -un # secret", user=ANN, account="another")
        self.assertEqual((self.job(job)["user"], self.job(job)["account"]), (ANN, ANN))
        for reader, allowed in ((ANN, True), (None, True), (BOB, False)):
            for path in (f"/v1/jobs/{job}", "/v1/jobs?all=1"):
                shown = str(self.get(path, user=reader))
                self.assertEqual(("secret" in shown, str(self.folder) in shown), (allowed, allowed))
                self.assertNotIn("PATH", shown)
        for path in ("/v1/jobs", f"/v1/jobs/{job}", "/v1/queue?list=running", "/metrics"):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(self.url.rstrip("/") + path) as page:
                self.assertNotIn(b"secret", page.read())
        for deed in ("cancel", "hold", "release"):
            self.assertIn(ANN, self.post(f"/v1/jobs/{job}/{deed}", status=403, user=BOB)["error"])
        self.write("go", "")
        self.wait(job)
        self.assertEqual(self.output(job), f"{ANN}\n")
        self.assertNotIn("secret", str(self.job(job, user=BOB)))

    def test_drains_and_reloads_are_for_administrators(self):
        self.serve("--admin-group", BOB)
        for path in ("/v1/nodes/drain", "/v1/nodes/resume", "/v1/reload"):
            self.assertIn("administrator", self.post(path, status=403, user=ANN)["error"])
            self.post(path, user=BOB)
        job = self.submit("true", hold=True, user=ANN)
        self.post(f"/v1/jobs/{job}/hold", user=BOB)
        self.restart()
        self.post(f"/v1/jobs/{job}/hold", user=ANN)
        self.post(f"/v1/jobs/{job}/release", status=409, user=ANN)
        self.post(f"/v1/jobs/{job}/release", user=BOB)

    def test_accounts_admit_those_whom_they_list(self):
        self.serve(cluster=LAB + f"""accounts:
          vision: {{groups: [{ANN}], accounts: {{cars: 1, faces: {{users: [{BOB}]}}}}}}
          open: 1""")
        for user, asked, charged in [(ANN, "", "vision/(own)"), (ANN, "cars", "vision/cars"),
                                     (BOB, "", "vision/faces"), (EVE, "open", "open"),
                                     (None, "faces", "vision/faces")]:
            job = self.submit("true", user=user, account=asked, hold=True)
            self.assertEqual(self.job(job)["account"], charged)
        for user, asked, status in [(ANN, "faces", 403), (BOB, "cars", 403), (EVE, "vision", 403),
                                    (None, "", 400), (EVE, "opne", 400)]:
            self.offer("true", user=user, account=asked, status=status)
        self.restart()
        self.assertEqual([job["id"] for job in self.get("/v1/jobs?account=vision")], [1, 2, 3, 5])
        self.assertEqual([job["id"] for job in self.get(f"/v1/jobs?user={ANN}&limit=1")], [2])
        self.assertEqual([(row["path"], row["waiting_jobs"])
                          for row in self.get("/v1/shares")["accounts"]],
                         [("vision", 4), ("vision/cars", 1), ("vision/faces", 2),
                          ("vision/(own)", 1), ("open", 1)])

    def test_a_job_with_no_account_is_refused_unless_just_one_is_open(self):
        self.serve(cluster=LAB)
        private = f"a: {{users: [{ANN}]}}"
        for accounts, status, told in [
                (f"lab: {{accounts: {{{private}, guests: 1}}}}", 201, "lab/guests"),
                (private, 400, f"no account is open to {EVE}"),
                (f"{private}, b: 1, c: 1", 400, "such as b and c")]:
            self.write("cluster.yaml", f"{LAB}accounts: {{{accounts}}}")
            self.post("/v1/reload")
            answer = self.offer("true", user=EVE, hold=True, status=status)
            self.assertIn(told, answer.get("error") or self.job(answer["id"])["account"])

    def test_a_job_waits_once_its_user_may_not_use_its_account(self):
        allowed = f"accounts: {{a: {{users: [{ANN}, {BOB}]}}}}"
        self.serve(cluster=LAB + allowed)
        for accounts, why in [
                (f"accounts: {{a: {{users: [{BOB}]}}}}", f"{ANN} may not use the account a"),
                ("accounts: {a: {users: []}}", f"{ANN} may not use the account a"),
                (f"accounts: {{b: {{groups: [{BOB}]}}}}\ndefault_account: b",
                 f"a, no longer exists, and {ANN} may not use the account b")]:
            self.post("/v1/nodes/drain")
            job = self.submit("true", user=ANN, account="a")
            self.write("cluster.yaml", LAB + accounts)
            self.post("/v1/reload")
            self.post("/v1/nodes/resume")
            for _ in range(2):
                self.assertEqual(self.job(job)["reason"], "configuration")
                self.assertIn(why, self.get(f"/v1/jobs/{job}/why")["explanation"])
                self.restart()
            self.write("cluster.yaml", LAB + allowed)
            self.post("/v1/reload")
            self.assertEqual([self.wait(job)[key] for key in ("state", "account")],
                             ["completed", "a"])

    def test_the_run_of_a_removed_user_can_be_preempted_and_does_not_resume(self):
        self.serve(cluster=LAB + f"accounts: {{a: {{users: [{ANN}]}}, b: 1}}")
        job = self.start_blocker(user=ANN, gpus=2, min_runtime=0, resumable=True)
        self.write("cluster.yaml", LAB + f"accounts: {{a: {{users: [{BOB}]}}, b: 1}}")
        self.post("/v1/reload")
        self.wait(self.submit("true", account="b", gpus=2))
        self.assertEqual((self.job(job)["reason"], len(self.job(job)["runs"])),
                         ("configuration", 1))
        self.audit()

    def test_with_no_configuration_a_newcomer_goes_before_a_heavy_user(self):
        self.serve(gpus=1)
        self.start_blocker(user=ANN)
        second, newcomer = self.submit("true", user=ANN), self.submit("true", user=BOB)
        self.write("go", "")
        self.assertLess(self.wait(newcomer)["started"], self.wait(second)["started"])

    def test_root_takes_no_state_that_another_user_can_have_written(self):
        self.serve()
        self.stop()
        for path in (self.state, self.state / "mete.db", self.state / "runs"):
            shutil.chown(path, ANN)
            refusal = self.mete("serve", "--state", self.state, "--gpus", 1, status=2).stderr
            self.assertIn(f"belongs to user {pwd.getpwnam(ANN).pw_uid}", refusal)
            shutil.chown(path, 0)
        self.state.chmod(0o777)
        self.start_again()
        self.assertIn("chmod go-w", self.log.read_text())
        self.assertEqual(self.state.stat().st_mode & 0o777, 0o755)

    def test_a_daemon_that_is_not_root_runs_only_its_own_users_jobs(self):
        self.serve(user=ANN)
        self.assertIn("not root", self.offer("true", status=403)["error"])
        self.assertEqual(self.wait(self.submit("true", user=ANN))["state"], "completed")


class Engines(LiveTest):
    def test_the_options_of_one_engine_are_refused_for_another(self):
        for words, cause in ((["--shadow"], "add --engine slurm"),
                             (["--partitions", "gpu"], "add --engine slurm"),
                             (["--engine", "slurm", "--gpus", 2], "Slurm says which GPUs"),
                             (["--engine", "other"], "local")):
            self.assertIn(cause, self.mete("serve", "--state", self.state, *words, status=2).stderr)


class Reloads(LiveTest):
    def test_a_bad_file_leaves_the_old_configuration(self):
        self.serve(cluster=LAB + "accounts: {a: 1}", gpus=None)
        self.write("cluster.yaml", LAB + "acounts: {b: 1}")
        refusal = self.post("/v1/reload", status=400)["error"]
        self.assertRegex(refusal, r"cluster.yaml:2: .*accounts.*old configuration")
        self.assertEqual(self.wait(self.submit("true", account="a"))["state"], "completed")

    def test_jobs_and_usage_carry_over_and_unschedulable_jobs_wait(self):
        self.serve(cluster=LAB + "accounts: {a: 1, b: 1}")
        self.wait(self.submit("sleep 0.1", account="b"))
        orphan = self.start_blocker(account="a")
        misfit, wide = self.submit("true", account="a", gpus=2), self.submit("true", account="b",
                                                                             gpus=2)
        used = self.get("/v1/shares")["accounts"][1]["gpu_hours"]
        self.write("cluster.yaml", LAB + "accounts: {b: 3, c: 1}")
        self.assertIn("2 jobs cannot start", self.post("/v1/reload")["notes"][0])
        self.assertEqual([(row["path"], row["fraction"], row["gpu_hours"])
                          for row in self.get("/v1/shares")["accounts"]],
                         [("b", 0.75, used), ("c", 0.25, 0), ("(removed)", 0, ANY)])
        self.assertIn("no longer exists", self.get(f"/v1/jobs/{misfit}/why")["explanation"])
        self.assertEqual(self.job(wide)["state"], "pending")
        self.write("go", "")
        self.assertEqual([self.wait(job)["state"] for job in (orphan, wide)], ["completed"] * 2)
        self.write("cluster.yaml", LAB + "accounts: {a: 1}")
        self.daemon.send_signal(signal.SIGHUP)
        self.assertEqual(self.wait(misfit)["state"], "completed")
        self.assertEqual(self.audit()["cores"], 3)

    def test_the_run_of_a_removed_account_is_charged_and_can_be_preempted(self):
        self.write("target.csv", "domain,target\nb,50%\nc,50%\n")
        for accounts in ("accounts: {b: 1}",
                         "accounts: {b: 1, c: 1}\ntargets: {file: target.csv}"):
            self.serve(cluster=LAB + "accounts: {a: 1, b: 1}")
            job = self.submit("exec sleep 600", account="a", gpus=2, min_runtime=0.1,
                              resumable=True)
            self.wait(job, until="started")
            self.write("cluster.yaml", LAB + accounts)
            for change in (lambda: self.post("/v1/reload"), self.restart):
                change()
                rows = {row["path"]: row for row in self.get("/v1/shares")["accounts"]}
                self.assertEqual(rows["(removed)"]["running_gpus"], 2)
                self.assertGreater(rows["(removed)"]["gpu_hours"], 0)
            self.assertEqual(self.wait(self.submit("true", account="b"))["state"], "completed")
            self.assertEqual([self.job(job)[key] for key in ("account", "reason", "restarts")],
                             ["a", "configuration", 1])
            self.post(f"/v1/jobs/{job}/cancel")
            self.audit()

    def test_a_job_that_has_resumed_shows_the_protection_that_the_core_gives_it(self):
        self.serve(cluster=LAB + "contract: {restart_cost: 5m}")
        job = self.start_blocker(gpus=2, min_runtime=0.1, resumable=True, priority=1)
        self.wait(self.submit("true", gpus=2, priority=2))
        self.wait(job, until="started")
        for _ in range(2):
            resumed = self.job(job)
            self.assertAlmostEqual(resumed["protected_until"], resumed["runs"][1]["start"] + 600,
                                   delta=1)
            self.assertIn("is protected for another", self.mete("why", job).stdout)
            self.restart()

    def test_a_run_above_a_new_cap_counts_against_it_and_can_be_preempted(self):
        for terms in ({}, {"most_gpus": 3, "elastic": True}):
            lab = LAB.replace("2", "3")
            self.serve(gpus=3, cluster=lab + "accounts: {a: 1, b: 1}")
            job = self.submit("exec sleep 600", account="a", gpus=2, min_runtime=0, resumable=True,
                              **terms)
            self.wait(job, until="started")
            self.write("cluster.yaml", lab + "accounts: {a: {max_gpus: 1}, b: 1}")
            self.post("/v1/reload")
            self.assertEqual(self.get("/v1/shares")["accounts"][0]["running_gpus"],
                             self.job(job)["gpus"])
            small = self.submit("true", account="a", min_runtime=0)
            self.assertEqual(self.job(small)["reason"], "cap")
            self.wait(self.submit("true", account="b", gpus=3))
            self.wait(small)
            self.assertEqual(self.job(job)["reason"], "configuration")
            self.post(f"/v1/jobs/{job}/cancel")
            self.audit()

    def test_a_drain_follows_the_machine_when_it_is_renamed(self):
        self.serve()
        self.post("/v1/nodes/drain", {"reason": "new fans"})
        self.stop()
        self.serve(cluster=LAB)
        job = self.submit("true")
        self.write("cluster.yaml", LAB.replace("lab", "box"))
        self.post("/v1/reload")
        self.assertEqual([(node["name"], node["state"], node["reason"])
                          for node in self.get("/v1/nodes")], [("box", "drained", "new fans")])
        self.assertEqual(self.job(job)["reason"], "drained")
        self.post("/v1/nodes/resume")
        self.stop()
        self.serve()
        self.assertEqual(self.get("/v1/nodes")[0]["state"], "up")

    def test_grace_is_thirty_seconds_unless_the_file_states_it(self):
        self.serve(cluster=LAB)
        self.assertIn("cut to 30s", self.offer("true", grace=60)["warnings"][0])
        self.write("cluster.yaml", LAB + "contract: {grace: 0}")
        self.post("/v1/reload")
        self.assertIn("cut to 0", self.offer("true", grace=60)["warnings"][0])

    def test_a_job_without_gpus_runs_though_the_node_states_no_cpus(self):
        self.serve(cluster=LAB)
        self.assertEqual(self.wait(self.submit("true", gpus=0))["state"], "completed")

    def test_bad_drains_change_nothing(self):
        self.serve(cluster=LAB)
        for body in ({"nodes": "lab,other"}, {"node": "lab"}, {"evict": "yes"}):
            self.post("/v1/nodes/drain", body, status=400)
        self.assertEqual(self.get("/v1/nodes")[0]["state"], "up")


@unittest.skipUnless((STAND_INS / "libnvidia-ml.so.1").exists(), "build the tests first")
class Hardware(LiveTest):
    def show(self, *gpus):
        lines = "".join(f"{bus} A100 {gpu}\n" for bus, gpu in enumerate(gpus, 1))
        self.write("next", lines).replace(self.folder / "gpus")

    def serve_on(self, *gpus):
        self.show(*gpus)
        self.serve("--idle-after", "1s", gpus=None, env={
            "LD_LIBRARY_PATH": str(STAND_INS), "NVML_STAND_IN": str(self.folder / "gpus")})

    def test_a_gpu_with_a_foreign_process_is_not_handed_out(self):
        self.serve_on(f"90 {os.getpid()}", "0")
        narrow = self.submit("echo $CUDA_VISIBLE_DEVICES")
        self.wait(narrow)
        self.assertEqual(self.output(narrow), "1\n")
        wide, user = self.submit("true", gpus=2), pwd.getpwuid(os.getuid()).pw_name
        self.assertIn(f"{user} has process {os.getpid()}",
                      self.get(f"/v1/jobs/{wide}/why")["advice"][-1])
        self.assertEqual(self.get("/v1/nodes")[0]["gpus"][0]["foreign"],
                         [{"pid": os.getpid(), "user": user}])
        self.show("0", "0")
        self.assertEqual(self.wait(wide)["state"], "completed")
        self.audit()

    def test_only_gpus_that_are_known_to_do_nothing_are_idle(self):
        self.serve_on("0", "80", "-1")
        jobs = [self.start_blocker(name) for name in ("idle", "busy", "unknown")]
        until(lambda: [self.job(job)["idle"] for job in jobs] == [True, False, None])
        self.assertIn("mete_idle_jobs 1\n", self.get("/metrics"))
        self.show("5", "80", "-1")
        until(lambda: self.job(jobs[0])["idle"] is False)
