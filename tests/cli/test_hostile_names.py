"""Whatever jobs, users, accounts, nodes and services are called, every output shows it as text."""
import csv
import html.parser
import io
import itertools
import json
import re
import subprocess

from harness import METE, MeteTest
from live_harness import LiveTest

# An escape, a bell, an 8-bit escape and a reversal of the line.
CONTROLS = "\x1b[2J\x07\x9b2J\u202e"
MARKUP = "</script></style></title>--><hit>\"hit='1'hit=\"1\"&lt;\\"
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "'=1+1", "a;=1+1"]
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
SAMPLE = re.compile(r'# .*|\w+(\{(\w+="([^"\\\n]|\\["\\n])*",?)*\})? \S+')


def table(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


class Elements(html.parser.HTMLParser):
    """Collects the names of a page's tags and attributes."""

    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *(name for name, _ in attrs)}


class Checks:
    def assert_calm(self, text):
        found = CONTROL.search(text)
        self.assertFalse(found, found and text[max(0, found.start() - 80):found.end() + 40])

    def assert_inert(self, page):
        self.assertIn("hit", page)
        self.assertEqual([name for name in Elements(page).names if "hit" in name], [])
        self.assertNotIn("<hit", page)

    def assert_no_formula(self, text):
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        self.assertEqual([cell for cell in cells if re.match("[=+@-]", cell)], [])
        self.assertNotRegex(text, "(?m)(^|,)a;=")

    def calmly(self, *arguments, status=0, forms=((), ("--json",))):
        """Runs a command in each of its forms, and returns the last one's output."""
        for form in forms:
            done = self.mete(*arguments, *form, status=status)
            with self.subTest(command=(*arguments, *form)):
                self.assert_calm(done.stdout + done.stderr)
        return done.stdout

    def page(self, *arguments):
        self.calmly(*arguments, "--report", "page.html")
        self.assert_inert((self.folder / "page.html").read_text())


