"""The daemon and slurmctld are killed at random while jobs arrive, preempt and end.

METE_SLURM_KILLS=50 makes the full run. The jobs are the witnesses: each holds a lock while it
lives, and notes when it finishes.

A slurmctld that is killed goes back to the state that it last saved, up to five seconds earlier.
So plain Slurm loses a job whose submission it forgets, and repeats one whose start it forgets.
test_slurm_cluster.py shows both without mete, and nothing else is excused.
"""
import fcntl
import os
import time
import unittest
from collections import Counter

from harness import seeded
from live_harness import ANN, BOB, until
from slurm_harness import NODE, SPARE, ControlTest, slowly_until

KILLS = int(os.environ.get("METE_SLURM_KILLS", 8))
LIVE = "exec 9>alive.$SLURM_JOB_NAME; flock --shared 9"
FINISH = "echo ${SLURM_RESTART_COUNT:-0} >>finished.$SLURM_JOB_NAME"
MAX_WAITING = 6


class CrashesTest(ControlTest):
    # Slurm 22.05 can go on refusing changes to a job if it is killed while it tells its database.
    nodes, rack, accounts = 3, None, None

    def setUp(self):
        super().setUp()
        self.dice = seeded()
        self.submitted, self.unsaved, self.forgotten = [], set(), set()
        self.requeues_by_slurm = Counter()
        self.controller_kills = 0

    def offer(self, script, *options, user=ANN):
        name = f"job{len(self.submitted)}"
        self.sbatch(f"{LIVE}; {script}; {FINISH}", f"--job-name={name}", *options, user=user)
        self.submitted.append(name)
        self.unsaved.add(name)
        return name

    def offer_some(self):
        if len(self.unfinished()) < self.nodes + MAX_WAITING:
            for _ in range(self.dice.randint(1, 2)):
                self.offer(f"sleep {self.dice.uniform(0, 1):.2f}",
                           *self.dice.choice([[NODE], [NODE, "--nodes=2"], ["--gpus=1"]]))

    def squeue(self, columns, *options):
        return self.slurm_command("env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader",
                                  f"--format={columns}", *options).splitlines()

    def unfinished(self):
        return self.squeue("%j %T %r %k")

    def finishes_of(self, name):
        """Slurm's count of the job's restarts, as each run that finished was told it."""
        path = self.folder / f"finished.{name}"
        return list(map(int, path.read_text().split())) if path.exists() else []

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
        for job, name, start in map(str.split, self.squeue("%i %j %S", "--states=RUNNING")):
            if int(start) > crash or self.is_alive(name):
                continue
            if self.finishes_of(name):
                self.slurm.run("scancel", job, check=False)
            else:
                self.slurm.run("scontrol", "requeue", job, check=False)
                self.requeues_by_slurm[name] += 1

    def lift_slurms_holds(self):
        """A node refuses a second launch of a job whose first was forgotten. Slurm then drains the
        node, and requeues and holds the job, which is for an administrator to undo."""
        for name, state in self.slurm.node_states().items():
            if state.startswith(("drain", "drng", "down")):
                self.slurm.run("scontrol", "update", f"NodeName={name}", "State=RESUME",
                               check=False)
        for job, name, reason in (row.split(maxsplit=2) for row in self.squeue("%i %j %r")):
            if reason.startswith("launch failed"):
                self.slurm.run("scontrol", "release", job, check=False)
                self.requeues_by_slurm[name] += 1

    def kill_daemon(self):
        self.kill()
        self.start_again()

    def kill_controller(self):
        self.slurm.kill_controller()
        self.controller_kills += 1
        crash = time.time()
        # Slurm dates a start by the whole second, which must show whose start it was.
        time.sleep(1 - crash % 1)
        self.slurm.start_controller()
        self.forgotten |= self.unsaved - set(self.squeue("%j", "--states=all"))
        self.unsaved.clear()
        self.settle_phantoms(crash)
        self.lift_slurms_holds()

    def suffer(self, crashes):
        self.take_control(terms="contract: {grace: 10s}")
        spares = [self.offer("trap 'exit 0' USR1; until [ -e go ]; do sleep 0.2; done", NODE, SPARE,
                             user=BOB) for _ in range(self.nodes)]
        slowly_until(lambda: all(map(self.is_alive, spares)), "the cluster to fill")
        self.slurm.restart_controller()
        self.dice.shuffle(crashes)
        for crash in crashes:
            self.offer_some()
            self.await_surveys(self.dice.randint(0, 4))
            time.sleep(self.dice.uniform(0, 0.5))
            crash()

    def hand_back(self):
        slowly_until(lambda: "unk" not in "".join(self.slurm.node_states().values()), "the nodes")
        self.offer_some()
        if self.dice.random() < 0.5:
            self.kill()
            until(lambda: not self.own_processes(), "the daemon's last command")
        self.mete("hand-back", "--state", self.state)
        waiting = self.slurm_command("squeue", "--noheader", "--states=PENDING",
                                     "--Format=Reason:;,admin_comment:").splitlines()
        self.assertNotRegex("\n".join(row for row in waiting if not self.controller_kills
                                      or not row.startswith("launch failed")), "mete|[Hh]eld")

    def await_every_end(self):
        def is_empty():
            if self.controller_kills:
                self.lift_slurms_holds()
            return not self.unfinished()
        self.write("go", "")
        try:
            slowly_until(is_empty, "every job to end")
        except AssertionError:
            self.fail(f"stranded: {self.unfinished()}\n{self.log.read_text()[-3000:]}")

    def is_slurms_repeat(self, name, counts):
        """Slurm counts each requeue. So if a job ran again with no higher count, Slurm had
        forgotten that it ever started the earlier run, which nothing outside it can bring about."""
        return self.controller_kills and max(counts) - counts[0] <= self.requeues_by_slurm[name]

    def check(self, crashes):
        self.suffer(crashes)
        self.hand_back()
        self.await_every_end()
        finishes = {name: self.finishes_of(name) for name in self.submitted}
        missing = {name for name, counts in finishes.items() if not counts}
        repeated = {name: counts for name, counts in finishes.items() if len(counts) > 1}
        twice = {name: counts for name, counts in repeated.items()
                 if not self.is_slurms_repeat(name, counts)}
        states = "\n".join(self.squeue("%i %j %T %r", "--states=all"))
        self.assertEqual((missing - self.forgotten, twice), (set(), {}),
                         f"{states}\n{self.log.read_text()[-3000:]}")
        self.assertGreater(len(finishes) - len(missing) - len(repeated), self.nodes)
        print(f"Of {len(finishes)} jobs, Slurm lost {len(missing)} and repeated {len(repeated)}.")

    def test_kills_of_the_daemon_lose_strand_and_repeat_no_job(self):
        self.check([self.kill_daemon] * KILLS)

    @unittest.skipUnless("METE_SLURM_KILLS" in os.environ, "it takes minutes; set METE_SLURM_KILLS")
    def test_kills_of_both_lose_and_repeat_only_what_slurm_forgets(self):
        self.check([self.kill_daemon, self.kill_controller] * KILLS)
