"""The page that `mete replay --report` writes, as a browser shows it."""
import csv
import html
import io
import json
import random
import re
import unittest

from firefox import Firefox, needs_firefox
from harness import MeteTest
from page_harness import PageTest
from tab import needs_axe

# On two nodes of four GPUs, "wide" waits an hour for "first", and FIFO holds "last" behind it.
JOBS = """\
id,name,user,account,submit,duration,gpus
first,pretrain,ann,vision,0,3600,4
wide,finetune,bo,speech,0,3600,8
last,eval,ann,vision,1800,7200,2
"""
CLUSTER = ("--nodes", 2, "--gpus-per-node", 4)

# Under FIFO, "hog" keeps speech waiting from day 8 to day 12, and "end" makes the period 3 weeks.
WEEKS = """\
id,user,account,submit,duration,gpus
hog,ann,vision,0,12d,8
small,bo,speech,691200,1h,4
end,ann,vision,1814400,1h,1
"""

# "long" loses its node three times.
FAILURES = """\
nodes: [{names: n1, gpus: 4}]
contract: {default_resumable: true}
outages: [{nodes: n1, at: 1h, for: 1h, kind: fail}, {nodes: n1, at: 3h, for: 1h, kind: fail},
          {nodes: n1, at: 5h, for: 1h, kind: fail}]
"""

RACKS = """\
nodes: [{names: "n[1-2]", gpus: 4}]
topology: topology.conf
"""

MAP = "#placements .chosen gpu-map"
TIMELINE = [f"#timeline figure:nth-of-type({n})" for n in (1, 2, 3)]


class FileTest(MeteTest):
    def report(self, jobs):
        self.mete("replay", self.write("jobs.csv", jobs), *CLUSTER, "--report", "report.html")
        return (self.folder / "report.html").read_bytes()

    def test_the_same_input_gives_the_same_bytes(self):
        self.assertEqual(self.report(JOBS), self.report(JOBS))

    def test_services_stay_in_the_chart_of_a_policy_that_finishes_early(self):
        self.write("c.yaml", "nodes: [{names: n, gpus: 10}]\n"
                             "services: [{name: chat, demand: 2}]\n")
        self.mete("replay", self.write("jobs.csv", JOBS), "--cluster", "c.yaml",
                  "--report", "report.html")
        timeline = (self.folder / "report.html").read_text().split('id="timeline"')[1]
        chart = json.loads(html.unescape(re.search('data-chart="(.*?)"', timeline)[1]))
        self.assertEqual(min(line["means"][-1] for line in chart["lines"]), 20)

    def test_broken_text_leaves_the_page_valid_utf8(self):
        self.assertRegex(self.report(JOBS.encode().replace(b"speech", b"spe\xffech")).decode(),
                         "spe.ech")


class ReplayPage(PageTest):
    def replay(self, jobs, *options, **settings):
        self.show("replay", self.write("jobs.csv", jobs), *options, **settings)
        self.browser.wait_for(".results h3")

    def follow(self, link, heading):
        self.browser.focus(link)
        self.browser.press("Enter")
        self.browser.wait_for(".results h3", heading)

    def search(self, words):
        self.browser.click(".choices a")
        self.browser.wait_for("input:focus")
        self.browser.press(*words)

    def axis(self, chart):
        return self.browser.wait_for(f"{chart} .dygraph-axis-label-x")


