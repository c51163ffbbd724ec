"""Services under a real daemon: replicas, their ports and readiness, and `mete service`."""
import contextlib
import json
import os
import re
import signal
import sqlite3
import time
import urllib.request
from pathlib import Path

from live_harness import ANN, BOB, needs_root, until
from service_harness import ServiceCase

MONDAY = 4 * 86400


class ServiceTest(ServiceCase):
    def test_a_rise_and_a_fall_with_a_batch_job_in_the_valley(self):
        # The curve repeats, so a machine that is too slow for one round catches the next.
        curve = [1, 1, 1, 3, 3, 3]
        phase = int(time.time() - MONDAY) // 2 % len(curve)
        self.start(step=2, demand=curve[-phase:] + curve[:-phase], warmup=1,
                   command="exec python3 -m http.server --bind 127.0.0.1 $METE_PORT",
                   ready_command=["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$METE_PORT"])
        batch = self.submit("echo began; exec sleep 600", gpus=3, min_runtime=0, resumable=True)
        too_long = self.submit("true", gpus=3, time_limit=3600)
        self.wait(batch, "started")

        self.write("hello", "from a replica")

        def answers():
            endpoints = self.mete_json("service", "chat")["endpoints"]
            try:
                return len(set(endpoints)) == 3 and [
                    urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    .open(f"http://{each}/hello").read() for each in endpoints]
            except OSError:
                return None
        self.assertEqual(until(answers, "three replicas to answer"), [b"from a replica"] * 3)
        self.assertEqual(self.job(batch)["runs"][0]["outcome"], "preempted")

        runs = len(self.job(batch)["runs"])
        until(lambda: len(self.job(batch)["runs"]) > runs, "the job to come back in the valley")
        self.assertEqual(self.job(too_long)["runs"], [])
        self.assertEqual(self.get("/v1/services/chat")["failures"], 0)
        self.assertGreater(self.audit()["decisions"], 6)

    def test_why_names_the_terms_that_let_a_job_into_a_valley(self):
        curve = [1, 1, 1, 4, 4, 4]
        phase = int(time.time() - MONDAY) // 3600 % len(curve)
        self.start(step="1h", demand=curve[-phase:] + curve[:-phase], command=None)
        kept_out = self.submit("true", gpus=2, time_limit=86400)
        until(lambda: self.job(kept_out)["reason"] == "service")
        advice = " ".join(self.get(f"/v1/jobs/{kept_out}/why")["advice"])
        for flag in "--time", "--min-runtime":
            terms = re.search(rf"With ({flag}) ([12]h\w*) it could", advice)
            self.assertTrue(terms, advice)
            self.mete("run", "--gpus", 2, *terms.groups(), "--", "true")
        self.assertEqual(self.job(kept_out)["state"], "pending")

    def test_a_replica_counts_once_it_is_ready_even_across_a_restart(self):
        self.start(demand=4, replica_gpus=2, ready_command="test -e $METE_PORT.ready")
        first, second = self.chat(held_gpus=4, ready_gpus=0, endpoints=[])["replicas"]
        self.assertEqual({self.facts(first)[2], self.facts(second)[2]}, {"0,1", "2,3"})
        self.write(f"{first['port']}.ready", "")
        self.chat(ready_gpus=2, endpoints=[f"localhost:{first['port']}"])
        self.restart()
        self.write(f"{second['port']}.ready", "")
        replicas = self.chat(ready_gpus=4, failures=0)["replicas"]
        self.assertEqual([each["run"] for each in replicas], [first["run"], second["run"]])

    def test_a_probe_that_outlives_its_replica_is_stopped(self):
        self.start(ready_command="false")
        replica, = self.chat(held_gpus=1)["replicas"]

        def live_probes():
            with contextlib.closing(sqlite3.connect(self.state / "mete.db")) as store:
                return store.execute("SELECT id FROM runs WHERE gpus = 0 AND outcome IS NULL"
                                     ).fetchall()
        pid = self.facts(replica)[0]
        self.stop()
        self.assertEqual(len(live_probes()), 1)
        os.kill(pid, signal.SIGKILL)
        self.serve(gpus=4, cluster="nodes: [{names: localhost, gpus: 4}]")
        until(lambda: self.own_processes() == {self.daemon.pid}, "the probe to end")
        self.restart()
        self.audit()
        self.assertEqual(live_probes(), [])

    def test_a_replica_that_dies_is_started_again(self):
        self.start()
        replica, = self.chat(ready_gpus=1)["replicas"]
        os.kill(self.facts(replica)[0], signal.SIGKILL)
        again, = self.chat(ready_gpus=1, failures=1)["replicas"]
        self.assertGreaterEqual(again["started"], replica["started"] + 2)
        self.assertIn("exited with status 137", self.mete("service").stderr)

    def test_replicas_and_corrections_outlast_a_crash_and_a_reload(self):
        self.start()
        self.assertIn("until 20", self.mete("service", "chat", "--demand", 3, "--for", "2h").stdout)
        before = self.chat(ready_gpus=3)
        self.restart()
        self.assertEqual(self.chat(), before)
        self.mete("reload")
        self.assertEqual(self.chat(), before)
        self.mete("service", "chat", "--clear")
        self.chat(held_gpus=1, correction=None)
        self.restart()
        self.mete("service", "chat", "--demand", 2, "--for", "1s")
        self.chat(held_gpus=1, correction=None, failures=0)
        self.assertEqual(self.audit()["cores"], 4)

    def test_the_audit_knows_which_type_of_gpu_a_coming_rise_needs(self):
        # Whatever the hour, the service needs nothing yet, and both H100s within two hours.
        curve = [0, 0, 2, 2]
        phase = int(time.time() - MONDAY) // 3600 % len(curve)
        self.serve(gpus=8, cluster=json.dumps({
            "nodes": [{"names": "localhost", "gpus": {"a100": 6, "h100": 2}}],
            "services": [{"name": "chat", "gpu_type": "h100",
                          "demand": curve[-phase:] + curve[:-phase]}]}))
        # These could be preempted for it, if any type would do.
        for _ in range(6):
            self.wait(self.submit("exec sleep 600", gpus=1, gpu_type="a100", min_runtime=0,
                                  resumable=True), until="started")
        in_the_way = self.submit("exec sleep 600", gpus=1, gpu_type="h100")
        self.assertEqual(self.job(in_the_way)["runs"], [])
        self.assertIsNone(self.audit()["fault"])

    def test_a_service_that_leaves_the_file_is_stopped(self):
        self.start(demand=4, replica_gpus=4, ready_command="false")
        pid = self.facts(self.chat(held_gpus=4)["replicas"][0])[0]
        job = self.submit("true", gpus=4)
        self.write("cluster.yaml", "nodes: [{names: localhost, gpus: 4}]\n")
        self.mete("reload")
        self.assertEqual(self.wait(job)["state"], "completed")
        self.assertFalse(Path(f"/proc/{pid}").exists())
        until(lambda: self.own_processes() == {self.daemon.pid}, "the probe to end")

    def test_a_service_with_no_command_only_holds_gpus_and_shows_everywhere(self):
        self.start(command=None, demand=3, account="serving")
        self.chat(ready_gpus=3, endpoints=[])
        self.assertEqual(self.mete("nodes").stdout.count("service chat"), 3)
        self.assertIn('mete_service_ready_gpus{service="chat"} 3', self.get("/metrics"))
        self.assertIn('mete_gpus{state="free"} 1', self.get("/metrics"))
        self.assertEqual(self.get("/v1/gpus?search=chat")["found"], 1)
        account, = self.get("/v1/shares")["accounts"]
        self.assertEqual((account["path"], account["running_gpus"]), ("serving", 3))
        job = self.submit("true", gpus=2)
        self.assertEqual(self.wait(self.submit("true", gpus=1))["state"], "completed")
        self.assertEqual(self.job(job)["state"], "pending")
        self.mete("service", "chat", "--demand", 2, "--for", "inf")
        self.assertEqual(self.wait(job)["state"], "completed")

    def test_mistakes_are_explained(self):
        self.start()
        for arguments, words in (
                (["chat", "--demand", 5], "the machine has 4"), (["--demand", 1], "which service"),
                (["chat", "--for", "1h"], "add --demand"), (["a/b"], "there is no service"),
                (["chit"], "there is no service"), (["chat", "--demand", 1, "--for", 0], "for: ")):
            self.assertIn(words, self.mete("service", *arguments, status=2).stderr)
        self.write("cluster.yaml", self.cluster(user="no-such-user"))
        self.assertIn("there is no user", self.mete("reload", status=2).stderr)
        self.chat(ready_gpus=1)

    @needs_root
    def test_it_runs_as_its_user_and_only_administrators_correct_it(self):
        self.start(user=ANN, ready_command=f"test $(id -un) = {ANN}", output="%x-%j.log")
        replica, = self.chat(ready_gpus=1)["replicas"]
        self.assertEqual(self.facts(replica)[1], ANN)
        self.assertEqual((self.folder / f"chat-{replica['port']}.log").owner(), ANN)
        self.assertIn("chat", self.mete("service", user=BOB).stdout)
        self.post("/v1/services/chat/demand", {"gpus": 2, "for": 60}, status=403, user=BOB)
        self.chat(correction=None)

    @needs_root
    def test_a_replica_is_replaced_when_its_user_changes(self):
        self.start()
        old, = self.chat(ready_gpus=1)["replicas"]
        self.write("cluster.yaml", self.cluster(user=ANN, port=old["port"] + 100))
        self.mete("reload")
        new, = self.chat(endpoints=[f"localhost:{old['port'] + 100}"], held_gpus=1)["replicas"]
        self.assertEqual(self.facts(new)[1], ANN)
