"""mete report --shadow: what mete would have done, beside what a real Slurm did."""
import csv
import io
import signal
import time

from live_harness import ANN, BOB
from slurm_harness import NODE, SPARE, ControlTest, blocked, slowly_until


class ShadowReportTest(ControlTest):
    nodes, rack = 2, 2

    def watch(self):
        self.serve("--shadow", cluster=self.site())
        self.await_surveys()

    def report(self, *options):
        return self.mete_json("report", "--shadow", *options)

    def test_mete_would_have_served_the_account_that_slurm_kept_waiting(self):
        self.watch()
        self.assertIn("has seen no job", self.mete("report", "--shadow", status=1).stderr)
        spare = self.sbatch(blocked(), "--nodes=2", NODE, SPARE + " grace=1s", user=BOB)
        self.await_job(spare, state="running")
        held = self.sbatch("true", "--hold", NODE, user=BOB)
        time.sleep(2)  # so that the next arrives in a later second
        waiting = self.sbatch("true", NODE, "--time=60", user=ANN)
        self.await_job(held, state="pending")
        self.await_job(waiting, state="pending")
        time.sleep(5)

        # While the job still waits, and with the held one as nobody's wait.
        found = self.report()
        real, would = (found["policies"][name] for name in ("recorded", "mete"))
        self.assertEqual(found["input"]["jobs"], 2)
        self.assertEqual(real["accounts"]["vision"]["got_gpu_hours"], 0)
        self.assertGreaterEqual(real["accounts"]["vision"]["total_wait_s"]["max"], 4)
        self.assertEqual(found["policies"]["slurm"]["accounts"]["vision"]["total_wait_s"],
                         real["accounts"]["vision"]["total_wait_s"])
        self.assertGreater(would["accounts"]["vision"]["got_gpu_hours"], 0)
        self.assertLess(would["accounts"]["vision"]["total_wait_s"]["max"], 4)
        self.assertEqual(would["preemptions"], 1)

        # The period outlasts a restart, and ends when mete takes control.
        self.write("go", "")
        second = self.await_job(waiting, state="completed")
        # Slurm reused the GPUs before the daemon heard, and they must not count as held twice.
        self.assertLessEqual(self.await_job(spare, state="completed")["ended"], second["started"])
        self.stop()
        self.watch()
        self.assertEqual(self.report()["period"]["from"], found["period"]["from"])
        self.stop()
        self.take_control()
        ended = self.report()
        self.await_job(self.sbatch("true", NODE), state="completed")
        self.assertEqual(self.report(), ended)

        self.assertRegex(self.mete("report", "--shadow").stdout,
                         r"vision +Slurm +[\d.]+ .*\n +mete +[\d.]+ .* \ds\n")
        rows = csv.DictReader(io.StringIO(self.mete("report", "--shadow", "--csv").stdout))
        self.assertEqual({row["account"]: float(row["recorded_max_total_wait_s"]) for row in rows},
                         {name: scores["total_wait_s"]["max"] for name, scores
                          in ended["policies"]["recorded"]["accounts"].items()})
        self.assertIn("has seen no job",
                      self.mete("report", "--shadow", "--to", "2020-01-01", status=1).stderr)

    def test_why_and_doctor_tell_of_the_daemon_that_watches(self):
        self.watch()
        self.await_job(self.sbatch(blocked(), "--nodes=2", NODE, user=BOB), state="running")
        waiting = self.sbatch("true", NODE, user=BOB)
        self.await_job(waiting, state="pending", reason="busy")
        self.assertIn("In shadow mode Slurm decides", self.mete_json("why", waiting)["advice"][0])
        # METE_SOCKET names the daemon, and so its state folder.
        self.assertEqual(self.mete_json("doctor"), self.mete_json("doctor", "--state", self.state))

    def test_health_tells_of_shadow_mode_and_of_a_silent_slurm(self):
        self.watch()
        slowly_until(lambda: self.request("GET", "/health") ==
                     (200, {"status": "ok", "shadow": True}), "good health")
        self.slurm.end("slurmctld", signal.SIGTERM)
        try:
            slowly_until(lambda: self.get("/v1/status")["survey"]["stale"], "the silence")
            self.assertIn("queue cannot be read", self.get("/health", 503)["error"])
            self.assertIn("\nmete_queue_stale 1\n", self.get("/metrics"))
        finally:
            self.slurm.start_controller()
        slowly_until(lambda: self.request("GET", "/health")[0] == 200, "good health again")
        slowly_until(lambda: "State=UNKNOWN" not in self.scontrol("show", "nodes"), "the nodes")

    def test_it_needs_a_daemon_that_has_been_in_shadow_mode(self):
        self.take_control()
        self.assertIn("never been in shadow", self.mete("report", "--shadow", status=1).stderr)
        self.assertIn("use `mete replay`",
                      self.mete("report", "--shadow", "jobs.csv", status=2).stderr)
