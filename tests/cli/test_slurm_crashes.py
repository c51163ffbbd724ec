"""The daemon and slurmctld are killed at random while jobs arrive, preempt and end.

METE_SLURM_KILLS=50 makes the full run. The jobs are the witnesses: each holds a lock while it
lives, and notes when it finishes.
"""
import fcntl
import os
import time
import unittest

from harness import seeded
from live_harness import ANN, BOB
from slurm_harness import NODE, SPARE, ControlTest, slowly_until

KILLS = int(os.environ.get("METE_SLURM_KILLS", 8))
LIVE = "began=$(date +%s.%N); exec 9>alive.$SLURM_JOB_NAME; flock --shared 9"
FINISH = "echo $began $(date +%s.%N) >>finished.$SLURM_JOB_NAME"
MAX_WAITING = 6


class CrashesTest(ControlTest):
    # Slurm 22.05 can go on refusing changes to a job if it is killed while it tells its database.
    nodes, rack, accounts = 3, None, None

    def offer(self, script, *options, user=ANN):
        name = f"job{len(self.submitted)}"
        self.sbatch(f"{LIVE}; {script}; {FINISH}", f"--job-name={name}", *options, user=user)
        self.submitted[name] = time.time()

    def offer_some(self):
        if len(self.unfinished()) < self.nodes + MAX_WAITING:
            for _ in range(self.dice.randint(1, 2)):
                self.offer(f"sleep {self.dice.uniform(0, 1):.2f}",
                           *self.dice.choice([[NODE], [NODE, "--nodes=2"], ["--gpus=1"]]))

    def unfinished(self):
        return self.slurm_command("squeue", "--noheader", "--format=%j %T %r %k").splitlines()

    def ends_of(self, name):
        """When each run that finished began and ended."""
        path = self.folder / f"finished.{name}"
        lines = path.read_text().splitlines() if path.exists() else []
        return [tuple(map(float, line.split())) for line in lines]

    def is_alive(self, name):
        try:
            with (self.folder / f"alive.{name}").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as failure:
            return isinstance(failure, BlockingIOError)
        return False

    def settle_phantoms(self, crash):
        """A controller that has forgotten a job's end, or lost its launch, shows it as running
        until its node next reports, minutes later. The test does that work at once."""
        listing = self.slurm_command("env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader",
                                     "--states=RUNNING", "--format=%i %j %S")
        for job, name, start in map(str.split, listing.splitlines()):
            if int(start) <= crash and not self.is_alive(name):
                cure = ["scancel"] if self.ends_of(name) else ["scontrol", "requeue"]
                self.slurm.run(*cure, job, check=False)

    def lift_slurms_holds(self):
        """A job that the controller launches again, where it still runs, is held, and its node is
        drained. That too is so under plain Slurm, and is for an administrator to undo."""
        for name, state in self.slurm.node_states().items():
            if state.startswith(("drain", "drng", "down")):
                self.slurm.run("scontrol", "update", f"NodeName={name}", "State=RESUME",
                               check=False)
        for row in self.slurm_command("squeue", "--noheader", "--format=%i %r").splitlines():
            if "launch failed" in row:
                self.slurm.run("scontrol", "release", row.split()[0], check=False)
                self.failed_launches.add(row)

    def kill_daemon(self):
        self.kill()
        self.start_again()

    def kill_controller(self):
        """It goes back to the state that it last saved, up to five seconds earlier. So plain Slurm
        too forgets the submissions of that time, and runs again what began or finished in it."""
        self.slurm.kill_controller()
        crash = time.time()
        # Slurm takes a moment to write what it has gathered, and to hear of a job's end.
        saved = (self.slurm.folder / "state/job_state").stat().st_mtime - 1
        self.slurm.start_controller()
        self.settle_phantoms(crash)
        self.lift_slurms_holds()
        self.forgotten.append((saved, time.time()))

    def was_forgotten(self, moment):
        return any(since <= moment <= until for since, until in self.forgotten)

    def suffer(self, crashes):
        self.take_control()
        for _ in range(self.nodes):
            self.offer("trap 'exit 0' USR1; until [ -e go ]; do sleep 0.2; done", NODE, SPARE,
                       user=BOB)
        self.slurm.restart_controller()
        self.dice.shuffle(crashes)
        for crash in crashes:
            self.offer_some()
            self.await_surveys(self.dice.randint(0, 4))
            time.sleep(self.dice.uniform(0, 0.5))
            crash()

    def hand_back(self):
        slowly_until(lambda: "unk" not in "".join(self.slurm.node_states().values()), "the nodes")
        if self.forgotten:
            self.await_surveys(6)
            self.lift_slurms_holds()
        self.offer_some()
        if self.dice.random() < 0.5:
            self.kill()
        self.mete("hand-back", "--state", self.state)
        self.assertNotRegex(self.slurm_command("squeue", "--noheader", "--states=PENDING",
                                               "--Format=Reason:,admin_comment:"), "mete|[Hh]eld")

    def check(self, crashes):
        self.dice, self.submitted, self.forgotten = seeded(), {}, []
        self.failed_launches = set()
        self.suffer(crashes)
        self.hand_back()
        self.write("go", "")
        try:
            slowly_until(lambda: not self.unfinished(), "every job to end")
        except AssertionError:
            self.fail(f"stranded: {self.unfinished()}\n{self.log.read_text()[-3000:]}")
        ends = {name: self.ends_of(name) for name in self.submitted}
        lost = [name for name, submitted in self.submitted.items()
                if not ends[name] and not self.was_forgotten(submitted)]
        twice = {name: runs for name, runs in ends.items()
                 if not all(any(map(self.was_forgotten, run)) for run in runs[:-1])}
        states = self.slurm_command("squeue", "-h", "--states=all", "-o%i %j %T %r")
        self.assertEqual((lost, twice), ([], {}),
                         f"{self.forgotten}\n{states}{self.log.read_text()[-3000:]}")
        counts = [len(each) for each in ends.values()]
        self.assertGreater(counts.count(1), self.nodes)
        print(f"Of {len(counts)} jobs, Slurm forgot {counts.count(0)}, and the end of "
              f"{sum(count > 1 for count in counts)}. It held {len(self.failed_launches)}.")

    def test_kills_of_the_daemon_lose_strand_and_repeat_no_job(self):
        self.check([self.kill_daemon] * KILLS)

    @unittest.skipUnless("METE_SLURM_KILLS" in os.environ, "it takes minutes; set METE_SLURM_KILLS")
    def test_kills_of_both_lose_and_repeat_only_what_slurm_forgets(self):
        self.check([self.kill_daemon, self.kill_controller] * KILLS)
