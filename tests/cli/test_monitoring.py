"""The metrics and the health check of a real daemon, and the alerts and panels that use them."""
import json
import re
import shutil
import subprocess
import unittest

from harness import ROOT
from live_harness import until
from prometheus_harness import Prometheus, needs_prometheus
from web_harness import WebTest

PROMTOOL = shutil.which("promtool") or shutil.which(ROOT / "build" / "tools" / "promtool")
ALERTS = ROOT / "packaging" / "monitoring" / "alerts.yaml"
GRAFANA = ALERTS.with_name("grafana.json")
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
        manual = (ROOT / "docs/reference/daemon.md").read_text("utf-8")
        self.assertEqual(set(served), set(re.findall(r"\bmete_\w+", manual)))

    @unittest.skipUnless(PROMTOOL, "no promtool: scripts/test fetches it")
    def test_promtool_accepts_them(self):
        done = subprocess.run([PROMTOOL, "check", "metrics"], capture_output=True, text=True,
                              input=self.fetch("/metrics", tcp=True).text)
        self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))


class PackagedFilesTest(MonitoredTest):
    def test_they_name_only_metrics_that_exist(self):
        served = set(re.findall(r"^# TYPE (\w+)", self.fetch("/metrics").text, re.M))
        for path in ALERTS, GRAFANA:
            self.assertEqual(set(re.findall(r"\bmete_\w+", path.read_text())) - served, set())

    @needs_prometheus
    def test_a_real_prometheus_fills_each_panel_and_raises_the_right_alerts(self):
        self.post("/v1/nodes/drain", {})
        self.post("/v1/services/chat/demand", {"gpus": 2, "for": None})
        daemon = self.url.removeprefix("http://")
        prometheus = Prometheus(self)
        prometheus.start_with([{"job_name": "mete", "static_configs": [{"targets": [daemon]}]}],
                              rule_files=[str(ALERTS)])
        until(lambda: {alert["metric"]["alertname"] for alert in prometheus.query("ALERTS")} ==
              {"MeteServiceShort", "MeteGpusOutOfService"}, "the alerts")
        for panel in json.loads(GRAFANA.read_text())["panels"]:
            for target in panel["targets"]:
                query = target["expr"].replace("$instance", daemon).replace("$depth", "1")
                # Invented GPUs have no utilization.
                if "mete_utilization" not in query:
                    found = until(lambda: prometheus.query(query), query)
                    self.assertLessEqual(
                        set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))),
                        set(found[0]["metric"]))
