"""A private Slurm cluster for each test class, and a daemon that uses it for each test.

    class Example(SlurmTest):
        def test_a_job_runs(self):
            self.serve()
            job = self.sbatch("true", "--gpus=2", user=ANN)
            self.await_state(job, "COMPLETED")

Name such files test_slurm_*.py: they then run one at a time, in the stage `slurm`. Starting a
cluster takes seconds, so prefer one class to a file.
"""
import time
import unittest

from live_harness import ANN, BOB, EVE, PATIENCE, LiveTest
from slurm_cluster import SlurmCluster, obstacle


def slowly_until(condition, what="the condition"):
    """Like `until`, for conditions that cost a process and a question to the controller."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return value


class SlurmTest(LiveTest):
    """`self.slurm` is the SlurmCluster. It is emptied after each test, but keeps its history."""

    nodes = 8
    rack = 4
    accounts = {"vision": [ANN], "speech": [BOB, EVE]}
    settings = ""

    @classmethod
    def files(cls):
        """What to write beside slurm.conf. A job_submit.lua among them is switched on."""
        return {}

    @classmethod
    def setUpClass(cls):
        if reason := obstacle():
            raise unittest.SkipTest(reason)
        cluster = SlurmCluster(cls.nodes, cls.rack, cls.settings, cls.accounts, cls.files())
        cls.slurm = cluster.__enter__()
        cls.addClassCleanup(cluster.__exit__)

    def clean_up(self):
        try:
            super().clean_up()
        finally:
            self.slurm.clear()

    def serve(self, *options, **more):
        super().serve("--engine", "slurm", *options, gpus=None, **more)

    def slurm_command(self, *command, **options):
        """The output of a command that runs in the test's folder, as root or as `user`."""
        return self.slurm.run(*command, cwd=self.folder, **options).stdout

    def sbatch(self, script, *options, user=ANN):
        """Submits a line of shell, and returns the job's id."""
        return int(self.slurm_command("sbatch", "--parsable", *options, "--wrap", script,
                                      user=user))

    def field(self, job, name):
        """One of squeue's --Format fields, such as State, Reason, NodeList or admin_comment."""
        return self.slurm_command("squeue", "--noheader", "--states=all", f"--jobs={job}",
                                  f"--Format={name}:").removesuffix("\n")

    def await_field(self, job, name, value):
        try:
            slowly_until(lambda: self.field(job, name) == value, f"{name}={value} of job {job}")
        except AssertionError as failure:
            log = self.log.read_text()[-3000:] if self.log.exists() else ""
            record = self.slurm_command("scontrol", "show", "job", job, check=False)
            raise AssertionError(f"{failure}\n{record}{log}") from None

    def await_state(self, job, state):
        self.await_field(job, "State", state)

    def nodes_of(self, job):
        return self.slurm_command("scontrol", "show", "hostnames",
                                  self.field(job, "NodeList")).split()