class MainViews:
    """What must work in every browser."""

    def test_it_leads_with_the_finding_its_cost_and_its_assumptions(self):
        self.replay(WEEKS, *CLUSTER, "--min-runtime", "1h", "--resumable")
        self.assertRegex(self.browser.texts(".finding")[0],
                         r"^Against backfill, mete improves the mean wait \(.* against 1d 8h\)")
        self.assertRegex(self.browser.texts(".costs")[0], r"It makes 1 preemption\b")
        self.assertIn("may be preempted", self.browser.texts(".assumed")[0])

    def test_any_job_can_be_looked_up_with_all_its_runs(self):
        cluster = self.write("cluster.yaml", FAILURES)
        self.replay("id,name,submit,duration,gpus\nlong,big model,0,4h,4\nlonger,other,40000,1,1\n",
                    "--cluster", cluster, "--policy", "mete")
        self.search("MODEL")
        self.browser.wait_for(".results h3", "Job long")
        self.assertEqual(self.rows(".lives")["mete"][:3],
                         ["3h 00m", "4", "completed, after 3 node failures"])
        runs = self.rows(".runs")
        self.assertEqual([cells[0] for cells in runs.values()], ["node failed"] * 3 + ["completed"])
        self.assertEqual(runs["2"], ["node failed", "1h 00m", "1h 00m", "0d 02:00:00", "4",
                                     "n1:0-3"])
        self.browser.click(".results .actions button")
        self.assertEqual(self.readout()["Run"], "1 of 4")
        self.browser.press("ArrowRight")
        self.assertEqual(self.readout()["Waited"], "1h 00m to resume")

    def test_each_extreme_leads_to_its_account_week_and_job(self):
        self.replay(WEEKS, *CLUSTER, "--policy", "fifo")
        self.assertEqual(self.browser.texts(".scores td a"), ["speech", "small"])
        self.assertIn("shortest in week 2, with 4.0 of 388 GPU-hours",
                      self.browser.texts("#extremes dd")[0])
        self.follow(".scores td a", "Account speech")
        self.assertEqual(self.rows(".weeks")["Week 2, from day 7"], ["1.0%", "384", "388", "4"])
        starved, idle = (self.point_at(".results", day / 21) for day in (10, 3))
        self.assertEqual([starved[line] for line in ("Wanted", "Owed", "Held")], ["4", "4", "0"])
        self.assertEqual([idle[line] for line in ("Wanted", "Owed", "Held")], ["0", "0", "0"])
        self.follow(".weeks tr:nth-child(2) a", "1 job")
        self.browser.wait_for(".matches th", "Waited that week")
        self.follow(".matches th a", "Job small")
        self.browser.evaluate("history.back()")
        self.browser.wait_for(".results h3", "Account speech")
        self.browser.click(f"{TIMELINE[1]} .plot", 0.5)
        self.browser.wait_for(".results h3", "Week 2, from day 7")
        self.assertEqual(list(self.rows(".weeks")), ["speech", "vision"])

    def test_charts_zoom_together_and_the_keyboard_reaches_them(self):
        self.replay(JOBS, *CLUSTER, "--policy", "fifo")
        whole = self.axis(TIMELINE[0])
        self.browser.drag(f"{TIMELINE[0]} .plot", 0.3, 0.45)
        self.assertIn("1h30m", self.axis(TIMELINE[2]))
        self.assertNotIn("3h", self.axis(TIMELINE[2]))
        self.browser.hover("#timeline h2")
        self.browser.focus(f"{TIMELINE[1]} .legend button")
        self.browser.press("Enter")
        self.assertEqual(self.browser.texts(".legend [aria-pressed=true]"), ["fifo"])
        self.browser.press("Tab", "0", "Home", "ArrowRight")
        self.assertEqual(self.axis(TIMELINE[0]), whole)
        self.assertEqual(self.readout(), {"": "0d 00:01:00 to 0d 00:02:00", "fifo": "1"})
        self.browser.press("+", "+", "+", "+", "Home")
        self.assertEqual(self.readout()[""], "0d 00:00:00 to 0d 00:00:10")
        self.browser.focus(f"{MAP} .chart")
        self.browser.press("ArrowRight", "ArrowRight", "Enter")
        self.browser.wait_for(".results h3", "Job wide")


