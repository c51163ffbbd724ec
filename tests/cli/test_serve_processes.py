"""The daemon and this machine: process trees, GPUs as a stand-in for NVML shows them, terminals."""
import os
import pty
import pwd
import subprocess
import sys
import unittest
from pathlib import Path

from harness import METE
from live_harness import ANN, PATIENCE, LiveTest, needs_root, until

STAND_INS = Path(METE).resolve().parent / "tests" / "stand_ins"
TRAIN = Path(__file__).resolve().parents[2] / "examples" / "train.py"


@unittest.skipUnless((STAND_INS / "libnvidia-ml.so.1").exists(), "nvml_stand_in is not built")
class Hardware(LiveTest):
    def show_gpus(self, *lines):
        """Each line is "BUS MODEL UTILIZATION PID..."."""
        self.write("draft", "".join(line + "\n" for line in lines))
        (self.folder / "draft").replace(self.folder / "machine")

    def serve_hardware(self):
        self.serve(gpus=None, env={"LD_LIBRARY_PATH": str(STAND_INS),
                                   "NVML_STAND_IN": str(self.folder / "machine")})

    def gpus(self):
        return self.get("/v1/nodes")[0]["gpus"]

    def test_jobs_get_integer_indexes_in_pci_order(self):
        self.show_gpus("200 H100 0", "7 H100 -1", "59 H100 40")
        self.serve_hardware()
        self.assertEqual([(gpu["uuid"], gpu["type"], gpu["utilization"]) for gpu in self.gpus()],
                         [("GPU-7", "h100", None), ("GPU-59", "h100", 40), ("GPU-200", "h100", 0)])
        self.start_blocker(gpus=1)
        job = self.submit("echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER $METE_GPU_UUIDS", gpus=2)
        self.wait(job)
        self.assertEqual(self.output(job), "1,2 PCI_BUS_ID GPU-59,GPU-200\n")

    def test_a_foreign_process_keeps_its_gpu_and_is_named(self):
        foreigner = subprocess.Popen(["sleep", "1000"])
        self.addCleanup(foreigner.wait)
        self.addCleanup(foreigner.kill)
        user = pwd.getpwuid(os.getuid()).pw_name
        self.show_gpus(f"1 H100 90 {foreigner.pid}", "2 H100 0")
        self.serve_hardware()
        small = self.submit("echo $CUDA_VISIBLE_DEVICES", gpus=1)
        self.wait(small)
        self.assertEqual(self.output(small), "1\n")

        large = self.submit("true", gpus=2)
        self.assertEqual(self.gpus()[0]["foreign"], [{"pid": foreigner.pid, "user": user}])
        for command in (["nodes"], ["why", large]):
            told = self.mete(*command).stdout
            self.assertIn(str(foreigner.pid), told)
            self.assertIn(user, told)
        self.assertEqual(self.job(large)["state"], "pending")
        self.show_gpus("1 H100 0", "2 H100 0")
        self.assertEqual(self.wait(large)["state"], "completed")
        self.assertIsNone(foreigner.poll())


class Processes(LiveTest):
    def test_gpus_are_reused_only_when_escaped_children_are_dead(self):
        self.serve(gpus=1)
        escape = "(setsid sh -c 'trap \"\" TERM; echo $$ > p; mv p pid; exec sleep 1000' &); "
        for ending, state in (("sleep 1000", "cancelled"),
                              ("until [ -e go ]; do sleep 0.02; done", "completed")):
            with self.subTest(state):
                first = self.submit(escape + ending, gpus=1, grace=1)
                until((self.folder / "pid").exists, "the child to escape")
                second = self.submit("test ! -e /proc/$(cat pid) && rm pid", gpus=1)
                if state == "cancelled":
                    self.post(f"/v1/jobs/{first}/cancel")
                else:
                    self.write("go", "")
                self.assertEqual(self.wait(second)["exit_code"], 0)
                self.assertEqual(self.job(first)["state"], state)

    def test_children_forked_during_a_stop_get_the_signal_too(self):
        """One that missed it would hold the GPU for the whole grace period."""
        self.serve(cluster="nodes: [{names: lab, gpus: 1}]\ncontract: {grace: 1h}", gpus=1)
        for attempt in range(3):
            job = self.submit(f"touch {attempt}; for i in $(seq 500); do sleep 1000 & done; wait")
            until((self.folder / str(attempt)).exists, "the forking to begin")
            self.post(f"/v1/jobs/{job}/cancel")
            self.assertEqual(self.wait(job)["state"], "cancelled")

    @needs_root
    def test_a_job_has_its_users_groups_and_none_of_the_daemons(self):
        ann = pwd.getpwnam(ANN)
        many = range(70000, 70100)
        groups = self.write("group", "".join(f"g{gid}:x:{gid}:{ANN}\n" for gid in many))
        private = ["unshare", "--mount", "sh", "-c",
                   'mount --bind "$0" /etc/group && exec "$@"', groups]
        if subprocess.run([*private, "true"], capture_output=True).returncode:
            self.skipTest("no mount namespace can be made")
        self.serve(extra_groups=[60000])
        self.stop()
        self.last_start[0][:0] = private
        self.start_again()
        job = self.submit("id -G", user=ANN)
        self.wait(job)
        self.assertEqual(sorted(map(int, self.output(job).split())), [ann.pw_gid, *many])

    def test_run_gives_the_job_a_terminal(self):
        self.serve(gpus=1)
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"42\n")
        done = subprocess.run(
            [METE, "run", "--gpus", "1", "--", "sh", "-c", "read code </dev/tty; exit $code"],
            stdin=terminal, stdout=terminal, stderr=terminal, cwd=self.folder, timeout=PATIENCE,
            env={**os.environ, "METE_SOCKET": str(self.socket)})
        self.assertEqual(done.returncode, 42)

    def test_the_example_saves_on_the_signal_and_resumes(self):
        self.serve(gpus=1)
        train = f"'{sys.executable}' '{TRAIN}' --checkpoint saved --step-seconds 0.01 --steps"
        first = self.submit(f"{train} 1000000 > log; true", gpus=1)
        log = self.folder / "log"
        until(lambda: log.exists() and log.read_text(), "training to begin")
        self.post(f"/v1/jobs/{first}/cancel")
        self.wait(first)
        step = int(log.read_text().partition("saved a checkpoint at step ")[2])
        second = self.submit(f"{train} {step + 1}", gpus=1)
        self.assertEqual(self.wait(second)["exit_code"], 0)
        self.assertIn(f" at step {step};", self.output(second))
