"""What an ordinary site meets: its users' habits, its operators, and its odd nodes."""
import os
import shutil
import socket
import time

from live_harness import ANN, BOB
from slurm_harness import NODE, SPARE, ControlTest, blocked, checkpointing, slowly_until

# It saves its work for longer than a step outlives its batch shell.
STEP = "trap 'sleep 1; echo saved >>saved.$SLURM_JOB_ID; exit 0' USR1 USR2; " + blocked()

# Like an scontrol that was built without readline, it cuts long lines and echoes none.
PLAIN_SCONTROL = """#!/bin/bash
set -o pipefail
fold -w 4095 | {real} "$@" | awk '/^scontrol: / {{ printf "scontrol: "; next }} 1'
"""


class SiteTest(ControlTest):
    nodes, rack = 4, None
    hardware = {"n3": "TmpDisk=2000", "n4": "CoreSpecCount=2"}
    settings = """\
Licenses=solver:1
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=2
PartitionName=front Nodes=n[1-2]
PartitionName=back Nodes=n[2-4]"""

    def capped(self):
        self.serve(cluster=self.site().replace("share: 2", "share: 2, max_gpus: 4"))
        slowly_until(self.gate.exists, "the gate to close")

    def script(self, lines, *options):
        return int(self.slurm_command("sbatch", "--parsable", *options, user=BOB,
                                      stdin=f"#!/bin/sh\n{lines}\n"))

    def reserve(self, *terms):
        self.scontrol("create", "reservation", "ReservationName=kept", "Duration=60", *terms)

    def assert_no_failed_start(self):
        self.assertNotIn("could not be started", self.log.read_text())

    def test_a_step_has_its_grace_period_however_the_contract_is_stated(self):
        self.take_control()
        self.write("step", STEP)
        bare = "--comment=mete: min-runtime=0"
        victims = [
            self.script("trap true EXIT\nsrun sh step", NODE, SPARE),
            self.script("#SBATCH --signal=SIGUSR2@30\n#SBATCH --requeue\nsrun sh step", NODE, bare),
            self.script("srun sh step", NODE, bare, "--requeue", "--signal=USR1@30"),
            self.script(f"srun sleep 600 & {checkpointing()}", NODE, bare, "--requeue",
                        "--signal=B:USR1")]
        for job in victims:
            self.await_runs(job)
            self.assertTrue(self.await_job(job, state="running")["resumable"])
        for job in victims[-2:]:
            slowly_until(lambda: "--signal" in self.slurm_command(
                "sacct", "--format=SubmitLine%200", f"--jobs={job}"), "accounting")
        self.await_state(self.sbatch("true", NODE, "--nodes=4"), "COMPLETED")
        for job in victims:
            self.assertEqual((self.folder / f"saved.{job}").read_text(), "saved\n")
            self.await_runs(job, 2)

    def test_a_preemption_is_explained_to_the_log_the_accounts_and_the_owner(self):
        self.keep_only(1)
        self.take_control()
        # Slurm sends the notice and the signal apart, so a job that exits at once may miss it.
        on_notice = "until grep -q preempted slurm-$SLURM_JOB_ID.out; do sleep 0.2; done; exit 0"
        victim = self.sbatch(f"trap '{on_notice}' USR1; {blocked()}", NODE, f"{SPARE}; mine",
                             user=BOB)
        self.await_runs(victim)
        gainer = self.sbatch(blocked("own"), NODE)
        self.await_runs(gainer, name="own")
        cause = f"for job {gainer} of the account vision, since it has no minimum runtime"
        self.assertIn(f"job {victim} is preempted {cause}", self.log.read_text())
        self.assertIn(cause, self.job(victim, user=BOB)["remark"])
        self.assertIn(cause, self.mete("logs", victim, user=BOB).stdout)
        for field in ("Comment", "AdminComment"):
            slowly_until(lambda: cause in self.slurm_command(
                "sacct", "-XDP", f"--format={field}", f"--jobs={victim}"), f"sacct's {field}")
        self.await_field(victim, "Comment", f"{SPARE.partition('=')[2]}; mine")

    def test_every_kind_of_job_keeps_to_its_cap(self):
        self.reserve("StartTime=now", "Nodes=n4", f"Users={ANN}")
        self.capped()
        self.await_runs(self.sbatch(blocked(), NODE))
        alone = "mkdir held && sleep 0.5 && rmdir held"
        jobs = [self.sbatch(alone, *options.split()) for options in (
            "--ntasks=4 --gpus-per-task=1", "-N2 --gpus-per-node=2 --contiguous",
            f"{NODE} --licenses=solver", "-N2 --gpus-per-node=2 --nodelist=n2",
            f"{NODE} --reservation=kept")]
        jobs.append(int(self.slurm_command(
            "sbatch", "--parsable", user=ANN,
            stdin=f"#!/bin/sh\n#SBATCH --gpus=2\n#SBATCH hetjob\n#SBATCH --gpus=2\n{alone}\n")))
        too_large = self.sbatch("true", "--ntasks=8", "--gpus-per-task=1")
        for job in jobs:
            self.await_job(job, reason="cap")
        self.assertIn("--immediate=10", self.slurm.run(
            "srun", "--immediate", "--gpus=1", "true", user=ANN, check=False).stderr)
        self.assertEqual(self.slurm_command("squeue", "-h", "-tR", "-o%T"), "RUNNING\n")
        self.write("go", "")
        self.assertEqual([self.await_end(job)["state"] for job in jobs], ["completed"] * len(jobs))
        self.assertIn("max_gpus", self.why(too_large))

    def test_nobody_is_preempted_for_a_license_or_on_a_node_that_would_not_do(self):
        self.take_control()
        spares = [self.sbatch(checkpointing(), NODE, SPARE, f"--nodelist=n{number}", user=BOB)
                  for number in (1, 2, 3, 4)]
        for job in spares:
            self.await_runs(job)
        self.await_runs(self.sbatch(blocked(), "--licenses=solver"))
        self.await_job(self.sbatch("true", NODE, "--licenses=solver"), reason="limit")
        self.assertEqual(self.await_runs(self.sbatch(blocked(), NODE, "--tmp=1G")), ["n3"])
        self.assertEqual([self.job(job)["restarts"] for job in spares], [0, 0, 1, 0])
        self.assert_no_failed_start()

    def test_specialised_cores_and_nodes_kept_for_a_user_are_not_planned_for_others(self):
        self.take_control()
        kept = self.sbatch(blocked(), "--exclusive=user", "--gpus=1", "--nodelist=n1", user=BOB)
        self.assertEqual(self.await_job(kept, state="running")["gpus"], 4)
        self.await_runs(self.sbatch(blocked(), "--nodelist=n4", "-c4"))
        jobs = [self.sbatch(blocked(), "--gpus=1", "-c4") for _ in range(4)]
        self.assertEqual(sorted(self.await_runs(job)[0] for job in jobs), ["n2", "n2", "n3", "n3"])
        self.await_job(self.sbatch("true", "--gpus=1", "-c4"), reason="busy")
        self.assert_no_failed_start()
        self.assertNotIn("have changed", self.log.read_text())

    def test_a_job_that_slurm_must_place_has_one_turn_and_then_waits_for_its_nodes(self):
        self.take_control()
        self.await_runs(self.sbatch(blocked(), NODE, "--nodelist=n2"))
        job = self.sbatch("true", NODE, "--nodes=2", "--nodelist=n2")
        self.await_job(job, reason="slurm")
        self.await_field(job, "Reason", "Resources")
        self.await_job(self.sbatch("true", NODE), state="completed")
        self.write("go", "")
        self.await_job(job, state="completed")
        self.assertEqual(self.log.read_text().count("could not be started"), 1,
                         self.log.read_text())

    def test_a_job_takes_the_node_of_the_lowest_weight(self):
        self.addCleanup(self.scontrol, "update", "NodeName=n[1-4]", "Weight=1")
        self.take_control()
        self.scontrol("update", "NodeName=n[1-2,4]", "Weight=900")
        slowly_until(lambda: "nodes have changed" in self.log.read_text(), "the new weights")
        self.assertEqual(self.await_runs(self.sbatch(blocked(), "--gpus=1")), ["n3"])

    def test_a_range_of_nodes_grows_only_as_far_as_the_cap(self):
        self.capped()
        job = self.sbatch(blocked(), "--nodes=1-4", "--gpus-per-node=2")
        self.await_runs(job)
        self.assertEqual(len(self.nodes_of(job)), 2)

    def test_reservations_attract_their_users_and_shorten_flexible_jobs(self):
        self.keep_only(1)
        self.reserve("StartTime=now+1850", "Nodes=n1", "Users=root")
        for begin in (lambda: None, self.take_control):
            begin()
            flexible = self.sbatch("true", NODE, "--time=120", "--time-min=10")
            self.await_state(flexible, "COMPLETED")
            # The backfill scheduler does not always grant all the time that there is.
            self.assertRegex(self.field(flexible, "TimeLimit"), r"^([12]\d|30):00$")
        self.scontrol("delete", "ReservationName=kept")
        self.reserve("StartTime=now", "Nodes=n1", f"Users={ANN}", "Flags=MAGNETIC")
        stranger = self.sbatch("true", NODE, "--time=10", user=BOB)
        self.await_job(self.sbatch("true", NODE, "--time=10"), state="completed")
        self.assertEqual(self.field(stranger, "Reason"), "JobHeldUser")
        self.assert_no_failed_start()

    def test_an_operators_hold_is_not_the_owners_to_lift(self):
        self.slurm.sacctmgr("modify", "user", BOB, "set", "AdminLevel=Admin")
        self.addCleanup(self.slurm.sacctmgr, "modify", "user", BOB, "set", "AdminLevel=None")
        self.keep_only(1)
        self.take_control()
        self.await_runs(self.sbatch(blocked(), NODE))
        job = self.sbatch("true", NODE)
        self.await_field(job, "Reason", "JobHeldUser")
        slowly_until(lambda: not self.slurm.run(
            "scontrol", "hold", job, user=BOB, check=False).returncode, "the operator's rights")
        self.scontrol("release", job, user=ANN, check=False)
        self.write("go", "")
        self.await_field(job, "admin_comment", "mete: it waits because an administrator holds it")
        self.await_surveys(3)
        self.assertEqual(self.field(job, "Reason"), "JobHeldAdmin")
        self.scontrol("release", job, user=BOB)
        self.await_job(job, state="completed")

    def test_a_begin_time_outlasts_a_hold_and_a_hand_back(self):
        def begin(job):
            return self.slurm_command("env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader",
                                      f"--jobs={job}", "--Format=EligibleTime:").strip()
        self.take_control()
        tomorrow = str(int(time.time()) + 86400)
        early, late, held = (self.sbatch("true", f"--begin=uts{tomorrow}", *more)
                             for more in ([], [], ["--hold"]))
        self.ask("hold", early)
        self.ask("release", early)
        self.await_job(late, reason="begin")
        self.ask("hold", late)
        self.await_job(late, reason="held")
        self.ask("release", late)
        for job in (early, late):
            self.await_job(job, reason="begin")
        self.mete("hand-back", "--state", self.state)
        self.await_field(early, "Reason", "BeginTime")
        self.await_field(late, "Reason", "BeginTime")
        self.assertEqual([(begin(job), self.field(job, "Reason")) for job in (early, late, held)],
                         [(tomorrow, "BeginTime")] * 2 + [(tomorrow, "JobHeldUser")])

    def test_an_account_that_is_added_in_slurm_appears_with_its_share(self):
        self.mete("init", "c.yaml")
        self.serve("--cluster", "c.yaml")
        slowly_until(self.gate.exists, "the gate to close")
        # Only a reload reads the file again.
        settled = (self.folder / "c.yaml").read_text()
        self.write("c.yaml", settled + "half: [done")
        self.slurm.sacctmgr("add", "account", "robots", "fairshare=6")
        self.slurm.sacctmgr("add", "account", "arms", "parent=robots")
        self.slurm.sacctmgr("add", "user", ANN, "account=arms")
        job = slowly_until(lambda: self.slurm.run(
            "sbatch", "--parsable", "-Aarms", "--wrap=true", user=ANN, check=False).stdout.strip())
        self.await_job(job, state="completed", account="robots/arms")
        self.write("c.yaml", settled)
        for _ in ("at once", "after a restart"):
            shares = {each["path"]: each["share"] for each in self.get("/v1/shares")["accounts"]}
            self.assertEqual(shares["robots"], 6 * shares["vision"])
            self.restart()

    def test_giving_up_a_node_earns_no_new_protection(self):
        self.take_control()
        job = self.sbatch(blocked(), NODE, "--nodes=2", "--comment=mete: min-runtime=1h")
        self.await_runs(job)
        self.await_surveys(4)
        before = self.job(job)["protected_until"]
        self.ask("update", f"JobId={job}", f"NodeList={self.nodes_of(job)[0]}")
        slowly_until(lambda: len(self.job(job)["runs"]) == 2, "the narrower run")
        self.assertAlmostEqual(self.job(job)["protected_until"], before, delta=0.01)

    def test_a_port_that_is_busy_on_the_daemons_host_is_free_for_a_replica(self):
        with socket.create_server(("127.0.0.1", 8123)):
            self.take_control(terms=f"services: [{{name: chat, demand: 1, user: {BOB}, port: 8123, "
                                    f"command: sleep 600}}]")
            [endpoint] = slowly_until(lambda: self.get("/v1/services/chat")["endpoints"])
        self.assertTrue(endpoint.endswith(":8123"), endpoint)

    def test_logs_reads_the_files_that_slurm_writes(self):
        self.take_control()
        job = self.sbatch("echo out; echo err >&2", "-oo.%j", "-ee.%j", "--begin=now+2")
        self.await_job(job, name="wrap")
        followed = self.mete("logs", "--follow", job, user=ANN)
        self.assertEqual(followed.stdout, "out\n")
        self.assertEqual(self.mete("logs", "--error", job, user=ANN).stdout, "err\n")

        # Once the controller has forgotten a job, accounting still knows where it ran.
        array = self.sbatch("echo task $SLURM_ARRAY_TASK_ID", "--array=3")
        self.await_job(f"{array}_3", state="completed")
        slowly_until(lambda: "COMPLETED" in self.slurm_command("sacct", "-X", f"--jobs={array}"))
        forgetful = self.stand_in("#!/bin/sh\necho Invalid job id specified >&2; exit 1")
        self.assertEqual(self.mete("logs", f"{array}_3", env=forgetful).stdout, "task 3\n")

    def stand_in(self, script):
        """An environment with another scontrol."""
        (self.folder / "bin").mkdir()
        self.write("bin/scontrol", script).chmod(0o755)
        return {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def test_an_scontrol_without_readline_serves_as_well(self):
        plain = self.stand_in(PLAIN_SCONTROL.format(real=shutil.which("scontrol")))
        self.take_control(env=plain)
        self.await_job(self.sbatch("true", "--gpus=1"), state="completed")
        long = self.sbatch("true", "--begin=now+1hour")
        # Until it has explained the job, the daemon would write over the mark below.
        self.await_about(long, lambda: "its begin time" in self.field(long, "admin_comment"),
                         "the explanation")
        self.scontrol("update", f"JobId={long}",
                      f"AdminComment=mete:pinned;StartTime=uts{int(time.time()) + 3600}"
                      ";ExcNodeList=" + "n1," * 1500 + "n2")
        self.await_about(long, lambda: "n1" not in self.field(long, "admin_comment"), "the undo")
        self.assertRegex(self.scontrol("show", "job", long), r"ExcNodeList=n\S+2")
        self.assertNotIn("scontrol", self.log.read_text())

    def test_a_shadow_makes_few_calls_however_long_the_queue(self):
        jobs = [self.sbatch("true", "--exclude=n1", "--begin=now+1hour") for _ in range(12)]
        # Only its details show that no node is left for it.
        jobs.append(self.sbatch("true", "--partition=front", "--exclude=n1", "--hold"))
        self.scontrol("update", f"JobId={jobs[-1]}", "ExcNodeList=n[1-2]")
        self.scontrol("release", jobs[-1])
        real = shutil.which("scontrol")
        spy = self.stand_in(f'#!/bin/sh\ntee -a {self.folder}/calls | {real} "$@"')
        self.serve("--shadow", cluster=self.site(), env=spy)
        # The second is so once Slurm has looked at the job, and found the same.
        self.await_about(jobs[-1], lambda: self.request("GET", f"/v1/jobs/{jobs[-1]}")[1].get(
            "reason") in ("slurm", "limit"), "the verdict")
        self.assertEqual((self.folder / "calls").read_text(), "show job\n")
