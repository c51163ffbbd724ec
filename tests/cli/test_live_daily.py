"""Waits with a timeout, several ids at once, and backups."""
import json
import shutil

from live_harness import ANN, LiveTest, needs_root


class CommandTest(LiveTest):
    def test_a_wait_gives_up_and_leaves_the_job_alone(self):
        self.serve()
        running, done = self.start_blocker(), self.submit("exit 3")
        self.wait(done)
        self.assertIn(f"job {running} has not ended",
                      self.mete("wait", done, running, "--timeout", "0.2", status=124).stderr)
        self.assertEqual(self.job(running)["state"], "running")
        self.mete("wait", done, "--timeout", 0, status=3)
        self.write("go", "")
        self.mete("wait", running, "--timeout", "1h")

    def test_a_wait_for_an_array_gives_up_although_its_first_task_has_ended(self):
        self.serve()
        array = self.submit("sleep $((METE_ARRAY_TASK_ID * 600))", array="0-1")
        self.wait(f"{array}_0")
        self.mete("wait", array, "--timeout", 0, status=124)

    def test_why_says_what_to_do_after_a_failure_or_a_timeout(self):
        self.serve()
        for job, advice in [(self.submit("exit 3"), "`mete logs 1`"),
                            (self.submit("exec sleep 600", time_limit=1), "longer --time")]:
            self.wait(job)
            self.assertIn(advice, self.mete("why", job).stdout)

    def test_a_sweep_is_warned_once(self):
        self.serve(cluster="nodes: [{names: lab, gpus: 2}]\ncontract: {default_min_runtime: 1h}")
        done = self.mete("submit", "--hold", "--sweep", "lr=1,2,3", "echo", "{lr}")
        self.assertEqual((done.stdout, done.stderr.count("cannot resume")), ("1\n2\n3\n", 1))

    def test_gpus_that_only_the_program_is_told_of_bring_a_note(self):
        self.serve()
        self.assertIn("options first", self.mete("submit", "echo", "--gpus", 2).stderr)
        self.assertEqual(self.mete("submit", "--gpus", 2, "echo", "--gpus", 2).stderr, "")

    def test_a_reload_says_if_there_is_no_file_to_read(self):
        self.serve()
        self.assertIn("restart it with --cluster", self.mete("reload").stderr)

    def test_show_and_why_take_several_ids(self):
        self.serve()
        jobs = [self.submit("true", hold=True, name=name) for name in ("first", "second")]
        shown = self.mete("show", jobs[0], 99, "last", status=2)
        self.assertRegex(shown.stdout, r"(?s)Name +first\n.*\n\nJob +2\nName +second")
        self.assertIn("99", shown.stderr)
        self.assertRegex(self.mete("why", *jobs).stdout, r"(?s)^Job +1\nIt is held.*\n\nJob +2\n")
        for command in ("show", "why"):
            listed = json.loads(self.mete(command, "1,2", "--json").stdout)
            self.assertEqual([each["id"] for each in listed], jobs)


class BackupTest(LiveTest):
    def test_a_backup_of_a_running_daemon_can_be_served(self):
        self.serve()
        self.wait(self.submit("true"))
        running = self.start_blocker()
        held = self.submit("echo restored", hold=True)
        held_at = self.job(held)["submitted"]
        self.mete("backup", "copy.db")
        backed_up = self.get("/v1/status")["now"]
        self.assertEqual((self.folder / "copy.db").stat().st_mode & 0o777, 0o600)
        self.submit("true", hold=True)
        self.write("go", "")
        self.wait(running)
        self.stop()
        shutil.rmtree(self.state)
        self.state.mkdir()
        shutil.copy(self.folder / "copy.db", self.state / "mete.db")
        self.start_again()
        self.assertEqual([each["state"] for each in self.get("/v1/jobs?all=1")],
                         ["completed", "lost", "pending"])
        said = " ".join(self.mete("show", running).stdout.split())
        self.assertIn("the state folder has no record of its end, as after a restore", said)
        (run,) = self.job(running)["runs"]
        self.assertTrue(held_at <= run["end"] <= backed_up, run)
        self.mete("release", held)
        self.mete("wait", held)
        self.assertEqual(self.output(held), "restored\n")
        self.audit()

    def test_a_backup_is_refused_where_it_would_do_harm(self):
        self.serve()
        for file, cause in ((self.state / "mete.db", "state folder"), (".", "plain file"),
                            ("absent/copy.db", "No such file"), ("-", "standard output")):
            self.assertIn(cause, self.mete("backup", file, status=2).stderr)

    @needs_root
    def test_no_other_user_gets_a_backup(self):
        self.serve("--admin-group", ANN)
        self.assertIn("environment", self.mete("backup", "copy.db", user=ANN, status=1).stderr)
        self.assertFalse((self.folder / "copy.db").exists())
