"""sacct's delimited output, as Slurm prints it and as people save it, through `mete convert`."""
import csv
import io
import re

import manual
from log_harness import LogTest

HEADER = ("JobID|User|Account|Partition|QOS|Constraints|State|Submit|Start|End|ElapsedRaw|"
          "TimelimitRaw|ReqTRES|AllocTRES|JobName")
FULL_HEADER = HEADER.replace("Submit", "AdminComment|Submit|Eligible")
T = 1700000000
PLAIN = dict(JobID=7, User="ann", Account="vision", Partition="gpu", QOS="", Constraints="",
             State="COMPLETED", Submit=T, Start=T + 60, End=T + 660, ElapsedRaw=600,
             TimelimitRaw=30, ReqTRES="cpu=8,gres/gpu=2,mem=64G,node=1",
             AllocTRES="billing=8,cpu=8,gres/gpu=2,mem=64G,node=1", JobName="train")


def dump(*rows, header=HEADER, delimiter="|", ending=""):
    """A header, and a row for each dictionary of what differs from the usual job."""
    names = header.split("|")
    table = [names] + [[str({**PLAIN, **row}.get(name, "")) for name in names] for row in rows]
    return "".join(delimiter.join(fields) + ending + "\n" for fields in table)


class EligibleTest(LogTest):
    def replay(self, *rows):
        """Each job's arrival, and the hours of GPU time that were wanted and not had."""
        log = dump(*({"JobID": i, "Eligible": T, **row} for i, row in enumerate(rows, 1)),
                   header=FULL_HEADER)
        self.write("log.txt", log)
        arrivals = [self.moment(job["submit"]) - T for job in self.jobs(log)]
        account, = self.mete_json("replay", "log.txt", "--gpus", 100, "--policy", "fifo", "--to",
                                  "2023-11-15T00:13:20Z")["policies"]["fifo"]["accounts"].values()
        return arrivals, round((account["owed_gpu_hours"] - account["got_gpu_hours"]), 2)

    def test_time_held_or_behind_a_dependency_is_no_wait(self):
        rows = dict(Eligible="Unknown"), dict(Eligible=T + 9999), {}, dict(Eligible=T + 50)
        self.assertEqual(self.replay(*rows)[0], [0, 0, 0, 50])
        self.assertIn("arrive when that ended: 1", self.notes)

    def test_nor_is_it_demand(self):
        waits = dict(State="PENDING", Start="Unknown", End="Unknown", ElapsedRaw=0, AllocTRES="")
        last = dict(Submit=T + 7200, Eligible=T + 7200, Start=T + 7200, End=T + 7800)
        self.assertEqual([self.replay({}, last, {**waits, "Eligible": when})[1]
                          for when in (T, T + 3600, "Unknown", T + 99999)], [4, 2, 0, 0])

    def test_metes_own_hold_is_a_wait(self):
        ended = dict(Eligible=T + 60, AdminComment="mete:pinned;NumNodes=1-1;ReqNodeList=")
        running = dict(Eligible=T + 60, State="RUNNING", End="Unknown")
        self.assertEqual(self.replay(ended, running, dict(Eligible=T + 30))[0], [0, 0, 30])

    def test_the_delimiter_is_still_found_in_each_free_text(self):
        row = dict(Constraints="a|b", AdminComment="c|d", JobName="e=1|f", Eligible=T)
        job = self.job(dump(row, header=FULL_HEADER))
        self.assert_has(job, features="a|b", name="e=1|f", duration="600")

    def test_eligible_can_stand_in_for_submit(self):
        job = self.job(dump(dict(Eligible=T + 5), header=HEADER.replace("Submit", "Eligible")))
        self.assertEqual(self.moment(job["submit"]), T + 5)


