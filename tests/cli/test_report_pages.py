"""The pages of `mete plan`, `mete report` and `mete elastic learn`, as a browser shows them."""
import json
import re
import unittest

from firefox import Firefox, needs_firefox
from harness import MeteTest
from page_harness import PageTest
from tab import needs_axe

MARKUP = "<img src=x onerror=alert(1)>\"'"

# FIFO gives the two GPUs that six services leave to "early", which came first.
PROBLEM = json.dumps({
    "gpus": 8, "steps": 4, "step": "30m",
    "services": [{"name": f"s{n}", "demand": [1, 1, 1, 1]} for n in range(6)],
    "jobs": [{"name": "early", "gpus": 2, "work": 8, "priority": 1},
             {"name": MARKUP, "gpus": 2, "work": 6, "arrival": 1, "priority": 9},
             {"name": "slow", "gpus": 1, "work": 5, "priority": 2}]})
PLAN = ("plan", "problem.yaml", "--effort", "fast")
PLANNED = "#grid figure:last-child"

# vision holds all eight GPUs for a week, and speech waits for them.
LOG = """\
id,user,account,submit,start,duration,gpus
hog,ann,vision,2024-03-04 00:00,2024-03-04 00:00,7d,8
late,bo,speech,2024-03-05 00:00,2024-03-11 00:00,1d,4
"""
STATEMENT = ("report", "log.csv", "--gpus", 8, "--by", "account,week")
LEARNING = ("elastic", "learn", "--gpus", 4, "--model", "amdahl", "--arrival-rate", 2,
            "--p", "0.2,0.9", "--departures", 600, "--window", 200)


class MainViews:
    """What must work in every browser."""

    def setUp(self):
        super().setUp()
        self.write("problem.yaml", PROBLEM)
        self.write("log.csv", LOG)

    def lead(self):
        return [self.browser.texts(f"#lead .{part}")[0] for part in ("finding", "costs", "assumed")]

    def test_a_plan_has_reasons_one_unit_and_distinct_colours(self):
        self.show(*PLAN)
        finding, costs, assumed = self.lead()
        self.assertRegex(finding, r"^The plan is worth [\d.]+% more than FIFO's")
        self.assertIn(f"This one is worth {self.rows('.scores')['Value'][1]}.", finding)
        self.assertIn("leaves out 2 jobs, of which FIFO would run 1", costs)
        self.assertIn("2% every 30m", assumed)
        jobs = self.rows(".planned")
        self.assertEqual(jobs[MARKUP][:2], ["30m to 2h on GPUs 0-1",
                                            "Left out: its room goes to jobs that came earlier"])
        self.assertIn("it takes 2h30m at its widest, and arrives with 2h left", jobs["slow"][0])
        self.assertNotRegex(self.browser.evaluate("document.body.innerText"), r"(?i)\bsteps?\b")
        self.assertIn("30m", self.browser.wait_for("#grid .dygraph-axis-label-x"))
        self.assertEqual(self.browser.evaluate("""new Set([...document.querySelectorAll(
            "#grid .legend i")].map(key => getComputedStyle(key).backgroundColor)).size"""), 6)

        self.assertEqual(self.point_at(PLANNED, 0.6, 0.1), {
            "": f"Job {MARKUP}", "GPUs": "0-1", "From": "0d 00:30:00", "For": "1h 30m"})
        self.browser.focus(f"{PLANNED} .chart")
        self.browser.press("ArrowDown")
        self.assertRegex(self.readout()[""], "^Service s")
        self.browser.press("ArrowUp", "Enter")
        self.assertEqual(self.browser.wait_for(":target th"), [MARKUP])

    def test_a_statement_leads_to_the_account_week_and_job_of_each_extreme(self):
        self.show(*STATEMENT)
        finding, costs, _ = self.lead()
        self.assertIn("over budget was vision in 2024-W10, with 1,344 GPU-hours against 672",
                      finding)
        self.assertIn("short of the time owed was speech in 2024-W10, by 576 of 576", costs)
        self.assertIn("speech in 2024-W11: 6d 0h, for job late", costs)
        self.browser.click(".costs a:nth-of-type(2)")
        self.assertEqual(self.browser.wait_for(":target > *")[::6], ["speech", "late"])
        self.assertIn("Part of use", self.browser.texts("#use th"))
        self.assertNotRegex(self.browser.evaluate("document.body.innerText"), r"(?i)\bshare\b")

    def test_the_keyboard_reads_what_was_learned(self):
        self.show(*LEARNING)
        self.assertRegex(self.lead()[0], "^The learned policy keeps")
        self.browser.focus(".estimates .chart")
        self.browser.press("ArrowRight", "ArrowRight")
        self.assertRegex(self.readout()[""], "^After 400 departures")
        self.browser.focus(".policy-map .chart")
        self.browser.press("ArrowRight", "ArrowRight", "ArrowUp")
        self.assertRegex(self.readout()[""], "^1 and 2 jobs get")


