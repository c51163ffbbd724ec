"""How busy each job's GPUs were, from the steps of a sacct dump."""
import json
import re

import manual
from log_harness import LogTest

HEAD = "JobID|User|State|Submit|Start|ElapsedRaw|AllocTRES"


def job(number, gpus, state="COMPLETED", tres="gres/gpu"):
    return f"{number}|ann|{state}|1700000000|1700000000|1000|{tres}={gpus}"


def step(name, seconds, percent):
    usage = "" if percent is None else f"gres/gpumem=9M,gres/gpuutil={percent},"
    return f"{name}||COMPLETED|1700000000|1700000000|{seconds}|cpu=1|cpu=00:00:11,{usage}mem=1K"


class Usage(LogTest):
    def busy(self, columns, *rows):
        width = f"{HEAD}|{columns}".count("|")
        padded = [row + "|" * (width - row.count("|")) for row in rows]
        return self.busy_in("\n".join([f"{HEAD}|{columns}", *padded, ""]))

    def busy_in(self, log):
        return {row["id"]: row.get("gpu_busy_percent", "") for row in self.jobs(log)}

    def test_steps_count_for_their_time_and_their_part_of_the_gpus(self):
        self.assertEqual(self.busy(
            "TRESUsageInTot",
            job(1, 4), step("1.batch", 1000, 375), step("1.extern", 1000, 0),
            job(2, 2), step("2.batch", 1000, 0), step("2.0", 250, 200), step("2.1", 500, 50),
            job(3, 1), step("3.batch", 1000, 0),
            job(4, 1), step("4.batch", 1000, 90), step("4.0", 1000, 90),
            job(5, 32), step("5.0", 1000, "1.50K")),
            {"1": "93.75", "2": "37.5", "3": "0", "4": "100", "5": "48"})

    def test_what_slurm_did_not_measure_is_unknown(self):
        self.assertEqual(self.busy(
            "TRESUsageInTot",
            job(1, 1), step("1.batch", 1000, 80),
            job(2, 1), step("2.batch", 1000, None), step("2.extern", 1000, 0),
            job(3, 1, "RUNNING"), step("3.0", 10, 50),
            job(4, 1, tres="gres/gpu:a100_1g.5gb"), step("4.batch", 1000, 0),
            job(5, 1), step("6.batch", 1000, 70),
            job(7, 1), step("7.batch", 1000, "many")),
            {"1": "80", "2": "", "3": "", "4": "", "5": "", "7": ""})

    def test_a_site_that_reads_no_gpu_is_not_taken_for_idle(self):
        self.assertEqual(self.busy("TRESUsageInTot", job(1, 1), step("1.batch", 1000, 0)),
                         {"1": ""})
        self.assertIn("AutoDetect", self.notes)

    def test_a_figure_for_each_task_needs_their_number(self):
        rows = [job(1, 2), step("1.batch", 1000, 150), job(2, 4), step("2.0", 1000, 60)]
        self.assertEqual(self.busy("TRESUsageInAve", *rows), {"1": "75", "2": ""})
        rows[-1] += "|2"
        self.assertEqual(self.busy("TRESUsageInAve|NTasks", *rows), {"1": "75", "2": "30"})

    def test_json(self):
        def used(name, seconds, percent):
            figure = [{"type": "gres", "name": "gpuutil", "id": 1003, "count": percent}]
            return {"time": {"elapsed": seconds, "total": {"seconds": 5}}, "step": {"name": name},
                    "tres": {"requested": {"max": [], "total": figure}, "consumed": {"total": []}}}

        def ran(number, *steps):
            return {"steps": steps, "job_id": number,
                    "time": {"submission": 1700000000, "start": 1700000001, "elapsed": 1000},
                    "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 2}]}}
        jobs = [ran(1, used("batch", 1000, 20), used("python", 500, 160)),
                ran(2, used("extern", 1000, 0)), ran(3)]
        self.assertEqual(self.busy_in(json.dumps({"jobs": jobs})), {"1": "50", "2": "", "3": ""})

    def test_the_column_of_a_workload(self):
        head = "submit;duration;gpus;gpu_busy_percent\n"
        self.assertEqual(self.busy_in(head + "0;9;1;12,5\n0;9;1;40%\n0;9;1;\n"),
                         {"1": "12.5", "2": "40", "3": ""})
        self.refused(head + "0;9;1;140\n", "log:2", "from 0 to 100")

    def test_the_manuals_fields_give_a_report(self):
        (fields,) = set(re.findall(r"sacct .* -o (\S+TRESUsageInTot)", manual.whole_text()))
        ran = {"JobID": 1, "User": "ann", "Account": "a", "State": "COMPLETED", "ElapsedRaw": 7200,
               "Submit": 1700000000, "Start": 1700000000, "End": 1700007200,
               "AllocTRES": "gres/gpu=2"}
        batch = {**ran, "JobID": "1.batch", "User": "", "TRESUsageInTot": "gres/gpuutil=50"}
        rows = [[str(row.get(field, "")) for field in fields.split(",")] for row in (ran, batch)]
        self.write("log", "".join("|".join(row) + "\n" for row in [fields.split(","), *rows]))
        found = self.mete_json("report", "log")
        self.assertEqual((found["rows"][0]["utilization"], found["total"]["idle_gpu_hours"]),
                         (0.25, 3))
        self.assertIn("peak", found["notes"][-1])