class FieldTest(LogTest):
    def test_every_field_of_a_job(self):
        job = self.job(dump(dict(Constraints="ib&nvme", ReqTRES="gres/gpu:a100=16,gres/gpu=16",
                                 AllocTRES="cpu=96,gres/gpu=16,mem=1.50T,node=2")))
        self.assert_has(job, id="7", name="train", user="ann", account="vision", partition="gpu",
                        features="ib&nvme", duration="600", time_limit="1800", gpus="16",
                        gpu_type="a100", cpus="96", nodes="2")
        self.assertEqual((self.moment(job["submit"]), self.moment(job["start"])), (T, T + 60))
        self.assertEqual(self.mebibytes(job["memory"]), 1572864)

    def test_scenario_20_typed_and_untyped_gpu_counts(self):
        forms = ["gres/gpu:x=4,gres/gpu=4", "gres/gpu:x=4", "cpu=4,mem=1G"]
        log = dump(*(dict(JobID=i, ReqTRES="", AllocTRES=form) for i, form in enumerate(forms, 1)))
        self.assertEqual([(job["id"], job["gpus"]) for job in self.jobs(log)],
                         [("1", "4"), ("2", "4")])
        self.assertIn("1 with no GPUs", self.notes)

    def test_measurements_are_not_counts_and_types_add_up(self):
        tres = "gres/gpu:1g.10gb=2,gres/gpu:a100=1,gres/gpumem=80G,gres/gpuutil=97,gres/shard=9"
        job = self.job(dump(dict(ReqTRES=tres, AllocTRES=tres)))
        self.assert_has(job, gpus="3", gpu_type="1g.10gb|a100")

    def test_the_allocated_type_binds_only_when_the_request_is_unknown(self):
        got = dict(AllocTRES="gres/gpu:h100=2,gres/gpu=2")
        self.assert_has(self.job(dump(got)), gpu_type="")
        self.assert_has(self.job(dump(got, header=HEADER.replace("ReqTRES|", ""))), gpu_type="h100")
        self.assertIn("GPU type that they got: 1", self.notes)

    def test_gres_fields_of_old_releases(self):
        header = "JobID|Submit|Start|End|NNodes|NCPUS|ReqMem|ReqGRES|AllocGRES"
        for asked, got, gpus in [("gpu:8", "7696487:8", "8"), ("PER_NODE:gpu:v100:3", "", "6"),
                                 ("PER_JOB:mic:1,gpu:5", "", "5"), ("PER_TASK:gpu", "gpu:4", "4"),
                                 ("", "gpu:k80:2,gpu:v100:2,gpu_mem:9", "4")]:
            with self.subTest(asked=asked, got=got):
                job = self.job(dump(dict(NNodes=2, NCPUS="1.50K", ReqMem="4Gn", ReqGRES=asked,
                                         AllocGRES=got), header=header))
                self.assert_has(job, gpus=gpus, nodes="2", cpus="1536")
                self.assertEqual(self.mebibytes(job["memory"]), 8192)
        self.refused(dump(dict(ReqGRES="PER_TASK:gpu:1"), header=header), ":2: ReqGRES:")

    def test_segments_that_divide_a_job(self):
        log = dump(*(dict(JobID=i, SegmentSize=size, AllocTRES="gres/gpu=24,node=6")
                     for i, size in enumerate([2, "", 0, 4, 8], 1)), header="SegmentSize|" + HEADER)
        self.assertEqual([job["segment"] for job in self.jobs(log)], ["2", "", "", "", ""])

    def test_time_limits(self):
        for column, value, seconds in [("Timelimit", "1-12:00:00", "129600"),
                                       ("Timelimit", "UNLIMITED", ""), ("Timelimit", "INVALID", ""),
                                       ("TimelimitRaw", "90", "5400"),
                                       ("TimelimitRaw", "Partition_Limit", "")]:
            with self.subTest(value=value):
                log = dump({column: value}, header=HEADER.replace("TimelimitRaw", column))
                self.assert_has(self.job(log), time_limit=seconds)

    def test_run_time_leaves_out_suspension(self):
        row = dict(Suspended="00:01:40", Elapsed="00:08:20")
        for times in ("Start|End|Suspended", "Start|Elapsed", "End|Elapsed|Suspended"):
            with self.subTest(times=times):
                job = self.job(dump(row, header=f"JobID|Submit|AllocTRES|{times}"))
                self.assertEqual((job["duration"], self.moment(job["start"])), ("500", T + 60))

    def test_dates_are_local_and_their_order_is_found(self):
        zone = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
        row = dict(Submit="2023-10-29T02:50:00", Start="2023-10-29T02:10:00", End="Unknown")
        job = self.job(dump(row), env=zone)
        self.assertEqual(self.moment(job["submit"]), 1698540600)
        self.assertEqual(self.moment(job["start"]), 1698540600 + 1200)
        self.assertIn("read as local time", self.notes)
        row = dict(Submit="12/11/2023 00:00", Start="13/11/2023 00:00", End="")
        self.assertEqual(self.moment(self.job(dump(row))["submit"]), 1699747200)

    def test_times_with_no_separators(self):
        job = self.job(dump(dict(Submit="20231114221320", Start="20231114221420", End="")))
        self.assertEqual((job["submit"], job["start"]), (str(T), str(T + 60)))

    def test_a_bad_value_is_named_with_its_line_and_column(self):
        for column, value in [("Submit", "Ystday 12:00"), ("Start", "1.7E+09"), ("JobID", "x"),
                              ("JobID", "1.2E+07"), ("ElapsedRaw", "-5"), ("ElapsedRaw", "inf"),
                              ("AllocTRES", "gres/gpu=four"), ("AllocTRES", "gres/gpu=1e30"),
                              ("AllocTRES", "gpu"), ("TimelimitRaw", "soon")]:
            with self.subTest(column=column, value=value):
                self.refused(dump({}, {column: value}, {column: value}), f"log:3: {column}: ")
                self.left_out(dump({}, {column: value}, dict(JobID=9)), ["7", "9"],
                              f"log:3: {column}: ")

    def test_a_negative_elapsed_time_costs_its_row(self):
        rows = [dict(JobID=i, Elapsed="-0:00:09" if i == 1 else "00:10:00") for i in (1, 2, 3)]
        self.left_out(dump(*rows, header=HEADER.replace("ElapsedRaw", "Elapsed")), ["2", "3"],
                      "log:2: Elapsed: ")

    def test_a_fault_that_many_rows_share_is_the_files(self):
        def log(odd, rows):
            return dump(*(dict(JobID=i, ElapsedRaw=-1 if i < odd else 9) for i in range(rows)))
        self.assertEqual(len(self.jobs(log(10, 20))), 10)
        self.assertEqual(len(self.jobs(log(20, 400))), 380)
        self.refused(log(21, 400), "log:2: ElapsedRaw: ", "21 of 400 rows")

    def test_a_thousands_point_is_never_read_as_a_fraction(self):
        for column in "ElapsedRaw", "TimelimitRaw", "NCPUS":
            with self.subTest(column):
                row = {"NCPUS": 8, "AllocTRES": "gres/gpu=2", column: "2.000"}
                self.refused(dump(row, header="NCPUS|" + HEADER),
                             f"log:2: {column}: ", "thousands separator")

    def test_thousands_separators(self):
        for elapsed in ("3,984", "3.984", "3 984", "3984.0"):
            with self.subTest(elapsed):
                self.assert_has(self.job(dump(dict(ElapsedRaw=elapsed))), duration="3984")

    def test_the_column_option_is_said_to_be_ignored(self):
        self.write("log", dump({}))
        said = self.mete("convert", "log", "--column", "gpus=cards").stderr
        self.assertIn("--column is ignored, since the file is sacct", said)


