"""The dashboard, the metrics and the health check of a real daemon."""
import re
import shutil
import subprocess
import unittest

from browser import Browser, needs_browser
from harness import ROOT
from live_harness import until
from web_harness import WebTest

PROMTOOL = shutil.which("promtool") or shutil.which(ROOT / "build" / "tools" / "promtool")
MARKUP = '</script><img src=x onerror="window.hit=1">\\'


class MonitoredTest(WebTest):
    """One job holds one of the two GPUs, and another waits for both."""

    def setUp(self):
        super().setUp()
        self.running = self.submit("sleep 600", name=MARKUP)
        self.wait(self.running, until="started")
        self.submit("true", name="wide", gpus=2)


class MetricsTest(MonitoredTest):
    def test_they_count_jobs_and_gpus(self):
        lines = self.fetch("/metrics", tcp=True).text.splitlines()
        for sample in ('jobs{state="running"} 1', 'jobs{state="pending"} 1', "idle_jobs 0",
                       'gpus{state="held"} 1', 'gpus{state="free"} 1', "jobs_submitted_total 2"):
            self.assertIn("mete_" + sample, lines)

    def test_the_daemon_is_healthy(self):
        self.assertEqual(self.fetch("/health", tcp=True).status, 200)

    def test_the_manual_lists_each_one(self):
        served = re.findall(r"^# TYPE (\w+)", self.fetch("/metrics").text, re.M)
        manual = (ROOT / "docs" / "monitoring.md").read_text("utf-8")
        self.assertEqual(set(served), set(re.findall(r"\bmete_\w+", manual)))

    @unittest.skipUnless(PROMTOOL, "no promtool: scripts/test fetches it")
    def test_promtool_accepts_them(self):
        done = subprocess.run([PROMTOOL, "check", "metrics"], capture_output=True, text=True,
                              input=self.fetch("/metrics", tcp=True).text)
        self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))


@needs_browser
class DashboardTest(MonitoredTest):
    def test_it_follows_the_daemon(self):
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.url + "/")
        self.assertEqual(browser.texts("h1"), ["1 of 2 GPUs in use"])
        self.assertIn(MARKUP, browser.texts("#running td"))
        self.assertIn("wide", browser.texts("#waiting td"))
        self.assertIn(f"{self.running} {MARKUP}", browser.texts(".tiles .held span"))
        self.assertIn("100.0%", browser.texts("#budgets td"))

        background = "getComputedStyle(document.body).backgroundColor"
        light = browser.evaluate(background)
        browser.emulate("dark")
        self.assertNotEqual(browser.evaluate(background), light)

        self.post("/v1/nodes/drain", {"reason": MARKUP})
        until(lambda: browser.texts(".node small") == [MARKUP])
        self.assertEqual(browser.evaluate("[document.images.length, window.hit]"), [0, None])
        browser.hover("#activity .chart")
        until(lambda: browser.texts(".tooltip dt") == ["GPUs"])
        self.assertEqual(browser.problems, [])
        self.assertEqual(set(browser.requests), {self.url + "/"})

        browser.open(self.url + "/", width=380)
        self.assertEqual(browser.evaluate("document.documentElement.scrollWidth"), 380)
        self.stop()
        until(lambda: "not answering" in "".join(browser.texts(".alarm")))