class OfflineTest(Checks, MeteTest):
    names = [MARKUP + CONTROLS, CONTROLS, *FORMULAS]

    def setUp(self):
        super().setUp()
        self.write("jobs.csv", table(
            "id name user account class gpu_type submit start duration gpus elastic".split(),
            *([f"{i}{name}", name, name, name.replace("/", ""), name, "", i, i + 9, 7200 / size,
               size, ""] for i, (name, size) in enumerate(
                   (name, size) for name in self.names for size in (1, 2, 4))),
            ["big" + CONTROLS, "", "", "", "", CONTROLS, 0, 0, 9, 999, ""],
            ["wide" + MARKUP, "", "", "", MARKUP + CONTROLS, "", 0, 0, 9000, "1-4", "yes"]))

    def test_replays_and_reports(self):
        self.page("replay", "jobs.csv", "--nodes", 2, "--gpus-per-node", 4)
        for by in ("account", "user"):
            self.page("report", "jobs.csv", "--by", by)
            self.assert_no_formula(self.calmly("report", "jobs.csv", "--by", by, forms=[["--csv"]]))
        for by in ("name", "class"):
            self.calmly("elastic", "fit", "jobs.csv", "--by", by)

    def test_faults_of_a_schedule(self):
        self.write("schedule.csv", table("job start end gpus placement outcome".split(),
                                         [CONTROLS, 0, 9, 1, "pool:0", "completed"],
                                         ["big" + CONTROLS, 0, 1, 1, "\x1bc:0", "completed"]))
        self.calmly("verify", "jobs.csv", "schedule.csv", "--gpus", 8, status=1)

    def test_converted_names_are_no_formulas_and_read_back_unchanged(self):
        self.write("jobs.csv", table("name user account class submit duration gpus".split(),
                                     *([name] * 4 + [0, 9, 1] for name in self.names)))
        converted = self.calmly("convert", "jobs.csv", forms=[()])
        self.assert_no_formula(converted)
        self.assertEqual(self.mete("convert", "-", stdin=converted).stdout, converted)
        self.assertIn('"=1+1"', self.mete("report", "-", "--by", "user", "--json", "--gpus", 8,
                                          stdin=converted.replace("submit", "submit,start")
                                          .replace(",0,9,", ",0,0,9,")).stdout)

    def test_no_name_passes_for_a_header(self):
        names = ("x|JobID|AllocTRES|", "x\nAllocTRES,JobName\n", "JobID\n--- x",
                 "x;id;submit;duration;gpus;name;user;account;",
                 "x\nid,submit,duration,gpus,name,user,account\n1,0,9,99,a,b,c\n")
        layouts = [("id,submit,duration,gpus,name", []), ("name,submit,duration,gpus", []),
                   ("job_id,state,submit_time,run_time,gpu_num,name,queue", []),
                   ("at,took,cards,name", ["--column=submit=at", "--column=duration=took",
                                           "--column=gpus=cards"])]
        for name, (header, options) in itertools.product(names, layouts):
            with self.subTest(name=name, header=header):
                columns = header.split(",")
                jobs = table(columns, [name if column == "name" else 2 for column in columns])
                converted = self.mete("convert", "-", *options, stdin=jobs).stdout
                self.assertEqual([(job["name"], job["gpus"])
                                  for job in csv.DictReader(io.StringIO(converted))],
                                 [(name.strip(), "2")])

    def test_ids_stay_text_and_name_the_same_jobs_when_read_back(self):
        ids = [*FORMULAS[:4], "a;=1+1", "''=1+1", CONTROLS, "a\x1b", "a\x07", "a?", "=\x1b", "a\nb"]
        self.write("jobs.csv", table("id submit duration gpus".split(),
                                     *([name, 0, 9, 1] for name in ids)))
        converted = self.write("converted.csv", self.calmly("convert", "jobs.csv", forms=[()]))
        self.assertEqual(self.mete("convert", converted).stdout,
                         (self.folder / "converted.csv").read_text())
        self.mete("replay", "jobs.csv", "--gpus=8", "--policy=fifo", "--schedule=schedule.csv")
        for name in ("converted.csv", "schedule.csv"):
            written = (self.folder / name).read_text()
            self.assert_calm(written)
            self.assert_no_formula(written)
            self.assertIn("\na\\x1b,", written)
        for workload in ("jobs.csv", "converted.csv"):
            self.mete("verify", workload, "schedule.csv", "--gpus=8")

    def test_each_name_of_a_cluster_is_refused_or_shown_as_text(self):
        self.write("jobs.csv", "submit,duration,gpus,elastic\n0,9000,1-4,yes\n5,9000,4,\n")
        plain = dict(node="n", type="t", feature="f", part="p", account="a", service="s", block="b")
        shown = set()
        for key in plain:
            for name in (CONTROLS, "\x1bc", MARKUP, "<hit>\"hit='1'"):
                self.write_cluster(**{**plain, key: name})
                done = subprocess.run(
                    [METE, "replay", "jobs.csv", "--cluster=c.yaml", "--report=page.html"],
                    cwd=self.folder, capture_output=True, encoding="utf-8")
                with self.subTest(key=key, name=name):
                    self.assertIn(done.returncode, (0, 2))
                    self.assert_calm(done.stdout + done.stderr)
                    if done.returncode == 0:
                        shown.add(key)
                        self.assert_inert((self.folder / "page.html").read_text() + "hit")
                        self.calmly("topology", "show", "c.yaml")
                        self.calmly("topology", "place", "c.yaml", "--nodes", 1)
        self.assertLessEqual({"type", "account", "block"}, shown)

    def write_cluster(self, node, type, feature, part, account, service, block):
        self.write("t.yaml", json.dumps([{"topology": "t", "block": {
            "block_sizes": [1], "blocks": [{"block": block, "nodes": node}]}}]))
        self.write("c.yaml", json.dumps({
            "nodes": [{"names": node, "gpus": 8, "type": type, "features": [feature]}],
            "partitions": {part: {"nodes": "ALL"}}, "topology": "t.yaml",
            "accounts": {account: 1}, "default_account": account,
            "services": [{"name": service, "demand": [1, 2]}]}))

    def test_plans(self):
        def problem(*names):
            return self.write("p.yaml", json.dumps({
                "gpus": 8, "steps": 4, "services": [{"name": "s" + names[0], "demand": [1] * 4}],
                "jobs": [{"name": name, "gpus": 1, "work": 2} for name in names]}))
        self.page("plan", problem(MARKUP + CONTROLS, *FORMULAS), "--grid", "grid.csv", "--lp", "lp")
        self.assert_no_formula((self.folder / "grid.csv").read_text())
        self.assert_calm((self.folder / "lp").read_text())

    def test_managers_tables(self):
        names = [MARKUP + CONTROLS, *FORMULAS[:4]]
        self.write("criteria.csv", table(["domain", "spending", "priority", "usage"],
                                         *([name, 1, 2, 3] for name in names)))
        self.calmly("targets", "build", "criteria.csv")
        self.assert_no_formula(self.mete("targets", "build", "criteria.csv").stdout)
        self.write("target.csv", table(["domain", "target"], *([name, 0.2] for name in names)))
        self.write("demand.csv", table(["window", "domain", "demand"],
                                       *([window, name, 3] for window in names for name in names)))
        self.calmly("targets", "control", "demand.csv", "--target", "target.csv", "--capacity", 9,
                    "--grants", "grants.csv")
        self.assert_no_formula((self.folder / "grants.csv").read_text())
        self.write("jobs.csv", table(["account", "submit", "duration", "gpus"],
                                     *([name, 0, 9, 1] for name in names)))
        self.calmly("targets", "fit", "jobs.csv", "--target", "target.csv")
        self.write("speeds.csv", table(["model", 1, 2, 4], *([name, 9, 16, 25] for name in names)))
        self.calmly("elastic", "fit", "speeds.csv")