class RecordTest(LogTest):
    def test_steps_arrays_components_and_jobs_that_wait(self):
        waiting = dict(State="PENDING", Start="Unknown", End="Unknown", ElapsedRaw=0, AllocTRES="")
        log = dump(dict(JobID="12_3"), dict(JobID="12_3.batch"), dict(JobID="12_3.0"),
                   dict(waiting, JobID="12_[4-100%4]"), dict(JobID="13+0"), dict(JobID="13+1"),
                   dict(JobID="13+1.0"), dict(waiting, JobID=14, State="CANCELLED by 5",
                                              Start="None"),
                   dict(JobID=15, State="RUNNING", End="Unknown"))
        self.assertEqual([job["id"] for job in self.jobs(log)], ["12_3", "13+0", "13+1", "15"])
        self.assertIn("3 job steps", self.notes)
        self.assertIn("2 never started", self.notes)
        self.assertIn("their time so far: 1", self.notes)

    def test_attempts_are_numbered_and_follow_each_other(self):
        second = dict(Start=T + 900, End=T + 1000, ElapsedRaw=100)
        jobs = self.jobs(dump(second, dict(State="REQUEUED")))
        self.assertEqual({job["id"]: self.moment(job["submit"]) for job in jobs},
                         {"7": T, "7#2": T + 660})

    def test_overlapping_dumps_keep_the_later_view_of_a_run(self):
        early = dump(dict(State="RUNNING", End="Unknown", ElapsedRaw=5), dict(JobID=8))
        late = dump({}, dict(JobID=8), header="JobID|Submit|Start|End|AllocTRES")
        jobs = self.jobs(early + "\nSecond week\n" + late)
        self.assertEqual(sorted((job["id"], job["duration"]) for job in jobs),
                         [("7", "600"), ("8", "600")])
        self.assertIn("2 repeated", self.notes)
        self.assertNotIn("still running", self.notes)

    def test_a_running_job_counts_though_the_dump_has_no_elapsed_time(self):
        running = dict(State="RUNNING", End="Unknown")
        for state in ("|State", ""):
            header = "JobID|Submit|Start|End|AllocTRES" + state
            jobs = self.jobs(dump(running, dict(running, JobID=8), dict(JobID=8),
                                  dict(JobID=9, End=T + 1060), header=header))
            self.assertEqual([(job["id"], job["duration"]) for job in jobs],
                             [("7", "1000"), ("8", "600"), ("9", "1000")])
            self.assertIn("their time so far: 1", self.notes)

    def test_one_id_on_two_clusters_is_two_jobs(self):
        jobs = self.jobs(dump(dict(Cluster="a"), dict(Cluster="b"), header="Cluster|" + HEADER))
        self.assertEqual([self.moment(job["submit"]) for job in jobs], [T, T])
        self.assertIn("2 clusters", self.notes)


