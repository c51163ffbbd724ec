"""The dashboard of a real daemon, in real browsers."""
import json
import re
import unittest

from browser import Browser, needs_browser
from busy_site import DRAIN_REASON, MARKUP, ME, ODD_ACCOUNT, OTHER_USER, PATHS, BusySite
from firefox import Firefox, needs_firefox
from live_harness import until
from tab import needs_axe
from web_harness import WebTest

site = BusySite()


def setUpModule():
    unittest.addModuleCleanup(site.doCleanups)
    site.start()


def views():
    """The address of each, and words of its heading."""
    return {"": "127 of 128 GPUs in use", "jobs": "Jobs", f"jobs/{site.newest}": "newest",
            f"jobs/{site.array}": "sweep", f"mine?user={ME}": "My jobs", "nodes": "Nodes",
            "accounts": "Budgets", "accounts/physics": "Account physics", "services": "Services",
            "services/chat": "Service chat", "plan": "The coming day"}


class PageTest(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(self.tab.problems, [])
        # A browser's own date picker has pictures with data: addresses.
        self.assertEqual([url for url in self.tab.requests
                          if not url.startswith((site.url, "data:"))], [])

    def show(self, address, heading="", width=1400):
        self.tab.open(f"{site.url}/#/{address}", width)
        self.settle(heading)

    def settle(self, heading=""):
        self.tab.wait_for("h1", heading)
        until(lambda: not self.tab.texts("[aria-busy=true]"), "the view's answers")

    def go(self, address, heading):
        self.tab.evaluate(f"location.hash = {json.dumps('#/' + address)}")
        until(lambda: self.tab.evaluate("document.querySelector('main').dataset.path") ==
              "#/" + address.partition("?")[0], "the view")
        self.settle(heading)

    def rows(self, section):
        """Each row of a section's table, as its cells by their headings."""
        return self.tab.evaluate(f"""[...document.querySelectorAll("#{section} tbody tr")].map(
            row => Object.fromEntries([...row.cells].map(
                cell => [cell.dataset.label || "", cell.textContent.trim()])))""")

    def facts(self):
        return dict(zip(self.tab.texts(".facts dt"), self.tab.texts(".facts dd")))


class MainViews:
    """What every browser must do."""

    def test_every_view_is_drawn_and_fits_a_phone(self):
        self.show("", width=390)
        for address, heading in views().items():
            with self.subTest(address):
                self.go(address, heading)
                self.assertEqual(self.tab.texts(".fault, .alarm"), [])
                self.assertNotRegex(self.tab.texts("main")[0], r"NaN|undefined|null|Infinity")
                self.assertEqual(self.tab.overflow(), 0)
                # No cell is hidden or off the screen.
                self.assertEqual(self.tab.evaluate("""[...document.querySelectorAll("tbody tr > *")]
                    .filter(cell => cell.textContent).map(cell => cell.getBoundingClientRect())
                    .filter(box => box.width === 0 || box.right > 390).length"""), 0)

    def test_the_newest_job_is_found_with_its_place_reason_and_start(self):
        self.show("")
        self.tab.click("[name=find]")
        self.tab.press(*"NEWe", "Enter")
        self.tab.wait_for("#waiting h2", "Waiting: 1 job")
        row, = self.rows("waiting")
        self.assertEqual(row[""], f"{site.newest} newest")
        self.assertRegex(row["Place"], r"^\d+$")
        self.assertRegex(row["Expected start"], r"\d\d:\d\d, in \d")
        self.assertIn("It needs 16 GPUs, and none is free", row["Why"])
        self.tab.click("#waiting th a")
        self.settle(f"Job {site.newest}: newest")
        until(lambda: self.facts().get("Place") == row["Place"], "the same place")
        self.assertIn("It waits because", self.tab.texts(".finding")[0])
        self.tab.evaluate("history.back()")
        self.tab.wait_for("#waiting h2", "Waiting: 1 job")

    def test_a_chart_is_read_by_keyboard(self):
        self.show("accounts/vision")
        self.tab.focus("#use .legend button")
        self.tab.press("Enter", "Tab", "Tab", "End")
        self.assertEqual(self.tab.texts("#use [aria-pressed=true]"), ["Held"])
        self.assertEqual(dict(zip(self.tab.texts(".tooltip dt"), self.tab.texts(".tooltip dd"))),
                         {"Held": "96", "Budget": "38.4"})


@needs_firefox
class FirefoxTest(MainViews, PageTest):
    @classmethod
    def setUpClass(cls):
        cls.tab = Firefox()
        cls.addClassCleanup(cls.tab.close)


@needs_browser
class ChromiumTest(MainViews, PageTest):
    @classmethod
    def setUpClass(cls):
        cls.tab = Browser()
        cls.addClassCleanup(cls.tab.close)

    @needs_axe
    def test_axe_finds_no_serious_fault_in_light_or_dark(self):
        self.show("")
        for address, heading in views().items():
            self.go(address, heading)
            for scheme in "light", "dark":
                with self.subTest(address, scheme=scheme):
                    self.tab.emulate(scheme)
                    self.assertEqual(self.tab.serious_faults(), [])

    def test_a_long_queue_comes_a_page_at_a_time_with_an_array_as_one_row(self):
        self.show("jobs")
        self.assertEqual(self.tab.texts("#waiting h2"), ["Waiting: 350 jobs"])
        first = [int(row["Place"]) for row in self.rows("waiting")]
        self.tab.click("#waiting .pager a")
        until(lambda: int(self.rows("waiting")[0]["Place"]) > first[-1], "the second page")
        self.assertEqual((len(first), first[0]), (25, 1))
        self.tab.click("[data-setting=search]")
        self.tab.press(*"sweep")
        self.tab.wait_for("#waiting h2", "Waiting: 200 jobs")
        self.assertEqual([row[""] for row in self.rows("waiting")],
                         [f"{site.array} sweep 200 tasks"])
        self.tab.click("#waiting th a")
        self.settle(f"Job {site.array}: sweep")
        self.assertEqual(self.rows("waiting")[0][""], f"{site.array}_1 sweep")
        self.assertNotIn(site.url + "/v1/jobs", self.tab.requests)

    def test_a_number_leads_to_a_job_that_has_ended(self):
        self.show("")
        self.tab.click("[name=find]")
        self.tab.press(*str(site.ended), "Enter")
        self.settle("broken")
        self.assertEqual(self.tab.texts(".finding"), ["It failed with status 3."])
        self.assertEqual([run["On"] for run in self.rows("runs")], ["box:0"])
        self.go("jobs?search=broken", "Jobs")
        self.assertEqual(self.tab.texts("#ended .prose b"), ["It failed with status 3."])
        self.go("jobs/99999", "Job 99999")
        self.assertIn("no job 99999", self.tab.texts(".fault")[0])
        self.assertTrue(all("404" in problem for problem in self.tab.problems))
        self.show("no/such%view", "No such view")

    @unittest.skipUnless(OTHER_USER, "only root can act as several users")
    def test_my_jobs_remembers_who_i_am(self):
        self.show(f"mine?user={OTHER_USER}")
        self.show("mine")
        self.assertEqual([row[""] for row in self.rows("waiting") + self.rows("running")],
                         [f"{site.newest} newest"])

    def test_holders_are_told_apart_without_colour_and_by_touch(self):
        self.show("", width=390)
        key = dict(zip(self.tab.texts(".key .held"), self.tab.texts(".key a")))
        self.assertEqual(sorted(key.values()), sorted(PATHS))
        self.assertEqual(len(set(self.tab.evaluate("""[...document.querySelectorAll(".key .held")]
            .map(tile => getComputedStyle(tile).boxShadow)"""))), 12)
        for path, job in site.running.items():
            self.assertEqual(key[self.tab.texts(f'.tile[href="#/jobs/{job}"] b')[0]], path)
        self.tab.tap(f'.tile[href="#/jobs/{site.running["speech"]}"]')
        self.settle("train")
        self.assertEqual(self.facts()["Account"], "speech")
        self.go("jobs?account=vision", "Jobs")
        self.assertEqual(self.rows("running")[0]["On"], "box:0-95")

    def test_budgets_say_who_is_over_now_and_in_a_period(self):
        self.show("accounts?period=hour")
        rows = {row[""]: row for row in self.rows("budgets")}
        self.assertEqual(sorted(rows), sorted(PATHS))
        self.assertEqual((rows["vision"]["Holds now"], rows["vision"]["Now"]),
                         ("96 of 38.4", "57.6 GPUs over"))
        self.assertEqual(self.rows("budgets")[0], rows["vision"])
        self.assertRegex(rows["vision"]["In the period"], "GPUs over$")
        self.assertEqual(rows["speech"]["Now"], "4.7 GPUs under, waiting")
        self.assertRegex(rows["speech"]["In the period"], "GPUs under, waited$")
        self.assertEqual(self.tab.texts("#budgets .legend .dashed"), ["Budget"])
        self.assertIn("100% unallocated", rows["students"]["GPU-hours"])
        charts = self.tab.evaluate("""[...document.querySelectorAll("#budgets line-chart")]
            .map(plot => [plot.chart.lines[1].name, plot.graph.yAxisRange()[1]])""")
        self.assertEqual(charts, [["Budget", charts[0][1]]] * 12)
        self.assertNotRegex(self.tab.texts("main")[0], "(?i)share")
        self.tab.click(".options [href*='depth=1']")
        until(lambda: "physics" in [row[""] for row in self.rows("budgets")], "the top level")
        self.go("accounts?from=2020-01-01&to=2020-01-31", "Budgets")
        self.tab.wait_for("#budgets .remark", "From 1 Jan 2020 00:00 to 1 Feb 2020 00:00")

    def test_the_past_stays_when_jobs_are_cancelled(self):
        def gpu_seconds_waited_for():
            self.show("accounts/physics/lattice")
            chart = self.tab.evaluate('document.querySelectorAll("#use line-chart")[1].chart')
            starts = [chart["period"]["begin"] + step * chart["step"] for step in range(144)]
            return sum(gpus * min(chart["step"], chart["period"]["end"] - start)
                       for gpus, start in zip(chart["lines"][0]["means"], starts))
        job = site.wait_in_line("doomed", account="lattice", array="1-14")
        try:
            until(lambda: gpu_seconds_waited_for() > 225, "a second of waiting")
        finally:
            site.post(f"/v1/jobs/{job}/cancel")
        self.assertGreater(gpu_seconds_waited_for(), 224)

    def test_a_refresh_keeps_focus_selection_and_place_and_they_do_not_stop_it(self):
        self.show("")
        self.tab.tap("#activity .chart")
        self.tab.evaluate("""{
            const link = document.querySelector("#waiting tbody tr:nth-child(4) a");
            link.scrollIntoView({block: "center"});
            link.focus();
            getSelection().selectAllChildren(link);
            window.state = () => [document.activeElement === link, String(getSelection()),
                                  Math.round(link.closest("section").getBoundingClientRect().top)];
        }""")
        before = self.tab.evaluate("state()")
        job = site.wait_in_line("extra", account="vision", hold=True)
        self.addCleanup(site.post, f"/v1/jobs/{job}/cancel")
        until(lambda: self.facts()["Jobs waiting"] == "351", "a refresh")
        self.assertEqual(self.tab.evaluate("state()"), before)
        self.assertRegex(before[1], "tune|newest|sweep")

    def test_a_drain_has_its_whole_reason_and_a_short_service_its_cause(self):
        self.show("")
        self.assertIn(f"GPU 127 of box is drained: {DRAIN_REASON}", self.tab.texts("#attention li"))
        self.assertRegex(self.tab.wait_for("#attention li", "replica")[0],
                         r"^chat is 8 GPUs short\. 1 replica: the GPUs are held by jobs that may "
                         r"not be stopped yet.* at .*\d\d:\d\d, in (1h \d\dm|2h 00m)\.$")

    def test_the_plan_says_what_starts_when_and_what_is_left_out(self):
        self.show("plan")
        self.assertEqual(len(self.rows("planned")), 25)
        self.assertRegex(self.rows("planned")[0]["Start"], r"\d\d:\d\d$")
        self.tab.focus("#day .chart")
        self.tab.press("Home")
        self.assertEqual(self.tab.texts(".tooltip dd"), ["127", "127", "0", "128"])
        self.tab.click(".options [href*=left_out]")
        self.tab.wait_for("#planned .prose", "Its room goes to other jobs.")
        self.show("plan?list=left_out&search=sweep")
        self.assertRegex(self.tab.texts("#planned tbody th")[0], r"^\d+_\d+ sweep$")

    def test_a_period_says_which_end_is_today_and_paper_has_the_date(self):
        self.show("plan")
        self.assertRegex(self.tab.texts("#planned th.span")[0], r"\d\d:\d\d today")
        self.tab.emulate(media="print")
        self.assertRegex(self.tab.texts(".printed")[0], r"^\d+ \w+ \d{4}$")

    def test_names_stay_text(self):
        self.show("")
        self.tab.click(f'.tile[href="#/jobs/{site.running[ODD_ACCOUNT]}"]')
        self.settle(MARKUP)
        self.tab.click(".facts [href^='#/accounts']")
        self.settle(f"Account {ODD_ACCOUNT}")
        self.assertIn(MARKUP, self.rows("running")[0][""])
        self.go("accounts", "Budgets")
        self.assertIn(ODD_ACCOUNT, self.tab.texts("figcaption"))
        self.assertEqual(self.tab.evaluate("[document.images.length, window.hit]"), [0, None])

    def test_a_silent_slurm_and_shadow_mode_are_announced(self):
        """test_slurm_shadow has a real Slurm bring this status about."""
        self.show("")
        self.tab.evaluate("""{
            const real = fetch;
            const survey = {at: new Date(2024, 2, 1, 9, 30) / 1000, stale: true, shadow: true};
            window.fetch = async (url, options) => url !== "v1/status" ? real(url, options) :
                Response.json({...await (await real(url)).json(), survey});
        }""")
        silent, shadow = self.tab.wait_for(".alarm", "Shadow mode")
        self.assertIn("Slurm has not answered since 1 Mar 2024 09:30:00", silent)
        self.assertEqual(self.tab.texts(".age"), ["As of 1 Mar 2024 09:30:00"])

    def test_an_empty_daemon_makes_sound_views_and_says_when_it_has_gone(self):
        empty = WebTest()
        self.addCleanup(empty.doCleanups)
        empty.setUp()
        self.tab.open(empty.url)
        for address in "accounts", "jobs", "services/chat", "":
            self.go(address, "")
            self.assertFalse(re.search("NaN|undefined|null|Infinity", self.tab.texts("main")[0]))
        self.assertEqual(self.tab.problems, [])
        empty.stop()
        self.tab.wait_for(".alarm", "mete is not answering")
        self.assertIn("This is as of", self.tab.wait_for("#gpus .fault")[0])
        self.assertEqual(self.tab.texts("h1"), ["0 of 2 GPUs in use"])
        self.show("services")
