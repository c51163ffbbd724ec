"""Scores that can be quoted: their period, the demand and waits in them, and their notes."""
import csv
import html
import random
import re
from datetime import datetime, timezone

from harness import OPTIMISED, SHARED, MeteTest, needs_shared

HOUR, DAY = 3600, 86400
T = 1767571200  # Monday 2026-01-05, 00:00 UTC
TWO_TEAMS = "nodes: [{names: n, gpus: 8}]\naccounts: {a: 1, b: 1}\n"


def date(when):
    return f"{datetime.fromtimestamp(when, timezone.utc):%Y-%m-%dT%H:%M:%S}"


def ran(name, submit, start, length, gpus, account="a", state="COMPLETED"):
    return name, account, state, submit, start, start + length, length, f"gres/gpu={gpus}"


def waited(name, submit, gpus, account="b", gave_up=None):
    state = "CANCELLED by 7" if gave_up else "PENDING"
    return name, account, state, submit, "None", gave_up or "Unknown", 0, f"gres/gpu={gpus}"


def full_days(days=10):
    """Eight GPUs that never rest: seven jobs at a time, beside one that began 90 days before."""
    return [ran(1, T - 90 * DAY, T - 90 * DAY, (90 + days) * DAY, 1)] + [
        ran(100 + 10 * hour + lane, T + hour * HOUR, T + hour * HOUR, 6 * HOUR, 1, "ab"[lane % 2])
        for hour in range(0, 24 * days, 6) for lane in range(7)]


class ScoresTest(MeteTest):
    def dump(self, records):
        self.write("site.yaml", TWO_TEAMS)
        self.write("dump.txt", "JobID|Account|State|Submit|Start|End|ElapsedRaw|ReqTRES\n" +
                   "".join("|".join(map(str, record)) + "\n" for record in records))
        return "dump.txt", "--cluster", "site.yaml"

    def runs(self, *inputs, policy="mete"):
        """Each job's runs, in a schedule that `verify` passes and scores alike."""
        ours = self.mete_json("replay", *inputs, "--policy", policy, "--schedule", "s.csv")
        self.assertEqual(self.mete_json("verify", *inputs, "s.csv")["scores"],
                         ours["policies"][policy])
        found = {}
        for row in csv.DictReader((self.folder / "s.csv").read_text().splitlines()):
            found.setdefault(row["job"], []).append((int(row["start"]), int(row["end"])))
        return found

    def page(self, *arguments):
        self.mete(*arguments, "--report", "page.html")
        return html.unescape((self.folder / "page.html").read_text())


