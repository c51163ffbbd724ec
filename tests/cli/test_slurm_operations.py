"""doctor, init, the watchdog and the hand-back, on a real Slurm."""
import signal
import subprocess
import time

from harness import METE
from live_harness import ANN, BOB, until
from slurm_harness import ControlTest, slowly_until

BLOCK = "until [ -e go ]; do sleep 0.1; done"


class OperationsTest(ControlTest):
    settings = "JobFileAppend=1"

    def setUp(self):
        super().setUp()
        self.script = self.slurm.folder / "job_submit.lua"

    def close_gate(self):
        """As a daemon leaves it when it dies."""
        self.gate.write_text("gpu\n")

    def start_watchdog(self, after):
        log = self.folder / "watchdog.log"
        with log.open("w") as file:
            dog = subprocess.Popen([METE, "watchdog", "--state", self.state, "--after", after],
                                   stderr=file)
        self.addCleanup(dog.wait)
        self.addCleanup(dog.kill)
        until(lambda: "watching" in log.read_text(), "the watchdog")
        return log

    def doctor(self, *options, status=0, **more):
        """The findings that are not "ok", as {check: "found: fix"}."""
        findings = self.mete_json("doctor", "--state", self.state, *options, status=status, **more)
        amiss = {}
        for each in findings:
            if each["level"] != "ok":
                amiss.setdefault(each["check"], "")
                amiss[each["check"]] += "{found}: {fix}".format(**each)
        return amiss

    def edit(self, path, old, new):
        before = path.read_text()
        self.assertIn(old, before)
        self.addCleanup(path.write_text, before)
        path.write_text(before.replace(old, new))

    def test_a_hand_back_frees_what_mete_holds_and_nothing_else(self):
        self.close_gate()
        plain, array = self.sbatch("true", "--gpus=1"), self.sbatch("touch $SLURM_ARRAY_TASK_ID",
                                                                    "--array=1-23:2")
        pinned = self.sbatch("true", "--nodelist=n3", "--comment=a|b\nc")
        self.scontrol("update", f"JobId={pinned}", "ReqNodeList=n[5-6]",
                      "NumNodes=2-2", "AdminComment=mete:pinned;NumNodes=1-1;ReqNodeList=n3")
        by_administrator, by_owner = self.sbatch("true"), self.sbatch("true", "--hold", user=BOB)
        self.scontrol("hold", by_administrator)
        self.assertEqual(self.field(plain, "Reason"), "JobHeldUser")

        self.assertIn("Slurm schedules now", self.mete("hand-back", "--state", self.state).stderr)
        for job in (plain, pinned, self.sbatch("true")):
            self.await_state(job, "COMPLETED")
        self.assertEqual(self.nodes_of(pinned), ["n3"])
        until(lambda: all((self.folder / str(task)).exists() for task in range(1, 24, 2)),
              f"array {array}")
        self.assertEqual(self.field(by_administrator, "Reason"), "JobHeldAdmin")
        self.assertEqual(self.field(by_owner, "Reason"), "JobHeldUser")
        self.scontrol("release", by_owner, user=BOB)
        self.await_state(by_owner, "COMPLETED")

    def test_the_watchdog_requeues_a_job_that_checkpointed_with_no_daemon(self):
        job = self.sbatch(f"echo run >>runs; {BLOCK}")
        self.await_state(job, "RUNNING")
        self.close_gate()
        self.scontrol("update", f"JobId={job}", "AdminComment=mete:requeue")
        self.write("go", "")
        self.await_state(job, "COMPLETED")
        self.start_watchdog("1s")
        until(lambda: (self.folder / "runs").read_text() == "run\nrun\n", "the second run")
        self.await_state(job, "COMPLETED")
        self.await_about(job, lambda: self.field(job, "admin_comment") in ("", "(null)"), "no mark")

    def test_the_watchdog_does_not_blame_the_daemon_for_an_absent_controller(self):
        self.close_gate()
        job = self.sbatch("true")
        self.slurm.end("slurmctld", signal.SIGTERM)
        log = self.start_watchdog("1s")
        time.sleep(3)
        self.assertTrue(self.gate.exists(), log.read_text())
        self.assertIn("a watchdog already", self.mete("watchdog", "--state", self.state,
                                                      status=2).stderr)
        self.slurm.start_controller()
        self.await_state(job, "COMPLETED")

    def test_slurm_has_the_queue_while_the_daemon_is_dead_and_no_longer(self):
        self.take_control()
        log = self.start_watchdog("5s")
        running = self.sbatch(BLOCK, "--nodes=8", "--gpus-per-node=3")
        self.await_state(running, "RUNNING")
        by_administrator = self.sbatch("true", "--gpus=1", "--begin=now+1hour")
        # Slurm would keep trying the daemon's own hold for as long as this watchdog waits.
        self.await_field(by_administrator, "Reason", "JobHeldUser")
        self.scontrol("hold", by_administrator)

        self.kill()
        stranded = self.sbatch("true", "--gpus=1")
        waiting = self.sbatch("true", "--gpus-per-node=4")
        self.await_state(stranded, "COMPLETED")
        self.assertIn("silent for 5s", log.read_text())
        self.await_field(waiting, "Reason", "Resources")
        unseen = self.sbatch("true", "--gpus-per-node=4")
        self.assertNotEqual(self.field(unseen, "Reason"), "JobHeldUser")

        self.start_again()
        for job in (waiting, unseen):
            self.await_field(job, "Reason", "JobHeldUser")
        self.assertEqual(self.job(running)["state"], "running")
        self.write("go", "")
        for job in (running, waiting, unseen):
            self.assertEqual(self.wait(job)["state"], "completed")
        self.assertEqual(self.field(running, "RestartCnt"), "0")
        self.assertEqual(self.field(by_administrator, "Reason"), "JobHeldAdmin")

    def test_a_hand_back_outlasts_the_daemon_until_it_is_undone(self):
        self.take_control()
        self.await_state(self.sbatch(BLOCK, "--nodes=8", "--gpus-per-node=4"), "RUNNING")
        waiting = self.sbatch("true", "--gpus=1")
        self.mete("hand-back", "--state", self.state)
        self.restart()
        until(lambda: self.get("/v1/status")["survey"]["count"] > 2, "a few cycles")
        self.await_field(waiting, "Reason", "Resources")
        self.assertIn("--undo", self.doctor()["control"])

        self.mete("hand-back", "--undo", "--state", self.state)
        self.await_field(waiting, "Reason", "JobHeldUser")
        self.write("go", "")
        self.await_state(waiting, "COMPLETED")

    def test_a_login_node_submits_through_sbatch_and_reads_through_the_port(self):
        self.mete("init", "c.yaml")
        self.serve("--cluster", "c.yaml", "--listen", "9464")
        until(self.gate.exists, "the gate to close")
        login = {"user": BOB, "env": {"METE_SOCKET": self.url.rstrip("/")}}
        job = int(self.mete("submit", "--gpus=8", "--min-runtime=2h", "--resumable", "-o", "out",
                            "--", "sh", "-c", f'echo "$1" $(id -un); {BLOCK}; exit 3', "sh",
                            "it's $HOME", **login).stdout)
        self.assertEqual(self.field(job, "Comment"), "mete: min-runtime=2h resumable")
        shown = self.mete_json("show", job, **login)
        self.assertEqual([shown[key] for key in ("user", "account", "gpus", "min_runtime")],
                         [BOB, "speech", 8, 7200])
        for command in (["queue"], ["nodes"], ["shares"], ["why", job]):
            self.assertTrue(self.mete(*command, **login).stdout)
        for command, instead in ((["cancel", job], "scancel"), (["hold", job], "scontrol hold"),
                                 (["release", job], "scontrol release"), (["run", "true"], "srun"),
                                 (["drain"], "State=DRAIN"), (["resume"], "State=RESUME")):
            self.assertIn(instead, self.mete(*command, status=1, **login).stderr)
        self.write("go", "")
        self.mete("wait", job, status=3, **login)
        self.assertEqual(self.mete("logs", job, **login).stdout, f"it's $HOME {BOB}\n")
        self.mete("submit", "--wait", "--wrap", "exit 4", status=4, **login)
        self.assertIn("Invalid account",
                      self.mete("submit", "-A", "vision", "true", status=2, **login).stderr)

    def test_only_root_hands_back_and_only_in_a_state_folder(self):
        self.close_gate()
        for command in ("hand-back", "watchdog"):
            self.assertIn("run this as root",
                          self.mete(command, "--state", self.state, user=ANN, status=2).stderr)
            self.assertIn("with --state", self.mete(command, "--state", "absent", status=2).stderr)
        self.assertTrue(self.gate.exists())

    def test_doctor_follows_a_site_from_an_open_gate_to_a_silent_daemon(self):
        amiss = self.doctor()
        self.assertEqual(set(amiss) - {"topology"}, {"daemon", "control", "watchdog"})
        self.assertEqual("switch/nvidia_imex" in amiss.get("topology", ""), self.slurm.has_blocks)
        self.start_watchdog("1h")
        self.close_gate()
        self.assertEqual(set(self.doctor()) - {"topology"}, {"daemon"})
        subprocess.run(["touch", "--date=-10 minutes", self.gate], check=True)
        self.assertIn("silent for 10m", self.doctor(status=1)["control"])

    def test_doctor_names_each_fault_of_the_gate(self):
        for old, new, fix in [('/mete")', '/other")', f"write {self.state} there"),
                              ('mete_gate.lua")', 'x/mete_gate.lua")', "cannot be read"),
                              ("local mete", "-- local mete", "does not call the gate"),
                              ("mete.modify(", "other(", "does not call the gate")]:
            before = self.script.read_text()
            try:
                self.script.write_text(before.replace(old, new))
                self.assertIn(fix, self.doctor(status=1)["gate"])
            finally:
                self.script.write_text(before)

    def test_doctor_prints_a_fix_for_each_setting(self):
        self.addCleanup(self.slurm.restart_controller)
        self.edit(self.slurm.conf, "JobSubmitPlugins=lua", "MinJobAge=30")
        self.edit(self.slurm.conf, "batch_sched_delay=0,", "")
        self.slurm.restart_controller()
        said = " ".join(self.mete("doctor", "--state", self.state, status=1).stdout.split())
        for fix in ("add lua to JobSubmitPlugins", "add batch_sched_delay=0 to", "MinJobAge=300"):
            self.assertIn(fix, said)
        self.assertNotIn("sched_min_interval", said)

    def test_a_cluster_in_a_federation_may_be_watched_and_not_controlled(self):
        def is_federated():
            return "Federation:" in self.scontrol("show", "federation")
        self.slurm.sacctmgr("add", "federation", "all", "clusters=test")
        self.addCleanup(slowly_until, lambda: not is_federated(), "the federation to end")
        self.addCleanup(self.slurm.sacctmgr, "modify", "cluster", "test", "set", "federation=")
        slowly_until(is_federated, "the federation")
        self.assertIn("in a federation", self.doctor(status=1)["slurm"])
        self.assertIn("in a federation", self.mete("serve", "--engine", "slurm", "--state",
                                                   self.state, status=2).stderr)
        self.assertFalse(self.gate.exists())
        self.serve("--shadow")
        self.await_job(self.sbatch(BLOCK, "--gpus=1"), state="running")
        self.write("go", "")
        self.slurm.await_idle()

    def test_doctor_knows_which_releases_have_blocks(self):
        self.write("blocks.conf", self.slurm.block_topology())
        self.write("c.yaml", f"slurm_conf: {self.slurm.conf}\ntopology: blocks.conf\n")
        self.assertIn("nvidia_imex" if self.slurm.has_blocks else "upgrade to Slurm 24.05",
                      self.doctor("--cluster", "c.yaml")["topology"])

    def test_init_writes_slurms_tree_for_any_user(self):
        self.slurm.sacctmgr("add", "account", "research", "fairshare=70", "GrpTRES=gres/gpu=12")
        self.slurm.sacctmgr("add", "account", "010,no", "parent=research", "fairshare=3")
        self.slurm.sacctmgr("add", "qos", "dear", "Priority=9", "UsageFactor=2", "MaxJobsPU=3")
        said = self.mete("init", "c.yaml", user=BOB).stderr
        self.assertIn("32 GPUs on 8 nodes", said)
        self.assertIn("not carried over: QOS dear: MaxJobsPU=3", said)
        written = (self.folder / "c.yaml").read_text()
        self.assertIn("  dear: {slurm_priority: 9, charge: 2}\n", written)
        self.assertIn('  research:\n    share: 70\n    max_gpus: 12\n    accounts:\n'
                      '      "010":\n        share: 3\n      no:\n        share: 3\n', written)
        self.write("jobs.csv", "submit,duration,gpus,account\n0,9,1,research/010\n0,9,1,root\n")
        self.assertEqual(self.mete_json("replay", "jobs.csv", "--cluster", "c.yaml")
                         ["input"]["jobs"], 2)
        self.assertIn("it exists", self.mete("init", "c.yaml", status=2).stderr)
        self.assertEqual(self.mete("init").stdout, written)
