"""Parts of a GPU, by a cluster file's `split` and by MIG."""
import csv
import json
import os

from harness import MeteTest
from live_harness import until
from test_serve_gpus import GpuTest

LAB = "nodes: [{names: lab, gpus: 3, split: {gpus: 2, ways: 4}}]\n"


class Replay(MeteTest):
    def starts(self, cluster, sizes):
        self.write("lab.yaml", cluster)
        self.write("jobs.csv", "id,submit,duration,gpus\n"
                   + "".join(f"{i},0,100,{size}\n" for i, size in enumerate(sizes)))
        self.mete("replay", "jobs.csv", "--cluster", "lab.yaml", "--policy", "mete",
                  "--schedule", "out.csv")
        self.mete("verify", "jobs.csv", "out.csv", "--cluster", "lab.yaml")
        with open(self.folder / "out.csv") as schedule:
            return sorted(int(row["start"]) for row in csv.DictReader(schedule))

    def test_quarters_share_the_split_gpus_and_whole_jobs_keep_off_them(self):
        self.assertEqual(self.starts(LAB, [0.25] * 8 + [0.1]), [0] * 8 + [100])
        self.assertEqual(self.starts(LAB, [1, 0.5, 0.25]), [0, 0, 100])
        self.assertEqual(self.starts("nodes: [{names: lab, gpus: 2}]", [0.25] * 3), [0, 0, 100])

    def test_caps_scores_and_reports_count_a_quarter_as_a_quarter(self):
        self.write("lab.yaml", LAB + "accounts: {a: {share: 1, max_gpus: 1}, b: 1}")
        self.write("jobs.csv", "id,submit,duration,gpus,account\n9,0,7200,1,b\n"
                   + "".join(f"{i},0,3600,0.25,a\n" for i in range(6)))
        files = ["jobs.csv", "--cluster", "lab.yaml", "--schedule", "out.csv", "--json"]
        replay = json.loads(self.mete("replay", *files, "--policy", "mete").stdout)
        scores = replay["policies"]["mete"]
        self.assertEqual((replay["cluster"]["gpus"], replay["input"]["gpu_hours"]), (3, 3.5))
        self.assertAlmostEqual(scores["occupancy"], 3.5 / 6, 3)
        self.assertAlmostEqual(scores["idle"]["no_demand"], 2 / 6, 3)
        self.assertAlmostEqual(scores["wait_s"]["mean"], 2 * 3600 / 7, 0)
        self.assertEqual([scores["accounts"]["a"][f"{key}_gpu_hours"] for key in ("owed", "got")],
                         [2, 1.5])
        report = json.loads(self.mete("report", *files).stdout)
        self.assertEqual([report["total"][f"{key}gpu_hours"] for key in ("budget_", "wanted_", "")],
                         [6, 4, 3.5])
        self.mete("verify", "jobs.csv", "out.csv", "--cluster", "lab.yaml")
        self.write("out.csv", "job,start,end,gpus,placement,outcome\n9,0,7200,1,lab:0,completed\n"
                   + "".join(f"{i},0,3600,1,lab:{i + 1},completed\n" for i in range(6)))
        faults = self.mete("verify", "jobs.csv", "out.csv", "--cluster", "lab.yaml", status=1)
        self.assertIn("to 1.25 GPUs, above its max_gpus of 1", faults.stdout + faults.stderr)

    def test_an_allocation_lasts_four_times_as_long_for_quarters(self):
        self.write("lab.yaml", LAB + "accounts: {a: {share: 1, allocation: {gpu_hours: 1}}}")
        self.write("jobs.csv", "submit,duration,gpus,account\n"
                   + "".join(f"{3600 * i},3600,0.25,a\n" for i in range(7)))
        replay = self.mete("replay", "jobs.csv", "--cluster", "lab.yaml", "--policy", "mete",
                           "--json")
        account = json.loads(replay.stdout)["policies"]["mete"]["accounts"]["a"]
        self.assertEqual((account["got_gpu_hours"], account["unallocated_gpu_hours"]), (1, 0.5))

    def test_gpus_kept_for_debugging_are_whole_ones(self):
        cluster = LAB.replace("gpus: 3", "gpus: 4") + "debug: {gpus: 1}"
        self.assertEqual(self.starts(cluster, [0.25] * 8 + [1, 1]), [0] * 9 + [100])

    def test_a_faulty_split_is_refused_with_its_place(self):
        self.write("jobs.csv", "submit,duration,gpus\n0,1,1\n")
        for split, cause in [("{gpus: 4, ways: 4}", "only 3 GPUs"), ("{gpus: 1, ways: 1}", "2"),
                             ("{gpus: 1}", "ways"), ("{gpus: 1, way: 2}", "ways"), ("4", "map")]:
            self.write("lab.yaml", f"nodes: [{{names: lab, gpus: 3, split: {split}}}]")
            told = self.mete("replay", "jobs.csv", "--cluster", "lab.yaml", status=2).stderr
            self.assertRegex(told, f"lab.yaml:1.*{cause}")
        self.write("lab.yaml", "nodes:\n- {names: a, gpus: 1, split: {gpus: 1, ways: 2}}\n"
                               "- {names: b, gpus: 1, split: {gpus: 1, ways: 4}}\n")
        told = self.mete("replay", "jobs.csv", "--cluster", "lab.yaml", status=2).stderr
        self.assertRegex(told, "lab.yaml:3.*2 ways")


