"""`sacct --json` in the shapes that its releases print."""
import json

from log_harness import LogTest

T = 1700000000


def wrapped(number=0, set=True, infinite=False):
    return {"set": set, "infinite": infinite, "number": number}


def entry(time=None, **members):
    """A job as Slurm 22.05 prints it."""
    tres = [{"type": "cpu", "name": None, "count": 8}, {"type": "mem", "name": None, "count": 4096},
            {"type": "energy", "name": None, "count": 2**64 - 2},
            {"type": "node", "name": None, "count": 2}, {"type": "gres", "name": "gpu", "count": 4},
            {"type": "gres", "name": "gpumem", "count": 80000}]
    typed = {"type": "gres", "name": "gpu:a100", "count": 4}
    return {"job_id": 7, "name": 'a "}" \\', "user": "ann", "account": "vision", "partition": "gpu",
            "qos": "high", "constraints": "ib", "array": {"job_id": 0, "task_id": None},
            "het": {"job_id": 0, "job_offset": None}, "state": {"current": "COMPLETED"},
            "steps": [], "tres": {"allocated": tres + [typed], "requested": tres},
            "time": {"submission": T, "eligible": T, "start": T + 60, "end": T + 660,
                     "elapsed": 600, "suspended": 0, "limit": 30, **(time or {})}, **members}


def dump(*jobs, **members):
    return json.dumps({"meta": {"jobs": "]"}, "errors": [], "jobs": jobs, **members}, indent=1)


class SacctJsonTest(LogTest):
    def test_every_field_of_a_job(self):
        job = self.job(dump(entry(steps=[{"time": {}}, {}])))
        self.assert_has(job, id="7", name='a "}" \\', user="ann", account="vision", gpus="4",
                        gpu_type="", partition="gpu", features="ib", cpus="8", nodes="2",
                        duration="600", time_limit="1800", qos="high")
        self.assertEqual((self.moment(job["submit"]), self.moment(job["start"])), (T, T + 60))
        self.assertEqual(self.mebibytes(job["memory"]), 4096)
        self.assertIn("2 job steps", self.notes)

    def test_releases_agree(self):
        newer = entry({"limit": wrapped(30), "start": wrapped(T + 60)},
                      state={"current": ["COMPLETED"]},
                      array={"job_id": 0, "task_id": wrapped(set=False)})
        start_misprinted_by_21_08 = entry({"start": T})
        for other in (newer, start_misprinted_by_21_08):
            self.assertEqual(self.job(dump(other)), self.job(dump(entry())))

    def test_a_job_arrives_when_it_is_eligible_unless_mete_held_it(self):
        for comment, arrival in (None, T + 30), ("mete:pinned", T):
            job = self.job(dump(entry({"eligible": T + 30}, comment={"administrator": comment})))
            self.assertEqual(self.moment(job["submit"]), arrival)

    def test_segments(self):
        jobs = self.jobs(dump(*(entry(job_id=i, segment_size=size)
                                for i, size in enumerate([2, 0, 2**16 - 2], 1))))
        self.assertEqual([job["segment"] for job in jobs], ["2", "", ""])

    def test_ways_to_have_no_limit(self):
        for limit in (None, 2**32 - 1, -1, "Infinity", wrapped(set=False, infinite=True)):
            with self.subTest(limit=limit):
                self.assert_has(self.job(dump(entry({"limit": limit}))), time_limit="")

    def test_arrays_components_attempts_and_jobs_that_wait(self):
        jobs = self.jobs(dump(
            entry(job_id=21, array={"job_id": 20, "task_id": wrapped(0)}),
            entry(job_id=31, het={"job_id": 30, "job_offset": 1}),
            entry({"start": 0, "end": 0, "elapsed": 0}, job_id=40, state={"current": ["PENDING"]}),
            entry(), entry({"start": T + 700, "end": 0}, state={"current": ["RUNNING"]})))
        self.assertEqual([job["id"] for job in jobs], ["20_0", "30+1", "7", "7#2"])
        self.assertIn("1 never started", self.notes)
        self.assertIn("their time so far: 1", self.notes)

    def test_dumps_end_to_end_and_a_bare_list(self):
        jobs = self.jobs(dump(entry()) + "\n" + json.dumps([entry(), entry(job_id=8)]))
        self.assertEqual([job["id"] for job in jobs], ["7", "8"])

    def test_what_is_not_parsed_may_be_huge_and_need_not_be_utf8(self):
        log = dump(entry(script="é" * 400000 + "?", name="a?")).encode().replace(b"?", b"\xff")
        self.assert_has(self.job(log), gpus="4")

    def test_an_error_from_sacct_is_passed_on(self):
        self.job(dump(entry(), errors=[{"error": "Query timed out"}]))
        self.assertIn("Query timed out", self.notes)

    def test_an_odd_job_costs_only_itself(self):
        good = json.dumps(entry())
        for bad, cause in [(json.dumps(entry({"end": "soon"})), "job 7: time.end: "),
                           (good.replace('"count": 4}', '"count": 1.5}'), "job 7: gres/gpu: "),
                           (good.replace('"ann"', "ann").replace('"ib"', r'"\q"'), "not JSON"),
                           ("null", "job_id"), ('{"job_id": 7}', "not from sacct"),
                           ("{}", "job_id")]:
            with self.subTest(cause=cause):
                self.left_out('{"jobs": [\n' + bad + ",\n" + good + "]}", ["7"], "log:2: ", cause)
                self.refused('{"jobs": [\n' + bad + "]}", "log:2: ", cause)

    def test_numbers_may_be_text(self):
        self.assert_has(self.job(dump(entry({"elapsed": "600"}, job_id="7"))), id="7",
                        duration="600")

    def test_faults_of_the_outline_have_a_place(self):
        good = json.dumps(entry())
        for bad, cause in [(good.replace('"user":', '"user"'), "a colon"),
                           (good[:150], "cut short"),
                           ('{"x": [}', "bracket"), ('{"x": ' + "[" * 100000, "nested"),
                           (json.dumps(entry(name="x" * 2**21)), "longer than"),
                           (good + "]} x", "its end")]:
            with self.subTest(cause=cause):
                self.refused('{"jobs": [\n' + good + ",\n" + bad, "log:3: ", cause)
        self.refused('{"nodes": []}', "log:1: ", '"jobs"')
