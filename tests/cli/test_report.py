"""The page that `mete replay --report` writes, as a browser shows it."""
import csv
import io
import unittest

from browser import Browser, needs_browser
from harness import MeteTest

# On two nodes of four GPUs, "wide" waits an hour for "first", and FIFO holds "last" behind it.
JOBS = """\
id,name,user,account,submit,duration,gpus
first,pretrain,ann,vision,0,3600,4
wide,finetune,bo,speech,0,3600,8
last,eval,ann,vision,1800,7200,2
"""
CLUSTER = ("--nodes", 2, "--gpus-per-node", 4)
MAP = "#placements .chosen .chart"


class ReportTest(MeteTest):
    def report(self, jobs, *options):
        self.mete("replay", self.write("jobs.csv", jobs), *options, "--report", "report.html")
        return self.folder / "report.html"


class FileTest(ReportTest):
    def test_the_same_input_gives_the_same_bytes(self):
        first = self.report(JOBS, *CLUSTER).read_bytes()
        self.assertEqual(self.report(JOBS, *CLUSTER).read_bytes(), first)

    def test_broken_text_leaves_the_page_valid_utf8(self):
        page = self.report(JOBS.encode().replace(b"pretrain", b"pre\xfftrain"), *CLUSTER)
        self.assertRegex(page.read_bytes().decode(), "pre.train")


