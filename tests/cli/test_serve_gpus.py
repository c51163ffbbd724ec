"""Which GPUs the daemon hands out, and under what names, with a stand-in for NVML."""
import os
import pwd
import subprocess
import unittest

from harness import METE
from live_harness import LiveTest, until

STAND_INS = METE.parent / "tests" / "stand_ins"
LOST, RESET_REQUIRED, UNKNOWN = 15, 16, 999


@unittest.skipUnless((STAND_INS / "libnvidia-ml.so.1").exists(), "nvml_stand_in is not built")
class GpuTest(LiveTest):
    def show_gpus(self, *lines):
        """Each line is "BUS MODEL UTILIZATION WORD...", as tests/stand_ins/nvml.c explains."""
        self.write("draft", "".join(line + "\n" for line in lines))
        (self.folder / "draft").replace(self.folder / "machine")

    def show_row(self, count, **words):
        """GPUs whose UUIDs are GPU-10, GPU-11 and so on; `gpu2="mig"` adds to the third's line."""
        self.show_gpus(*(f"{10 + i} H100 0 {words.get(f'gpu{i}', '')}" for i in range(count)))

    def hardware(self, **more):
        return {"LD_LIBRARY_PATH": str(STAND_INS), "NVML_STAND_IN": str(self.folder / "machine"),
                **more}

    def serve_hardware(self, cluster=None, **env):
        self.serve(gpus=None, cluster=cluster, env=self.hardware(**env))

    def refusal(self, *options, **env):
        return self.mete("serve", "--state", self.state, *options, env=env, status=2).stderr

    def gpus(self):
        return self.get("/v1/nodes")[0]["gpus"]

    def devices(self, gpus):
        """What a job of that size is told to use."""
        job = self.submit("echo $CUDA_VISIBLE_DEVICES", gpus=gpus)
        self.wait(job)
        return self.output(job).strip()


class Discovery(GpuTest):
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

    def test_records_of_processes_are_read_at_either_length(self):
        layouts = ["", "long=0", "long=-1", "long=4096"]
        pids = [[4000000 + 100 * gpu + i for i in range(count)]
                for gpu, count in enumerate((1, 2, 3, 70))]
        for layout in layouts:
            with self.subTest(layout):
                self.show_row(4, **{f"gpu{gpu}": " ".join([layout, *map(str, each)])
                                    for gpu, each in enumerate(pids)})
                self.serve_hardware()
                found = [[each["pid"] for each in gpu["foreign"]] for gpu in self.gpus()]
                self.stop()
                self.assertEqual(found, pids)

    def test_a_driver_that_does_not_work_is_not_taken_for_no_driver(self):
        lab = self.write("lab.yaml", "nodes: [{names: lab, gpus: 2}]")
        self.assertIn("Driver Not Loaded", self.refusal("--cluster", lab, **self.hardware()))


class Faults(GpuTest):
    def drained(self):
        return [gpu["index"] for gpu in self.gpus() if gpu["reason"]]

    def test_a_gpu_that_fails_is_drained_until_it_answers_again(self):
        self.show_row(4)
        self.serve_hardware()
        for code in (LOST, RESET_REQUIRED, UNKNOWN):
            with self.subTest(code):
                self.show_row(4, gpu1=f"error={code}")
                until(lambda: self.drained() == [1])
                self.assertIn(f"NVML error {code}", self.gpus()[1]["reason"])
                self.assertEqual(self.devices(3), "GPU-10,GPU-12,GPU-13")
                self.show_row(4)
                until(lambda: not self.drained())
                self.assertEqual(self.devices(4), "0,1,2,3")
        self.assertEqual(self.log.read_text().count("GPU 1 is drained: "), 3)
        self.assertEqual(self.log.read_text().count("GPU 1 is back in service"), 3)
        self.audit()

    def test_a_gpu_that_is_lost_from_the_start_is_named_wherever_one_looks(self):
        self.show_row(4, gpu0=f"error={LOST}")
        self.serve_hardware()
        self.assertEqual([gpu["type"] for gpu in self.gpus()], ["h100"] * 4)
        self.assertEqual(self.devices(3), "GPU-11,GPU-12,GPU-13")
        wide = self.submit("true", gpus=4)
        for told in (self.log.read_text(), self.mete("nodes").stdout, str(self.get("/v1/gpus")),
                     self.mete("why", wide).stdout,
                     self.mete("doctor", env=self.hardware()).stdout):
            self.assertIn("GPU is lost", told)
        self.assertIn("3 of 4", self.mete("nodes").stdout)
        self.assertIn('mete_gpus{state="unavailable"} 1\n', self.get("/metrics"))

    def test_one_query_that_fails_on_a_sound_gpu_drains_nothing(self):
        self.show_row(2, gpu0=f"load-error={UNKNOWN}")
        self.serve_hardware()
        self.assertEqual(self.devices(2), "0,1")

    def test_a_job_that_needs_the_failed_gpu_keeps_nobody_from_the_others(self):
        self.show_row(4, gpu2=f"error={LOST}")
        self.serve_hardware("nodes: [{names: lab, gpus: 4}]\nfair_share: {overdue: 1s}")
        wide = self.submit("true", gpus=4)
        overdue = self.job(wide)["submitted"] + 1.5
        until(lambda: self.get("/v1/status")["now"] > overdue)
        self.assertEqual(self.devices(3), "GPU-10,GPU-11,GPU-13")
        self.audit()

    def test_a_job_that_fails_with_its_gpu_resumes_on_another(self):
        self.show_row(4)
        self.serve_hardware()
        then = 'echo "$METE_GPU_UUIDS"; exit $((1 - METE_RESTART_COUNT))'
        jobs = [self.start_blocker(name, then, resumable=name != "fragile")
                for name in ("sturdy", "fragile", "faulty")]
        self.show_row(4, gpu0=f"error={LOST}", gpu1=f"error={LOST}")
        for name, job in zip(("sturdy", "fragile", "faulty"), jobs):
            self.write(name, "")
            self.wait(job)
        self.assertEqual([[run["outcome"] for run in self.job(job)["runs"]] for job in jobs],
                         [["lost", "completed"], ["lost"], ["failed"]])
        self.assertEqual(self.output(jobs[0]), "GPU-10\nGPU-13\n")
        self.assertIn("GPU is lost", self.mete("why", jobs[1]).stdout)

    def test_beside_a_gpu_in_mig_mode_the_others_go_by_uuid(self):
        self.show_row(3, gpu1="mig")
        self.serve_hardware()
        self.assertEqual(self.devices(2), "GPU-10,GPU-12")
        self.assertIn("MIG", self.gpus()[1]["reason"])
        self.stop()
        self.serve_hardware(CUDA_VISIBLE_DEVICES="2")
        self.assertEqual(self.devices(1), "GPU-12")