class LayoutTest(LogTest):
    MIDDLE = "JobID|JobName|User|State|Submit|Start|End|AllocTRES"

    def test_scenario_19_delimiter_in_a_job_name(self):
        for header in (HEADER, self.MIDDLE, "JobName|JobID|Submit|Start|End|User|AllocTRES"):
            for name in ("a|b", "|", "1|2|3", "|" * 30):
                with self.subTest(header=header, name=name):
                    job = self.job(dump(dict(JobName=name), header=header))
                    self.assert_has(job, name=name, id="7", user="ann", gpus="2", duration="600")

    def test_scenario_19_in_both_name_and_constraints(self):
        job = self.job(dump(dict(JobName="x|y", Constraints="a100|h100")))
        self.assert_has(job, name="x|y", features="a100|h100", partition="gpu")

    def test_scenario_19_a_row_with_two_readings_is_reported_by_line(self):
        row = dict(JobID=8, JobName="a|b", Comment="c")
        self.left_out(dump({}, row, header="JobID|JobName|User|Comment|Submit|Start|End|AllocTRES"),
                      ["7"], "log:3: User: ", "more than one way")
        jobs = self.jobs(dump({}, row, header="JobID|JobName|Comment|Submit|Start|End|AllocTRES"))
        self.assertEqual([job["name"] for job in jobs], ["train", ""])
        self.assertIn("log:3: the job's name", self.notes)

    def test_line_breaks_in_free_text(self):
        for header, ending in [(HEADER, ""), (HEADER, "|"), (self.MIDDLE, "")]:
            for name in ("a\nb", "a|b\n\nc|d"):
                with self.subTest(header=header, ending=ending, name=name):
                    jobs = self.jobs(dump(dict(JobName=name), dict(JobID=8, JobName=name),
                                          header=header, ending=ending))
                    self.assertEqual([job["name"] for job in jobs], [name, name])

    def test_a_damaged_row_never_swallows_another(self):
        for header in (HEADER, self.MIDDLE):
            top, one, two, three = dump({}, dict(JobID=8), dict(JobID=9), header=header).split()
            for length in (1, 9, 30):
                with self.subTest(header=header, length=length):
                    self.left_out("\n".join([top, one, two[:length], three]), ["7", "9"],
                                  "log:3: ", "fields")
                    self.left_out("\n".join([top, one, three, two[:length], two[:length]]),
                                  ["7", "9"], "log:4: ", count=2)
        self.refused(dump(dict(User="a|b"), header="JobID|User|Submit|Start|End|AllocTRES"),
                     "log:2: ", "7 fields")

    def test_a_stray_line_costs_no_row(self):
        top, one, two = dump({}, dict(JobID=8), header=self.MIDDLE).split()
        self.left_out("\n".join([top, one, "sacct: error: timed out", two]), ["7", "8"], "log:3: ")
        self.assertEqual(self.jobs(f"```text\n{dump({})}```\n"), self.jobs(dump({})))

    def test_any_delimiter_order_and_letter_case(self):
        rows = [dict(JobName='"lr=0.1, big'), dict(JobID=8)]
        clean = self.jobs(dump(*rows))
        backwards = "|".join(reversed(HEADER.split("|")))
        for delimiter in ("|", "|#", "||", ";", "\t", ",", "\x1f", "§"):
            for header, ending in [(HEADER, ""), (HEADER, delimiter), (backwards, "")]:
                with self.subTest(delimiter=delimiter, header=header, ending=ending):
                    log = dump(*rows, header=header, delimiter=delimiter, ending=ending)
                    top, rest = log.split("\n", 1)
                    self.assertEqual(self.jobs(f"GPU jobs\n\n{top.lower()}\n\n{rest}\n"), clean)

    def test_a_dump_saved_by_a_spreadsheet(self):
        name = 'a, "b";\nc'
        clean = self.jobs(dump(dict(JobName=name)))
        names = HEADER.split("|")
        rows = [{**PLAIN, "JobName": name}, {**PLAIN, "User": ""}]  # step 7.0, saved as 7
        for delimiter in ",;\t":
            for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
                with self.subTest(delimiter=delimiter, quoting=quoting):
                    out = io.StringIO()
                    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(
                        [names, [""] * len(names)] + [[row[n] for n in names] for row in rows])
                    self.assertEqual(self.jobs(out.getvalue().encode("utf-16")), clean)
                    self.assertIn("1 job step", self.notes)