class Period(ScoresTest):
    def test_an_old_job_does_not_stretch_the_period(self):
        result = self.mete_json("replay", *self.dump(full_days()))
        self.assertEqual({scores["occupancy"] for scores in result["policies"].values()}, {1})
        self.assertEqual(result["period"], {"from": T, "to": T + 10 * DAY - 6 * HOUR})
        self.assertIn("sacct -S", " ".join(result["assumptions"]))

    def test_nor_does_one_that_was_held_all_that_time(self):
        records = full_days()[1:] + [ran(1, T - 90 * DAY, T, 10 * DAY, 1)]
        for scores in self.mete_json("replay", *self.dump(records))["policies"].values():
            self.assertEqual((scores["occupancy"], scores["total_wait_s"]["max"]), (1, 0))

    def test_a_whole_log_of_a_cluster_that_began_empty_is_not_taken_for_a_cut_one(self):
        # Nothing ends for ten hours, and then a job does each hour.
        records = [ran(n + 1, T + n * HOUR, T + n * HOUR, (10 + n % 3) * HOUR, 1)
                   for n in range(100)]
        result = self.mete_json("replay", self.dump(records)[0], "--gpus", 16)
        self.assertEqual(result["period"]["from"], T)
        self.assertNotIn("sacct -S", " ".join(result["assumptions"]))

    def test_the_same_holds_once_it_is_converted(self):
        self.write("jobs.csv", self.mete("convert", self.dump(full_days())[0]).stdout)
        result = self.mete_json("replay", "jobs.csv", "--gpus", 8)
        self.assertEqual(result["policies"]["recorded"]["occupancy"], 1)

    def test_report_and_targets_cover_the_same_period(self):
        inputs = self.dump(full_days())
        found = self.mete_json("report", *inputs)
        self.assertEqual((found["from"], found["total"]["gpu_hours"]), (T, 8 * 240))
        self.write("target.csv", "domain,target\na,1\nb,1\n")
        self.mete("targets", "control", *inputs, "--target", "target.csv", "--grants", "g.csv")
        grants = list(csv.DictReader((self.folder / "g.csv").read_text().splitlines()))
        self.assertEqual((len(grants), [row["grant"] for row in grants[:2]]), (118, ["5", "3"]))

    def test_waits_before_the_cut_are_not_held_against_the_week(self):
        # The dump begins on a Thursday, and lacks what b was given while its job waited.
        cut = T + 3 * DAY
        records = [ran(1, T - 90 * DAY, T - 90 * DAY, 95 * DAY, 1), ran(2, T, cut, DAY, 4, "b")]
        records += [ran(n + 3, cut + n * HOUR, cut + n * HOUR, HOUR, 1) for n in range(48)]
        found = self.mete_json("report", *self.dump(records))
        self.assertEqual(found["from"], cut)
        self.assertEqual([(row["owed_gpu_hours"], row["impact"]) for row in found["rows"]],
                         [(96, 1), (96, 1)])

    def test_what_ran_at_the_start_is_running_then(self):
        # By its submission, job 2 would come first under every policy.
        records = full_days() + [ran(2, T - 95 * DAY, T + 10 * DAY, HOUR, 8, "b")]
        for policy in "fifo", "backfill", "mete":
            runs = self.runs(*self.dump(records), policy=policy)
            self.assertEqual(runs["1"], [(T - 90 * DAY, T + 10 * DAY)])
            self.assertGreaterEqual(runs["2"][0][0], T + 10 * DAY)

    def test_its_minimum_runtime_counts_from_its_real_start(self):
        inputs = self.dump([ran(1, T, T, 10 * DAY, 8), ran(2, T + DAY, T + 10 * DAY, HOUR, 4, "b"),
                            ran(3, T + 3 * DAY, T + 10 * DAY, HOUR, 4, "b")])
        runs = self.runs(*inputs, "--from", date(T + 2 * DAY), "--min-runtime", "8h", "--resumable")
        self.assertEqual((runs["1"][0], runs["2"][0][0]), ((T, T + 2 * DAY), T + 2 * DAY))

    def test_what_finds_no_room_on_a_smaller_cluster_waits(self):
        inputs = self.dump([ran(n, T, T, 2 * DAY, 4) for n in (1, 2)] +
                           [ran(3, T + 3 * DAY, T + 3 * DAY, HOUR, 1)])
        runs = self.runs(inputs[0], "--gpus", 4, "--from", date(T + DAY), policy="fifo")
        self.assertEqual((runs["1"], runs["2"]), ([(T, T + 2 * DAY)], [(T + 2 * DAY, T + 4 * DAY)]))

    def test_it_may_exceed_a_cap_and_outlive_an_earlier_outage(self):
        inputs = self.dump(full_days() + [ran(2, T - 9 * DAY, T - 9 * DAY, 10 * DAY, 1)])
        self.write("site.yaml", "nodes: [{names: n, gpus: 9}]\n"
                   "accounts: {a: {share: 1, max_gpus: 1}, b: 1}\n"
                   f"outages: [{{nodes: n, at: '{date(T - DAY)}', for: 1h, kind: fail}}]\n")
        self.assertEqual(self.runs(*inputs)["2"], [(T - 9 * DAY, T + DAY)])

    def test_a_change_of_load_begins_with_the_period(self):
        result = self.mete_json("replay", *self.dump(full_days()), "--load", 0.5)
        self.assertEqual(result["period"], {"from": T, "to": T + 20 * DAY - 12 * HOUR})
        self.assertNotIn("recorded", result["policies"])

    def test_from_and_to_overrule_it(self):
        inputs = self.dump(full_days())
        result = self.mete_json("replay", *inputs, "--from", date(T - 10 * DAY),
                                "--to", date(T + 10 * DAY))
        self.assertEqual({s["occupancy"] for s in result["policies"].values()}, {0.5625})
        result = self.mete_json("replay", *inputs, "--from", date(T + DAY), "--to",
                                date(T + 2 * DAY))
        self.assertEqual(result["input"]["skipped"], {"before_period": 28})
        self.assertEqual({(s["occupancy"], s["jobs"]) for s in result["policies"].values()},
                         {(1, 29)})

    def test_a_schedule_of_a_period_is_accounted_for_over_that_period(self):
        inputs = *self.dump(full_days()), "--from", date(T + DAY)
        self.runs(*inputs)
        self.assertEqual(self.mete_json("report", *inputs, "--schedule", "s.csv")["rows"],
                         [{**row, "availability": 1}
                          for row in self.mete_json("report", *inputs)["rows"]])

    def test_the_page_draws_only_what_lies_within_it(self):
        self.dump(full_days())
        self.write("jobs.csv", "submit,duration,gpus\n" + "".join(
            f"{date(record[3])},{record[6]},1\n" for record in full_days()))
        for log in "dump.txt", "jobs.csv":
            page = self.page("replay", log, "--gpus", 8, "--from", date(T + DAY + HOUR))
            self.assertIn("2026-01-06 to 2026-01-14", page)
            self.assertEqual(set(re.findall(r'"period":{"begin":(\d+)', page)),
                             {str(T + DAY + HOUR)})

    def test_a_period_that_misses_the_log_is_refused(self):
        inputs = self.dump(full_days())
        for options, words in [(("--from", "2030-01-01"), "runs from 2026-01-05"),
                               (("--to", "2026-01-01"), "runs from 2026-01-05"),
                               (("--from", "7d"), '--from: "7d" is not a date'),
                               (("--from", date(T + 1), "--to", date(T)), "not after --from")]:
            self.assertIn(words, self.mete("replay", *inputs, *options, status=2).stderr)

    def test_a_log_with_no_dates_takes_times_since_its_zero(self):
        self.write("jobs.csv", f"submit,duration,gpus\n0,{3 * DAY},1\n{9 * DAY},60,1\n")
        told = self.mete("replay", "jobs.csv", "--gpus", 1, "--from", "2d", "--to", "6d").stdout
        self.assertRegex(told, r"Period +4d 0h(.|\n)*Occupancy +25.0%")
        found = self.mete_json("report", "jobs.csv", "--from", 2 * DAY, "--to", "6d")
        self.assertEqual(found["total"]["gpu_hours"], 24)
        self.assertIn("write such as 7d",
                      self.mete("replay", "jobs.csv", "--to", "soon", status=2).stderr)

    def test_a_period_that_lacks_a_months_last_day_says_so(self):
        inputs = self.dump(full_days(30))
        self.assertIn("2026-01-31 is left out; to include it, give --to 2026-02-01",
                      self.mete("report", *inputs, "--to", "2026-01-31").stderr)
        for end in "2026-01-30", "2026-01-31 18:00", "2026-02-01":
            self.assertNotIn("is left out", self.mete("report", *inputs, "--to", end).stderr)

    def test_a_log_with_no_starts_runs_from_its_first_submission(self):
        self.write("jobs.csv", "submit,duration,gpus\n" + "".join(
            f"{date(record[3])},{record[6]},1\n" for record in full_days()))
        inputs = "replay", "jobs.csv", "--gpus", 8
        self.assertEqual(self.mete_json(*inputs)["period"]["from"], T - 90 * DAY)
        later = self.mete_json(*inputs, "--from", date(T))["policies"]["mete"]
        self.assertEqual((later["occupancy"], later["jobs"]), (1, 280))

    def test_a_whole_log_that_opens_with_a_long_job_is_not_cut(self):
        records = [ran(1, T, T, DAY, 8)] + [
            ran(n, T + n * HOUR, T + max(n, 22 + n // 2) * HOUR + DAY // 12, 60, 1)
            for n in range(2, 60)]
        self.assertEqual(self.mete_json("replay", *self.dump(records))["period"]["from"], T)


@needs_shared
class PublicTrace(ScoresTest):
    program = OPTIMISED

    def test_a_month_cut_from_philly_keeps_its_occupancy(self):
        folder = SHARED / "data" / "workloads"
        cluster = "--cluster", folder / "philly-160.yaml"
        runs = self.runs(folder / "philly.csv", *cluster, policy="backfill")
        jobs = list(csv.DictReader((folder / "philly.csv").read_text().splitlines()))
        begin, end = 30 * DAY, 60 * DAY
        records, held = [], 0
        for number, job in enumerate(jobs, 1):
            ((start, stop),), submit = runs[job["id"]], int(job["submit"])
            held += int(job["gpus"]) * max(0, min(stop, end) - max(start, begin))
            if stop >= begin and submit < end:
                records.append(ran(number, T + submit, T + start, stop - start, job["gpus"],
                                   job["account"]))
        result = self.mete_json("replay", self.dump(records)[0], *cluster, "--policy", "backfill")
        for scores in result["policies"].values():
            self.assertAlmostEqual(scores["occupancy"], held / (1280 * (end - begin)), delta=0.01)


class Demand(ScoresTest):
    STARVED = [ran(1, T, T, 7 * DAY, 8), waited(2, T + DAY, 2, gave_up=T + 3 * DAY),
               waited(3, T + 6 * DAY, 1)]

    def owed(self, records):
        found = self.mete_json("report", *self.dump(records))
        return {row["name"]: row["owed_gpu_hours"] for row in found["rows"]}

    def test_report_shows_a_team_that_only_waited(self):
        found = self.mete_json("report", *self.dump(self.STARVED))
        self.assertEqual([(row["name"], row["owed_gpu_hours"], row["owed_delivered"])
                          for row in found["rows"]], [("a", 672, 1), ("b", 120, 0)])
        self.assertIn("2 jobs that waited, for up to 2d", found["notes"][0])

    def test_so_does_a_replay(self):
        inputs = self.dump(self.STARVED)
        for scores in self.mete_json("replay", *inputs)["policies"].values():
            self.assertEqual((scores["accounts"]["b"]["owed_gpu_hours"],
                              scores["owed_delivered_worst"]), (120, 0))
        self.assertRegex(self.page("replay", *inputs), r">b</th><td>50.0%</td><td>120<")

    def test_targets_give_it_demand(self):
        self.write("target.csv", "domain,target\na,1\nb,1\n")
        inputs = *self.dump(self.STARVED), "--target", "target.csv"
        self.mete("targets", "control", *inputs, "--window", "1d", "--grants", "g.csv")
        self.assertIn("\n1,b,2\n", (self.folder / "g.csv").read_text())
        self.assertRegex(self.mete("targets", "fit", *inputs).stdout, r"\nb +50.0% +8.2%")

    def test_a_table_with_ends_has_such_jobs_too(self):
        self.write("jobs.csv", "submit,start,end,gpus,account\n0,0,7200,8,a\n0,,3600,2,b\n")
        rows = self.mete_json("report", "jobs.csv", "--gpus", 8)["rows"]
        self.assertEqual((rows[1]["name"], rows[1]["owed_gpu_hours"]), ("b", 2))

    def test_a_waiting_array_asks_for_each_task_that_may_run(self):
        for name, gpus in ("5_[1-2,7]", 3), ("5_[0-8:8]", 2), ("5_[1-90%2]", 2), ("5_[1-90]", 4):
            self.assertEqual(self.owed([ran(1, T, T, HOUR, 8), waited(name, T, 1)])["b"], gpus)

    def test_overlapping_dumps_count_a_wait_once(self):
        first = [ran(1, T, T, 9 * HOUR, 4), waited(2, T, 1), waited("3_[4-5]", T, 1)]
        second = [waited(2, T, 1, gave_up=T + HOUR), ran("3_4", T, T, HOUR, 1, "b"),
                  ran("3_5", T, T, HOUR, 1, "b")]
        self.assertEqual(self.owed(first + first + second)["b"], 3)

    def test_one_that_could_never_fit_or_that_nobody_pays_for_is_no_demand(self):
        records = [ran(1, T, T, HOUR, 8), waited(2, T, 9), waited(3, T, 1, "gone")]
        self.assertEqual(self.owed(records), {"a": 4, "b": 0})
        self.assertIn("dump.txt:4: account", self.mete("report", *self.dump(records)).stderr)

    def test_a_job_that_a_policy_leaves_waiting_is_demand_and_waits(self):
        self.write("jobs.csv", "submit,duration,gpus,account\n0,7200,1,a\n3600,60,8,b\n"
                               "7200,60,1,a\n")
        self.write("site.yaml", "nodes: [{names: 'n[1-2]', gpus: 4}]\n"
                                "outages: [{nodes: n2, at: 0, kind: drain}]\n")
        scores = self.mete_json("replay", "jobs.csv", "--cluster", "site.yaml")["policies"]["mete"]
        self.assertEqual((scores["owed_delivered_worst"], scores["total_wait_s"]["max"]), (0, 3660))


class Waits(ScoresTest):
    CONTRACT = "--gpus", 2, "--min-runtime", "1h"

    def setUp(self):
        super().setUp()
        self.write("jobs.csv", "submit,duration,gpus,account\n0,90000,2,a\n3600,1800,2,b\n"
                               "9000,60,2,b\n")

    def test_the_waits_between_runs_count(self):
        inputs = "jobs.csv", *self.CONTRACT, "--resumable"
        scores = self.mete_json("replay", *inputs, "--schedule", "s.csv")["policies"]["mete"]
        stated = self.mete_json("report", *inputs, "--schedule", "s.csv")["total"]
        for found in scores, scores["accounts"]["a"], stated:
            self.assertEqual((found["total_wait_s"]["max"], found["wait_s"]["max"]), (1860, 0))
        self.assertRegex(self.mete("replay", *inputs).stdout, r"\nLongest wait .* 31m\b")
        self.assertRegex(self.mete("report", *inputs, "--schedule", "s.csv").stdout, r"\na .* 31m")
        self.assertIn("<b>31m", self.page("replay", *inputs))

    def test_killing_a_job_wins_no_row(self):
        inputs = "replay", "jobs.csv", *self.CONTRACT, "--no-resumable"
        shown = self.mete(*inputs).stdout
        self.assertNotRegex(shown, r"(?m)\* \S+( \d+\w)?$")
        self.assertRegex(shown, r"\nUnfinished jobs +\* 0 +\* 0 +1\n")
        self.assertIn("mete killed or never finished 1 job", shown)
        self.assertNotRegex(self.page(*inputs), r'class="best">[^<]*</td></tr>')

    def test_nor_is_it_a_methods_gain(self):
        shown = self.mete("replay", "jobs.csv", *self.CONTRACT, "--no-resumable",
                          "--contributions").stdout
        self.assertNotRegex(shown, r"Mean turnaround.*!")
        self.assertRegex(shown, r"Unfinished jobs +1 +\*0")

    def test_recorded_preemptions_are_counted_or_unknown(self):
        inputs = self.dump([ran(1, T, T, HOUR, 8, state="PREEMPTED"),
                            ran(2, T + 60, T + HOUR, HOUR, 8, "b")])
        recorded = self.mete_json("replay", *inputs)["policies"]["recorded"]
        self.assertEqual([of["preemptions"] for of in (recorded, *recorded["accounts"].values())],
                         [1, 1, 0])
        self.write("log.csv", "submit,start,duration,gpus\n0,0,90000,2\n")
        recorded = self.mete_json("replay", "log.csv")["policies"]["recorded"]
        self.assertEqual((recorded["preemptions"], recorded["lost_work"]), (None, None))


class Notes(ScoresTest):
    def test_each_setting_that_changes_the_result_is_stated(self):
        inputs = self.dump(full_days(2))
        contract = "--min-runtime", "8h"
        settings = [(), contract, ("--min-runtime", "10m"), (*contract, "--resumable"),
                    ("--no-plans",), ("--load", 2), ("--estimates", "exact"),
                    ("--from", date(T + HOUR)), ("--to", date(T + DAY))]
        said = [self.mete_json("replay", *inputs, *each)["assumptions"] for each in settings]
        for key in ("fair_share: {window: 1d}", "fair_share: {overdue: 1h}",
                    "outages: [{nodes: n, at: 1h, for: 1h, kind: drain}]"):
            self.write("site.yaml", TWO_TEAMS + key + "\n")
            said.append(self.mete_json("replay", *inputs)["assumptions"])
        self.assertEqual(len(set(map(tuple, said))), len(said))

    def test_every_note_is_on_the_page(self):
        self.write("log.csv", "submit,duration,gpus,<i>\n2024-05-01,60.5,3,x\n")
        for command in "report", "replay":
            notes = self.mete(command, "log.csv").stderr.splitlines()
            self.assertGreaterEqual(len(notes), 2)
            page = self.page(command, "log.csv")
            for note in notes:
                self.assertIn(note.removeprefix("note: "), page)
            self.assertNotIn("<i>", (self.folder / "page.html").read_text().split("</section>")[0])

    def test_what_a_log_does_not_know_is_left_blank(self):
        self.write("log.csv", "submit,duration,gpus\n0,3600,2\n")
        total = self.mete_json("report", "log.csv")["total"]
        self.assertEqual([total[key] for key in ("gpu_hours", "jobs", "owed_delivered", "wait_s")],
                         [2, 1, None, None])
        self.write("log.csv", "submit,start,duration,gpus\n0,,3600,2\n0,50,3600,2\n")
        total = self.mete_json("report", "log.csv")["total"]
        self.assertEqual((total["jobs"], total["total_wait_s"]["mean"]), (2, 50))

    def test_a_statement_names_its_source_and_says_if_it_is_simulated(self):
        inputs = self.dump(full_days(1))
        page = self.page("report", *inputs)
        for fact in "<dd>dump.txt</dd>", "<dd>8</dd>", "<dd>UTC</dd>":
            self.assertIn(fact, page)
        self.assertNotIn("imulated", page)
        self.runs(*inputs)
        self.assertIn("<h1>Simulated", self.page("report", *inputs, "--schedule", "s.csv"))


class Months(ScoresTest):
    def test_a_month_has_one_answer_however_it_is_cut(self):
        seed = 5
        print("seed", seed)
        chance = random.Random(seed)
        submits = [T + chance.randrange(100 * DAY) for _ in range(150)]
        inputs = self.dump([ran(n, submit, submit + chance.randrange(4 * DAY),
                                chance.randrange(HOUR, DAY), 8, chance.choice("ab"))
                            for n, submit in enumerate(submits, 1)])

        def report(*options):
            return self.mete_json("report", *inputs, *options, env={"TZ": "Europe/Berlin"})

        def figures(row):
            return [row[key] for key in ("gpu_hours", "owed_gpu_hours", "delivered_gpu_hours",
                                         "jobs", "total_wait_s")]
        for since in (), ("--from", "2026-01-20"):
            months = report("--by", "month", *since)["rows"]
            for month in 2, 3:
                alone = report("--from", f"2026-0{month}-01", "--to", f"2026-0{month + 1}-01")
                self.assertEqual(figures(alone["total"]), figures(months[month - 1]))
            self.assertAlmostEqual(report(*since)["total"]["delivered_gpu_hours"],
                                   sum(row["delivered_gpu_hours"] for row in months), places=4)