@needs_firefox
class InFirefox(MainViews, PageTest):
    kind = Firefox


class InChromium(MainViews, PageTest):
    def test_a_statement_of_the_whole_period_has_a_bar_for_each_budget(self):
        self.show("report", "log.csv", "--gpus", 8)
        self.assertEqual(self.rows(".matrix"), {
            "vision": ["1,344 of 768"], "speech": ["96.0 of 768"], "Total": ["1,440 of 1,536"]})

    def test_a_long_table_keeps_its_headings_in_sight(self):
        self.write("log.csv", LOG + "last,bo,speech,2024-12-01,2024-12-01,1h,1\n")
        for width in 390, 1400:
            self.show(*STATEMENT, width=width)
            self.browser.spot("#use-60")
            heading = self.browser.evaluate("""{
                const box = document.querySelector("#use thead th").getBoundingClientRect();
                document.elementFromPoint(box.left + 2, box.bottom - 2)?.textContent}""")
            self.assertEqual(heading, "Account")

    @needs_axe
    def test_each_is_accessible_and_fits_a_phone(self):
        for command in (PLAN, STATEMENT, STATEMENT[:4], LEARNING):
            with self.subTest(command[0]):
                self.show(*command, width=390)
                self.assert_accessible()
                self.assertEqual((self.browser.overflow(), self.browser.problems), (0, []))


class Sizes(MeteTest):
    def page_of(self, *command):
        self.mete(*command, "--report", "page.html")
        self.assertLess((self.folder / "page.html").stat().st_size, 5_000_000)
        page = (self.folder / "page.html").read_text()
        return page, page.count("The page has no room for")

    def test_a_large_statement_keeps_its_extremes_and_says_what_it_lacks(self):
        rows = [f"j{n},{'<' * 60}{n},2024-01-01,2024-01-01,{2000 - n}h,1\n" for n in range(300)]
        self.write("log.csv", "id,account,submit,start,duration,gpus\n" + "".join(rows) +
                   "last,tiny,2024-01-01,2024-03-01,1,1\n")
        page, lacks = self.page_of("report", "log.csv", "--gpus", 600, "--by", "account,week")
        self.assertEqual(lacks, 3)
        row = re.search('href="#(waits-[0-9]+)"', page)[1]
        self.assertEqual(re.findall(f'id="{row}"><th scope="row">(.*?)<', page), ["tiny"])

    def test_a_large_plan_says_what_it_lacks(self):
        jobs = [{"name": f"{'>' * 60}{n}", "gpus": 1, "work": 1} for n in range(8000)]
        self.write("problem.yaml", json.dumps({"gpus": 128, "steps": 64, "jobs": jobs}))
        self.assertEqual(self.page_of("plan", "problem.yaml", "--policy", "fifo")[1], 2)


if __name__ == "__main__":
    unittest.main()