class VisibleDevices(GpuTest):
    def test_declared_gpus_are_those_that_the_variable_lists(self):
        for listed, expected in [("4,5", "4,5"), (" 5, 2,7,", "5,2"), ("3,1,-1,0", "3,1"),
                                 ("GPU-aa,GPU-bb", "GPU-aa,GPU-bb")]:
            with self.subTest(listed):
                self.serve(gpus=2, env={"CUDA_VISIBLE_DEVICES": listed})
                given = self.devices(2)
                self.stop()
                self.assertEqual(given, expected)

    def test_so_are_a_cluster_files(self):
        self.serve(gpus=None, cluster="nodes: [{names: lab, gpus: 2}]",
                   env={"CUDA_VISIBLE_DEVICES": "4,5"})
        self.start_blocker()
        self.restart()
        self.assertEqual(self.devices(1), "5")
        self.assertIn("lab:1 (device 5)", self.mete("nodes").stdout)

    def test_so_are_those_that_are_found_and_watched(self):
        self.show_gpus(f"10 L4 90 {os.getpid()}", "11 L4 0", "212 H100 7", "313 H100 0")
        for listed in ("2,3", "GPU-212,GPU-3"):
            with self.subTest(listed):
                self.serve_hardware(CUDA_VISIBLE_DEVICES=listed)
                found = [(gpu["uuid"], gpu["type"], gpu["utilization"]) for gpu in self.gpus()]
                given = self.devices(2)
                self.stop()
                self.assertEqual(found, [("GPU-212", "h100", 7), ("GPU-313", "h100", 0)])
                self.assertEqual(given, "2,3")

    def test_a_listed_gpu_that_is_lost_is_drained(self):
        self.show_row(4, gpu2=f"error={LOST}")
        self.serve_hardware(CUDA_VISIBLE_DEVICES="GPU-12,GPU-13")
        self.assertEqual(self.devices(1), "GPU-13")
        self.assertIn("lost", self.gpus()[0]["reason"])

    def test_a_list_that_leaves_a_doubt_is_refused(self):
        for listed, cause in [("4", "lists 1"), ("", "hides every"), ("-1", "hides every"),
                              ("4,4", "twice"), ("4-5", "not a GPU"), ("4,GPU-a", "mix")]:
            self.assertIn(cause, self.refusal("--gpus", 2, CUDA_VISIBLE_DEVICES=listed))
        self.show_row(4)
        for listed, cause in [("4", "0 to 3"), ("GPU-1", "several"), ("GPU-9", "no GPU of"),
                              ("0,GPU-10", "twice"), ("MIG-a", "whole GPUs")]:
            self.assertIn(cause, self.refusal(**self.hardware(CUDA_VISIBLE_DEVICES=listed)))
        lab = self.write("lab.yaml", "nodes: [{names: lab, gpus: 4}]")
        self.assertIn("lists 2", self.refusal("--cluster", lab, CUDA_VISIBLE_DEVICES="0,1"))
        self.serve(gpus=0, env={"CUDA_VISIBLE_DEVICES": ""})
