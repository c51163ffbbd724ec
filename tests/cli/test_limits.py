"""Each limit that the docs state is met with a clear error, within a cap on memory and CPU time.

The caps are far above what a refusal takes: they catch work that grows without bound."""
import functools
import gzip
import json
import resource
import socket
import subprocess
import unittest

from harness import OPTIMISED, MeteTest
from live_harness import PATIENCE, LiveTest

MIB = 1 << 20
CPU_SECONDS = 20
JOBS = "submit,duration,gpus\n0,9,1\n"
NODE = "nodes: [{names: n, gpus: 1}]\n"
SACCT = "JobID|Submit|Start|End|AllocTRES|JobName\n7|1700000000|1700000000|1700000009|gres/gpu=1|"

needs_optimised = unittest.skipIf(b"__asan_init" in OPTIMISED.read_bytes(),
                                  "sanitizers cannot run under a cap: set METE_OPTIMISED")


def cap(mebibytes, seconds=CPU_SECONDS):
    resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)


def listed(pattern, count):
    return ", ".join(pattern.format(i) for i in range(count))


@needs_optimised
class CappedTest(MeteTest):
    def capped(self, *arguments, says, mebibytes=256):
        """Expects a refusal that `says` something, or success if that is None."""
        done = subprocess.run([OPTIMISED, *map(str, arguments)], cwd=self.folder, encoding="utf-8",
                              stdin=subprocess.DEVNULL, capture_output=True,
                              preexec_fn=functools.partial(cap, mebibytes))
        self.assertEqual(done.returncode, 0 if says is None else 2, done.stderr[-500:])
        self.assertNotIn("out of memory", done.stderr)
        self.assertIn(says or "", done.stderr)

    def each(self, command, cases, **options):
        """Gives each case's content to `command` as a file."""
        for content, says in cases:
            with self.subTest(content=content[:70], says=says):
                self.write("file", content)
                self.capped(*command, "file", says=says, **options)