class Split(GpuTest):
    def submit_flags(self, gpus, script="echo $CUDA_VISIBLE_DEVICES"):
        done = self.mete("submit", "--gpus", gpus, "--", "sh", "-c", script)
        return int(done.stdout), done.stderr

    def test_four_quarters_share_a_device(self):
        self.serve(gpus=3, cluster=LAB)
        then = "echo $CUDA_VISIBLE_DEVICES"
        jobs = [self.start_blocker(f"go{i}", then, gpu_milli=250) for i in range(5)]
        self.restart()
        self.assertIn("0.25", self.mete("queue").stdout)
        self.assertRegex(self.mete("nodes").stdout, r"lab:5 \(device 2\) +1/4")
        self.write("cluster.yaml", LAB.replace("ways: 4", "ways: 2"))
        self.assertIn("split differently", self.mete("reload", status=2).stderr)
        for i, job in enumerate(jobs):
            self.write(f"go{i}", "")
            self.wait(job)
        self.assertEqual("".join(map(self.output, jobs)).split(), ["1", "1", "1", "1", "2"])
        self.assertIn(",0.25", self.mete("history").stdout)
        self.audit()

    def test_a_quarter_is_charged_a_quarter(self):
        self.serve(gpus=3, cluster=LAB)
        job, warning = self.submit_flags("0.25", "sleep 0.5")
        run = self.wait(job)["runs"][0]
        charged = self.get("/v1/shares")["accounts"][0]["gpu_hours"] * 3600
        self.assertAlmostEqual(charged / (run["end"] - run["start"]), 0.25, 2)
        self.assertNotIn("whole", warning)
        report = self.get("/v1/report")
        self.assertEqual(report["gpus"], 3)
        self.assertAlmostEqual(report["total"]["gpu_hours"] * 3600, charged, delta=0.01)

    def test_a_cap_of_one_gpu_admits_four_quarters(self):
        self.serve(gpus=3, cluster=LAB + "limits: {max_gpus_per_user: 1}")
        for i in range(4):
            self.start_blocker(f"go{i}", gpu_milli=200)
        fifth = self.submit("true", gpu_milli=200)
        self.restart()
        self.assertEqual((self.job(fifth)["state"], self.job(fifth)["gpus"]), ("pending", 0.25))
        account = self.get("/v1/shares")["accounts"][0]
        self.assertEqual((account["running_gpus"], account["waiting_gpus"]), (1, 0.25))
        self.assertEqual(self.get("/v1/gpus")["gpus"]["held"], 1)
        self.write("go0", "")
        self.wait(fifth)
        self.audit()

    def test_what_no_part_can_hold_gets_a_whole_gpu(self):
        self.serve(gpus=3, cluster=LAB)
        job, warning = self.submit_flags("0.5")
        self.wait(job)
        self.assertEqual(self.output(job), "0\n")
        self.assertIn("takes a whole one", warning)
        for faulty in ("1.5", "0.0", "0.25-1", "0."):
            self.mete("submit", "--gpus", faulty, "--", "true", status=2)
        self.offer("true", gpus=2, status=400)
        self.offer("true", gpus=0, gpu_milli=250, status=400)

    def test_a_job_over_its_part_of_the_memory_is_flagged_and_its_neighbour_is_not(self):
        self.show_row(3)
        self.serve("--idle-after", "15s", gpus=None, cluster=LAB, env=self.hardware())
        jobs = [self.submit(f"echo $$ > pid{i}; exec sleep 600", gpu_milli=250) for i in range(2)]
        files = [self.folder / f"pid{i}" for i in range(2)]
        until(lambda: all(each.exists() and each.read_text() for each in files))
        greedy, modest = (int(each.read_text()) for each in files)
        self.show_row(3, gpu1=f"memory=15000 {greedy} {greedy} {modest}")
        until(lambda: self.job(jobs[0])["runs"][0]["over_gpu_part"])
        self.assertFalse(self.job(jobs[1])["runs"][0]["over_gpu_part"])
        self.assertFalse(any(gpu["foreign"] for gpu in self.gpus()))
        self.assertIn("over its part", self.mete("show", jobs[0]).stdout)
        self.assertRegex(self.mete("why", jobs[0]).stdout, r"30000 MiB[\s\S]*20480\s+MiB")


class Mig(GpuTest):
    def setUp(self):
        super().setUp()
        self.show_row(3, gpu0=f"mig=3 mig=1 {os.getpid()} mig=1")

    def test_instances_are_types_that_a_job_must_name(self):
        self.serve_hardware()
        self.assertEqual([(gpu["type"], gpu["uuid"], bool(gpu["foreign"])) for gpu in self.gpus()],
                         [("h100", "GPU-11", False), ("h100", "GPU-12", False),
                          ("1g.10gb", "MIG-10-2", True), ("1g.10gb", "MIG-10-3", False),
                          ("3g.30gb", "MIG-10-1", False)])
        job = self.submit("echo $CUDA_VISIBLE_DEVICES", gpu_type="1g.10gb")
        self.wait(job)
        self.assertEqual(self.output(job), "MIG-10-3\n")
        self.assertEqual(self.devices(2), "GPU-11,GPU-12")
        self.offer("true", gpus=3, status=400)
        self.show_row(3, gpu0="mig")
        until(lambda: "no longer exists" in (self.gpus()[4]["reason"] or ""))
        self.audit()

    def test_a_cluster_file_cannot_pass_an_instance_off_as_a_gpu(self):
        lab = self.write("lab.yaml", "nodes: [{names: lab, gpus: 3}]")
        self.assertIn("{h100: 2, 1g.10gb: 1}", self.refusal("--cluster", lab, **self.hardware()))
        self.serve_hardware("nodes: [{names: lab, gpus: {h100: 2, 1g.10gb: 2}}]")
        self.assertEqual(len(self.gpus()), 4)
