"""A real Prometheus on loopback, and a gateway for it to scrape, whose requests come at a set rate.
"""
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request

from harness import ROOT

PROMETHEUS = shutil.which("prometheus", path=f"{os.environ['PATH']}:{ROOT / 'build/tools'}")
needs_prometheus = unittest.skipUnless(PROMETHEUS, "prometheus is not installed")

# A model server's stand-in, which freezes when a file named after its port appears.
SERVER = ("(until rm $METE_PORT.freeze; do sleep 0.5; done; kill -STOP $$) & "
          f"exec {sys.executable} -m http.server --bind 127.0.0.1 $METE_PORT")
HEALTH = "curl -sf --noproxy '*' -o /dev/null http://127.0.0.1:$METE_PORT/"


def serve_http(test, answer):
    """Serves until the test ends. `answer` turns a request into a status and a text."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client may well hang up first
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


class Prometheus:
    """Set `rate` to change the traffic."""

    def __init__(self, test):
        self.folder = test.folder / "prometheus"
        self.folder.mkdir()
        self.rate, self.requests, self.counted = 0, 0, time.monotonic()
        self.gateway = serve_http(test, self.metrics)
        # This socket never listens. It keeps the port from others while Prometheus is away.
        keeper = socket.socket()
        test.addCleanup(keeper.close)
        keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        keeper.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{keeper.getsockname()[1]}"
        self.process = None
        test.addCleanup(self.stop)

    def metrics(self, _):
        now = time.monotonic()
        self.requests += self.rate * (now - self.counted)
        self.counted = now
        return 200, f"requests_total {self.requests}\n"

    def service(self):
        """The terms of a service that follows this traffic, ten requests a second to a replica."""
        return {"step": 1, "command": SERVER, "ready_command": HEALTH, "ready_timeout": 3,
                "replace_after": 2, "port": 24000,
                "traffic": {"prometheus": f"http://{self.address}", "per_replica": 10,
                            "query": 'sum(rate(requests_total{job="gateway"}[4s]))'}}

    def start(self, discovery=None):
        jobs = [{"job_name": "gateway", "static_configs": [{"targets": [self.gateway]}]}]
        if discovery:
            jobs.append({"job_name": "replicas",
                         "http_sd_configs": [{"url": discovery, "refresh_interval": "1s"}]})
        self.start_with(jobs)

    def start_with(self, jobs, **settings):
        intervals = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        (self.folder / "config.yml").write_text(
            json.dumps({"global": intervals, "scrape_configs": jobs, **settings}))
        self.process = subprocess.Popen(
            [PROMETHEUS, "--config.file=config.yml", "--storage.tsdb.path=data",
             "--log.level=error", f"--web.listen-address={self.address}"], cwd=self.folder)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def ask(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.address}/api/v1/{path}") as answer:
            return json.load(answer)["data"]

    def query(self, expression):
        """Its samples, of which there are none while Prometheus is starting."""
        try:
            return self.ask("query?" + urllib.parse.urlencode({"query": expression}))["result"]
        except urllib.error.URLError as failure:
            if getattr(failure, "code", 503) != 503:
                raise
            return []

    def targets(self, service):
        found = self.ask("targets")["activeTargets"]
        return sorted(each["labels"]["instance"] for each in found
                      if each["labels"].get("service") == service)