class WorkloadTest(CappedTest):
    def test_compression_bombs(self):
        block = JOBS.encode() + (b"# " + b"x" * MIB + b"\n") * 16
        zstd = subprocess.run(["zstd"], input=block, capture_output=True, check=True).stdout
        self.each(["convert"], [(gzip.compress(block) * 64, "500"), (zstd * 64, "500")])

    def test_a_file_without_end(self):
        self.capped("convert", "/dev/zero", says="/dev/zero")

    def test_csv(self):
        self.each(["convert"], [
            (JOBS + "x" * (4 * MIB + 1), "4 MiB"), (JOBS + '"' + "x\n" * (3 * MIB), "never closed"),
            ("title\n" * 49 + JOBS, None), ("title\n" * 50 + JOBS, "column"),
            ("# remark\n" * 30000 + JOBS, "header"),
            (JOBS + "0,9,1" + ",x" * 16384, "16384"),
            (JOBS + "0,9,100000000", None), (JOBS + "0,9,100000001", "100000000"),
            (JOBS + "0,1200000d,1", "3,000 years"),
            ("submit,duration,gpus\n4001-01-01,9,1", "4000"),
            ("submit,duration,gpus\n1969-12-30,9,1", "1970")])

    def test_rows(self):
        self.each(["convert"], [(JOBS + "0,0,1\n" * 20000000, "20,000,000")], mebibytes=1024)

    def test_sacct(self):
        self.each(["convert"], [
            ("title\n" * 50 + SACCT, "header"), (SACCT.replace("JobName", "X|" * 256), "256"),
            (SACCT + "|" * 2001, "fields"), (SACCT + "x\n" * 1001, "file:1002:"),
            (SACCT + ("x" * 9999 + "\n") * 110, "file:107:"),
            ('{"jobs": [{"steps": ' + "[" * MIB, "64"),
            ('{"jobs": [{"name": "' + "x" * MIB + '"}]}', "1048576"),
            ('{"jobs": [{"time": [' + "{}," * (MIB // 3 - 9) + "{}]}]}", "file")])

    def test_generate(self):
        self.capped("generate", "--jobs", 10000001, says="10000000")
        self.capped("generate", "--accounts", 100001, says="100000")


class ClusterTest(CappedTest):
    def clusters(self, cases, **options):
        self.each(["replay", self.write("jobs.csv", JOBS), "--cluster"], cases, **options)

    def test_host_lists(self):
        self.clusters([(f'nodes: [{{names: "{names}", gpus: 1}}]', says) for names, says in [
            ("n[0-65535]", None), ("n[0-65536]", "65536"), ("a[0-1000]b[0-999]", "1000000"),
            ("[0-9999]x" * 25, "1000000"), ("n" * 255, None), ("n" * 256, "255")]])

    def test_nodes(self):
        self.clusters([(f"nodes: [{{names: n, {rest}}}]", says) for rest, says in [
            ("gpus: 10000001", "10000000"), (f"gpus: {{{listed('t{}: 1', 7)}}}", "6"),
            (f"gpus: 1, features: [{listed('f{}', 1001)}]", "1000"),
            ("gpus: 1, cpus: 1000001", "1000000"), ("gpus: 1, memory: 1025T", "memory")]])
        self.clusters([(f"nodes: [{listed('{{names: n{0}, gpus: 1, type: t{0}}}', 1001)}]", "1000"),
                       ('nodes: [{names: "n[1-11]", gpus: 1000000}]', "10000000"),
                       ("nodes: [{names: n, gpus: 9000000}]\nfair_share: {window: 30d}", "window")])

    def test_products_of_short_lists(self):
        many = 'nodes: [{names: "n[1-50000]", gpus: 1}]\n'
        self.clusters([
            ('nodes: [{names: "a[1-1000]b[1-1000]", gpus: 1}, {names: c, gpus: 1}]', "1000000"),
            (many.replace("}", f", features: [{listed('f{}', 201)}]}}"), "10000000"),
            (many + f"partitions: {{{listed('p{}: {{nodes: ALL}}', 9999)}}}", "10000000"),
            (many + "outages:\n" + '- {nodes: "n[1-50000]", at: 1, for: 1}\n' * 21, "1000000"),
        ], mebibytes=1024)

    def test_accounts_and_services(self):
        self.clusters([
            (NODE + f"accounts: {{{listed('a{}: 1', 100001)}}}", "100000"),
            (NODE + "accounts: " + "{a: {accounts: " * 32 + "{a: 1}" + "}}" * 32, "32"),
            (NODE + f"accounts: {{{'a' * 256}: 1}}", "255"),
            (NODE + f"services: [{listed('{{name: s{}, demand: 0}}', 1001)}]", "1000"),
            (NODE + "contract: {grace: 8d}", "7d")])
        self.write("curve", "1\n" * 1000001)
        self.clusters([(NODE + "services: [{name: s, step: 1h, demand: curve}]", "million")])
        self.write("curve", "1\n" * 1000000)
        services = listed("{{name: s{}, step: 1h, demand: curve}}", 999)
        self.clusters([(NODE + f"services: [{services}]", "10000000 steps")])

    def test_yaml(self):
        def laughs(first, pattern):
            return f"nodes:\n- &a0 {first}\n" + "".join(
                f"- &a{i + 1} {pattern.format(', '.join([f'*a{i}'] * 9))}\n" for i in range(30))
        self.clusters([
            (NODE + "# remark\n" * MIB, "larger"), ("nodes: " + "[" * MIB, "100"),
            ("nodes: [" + "1," * 1000000 + "]", "1000000"), ("nodes: &a [*a]", "alias"),
            (laughs("x", "[{}]"), "alias"), (laughs("{k: v}", "{{<<: [{}]}}"), "alias"),
            (laughs("x" * MIB, "[{}]"), "alias"),
            ("nodes:\n- &a0 x\n" + "".join(f"- &a{i + 1} [*a{i}]\n" for i in range(999)), "100")])

    def test_slurm_conf(self):
        node = "NodeName=n Gres=gpu:1\n"
        self.write("empty", "\n")
        for name in "abcdefgh":
            (self.folder / name).mkdir()
        self.write("remarks", ("#" * 1023 + "\n") * 1024)
        self.clusters([(node + "Include remarks\n" * 64, "64 MiB"),
                       (node + "Include empty\n" * 10001, "10000"),
                       (node + "Include " + "*/../" * 12 + "empty", "wildcards"),
                       ("Include file\nInclude file\n#" + node, "16")])

    def test_feature_expressions(self):
        self.write("c.yaml", "nodes: [{names: n, gpus: 1, features: [a]}]")
        self.each(["replay", "--cluster", "c.yaml"], [
            (f"submit,duration,gpus,features\n0,9,1,{wanted}", says) for wanted, says in [
                ("a|" * 2047 + "a", None), ("a|" * 2048 + "a", "4096"),
                ("(" * 17 + "a" + ")" * 17, "16")]])

    def test_topology(self):
        self.each(["topology", "show"], [
            ("BlockName=a Nodes=a[0-1000]b[0-999]", "1000000"),
            ("SwitchName=a Switches=b\nSwitchName=b Switches=a", "switch"),
            ("".join(f"SwitchName=s{i} Nodes=n[1-60000]\n" for i in range(9999)), "10000000"),
        ], mebibytes=1024)


class OtherFilesTest(CappedTest):
    def test_plans(self):
        self.each(["plan"], [("gpus: 131073\nsteps: 1", "131072"),
                             ("gpus: 1\nsteps: 10001", "10000"),
                             ("gpus: 131072\nsteps: 257", "256 steps")])
        self.each(["plan", "--lp", "model.lp"], [
            ("gpus: 4096\nsteps: 4096\njobs: [{name: a, gpus: 1-64, work: 999}]", "50")])

    def test_schedules(self):
        self.write("c.yaml", 'nodes: [{names: "n[1-1000]", gpus: 2000}]')
        row = '1,0,9,1,"n[1-1000]:' + ",".join(map(str, range(0, 2000, 2))) + '",completed\n'
        self.each(["verify", "--cluster", "c.yaml", self.write("jobs.csv", JOBS)], [
            ("job,start,end,gpus,placement,outcome\n" + row * 51, "50,000,000")], mebibytes=1536)

    def test_managers_tables(self):
        def target(count):
            return "domain,target\n" + "".join(f"d{i},1\n" for i in range(count))
        self.write("target.csv", target(1000))
        self.each(["targets", "fit", self.write("jobs.csv", JOBS), "--target"],
                  [(target(1001), "1000")])
        self.each(["targets", "control", "--target", "target.csv", "--capacity", 9], [
            ("window,domain,demand\n" + "".join(f"{i},d{i % 1000},1\n" for i in range(20001)),
             "20000 windows")])

    def test_throughput(self):
        counts = range(400000, 0, -1)
        self.each(["elastic", "fit"], [
            ("gpus,throughput\n" + "".join(f"{count},5\n" for count in counts), "10000 different"),
            (JOBS + "".join(f"0,9,{count}\n" for count in counts), "10000 different")])

    def test_elastic_pools(self):
        pool = "--model amdahl --arrival-rate 1 --service-rate 1 --mix 0.5 --p 0.5,0.9".split()
        self.capped("elastic", "solve", *pool, "--gpus", 513, says="512")

    def test_submit_filters(self):
        self.write("c.yaml", NODE + "submit_filter: file")
        self.write("jobs.csv", JOBS)
        for body, says in [("while true do end", "1,000,000 steps"),
                           ("local s = 'x' while true do s = s .. s end", "16 MiB"),
                           ("table.move({}, 1, 1 << 60, 1)", "time")]:
            self.write("file", f"function slurm_cli_pre_submit() {body} end")
            self.capped("replay", "jobs.csv", "--cluster", "c.yaml", says=says)


@needs_optimised
class RequestTest(LiveTest):
    """The daemon must still answer after each, which stop() checks at the end."""

    def program(self, user):
        return OPTIMISED

    def setUp(self):
        super().setUp()
        self.serve(preexec_fn=functools.partial(cap, 256))

    def status_of(self, request):
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE)
            client.connect(str(self.socket))
            try:
                client.sendall(request.encode())
            except ConnectionError:
                pass  # It has answered without waiting for the rest.
            return int(client.recv(12).split()[1])

    def test_sizes(self):
        def post(body, length=None):
            return f"POST /v1/jobs HTTP/1.1\r\nContent-Length: {length or len(body)}\r\n\r\n{body}"
        job = json.dumps({"command": ["true"], "hold": True})
        for request, status in [
                (f"GET /health HTTP/1.1\r\nX: {'x' * 16000}\r\n\r\n", 200),
                (f"GET /health HTTP/1.1\r\nX: {'x' * 16384}\r\n\r\n", 431),
                ("GET /" + "x" * (8 * MIB), 431), (post(job.ljust(MIB)), 201),
                (post(job.ljust(MIB + 1)), 413), (post("", 10**17), 413), (post("[" * MIB), 400),
                (post('{"command":[' + "{}," * (MIB // 3 - 9) + "{}]}"), 400)]:
            with self.subTest(request=request[:60]):
                self.assertEqual(self.status_of(request), status)

    def test_arrays_and_sweeps(self):
        for array, says in [("0-100000", "100000"), ("4000001", "4000000"),
                            ("0-99999," * 500 + "1", "100000")]:
            self.assertIn(says, self.offer("true", 400, array=array, hold=True)["error"])
        values = ",".join(map(str, range(99)))
        sweeps = [f"--sweep={name}={values}" for name in "abcdefghijk"]
        uses = [f"{{{name}}}" for name in "abcdefghijk"]
        self.assertIn("1000", self.mete("submit", *sweeps, "--", "echo", *uses, status=2).stderr)
        self.assertEqual(self.mete_json("queue"), [])