class AdviceTest(LogTest):
    def test_output_that_cannot_be_read_gets_the_documented_command(self):
        (command,) = set(re.findall(r"SLURM_TIME_FORMAT=.*JobName", manual.whole_text()))
        self.assertTrue(command.endswith(FULL_HEADER.replace("|", ",")))
        fixed = "JobID     JobName \n------- --------- \n7           train \n"
        self.refused(fixed, "fixed columns", command)
        self.refused(dump({}).split("\n", 1)[1], "no header", command)
        self.refused(dump(), "no jobs", command)
        self.refused(dump(dict(JobID="7.0")), "every row is a job step", command)
        self.refused(dump({}, header="JobID|JobName|State"), "lacks Submit, Elapsed", command)

    def test_no_gpu_counts(self):
        for log, cause in [(dump(dict(ReqTRES="cpu=1", AllocTRES="cpu=1")), "1 that ran"),
                           (dump({}, header="JobID|Submit|Start|End"), "lacks AllocTRES")]:
            self.refused(log, "no GPU jobs were found", "AccountingStorageTRES", cause)

    def test_another_table_with_slurm_like_names_is_not_taken_for_sacct(self):
        job = self.job("job_id,submit,duration,gpus,nnodes\n1,0,60,4,1\n")
        self.assert_has(job, duration="60", gpus="4")