class InChromium(MainViews, ReplayPage):
    def test_charts_read_out_their_values(self):
        self.replay(JOBS, *CLUSTER, "--policy", "fifo")
        self.assertEqual(self.point_at(MAP, 0.375), {
            "": "Job wide", "Name": "finetune", "User": "bo", "Account": "speech", "GPUs": "8",
            "Nodes": "node1:0-3 node2:0-3", "Submitted": "0d 00:00:00", "Started": "0d 01:00:00",
            "Ended": "0d 02:00:00", "Waited": "1h 00m", "Outcome": "completed"})
        self.assertIsNone(self.point_at(MAP, 0.9, 0.9))
        self.assertEqual([self.point_at(chart, 0.2)["fifo"] for chart in TIMELINE],
                         ["50%", "2", "10"])
        rows = dict(zip(self.browser.texts(".waits tbody th"), self.browser.texts(".waits td b")))
        self.assertEqual(rows, {"2–7 GPUs 2 jobs": "45m 00s", "8–31 GPUs 1 job": "1h 00m",
                                "vision 2 jobs": "45m 00s", "speech 1 job": "1h 00m"})
        self.assertEqual(self.browser.texts(".multiples figcaption"), ["vision", "speech"])
        self.assertIn("Budget", self.browser.texts(".accounts th"))
        self.assertNotIn("Share", self.browser.evaluate("document.body.innerText"))

    def test_one_switch_chooses_the_policy_and_paper_names_it_at_every_chart(self):
        self.replay(JOBS.replace("7200", "600"), *CLUSTER, "--estimates", "exact",
                    "--policy", "fifo,backfill")
        self.assertEqual(self.browser.texts(".choices button"), ["fifo", "backfill"])
        self.assertEqual(self.point_at(MAP, 0.27, 0.6)[""], "Job last")
        self.browser.click(".choices button")
        self.assertIsNone(self.point_at(MAP, 0.27, 0.6))
        self.assertEqual(self.rows(".accounts")["vision"][4], "1h 30m")
        self.assertIn("under fifo", self.browser.texts(".results h3")[0])

        self.browser.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.browser.emulate(media="print")
        self.assertEqual(self.browser.texts("#placements h3"), ["fifo", "backfill"])
        self.assertEqual(self.browser.evaluate("""[...document.querySelectorAll(".panel figure")]
            .map(figure => figure.querySelector("canvas") &&
                 getComputedStyle(figure.firstElementChild, "::after").content.match(/(\\w+)"$/)[1])
            """), ["fifo"] * 2 + ["backfill"] * 2 + ["fifo", "backfill"])

    def test_paper_asks_for_no_mouse(self):
        self.replay(JOBS, *CLUSTER, "--policy", "fifo")
        self.assertIn("Drag across", self.browser.evaluate("document.body.innerText"))
        self.browser.emulate(media="print")
        self.assertNotRegex(self.browser.evaluate("document.body.innerText"), "Drag|Point at|click")

    def test_a_backlog_is_no_merit_and_a_long_id_keeps_to_one_line(self):
        self.replay(WEEKS.replace("small", "application_1506638472019_12608") +
                    "behind,bo,speech,691201,1h,8\npassing,bo,speech,691202,5d,4\n", *CLUSTER,
                    "--policy", "fifo,mete", "--min-runtime", "1h", "--resumable")
        shown, marked = self.browser.evaluate("""{
            const row = [...document.querySelectorAll(".scores tr")]
                .find(each => each.textContent.startsWith("Idle: no demand"));
            [[...row.querySelectorAll("td")].map(cell => cell.textContent),
             row.querySelectorAll(".best").length]}""")
        self.assertEqual((len(set(shown)), marked), (2, 0))
        self.assertEqual(self.browser.evaluate("""new Set([...document.querySelectorAll(
            ".scores td a")].map(link => link.offsetHeight)).size"""), 1)
        self.assertNotIn("Name", self.browser.texts(".matches thead th"))

    def test_a_run_that_began_before_the_period_is_cut_at_its_edge(self):
        self.replay("id,submit,duration,gpus\nold,2024-03-01,9d,8\nnew,2024-03-12,1d,1\n", *CLUSTER,
                    "--policy", "fifo", "--from", "2024-03-08")
        self.assertEqual(self.point_at(MAP, 0.01)[""], "Job old")
        painted = self.browser.evaluate(f"""{{
            const canvas = document.querySelector("{MAP} canvas");
            const {{x, h}} = document.querySelector("{MAP}").graph.getArea();
            const row = canvas.getContext("2d").getImageData(x - 5, h / 2, 10, 1).data;
            [row.at(3) > 0, row.at(-1) > 0]}}""")
        self.assertEqual(painted, [False, True])

    def test_the_worst_of_many_accounts_is_there(self):
        jobs = "".join(f"j{n},a{n},{600 * n},600,8\n" for n in range(120))
        self.replay(f"id,account,submit,duration,gpus\n{jobs}tiny,starved,71401,1,1\n"
                    "end,a0,71900,1,1\n", *CLUSTER, "--policy", "fifo")
        accounts = self.rows(".accounts")
        self.assertEqual((len(accounts), accounts["starved"][2]), (100, "0.0%"))
        self.assertIn("starved", self.browser.texts(".multiples figcaption"))
        self.follow(".accounts tbody tr:last-child a", "Account starved")

    def test_dates_are_in_the_zone_of_the_writer(self):
        self.replay("submit,start,duration,gpus\n2024-03-30 09:00,2024-03-31 09:00,3d,4\n",
                    *CLUSTER, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
        self.assertIn("02\xa0Apr", self.axis(TIMELINE[0]))
        run = self.point_at(MAP, 0.1, 0.1)
        self.assertEqual((run["Started"], run["Ended"]),
                         ("2024-03-30 09:00:00", "2024-04-02 10:00:00"))
        self.browser.click(".choices button")
        self.assertIn("no chart for “recorded”", self.browser.texts("#placements .remark")[0])

    def test_names_stay_text(self):
        name = "</script><img src=x onerror=alert(1)><!-- \"&amp;' \\"
        account = "<img src=x onerror=alert(2)>\"'"
        jobs = io.StringIO()
        csv.writer(jobs).writerows([("id", "name", "user", "account", "submit", "duration", "gpus"),
                                    (name, name, name, account, 0, 60, 8)])
        self.replay(jobs.getvalue(), *CLUSTER)
        seen = self.point_at(MAP, 0.5)
        self.assertEqual([seen[key] for key in ("", "Name", "User", "Account")],
                         [f"Job {name}", name, name, account])
        self.assertEqual(self.browser.texts(".accounts tbody th"), [account])
        self.follow(".matches th a", f"Job {name}")
        self.follow(".results .facts a", "1 job")
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_a_sample_says_so_and_keeps_the_largest_jobs(self):
        names = random.Random(1)
        small = "".join(f"s{n},{names.randbytes(1000).hex()},a,{n // 4 * 10},10,1\n"
                        for n in range(4000))
        self.replay("id,name,account,submit,duration,gpus\nlong,,b,0,10000,4\n" + small, *CLUSTER,
                    "--policy", "fifo")
        self.assertLess(self.page.stat().st_size, 5_000_000)
        self.assertRegex(self.browser.texts("#lookup .remark")[0],
                         r"^This is a sample.* of the 4,001 jobs")
        self.assertEqual(self.point_at(MAP, 0.95, 0.3)[""], "Job long")
        cell = self.point_at(MAP, 0.95, 0.8)
        self.assertEqual((cell["Mostly"], cell["Busy"][:4]), ("a (100%)", "100%"))

    def test_a_phone_reaches_definitions_columns_and_values(self):
        self.replay(JOBS.replace("vision", "v" * 300), *CLUSTER, width=390)
        self.assertEqual(self.browser.overflow(), 0)
        self.assertIn("Half of the jobs waited no longer than this.",
                      self.browser.texts(".scores small"))
        self.assertEqual(self.browser.evaluate("""
            const inSight = found => found.getBoundingClientRect().left >= 0 &&
                found.getBoundingClientRect().right <= innerWidth;
            const all = query => [...document.querySelectorAll(query)];
            const before = all(".scores td, .waits td, .chosen .accounts td:nth-child(-n + 4)")
                .every(inSight);
            all(".scroller").forEach(table => table.scrollLeft = 1000);
            [before, all(".chosen .accounts tr > :is(:first-child, :last-child)").every(inSight)]
            """), [True, True])
        self.browser.tap(f"{MAP} .plot", 0.05, 0.1)
        self.assertRegex(self.browser.wait_for(".tooltip b")[0], "^Job ")
        self.assertEqual(self.browser.evaluate("location.hash"), "")

    @needs_axe
    def test_it_is_accessible(self):
        self.replay(WEEKS, *CLUSTER, "--policy", "fifo,mete")
        for link, heading in ((".scores td a", "Account speech"), (".matches th a", "Job small")):
            self.follow(link, heading)
            self.assert_accessible()

    def test_racks_are_read_out(self):
        self.write("topology.conf", "BlockName=r1 Nodes=n1\nBlockName=r2 Nodes=n2\nBlockSizes=1\n")
        cluster = self.write("cluster.yaml", RACKS)
        self.replay("submit,duration,gpus\n0,1h,3\n", "--cluster", cluster, "--policy", "fifo")
        racks = [self.point_at("#racks .chosen rack-map", 0.5, down) for down in (0.3, 0.8)]
        self.assertEqual([rack[""] for rack in racks], ["r1, with 4 GPUs", "r2, with 4 GPUs"])
        self.assertCountEqual([rack["held by other work"] for rack in racks], ["0", "3"])

    def test_the_smallest_inputs_make_a_sound_page(self):
        for rows in ("0,1,1\n", "5,60,1\n" * 3):
            with self.subTest(rows):
                self.replay("submit,duration,gpus\n" + rows, "--gpus", 1)
                self.assertNotRegex(self.browser.evaluate("document.body.innerText"),
                                    r"(?i)\b(nan|inf|undefined)\b")
                self.assertEqual(self.point_at(MAP, 0.5)["Account"], "(none)")


@needs_firefox
class InFirefox(MainViews, ReplayPage):
    kind = Firefox


if __name__ == "__main__":
    unittest.main()
