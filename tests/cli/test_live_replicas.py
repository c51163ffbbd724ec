"""Replicas in production: continuing checks, rolling restarts and discovery."""
import os
import signal

from live_harness import BOB, needs_root, until
from service_harness import REPLICA, ServiceCase

GATED = "test -e $METE_PORT.ready"


class ReplicaTest(ServiceCase):
    def states(self):
        return {each["run"]: each["state"] for each in self.chat()["replicas"]}

    def warming(self):
        return until(lambda: [each for each in self.chat()["replicas"]
                              if each["state"] == "warming"], "a replica to start")

    def start_ready(self, demand, **terms):
        self.start(demand=demand, ready_command=GATED, **terms)
        replicas = self.chat(held_gpus=demand)["replicas"]
        for each in replicas:
            self.write(f"{each['port']}.ready", "")
        self.chat(ready_gpus=demand)
        return replicas

    def test_a_replica_that_fails_its_checks_is_withdrawn_until_it_passes(self):
        sick, well = self.start_ready(2, replace_after="1h")
        (self.folder / f"{sick['port']}.ready").unlink()
        self.chat(endpoints=[f"localhost:{well['port']}"])
        self.restart()
        self.assertEqual(self.states(), {sick["run"]: "unready", well["run"]: "ready"})
        self.assertEqual(self.get("/v1/services/chat/endpoints"), f"localhost:{well['port']}\n")
        self.assertEqual(self.mete("service", "chat", "--endpoints").stdout,
                         f"localhost:{well['port']}\n")
        self.assertEqual(self.get("/v1/discovery"), [
            {"targets": [f"localhost:{well['port']}"], "labels": {"service": "chat"}}])
        self.write(f"{sick['port']}.ready", "")
        self.chat(ready_gpus=2, failures=0)
        self.assertEqual(set(self.states()), {sick["run"], well["run"]})

    def test_the_command_says_why_a_service_is_short(self):
        self.start(demand=1, ready_command="false")
        self.warming()
        self.assertRegex(self.mete("service", "chat").stdout,
                         "1 GPU short.\n- 1 replica: .* ready_command has yet to succeed")

    def test_a_replica_that_never_becomes_ready_is_replaced(self):
        self.start(ready_command="false", start_timeout=1)
        until(lambda: self.chat()["failures"] >= 2, "a second replica to be given up")
        self.assertIn("did not become ready", self.mete("service").stderr)

    def test_a_changed_command_replaces_them_one_by_one_whatever_the_swap_limit(self):
        old = self.start_ready(2, max_swap=1)
        self.write("cluster.yaml", self.cluster(demand=2, ready_command=GATED, max_swap=1,
                                                command=f"touch new.$METE_PORT; {REPLICA}"))
        self.mete("reload")
        for left in (2, 1):
            successor, = self.warming()
            self.chat(ready_gpus=2, held_gpus=3, restart={"outdated": left, "waiting": False})
            self.assertEqual(self.states()[old[-left]["run"]], "ready")
            if left == 2:
                self.restart()
            (self.folder / f"{old[-left]['port']}.ready").rename(
                self.folder / f"{successor['port']}.ready")
            until(lambda: old[-left]["run"] not in self.states(), "the old replica to go")
        new = self.chat(ready_gpus=2, held_gpus=2, restart=None, failures=0)["replicas"]
        until(lambda: all((self.folder / f"new.{each['port']}").exists() for each in new))
        self.assertIsNone(self.audit()["fault"])

    def test_a_command_that_fails_takes_nothing_from_the_service(self):
        old, = self.start_ready(1)
        good = (self.folder / "cluster.yaml").read_text()
        self.write("cluster.yaml", self.cluster(command="exit 3", ready_command="false"))
        self.mete("reload")
        until(lambda: self.chat()["failures"] > 0, "the successor to fail")
        self.assertEqual(self.states()[old["run"]], "ready")
        self.write("cluster.yaml", good)
        self.mete("reload")
        self.chat(held_gpus=1, restart=None, endpoints=[f"localhost:{old['port']}"])

    def test_a_restart_with_no_gpu_waits_and_says_so(self):
        self.start(demand=3)
        old = {each["run"] for each in self.chat(ready_gpus=3)["replicas"]}
        self.start_blocker(gpus=1)
        self.assertIn("it waits", self.mete("service", "chat", "--restart").stderr)
        self.restart()
        self.chat(ready_gpus=3, restart={"outdated": 3, "waiting": True})
        self.write("go", "")
        self.chat(ready_gpus=3, held_gpus=3, restart=None, failures=0)
        self.assertFalse(old & set(self.states()))

    def test_a_lower_demand_lets_a_restart_go_on_when_the_service_has_every_gpu(self):
        self.start(demand=4, replica_gpus=2)
        old = self.chat(ready_gpus=4)["replicas"]
        os.kill(self.facts(old[0])[0], signal.SIGSTOP)
        self.mete("service", "chat", "--restart")
        self.mete("service", "chat", "--demand", 2)
        self.chat(ready_gpus=2, held_gpus=2, restart=None)
        self.assertFalse({each["run"] for each in old} & set(self.states()))

    @needs_root
    def test_only_administrators_restart_a_service_or_push_its_traffic(self):
        self.start(traffic={"per_replica": 10})
        self.post("/v1/services/chat/restart", status=403, user=BOB)
        self.post("/v1/services/chat/traffic", {"rate": 30}, status=403, user=BOB)
        self.chat(ready_gpus=1, restart=None, forecast_gpus=1)
