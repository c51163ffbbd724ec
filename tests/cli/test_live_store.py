"""The daemon on a store that is torn, damaged or out of space, and the audit of its decisions."""
import contextlib
import os
import resource
import sqlite3
import subprocess

from live_harness import LiveTest, until


class Damage(LiveTest):
    def setUp(self):
        super().setUp()
        self.data, self.wal = self.state / "mete.db", self.state / "mete.db-wal"
        self.mark = self.state / "mete.acknowledged"
        self.serve()
        self.jobs = [self.submit("true", hold=True) for _ in range(3)]

    def files(self):
        return {path.name: path.read_bytes() for path in self.state.glob("mete.*")
                if path.is_file()}

    def refusal(self):
        """Why the daemon will not start, which must not have changed any file."""
        before = self.files()
        message = self.mete("serve", "--state", self.state, "--gpus", 2, status=2).stderr
        self.assertTrue(self.files() == before, "a file was changed")
        self.assertIn(str(self.state), message)
        return message

    def queued(self):
        return sorted(job["id"] for job in self.get("/v1/jobs"))

    def tamper(self, statement):
        with contextlib.closing(sqlite3.connect(self.data, isolation_level=None)) as database:
            database.execute(statement)

    def test_a_torn_tail_that_was_not_acknowledged_recovers(self):
        self.kill()
        self.start_again()
        self.kill()
        mark, length = self.mark.read_bytes(), self.wal.stat().st_size
        self.start_again()
        self.submit("true", hold=True)
        self.kill()
        os.truncate(self.wal, length + 5000)
        self.mark.write_bytes(mark)
        self.start_again()
        self.assertEqual(self.queued(), self.jobs)

    def test_a_damaged_log_is_named_and_the_loss_can_be_accepted(self):
        length = self.wal.stat().st_size
        self.submit("true", hold=True)
        self.kill()
        log = bytearray(self.wal.read_bytes())
        log[length + 100] ^= 1
        self.wal.write_bytes(log)
        message = self.refusal()
        self.assertIn("acknowledged work is lost", message)
        self.assertIn(f"no job after {self.jobs[-1]}", message)
        subprocess.run(message.split("`")[1], shell=True, check=True)
        self.start_again()
        self.assertEqual(self.queued(), self.jobs)

    def test_a_missing_log_is_named(self):
        self.kill()
        self.wal.write_bytes(b"")
        self.assertIn("acknowledged work is lost", self.refusal())

    def test_a_database_that_is_cut_short_is_named(self):
        self.stop()
        for length in (self.data.stat().st_size - 4096, 5000, 0):
            os.truncate(self.data, length)
            self.assertRegex(self.refusal(), "mete.db: the store is .*(damaged|cut short)")

    def test_a_damaged_structure_is_named(self):
        self.stop()
        with self.data.open("r+b") as data:
            data.seek(2 * 4096)
            data.write(b"\xff" * 64)
        self.assertIn("the store is damaged", self.refusal())

    def test_a_newer_schema_is_refused(self):
        self.stop()
        self.tamper("PRAGMA user_version = 1000")
        self.wal.touch()
        self.assertIn("schema 1000", self.refusal())

    def test_a_second_daemon_is_refused_and_the_first_goes_on(self):
        done = self.mete("serve", "--state", self.state, "--gpus", 2, status=2)
        self.assertIn(f"pid {self.daemon.pid}", done.stderr)
        self.assertEqual(self.queued(), self.jobs)

    def test_the_audit_repeats_decisions_and_finds_one_that_differs(self):
        self.wait(self.submit("true"))
        self.assertIn("already using", self.mete("audit", self.state, status=2).stderr)
        self.stop()
        self.assertEqual(self.mete_json("audit", self.state)["decisions"], 1)
        self.tamper("DELETE FROM events WHERE kind = 'submitted'")
        self.assertIn("the recorded core decided", self.mete("audit", self.state, status=1).stdout)
        self.assertIn("state folder", self.mete("audit", self.folder, status=2).stderr)


class FullDisk(LiveTest):
    def mount_small_disk(self):
        self.state.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=755", "mete-test", self.state]
        if subprocess.run(mount, capture_output=True).returncode != 0:
            self.skipTest("cannot mount a small file system here")
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.state], check=True)
        self.addCleanup(self.clean_up)

    def fill_disk(self):
        with (self.state / "filler").open("ab", buffering=0) as filler:
            with self.assertRaises(OSError):
                while True:
                    filler.write(bytes(1 << 16))

    def assert_refuses_work(self):
        done = self.mete("submit", "--", "touch", "refused", status=1)
        self.assertIn("disk is full", done.stderr)
        self.assertIn("disk is full", self.offer("touch refused", status=507)["error"])
        self.assertTrue(self.get("/v1/status")["store_full"])

    def assert_recovers(self):
        until(lambda: not self.get("/v1/status")["store_full"], "the daemon to notice the space")
        self.assertEqual(self.wait(self.submit("true"))["state"], "completed")
        self.assertFalse((self.folder / "refused").exists())

    def test_running_work_is_recorded_in_the_reserve_even_across_a_crash(self):
        self.mount_small_disk()
        self.serve(gpus=3)
        first = self.start_blocker("first", then="exit 3")
        second = self.start_blocker("second", then="exit 4")
        third = self.start_blocker("third")
        self.fill_disk()
        self.assert_refuses_work()
        self.write("first", "")
        self.assertEqual(self.wait(first)["exit_code"], 3)
        self.fill_disk()
        self.kill()
        self.write("second", "")
        self.start_again()
        self.assertEqual([self.wait(job)["exit_code"] for job in (first, second)], [3, 4])
        self.fill_disk()
        self.post(f"/v1/jobs/{third}/cancel")
        self.assertEqual(self.wait(third)["state"], "cancelled")
        self.assert_refuses_work()
        (self.state / "filler").unlink()
        self.assert_recovers()

    def test_a_waiting_job_outlasts_a_full_disk(self):
        self.mount_small_disk()
        self.serve(gpus=1)
        running = self.start_blocker()
        waiting = self.submit("exit 5")
        self.fill_disk()
        self.write("go", "")
        self.wait(running)
        self.assert_refuses_work()
        (self.state / "filler").unlink()
        self.assertEqual(self.wait(waiting)["exit_code"], 5)

    def test_nothing_is_lost_when_not_even_the_reserve_can_be_written(self):
        self.serve()
        running = self.start_blocker(then="exit 3")
        limits = resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE)
        size = (self.state / "mete.db-wal").stat().st_size
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
        self.assert_refuses_work()
        self.write("go", "")
        until(lambda: self.job(running)["state"] == "failed", "the job to end")
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, limits)
        self.assert_recovers()
        self.restart()
        self.assertEqual(self.job(running)["exit_code"], 3)
        self.assertEqual(len(self.get("/v1/jobs?all=1")), 2)
