"""mete doctor where there is no Slurm to ask. test_slurm_operations.py has the rest."""
import unittest
from ctypes.util import find_library

from live_harness import LiveTest


class DoctorTest(LiveTest):
    def levels(self, *options, **more):
        return {each["check"]: each["level"] for each in self.mete_json("doctor", *options, **more)}

    def test_the_daemon_and_its_nodes(self):
        self.assertEqual(self.levels("--engine", "local")["daemon"], "warning")
        self.serve()
        levels = self.levels()
        self.assertEqual((set(levels), levels["daemon"]), ({"daemon", "gpus", "limits"}, "ok"))
        self.mete("drain")
        self.assertEqual(self.levels()["nodes"], "warning")

    @unittest.skipIf(find_library("nvidia-ml"), "this machine has NVIDIA's driver")
    def test_gpus_that_are_declared_need_not_be_declared_again(self):
        def advice(*options):
            return self.mete("doctor", "--engine", "local", *options).stdout
        self.assertIn("--gpus N", advice())
        self.write("c.yaml", "nodes: [{names: a, gpus: 2}]\n")
        self.assertNotIn("--gpus", advice("--cluster", "c.yaml"))
        self.serve(gpus=2)
        self.assertNotIn("--gpus", advice())

    def test_a_faulty_cluster_file_comes_with_its_fix(self):
        self.write("c.yaml", "nodes: [{names: a, gpsu: 2}]\n")
        said = self.mete("doctor", "--engine", "local", "--cluster", "c.yaml", status=1).stdout
        self.assertRegex(said, r"fault +cluster +c.yaml:1: .*\n +fix: .*gpus")

    def test_slurms_commands_are_missing(self):
        nowhere = {"PATH": str(self.folder)}
        said = self.mete("doctor", "--engine", "slurm", env=nowhere, status=1).stdout
        self.assertIn("fix: put Slurm's commands on the PATH", said)
        self.assertIn("cannot run scontrol", self.mete("init", "c", env=nowhere, status=2).stderr)
        self.assertFalse((self.folder / "c").exists())

    def test_init_says_where_to_run_if_slurm_does_not_answer(self):
        self.write("scontrol", "#!/bin/sh\necho 'scontrol: error: Unknown host' >&2; exit 1\n")
        (self.folder / "scontrol").chmod(0o755)
        said = self.mete("init", env={"PATH": str(self.folder)}, status=2).stderr
        self.assertIn("Unknown host; run this where `scontrol show config` works", said)