@needs_browser
class PageTest(ReportTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, jobs, *options, width=1200):
        page = self.report(jobs, *options)
        self.browser.open(page, width)
        self.assertEqual(self.browser.requests, [page.resolve().as_uri()])

    def tearDown(self):
        self.assertEqual(self.browser.problems, [])
        self.assertEqual(len(self.browser.requests), 1)

    def point_at(self, selector, across, down=0.5):
        """The read-out at that spot, with its heading under "", or None."""
        self.browser.hover(selector, across, down)
        heading, labels, values = (self.browser.texts(f".tooltip {tag}")
                                   for tag in ("b", "dt", "dd"))
        return {"": heading[0], **dict(zip(labels, values))} if heading else None

    def style(self, name):
        return self.browser.evaluate(f"getComputedStyle(document.body).{name}")

    def test_every_part_is_there(self):
        self.show(JOBS, *CLUSTER)
        texts = self.browser.texts
        self.assertEqual(texts("h1"), ["jobs.csv on 8 GPUs"])
        self.assertEqual(texts(".scores thead [data-color]"), ["fifo", "backfill", "mete"])
        self.assertTrue(texts(".assumptions li"))
        self.assertEqual(len(texts("#timeline .legend button")), 9)
        self.assertEqual(texts(".multiples figcaption"), ["vision", "speech"])
        self.assertEqual(len(texts(".gpu-map .runs")), 2)

    def test_pointing_at_a_block_names_its_job(self):
        self.show(JOBS, *CLUSTER, "--policy", "fifo")
        self.assertEqual(self.point_at(MAP, 0.375), {
            "": "Job wide", "Name": "finetune", "User": "bo", "Account": "speech", "GPUs": "8",
            "Nodes": "node1:0-3 node2:0-3", "Submitted": "0d 00:00:00", "Started": "0d 01:00:00",
            "Ended": "0d 02:00:00", "Waited": "1h 00m", "Outcome": "completed"})
        self.assertEqual(self.point_at(MAP, 0.1, 0.25)[""], "Job first")
        self.assertEqual(self.point_at(MAP, 0.9, 0.1)[""], "Job last")
        self.assertIsNone(self.point_at(MAP, 0.9, 0.9))

    def test_line_charts_read_out_their_values(self):
        self.show(JOBS, *CLUSTER, "--policy", "fifo")
        charts = [f"#timeline figure:nth-of-type({n}) .plot" for n in (1, 2, 3)]
        self.assertEqual([self.point_at(chart, 0.2)["fifo"] for chart in charts],
                         ["50%", "2", "10"])
        self.assertEqual([self.point_at(chart, 0.4)["fifo"] for chart in charts],
                         ["100%", "1", "2"])
        vision = self.point_at(".multiples .plot", 0.5)
        self.assertEqual((vision["GPUs held"], vision["Share"]), ("4", "4"))

    def test_waits_are_grouped_by_size_and_by_account(self):
        self.show(JOBS, *CLUSTER, "--policy", "fifo")
        rows = dict(zip(self.browser.texts(".waits tbody th"), self.browser.texts(".waits td b")))
        self.assertEqual(rows, {"2–7 GPUs 2 jobs": "45m 00s", "8–31 GPUs 1 job": "1h 00m",
                                "vision 2 jobs": "45m 00s", "speech 1 job": "1h 00m"})

    def test_buttons_choose_the_policy_and_paper_shows_all(self):
        self.show(JOBS.replace("7200", "600"), *CLUSTER, "--estimates", "exact",
                  "--policy", "fifo,backfill")
        self.assertEqual(self.point_at(MAP, 0.27, 0.6)[""], "Job last")
        self.browser.click("#placements button")
        self.assertIsNone(self.point_at(MAP, 0.27, 0.6))
        self.browser.emulate(media="print")
        self.assertEqual(self.browser.texts("#placements h3"), ["fifo", "backfill"])

    def test_a_dated_log_has_dates_and_a_recorded_column(self):
        self.show("submit,start,duration,gpus\n2024-03-01 09:00,2024-03-02 09:00,3d,4\n", *CLUSTER)
        self.assertIn("recorded", self.browser.texts("#accounts .choices button"))
        self.assertNotIn("recorded", self.browser.texts("#placements .choices button"))
        self.browser.wait_for("#timeline .dygraph-axis-label", "03\xa0Mar")
        self.assertEqual(self.point_at(MAP, 0.1, 0.1)["Started"], "2024-03-01 09:00:00")

    def test_a_failed_run_is_marked_and_waits_again(self):
        cluster = self.write("cluster.yaml", """\
nodes: [{names: n1, gpus: 4}]
contract: {default_resumable: true}
outages: [{nodes: n1, at: 1h, for: 1h, kind: fail}]
""")
        self.show("submit,duration,gpus\n0,2h,4\n", "--cluster", cluster, "--policy", "mete")
        self.assertEqual(len(self.browser.texts(".failures")), 1)
        self.assertEqual(self.point_at(MAP, 0.1)["Outcome"], "node failed")
        self.assertEqual(self.point_at(MAP, 0.9)["Waited"], "1h 00m to resume")
        self.assertEqual(self.point_at("#timeline figure:nth-of-type(2) .plot", 0.45)["mete"], "1")

    def test_names_stay_text(self):
        name = "</script><img src=x onerror=alert(1)><!-- \"&amp;' \\"
        account = "<img src=x onerror=alert(2)>\"'"
        jobs = io.StringIO()
        csv.writer(jobs).writerows([("id", "name", "user", "account", "submit", "duration", "gpus"),
                                    (name, name, name, account, 0, 60, 8)])
        self.show(jobs.getvalue(), *CLUSTER)
        seen = self.point_at(MAP, 0.5)
        self.assertEqual([seen[key] for key in ("", "Name", "User", "Account")],
                         [f"Job {name}", name, name, account])
        self.assertEqual(self.browser.texts(".accounts tbody th"), [account])
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_many_runs_are_summed_up_and_the_largest_stay_exact(self):
        small = "".join(f"s{n},a,{n // 4 * 10},10,1\n" for n in range(12000))
        self.show("id,account,submit,duration,gpus\nlong,b,0,30000,4\n" + small, *CLUSTER)
        self.assertIn("Of 12,001 runs", self.browser.texts(".gpu-map .remark")[0])
        halves = [self.point_at(MAP, 0.9, down) for down in (0.3, 0.8)]
        exact, cell = sorted(halves, key=lambda seen: seen[""])
        self.assertEqual(exact[""], "Job long")
        self.assertEqual(cell["Mostly"], "a (100%)")
        self.assertRegex(cell["Busy"], "^100%")

    def test_light_and_dark_differ(self):
        self.show(JOBS, *CLUSTER)
        light = self.style("color"), self.style("backgroundColor")
        self.browser.emulate("dark")
        self.assertNotEqual(self.style("color"), light[0])
        self.assertNotEqual(self.style("backgroundColor"), light[1])

    def test_a_phone_needs_no_sideways_scrolling(self):
        self.show(JOBS.replace("vision", "v" * 300), *CLUSTER, width=360)
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_the_smallest_inputs_make_a_sound_page(self):
        for rows in ("0,1,1\n", "5,60,1\n" * 3):
            with self.subTest(rows):
                self.show("submit,duration,gpus\n" + rows, "--gpus", 1)
                self.assertNotRegex(self.browser.texts("main")[0], r"(?i)\b(nan|inf)\b")
                self.assertEqual(self.point_at(MAP, 0.5)["Account"], "(none)")


if __name__ == "__main__":
    unittest.main()
