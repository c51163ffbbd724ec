"""Crashes of mete and of slurmctld, and shadow mode, on a real Slurm."""
import os
import shutil
import subprocess

from harness import METE
from live_harness import BOB, EVE
from slurm_harness import NODE, SPARE, ControlTest, blocked, checkpointing, slowly_until

SAVES_SLOWLY = f"trap 'until [ -e saved ]; do sleep 0.2; done; exit 0' USR1; {blocked()}"

# Stands in front of a Slurm command. It logs each call, can stop after one that it is told of, and
# can then lose the answer.
SPY = """#!/bin/sh
cd {folder}
input=$(cat)
printf '%s\\n' "{name} $*" ${{input:+"$input"}} >>calls
printf '%s' "${{input:+$input
}}" | {real} "$@"
status=$?
if [ -e trap ] && printf '%s\\n' "{name} $*" "$input" | grep -qEf trap; then
    mv trap sprung
    while [ -e sprung ]; do sleep 0.05; done
    ! rm unanswered 2>/dev/null || exit 1
fi
exit $status
"""


class FailuresTest(ControlTest):
    # Slurm 22.05 refuses changes to a job while it tells its database of it, and saves that state
    # with the job. A controller that is killed just then can go on refusing.
    accounts = None

    def spies(self):
        """An environment in which the daemon's Slurm commands are watched."""
        (self.folder / "spies").mkdir()
        for name in ("squeue", "sinfo", "scontrol", "scancel", "sacctmgr", "sbatch"):
            self.write(f"spies/{name}", SPY.format(folder=self.folder, name=name,
                                                   real=shutil.which(name)))
            (self.folder / "spies" / name).chmod(0o755)
        return {"PATH": f"{self.folder}/spies:{os.environ['PATH']}"}

    def crash_after(self, pattern, crash, then=None):
        """Has `crash` happen after the daemon's next matching command, before its answer."""
        os.replace(self.write("trap.new", pattern + "\n"), self.folder / "trap")
        if then:
            then()
        slowly_until((self.folder / "sprung").exists, f"a command like {pattern}")
        crash(lambda: (self.folder / "sprung").unlink())

    def crash_daemon(self, carry_on):
        self.kill()
        carry_on()
        self.start_again()

    def contest(self, steps, prepare_crash):
        """Jobs that each preempt a resumable one, with a crash at the given step of that."""
        self.keep_only(1)
        # A victim whose exit slurmctld has forgotten seems to use all its grace period.
        self.take_control(env=self.spies(), terms="contract: {grace: 5s}")
        victim = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(victim)
        claims = []
        for step in steps:
            self.await_job(victim, state="running")
            self.await_surveys()
            runs = len(self.await_runs(victim))
            claims.append(self.sbatch("echo ran >>ran.$SLURM_JOB_ID", NODE, "--hold"))
            self.crash_after(step, prepare_crash(claims[-1]),
                             lambda: self.ask("release", claims[-1]))
            self.await_job(claims[-1], state="completed")
            self.await_runs(victim, runs + 1)
        self.write("go", "")
        self.await_job(victim, state="completed")
        self.assertEqual(self.slurm_command("squeue", "--noheader"), "")
        return victim, [(self.folder / f"ran.{job}").read_text() for job in claims]

    def test_killing_mete_at_each_step_of_a_preemption_and_a_start(self):
        steps = ["mete:requeue", "^scancel", "^requeue ", "ReqNodeList=n1", "^release"]
        victim, ran = self.contest(steps, lambda _: self.crash_daemon)
        self.assertEqual(ran, ["ran\n"] * len(steps))
        self.assertEqual([run["outcome"] for run in self.job(victim)["runs"]],
                         ["preempted"] * len(steps) + ["completed"])
        self.audit()

    def test_a_preempted_job_survives_a_crash_at_its_restart_and_obeys_an_administrator(self):
        self.keep_only(1)
        self.take_control(env=self.spies())
        victim = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(victim)
        owner = self.sbatch(blocked("own"), NODE)
        self.await_runs(owner, name="own")
        self.await_field(victim, "Reason", "JobHeldUser")
        self.scontrol("hold", victim)
        self.await_field(victim, "ReqNodes", "")
        self.write("own", "")
        self.await_job(owner, state="completed")
        self.await_job(victim, reason="held")
        self.crash_after("ReqNodeList=n1", self.crash_daemon,
                         lambda: self.scontrol("uhold", victim))
        self.await_runs(victim, 2)

    def test_a_crash_of_slurmctld_in_the_middle_of_a_preemption_and_a_start(self):
        def prepare_crash(claim):
            go_back = self.slurm.save_jobs()

            def crash(carry_on):
                # Slurm drains a node on which it launches a job whose last end it did not see.
                slowly_until(lambda: self.field(claim, "PriorityLong") == "0"
                             or self.field(claim, "State") == "COMPLETED", "the claim to settle")
                slowly_until(lambda: self.slurm.node_states()["n1"] == "idle", "the node to empty")
                go_back()
                carry_on()
                self.ask("release", claim)
            return crash
        _, ran = self.contest(["^requeue ", "^release"], prepare_crash)
        # Slurm has forgotten the whole of the second one's first run.
        self.assertEqual(ran, ["ran\n", "ran\nran\n"])

    def test_a_hand_back_finishes_a_preemption_that_a_dead_daemon_began(self):
        self.keep_only(1)
        self.take_control(env=self.spies(), terms="contract: {grace: 1s}")
        victim = self.sbatch(checkpointing(), NODE, SPARE, "--no-requeue", user=BOB)
        self.await_runs(victim)

        def crash_for_good(carry_on):
            self.kill()
            carry_on()

        self.crash_after("mete:requeue", crash_for_good, lambda: self.sbatch("true", NODE))
        self.mete("hand-back", "--state", self.state)
        self.await_runs(victim, 2)
        self.assertNotIn("mete", self.field(victim, "admin_comment"))

    def test_a_hand_back_waits_for_the_daemon_to_end_its_writing(self):
        self.take_control(env=self.spies())
        job = self.sbatch("true", NODE, "--hold")

        def hand_back(carry_on):
            with subprocess.Popen([METE, "hand-back", "--state", self.state],
                                  stderr=subprocess.PIPE, text=True) as command:
                first_words, was_closed = command.stderr.readline(), self.gate.exists()
                carry_on()
                command.communicate()
            self.assertIn("waiting for the daemon", first_words)
            self.assertEqual((was_closed, command.returncode), (True, 0))

        self.crash_after("ReqNodeList=n", hand_back, lambda: self.ask("release", job))
        self.await_state(job, "COMPLETED")

    def end_checkpoint(self, victim, mark):
        """Lets a victim that saves slowly exit, with this mark."""
        self.scontrol("update", f"JobId={victim}", f"AdminComment={mark}")
        self.write("saved", "")
        self.await_state(victim, "COMPLETED")

    def forget_requeue(self, mark):
        """Slurm goes back to when a victim had exited, and bore this mark."""
        self.keep_only(1)
        self.take_control(env=self.spies())
        victim = self.sbatch(SAVES_SLOWLY, NODE, SPARE, user=BOB)
        self.await_runs(victim)
        crashes = []

        def save_once_it_has_exited(carry_on):
            self.end_checkpoint(victim, mark)
            crashes.append(self.slurm.save_jobs())
            carry_on()

        self.crash_after("^scancel", save_once_it_has_exited, lambda: self.scontrol(
            "update", "NodeName=n1", "State=DRAIN", "Reason=evict"))
        self.await_job(victim, state="pending", restarts=1)
        crashes[0]()
        slowly_until(lambda: "State=UNKNOWN" not in self.scontrol("show", "node", "n1"))
        self.scontrol("update", "NodeName=n1", "State=RESUME")
        self.await_runs(victim, 2)

    def test_a_requeue_that_slurmctld_forgets_is_made_again(self):
        self.forget_requeue("mete:requeue")

    def test_a_forgotten_requeue_is_made_again_though_the_mark_was_forgotten_before(self):
        self.forget_requeue("mete:pinned")

    def test_a_victim_returns_though_slurmctld_forgets_a_signal_that_it_never_confirmed(self):
        self.keep_only(1)
        self.take_control(env=self.spies())
        victim = self.sbatch(SAVES_SLOWLY, NODE, SPARE, user=BOB)
        self.await_runs(victim)

        def forget(carry_on):
            self.end_checkpoint(victim, "mete:pinned")
            self.write("unanswered", "")
            carry_on()

        self.crash_after("^scancel", forget, lambda: self.sbatch("true", NODE))
        self.await_runs(victim, 2)

    def test_a_job_that_checkpointed_returns_though_both_have_forgotten_its_signal(self):
        self.keep_only(1)
        self.take_control(env=self.spies())
        victim = self.sbatch(SAVES_SLOWLY, NODE, SPARE, user=BOB)
        self.await_runs(victim)

        def crash_both(carry_on):
            self.kill()
            carry_on()
            self.end_checkpoint(victim, "mete:pinned")
            self.slurm.restart_controller()
            self.start_again()

        self.crash_after("^scancel", crash_both, lambda: self.sbatch("true", NODE))
        self.await_runs(victim, 2)

    def test_a_victim_that_exits_before_the_next_daemons_signal_returns(self):
        self.keep_only(1)
        self.take_control(env=self.spies())
        victim = self.sbatch(SAVES_SLOWLY, NODE, SPARE, user=BOB)
        self.await_runs(victim)

        def let_it_exit(carry_on):
            self.write("saved", "")
            self.await_state(victim, "COMPLETED")
            carry_on()

        def crash_daemon(carry_on):
            self.kill()
            carry_on()
            self.crash_after("^write batch_script", let_it_exit, self.start_again)

        self.crash_after("^scancel", crash_daemon, lambda: self.sbatch("true", NODE))
        self.await_runs(victim, 2)

    def test_a_job_that_slurm_no_longer_knows_is_lost_and_scheduling_goes_on(self):
        self.keep_only(1)
        self.take_control()
        kept = self.sbatch("true", NODE, "--hold")
        go_back = self.slurm.save_jobs()
        gone = self.sbatch(blocked(), NODE)
        self.await_runs(gone)
        self.await_job(gone, state="running")
        go_back()
        self.write("go", "")
        self.await_job(gone, state="lost")
        self.assertIn("no longer lists it", self.why(gone))
        self.ask("release", kept)
        self.await_job(kept, state="completed")
        self.assertEqual(self.sbatch("true", "--hold"), gone)
        self.await_job(gone, state="pending", held=True)

    def test_mete_takes_over_what_slurm_was_running_and_holding(self):
        self.keep_only(1)
        running = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(running)
        waiting, held = self.sbatch("true", NODE), self.sbatch("true", "--hold")
        self.take_control()
        self.await_job(waiting, state="completed")
        self.await_runs(running, 2)
        self.assertEqual(self.job(held)["reason"], "held")
        self.ask("release", held)
        self.await_job(held, state="completed")

    def test_shadow_mode_only_reads_and_says_what_mete_would_do(self):
        self.keep_only(1)
        running = self.sbatch(checkpointing(), NODE, SPARE, user=BOB)
        self.await_runs(running)
        waiting = self.sbatch("true", NODE)
        self.state = self.folder / "state"
        self.socket = self.state / "mete.sock"
        self.serve("--shadow", "--listen=127.0.0.1:0", cluster=self.site(), env=self.spies(),
                   user=EVE)
        slowly_until(lambda: f"job {running}: mete would stop it for job {waiting}"
                     in self.log.read_text())
        answer = self.why(running, env={"METE_SOCKET": self.url})
        self.assertIn(f"it would stop it for job {waiting} now", answer)
        self.await_surveys(3)
        self.assertEqual(self.field(running, "State"), "RUNNING")
        self.write("go", "")
        self.await_job(waiting, state="completed")
        self.stop()
        for call in (self.folder / "calls").read_text().splitlines():
            self.assertRegex(call,
                             r"^(squeue |sinfo |(scontrol|sacctmgr)( --\w+)*( show |$)|show )")
        self.assertEqual(self.field(waiting, "admin_comment"), "(null)")
        self.assertFalse((self.state / "gate").exists())