class DaemonTest(Checks, LiveTest):
    def test_every_view(self):
        account = "=<hit>\"hit='1'\\"
        self.serve(cluster=json.dumps({
            "nodes": [{"names": "n", "gpus": 2, "type": "<hit>"}], "accounts": {account: 1},
            "default_account": account, "services": [{"name": "s", "demand": 0}]}))
        ended = [self.submit(f"true {CONTROLS}\n", name=name) for name in FORMULAS]
        ended.append(self.post("/v1/jobs", {"command": [CONTROLS], "folder": str(self.folder),
                                            "output": CONTROLS}, 201)["id"])
        for job in ended:
            self.wait(job)
        running = self.submit("sleep 600", name=MARKUP, **{"class": MARKUP})
        self.wait(running, until="started")
        waiting = self.submit("true", name=MARKUP, gpus=2)
        self.request("POST", "/v1/drain", {"reason": MARKUP + CONTROLS})
        self.calmly("drain", "--reason", MARKUP)
        for command in (["queue", "--all"], ["nodes"], ["nodes", "--gpus"], ["shares"], ["service"],
                        ["history"],
                        *([verb, job] for verb in ("show", "why")
                          for job in (*ended[-2:], running, waiting))):
            self.calmly(*command)
        self.calmly("submit", "--account", CONTROLS, "true", status=2, forms=[()])
        self.assert_no_formula(self.calmly("history", forms=[()]))
        self.assert_no_formula(self.calmly("report", forms=[["--csv"]]))
        self.page("report")
        metrics = self.get("/metrics")
        self.assertIn("hit", metrics)
        self.assertEqual([line for line in metrics.splitlines() if not SAMPLE.fullmatch(line)], [])
        self.assert_calm(self.log.read_text())
