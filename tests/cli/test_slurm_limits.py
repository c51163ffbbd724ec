"""Jobs that Slurm will not start, holds or requeues, on a real Slurm."""
import os

from live_harness import ANN, BOB
from slurm_cluster import find
from slurm_harness import NODE, SPARE, ControlTest, blocked, checkpointing, slowly_until

# It fails once for each file that names its job.
PROLOG = "#!/bin/sh\n! rm @FOLDER@/jobs/fail.$SLURM_JOB_ID 2>/dev/null\n"


class LimitsTest(ControlTest):
    nodes, rack = 2, 2
    accounts = {"vision": [ANN], "speech": [BOB], "short": [ANN], "spent": [ANN]}
    settings = """\
Prolog=@FOLDER@/prolog
SlurmctldParameters=enable_expedited_requeue
RequeueExitHold=42
ScronParameters=enable
PartitionName=brief Nodes=ALL MaxTime=2-0
PartitionName=narrow Nodes=ALL MaxNodes=1
PartitionName=closed Nodes=ALL AllowAccounts=speech
PartitionName=choosy Nodes=ALL DenyQos=normal
PartitionName=off Nodes=n1 State=DOWN
PartitionName=second Nodes=n2"""

    @classmethod
    def files(cls):
        return {**super().files(), "prolog": PROLOG}

    def qos(self, name, *limits):
        self.slurm.sacctmgr("add", "qos", name, "set", "Description=test", *limits)
        self.slurm.sacctmgr("modify", "user", ANN, "set", f"qos+={name}")
        return f"--qos={name}"

    def fill(self):
        """A job on each node that any other may preempt."""
        spares = [self.sbatch(checkpointing(), NODE, SPARE, f"--nodelist={name}", user=BOB)
                  for name in ("n1", "n2")]
        for job in spares:
            self.await_job(job, state="running")
        return spares

    def await_explanation(self, job, words):
        self.await_about(job, lambda: words in self.field(job, "admin_comment"), f'"{words}"')

    def assert_undisturbed(self, spares):
        self.await_surveys(3)
        self.assertEqual([[run["outcome"] for run in self.job(job)["runs"]] for job in spares],
                         [[None]] * len(spares))
        self.assertEqual(list(self.folder.glob("saved.*")), [])

    def test_nobody_is_preempted_for_a_job_that_slurm_will_not_start(self):
        self.slurm.sacctmgr("modify", "account", "short", "set", "MaxWall=10")
        self.slurm.sacctmgr("modify", "account", "spent", "set", "GrpTRESMins=gres/gpu=0")
        cases = {
            "PartitionTimeLimit": ["--partition=brief", "--time=3-0"],
            "PartitionNodeLimit": ["--partition=narrow", "--nodes=2"],
            # From 24.11 on, Slurm gives no reason for this one.
            "closed to its account": ["--partition=closed"],
            "QOS not permitted": ["--partition=choosy"],
            "AssocMaxWallDurationPerJobLimit": ["--account=short", "--time=20"],
            "AssocGrpGRESMinutes": ["--account=spent"],
            "QOSMaxCpuPerJobLimit": [self.qos("cpus", "MaxTRES=cpu=2"), "--cpus-per-task=3"],
            "QOSGrpMemLimit": [self.qos("memory", "GrpTRES=mem=1G"), "--mem=2G"],
            "QOSMaxGRESPerNode": [self.qos("dense", "MaxTRESPerNode=gres/gpu=2")],
            "QOSMinGRES": [self.qos("wide", "MinTRES=gres/gpu=8")],
            "QOSMaxGRESMinutesPerJob": [self.qos("cheap", "MaxTRESMins=gres/gpu=9"), "--time=3"],
        }
        self.take_control()
        spares = self.fill()
        jobs = {reason: self.sbatch("true", NODE, *options) for reason, options in cases.items()}
        array = self.sbatch("true", NODE, "--array=0-20:2", *cases["PartitionTimeLimit"])
        for reason, job in jobs.items():
            self.await_explanation(job, reason)
            self.assertEqual(self.await_job(job, reason="limit")["runs"], [])
        self.await_explanation(f"{array}_20", "has MaxTime=2d (PartitionTimeLimit)")
        self.assert_undisturbed(spares)

        # Mended by its owner, or exempted by an administrator, a job takes its turn.
        self.ask("update", f"JobId={jobs['AssocMaxWallDurationPerJobLimit']}", "TimeLimit=5")
        self.scontrol("update", f"JobId={jobs['PartitionTimeLimit']}", "TimeLimit=4-0")
        for reason in ("AssocMaxWallDurationPerJobLimit", "PartitionTimeLimit"):
            self.await_job(jobs[reason], state="completed")

    def test_a_job_is_planned_only_where_and_as_wide_as_slurm_allows(self):
        self.take_control()
        elastic = self.sbatch(blocked("own"), NODE, "--partition=narrow", "--nodes=1-2",
                              "--comment=mete: elastic")
        self.assertRegex(self.await_runs(elastic, name="own")[0], r"^n\d$")
        self.write("own", "")
        self.await_job(elastic, state="completed")
        spares = self.fill()
        job = self.sbatch(blocked(), NODE, "--partition=off,brief,second", "--time=3-0")
        self.assertEqual(self.await_runs(job), ["n2"])
        self.assertEqual(self.job(spares[0])["restarts"], 0)
        self.assertNotIn("could not be started", self.log.read_text())

    def test_no_job_is_stranded_by_a_stuck_one_a_reserved_core_or_its_name(self):
        one_at_a_time = self.qos("single", "MaxJobsPU=1")
        self.scontrol("update", "NodeName=n2", "State=DRAIN", "Reason=broken")
        self.scontrol("create", "reservation", "ReservationName=cores", "StartTime=now",
                      "Duration=60", "Nodes=n1", "CoreCnt=2", "Users=root")
        self.take_control()
        self.sbatch("true", NODE, one_at_a_time, "--nodelist=n2")
        job = self.sbatch(blocked(), NODE, one_at_a_time, "--job-name=mete-replica-1", "-c6")
        self.await_runs(job)
        self.await_job(self.sbatch(blocked(), "--reservation=cores", "-c2", user="root"),
                       state="running")
        self.write("go", "")
        self.await_job(job, state="completed")

    def test_a_refusal_that_mete_could_not_foresee_is_not_repeated(self):
        # Slurm refuses the first job's pin, and the second once it is released.
        self.gate.write_text("gpu\nsecond\n")
        shut_out = self.sbatch("true", NODE, "--partition=second")
        job = self.sbatch("true", NODE, "--nodes=2", "--ntasks=3", "--cpus-per-task=5")
        self.scontrol("update", "PartitionName=second", "AllowGroups=root")
        self.addCleanup(self.scontrol, "update", "PartitionName=second", "AllowGroups=ALL")
        self.take_control()
        self.await_explanation(shut_out, "Slurm will not start it (")
        self.await_explanation(job, "Slurm will not start it (BadConstraints)")
        spares = self.fill()
        trials = f"release hold on JobId={job} "
        before = self.slurm.log().count(trials)
        slowly_until(lambda: self.slurm.log().count(trials) > before, "Slurm to be asked again")
        self.assert_undisturbed(spares)
        self.assertEqual(self.log.read_text().count("could not be started"), 2)
        self.scontrol("update", "PartitionName=second", "AllowGroups=ALL")
        self.await_job(shut_out, state="completed")

    def test_a_job_that_slurm_accepted_only_because_it_was_held_gets_no_second_node(self):
        self.take_control()
        jobs = [self.sbatch("true", "--gpus=8", "--hold", limit) for limit in ("-n1", "-N1")]
        free = self.sbatch("true", "--gpus=8", "--hold")
        for job in [*jobs, free]:
            self.ask("release", job)
        self.await_job(free, state="completed")
        self.assertEqual(len(self.job(free)["runs"]), 1)
        self.assertNotIn("left to Slurm", self.field(free, "admin_comment"))
        # Slurm 26.05 runs them with the GPUs of one node.
        for job in jobs:
            self.await_about(job, lambda: self.field(job, "Reason") == "BadConstraints"
                             or self.field(job, "NodeList") in ("n1", "n2"), "Slurm's verdict")

    def test_a_relative_qos_has_its_limits_in_percent(self):
        if self.slurm.release < (23, 11):
            self.skipTest("this release has no relative QOS")
        half = self.qos("half", "Flags=Relative", "GrpTRES=gres/gpu=50")
        self.slurm.restart_controller()
        self.take_control()
        spare = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(spare)
        self.await_runs(self.sbatch(blocked(), NODE, half))
        self.await_explanation(self.sbatch("true", NODE, half), "QOS half to 4 GPUs in all")
        self.assert_undisturbed([spare])

    def test_an_expedited_victim_does_not_restart_before_it_is_held(self):
        if self.slurm.release < (25, 11):
            self.skipTest("this release has no expedited requeue")
        self.keep_only(1)
        self.take_control()
        victim = self.sbatch(checkpointing(), NODE, SPARE, "--requeue=expedite", user=BOB)
        self.await_runs(victim)
        self.await_runs(self.sbatch(blocked("own"), NODE), name="own")
        self.await_field(victim, "Reason", "JobHeldUser")
        self.assertEqual(len(self.await_runs(victim)), 1)
        self.write("own", "")
        self.await_runs(victim, 2)

    def test_slurms_own_holds_last_until_somebody_lifts_them(self):
        self.take_control()
        # squeue would show this task's hold as that of the array's other waiting tasks.
        array = self.sbatch("echo >>runs; [ -e go ] || exit 42", "--gpus=1", "--nodelist=n1",
                            "--array=0-2", "--hold")
        exits = f"{array}_0"
        self.ask("release", exits)
        fails = self.sbatch("true", "--gpus=1", "--nodelist=n2", "--hold")
        (self.slurm.folder / f"jobs/fail.{fails}").touch()
        self.ask("release", fails)
        for job, cause in [(exits, "SPECIAL_EXIT"), (fails, "launch failed requeued held")]:
            self.await_job(job, reason="held", restarts=1)
            self.assertIn(f"Slurm holds it ({cause})", self.why(job))
        slowly_until(lambda: self.slurm.node_states()["n2"] == "drain", "the prolog's drain")
        self.scontrol("update", "NodeName=n2", "State=RESUME")
        self.await_surveys(6)
        self.assertEqual([self.field(job, "RestartCnt") for job in (exits, fails)], ["1", "1"])
        self.assertEqual((self.folder / "runs").read_text(), "\n")
        self.write("go", "")
        self.ask("release", exits)
        self.scontrol("release", fails)
        for job in (exits, fails):
            self.await_job(job, state="completed")

    def test_a_job_that_requeues_itself_always_runs_again(self):
        self.take_control()
        # A restart fails if it falls in the second of the requeue, so that is made early in one.
        script = ('[ "$SLURM_RESTART_COUNT" = 2 ] && exit; '
                  "sleep 0.$(printf %09d $((1999999999 - 1$(date +%N)))); "
                  "scontrol requeue $SLURM_JOB_ID; sleep 60")
        jobs = [self.sbatch(script, "--gpus=1") for _ in range(8)]
        self.assertEqual([(ended["state"], ended["restarts"])
                          for ended in (self.await_end(job) for job in jobs)],
                         [("completed", 2)] * len(jobs))
        for job in jobs:
            self.assertGreater(*map(int, self.slurm_command(
                "env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader", "--states=all",
                f"--jobs={job}", "--format=%S %V").split()))

    def test_a_scrontab_job_is_left_to_slurm(self):
        if not (scrontab := find("scrontab")):
            self.skipTest("this Slurm was packaged without scrontab")
        self.take_control()
        self.slurm_command(scrontab, self.write("table", "#SCRON -J cron\n0 0 1 1 * true\n"))
        self.addCleanup(self.slurm.run, scrontab, "-r")
        job = int(self.slurm_command("squeue", "--noheader", "--name=cron", "--format=%i"))
        self.await_job(job, reason="slurm")
        self.await_surveys(3)
        self.assertNotEqual(self.field(job, "PriorityLong"), "0")
        self.assertIn("because it comes from scrontab", self.field(job, "admin_comment"))
        self.assertNotIn("scontrol", self.log.read_text())

    def test_the_gate_does_not_hold_what_slurm_says_comes_from_scrontab(self):
        script = self.slurm.folder / "job_submit.lua"
        before = script.read_text()

        def install(text):
            # Slurm reads the script again only if its date has moved on.
            later = script.stat().st_mtime + 10
            script.write_text(text)
            os.utime(script, (later, later))
        self.addCleanup(install, before)
        install(before.replace("mete.submit(job,", "mete.submit(setmetatable("
                               "{cron_job = true}, {__index = job, __newindex = job}),"))
        self.gate.write_text("gpu\n")
        job = self.sbatch("true")
        self.assertIn("left to Slurm", self.field(job, "admin_comment"))
        self.await_state(job, "COMPLETED")
