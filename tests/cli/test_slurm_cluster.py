"""The private Slurm cluster is what the other tests take it for."""
from live_harness import ANN, BOB
from slurm_harness import SlurmTest, blocked, slowly_until


class ClusterTest(SlurmTest):
    def test_a_job_runs_as_its_user_on_several_nodes_and_is_accounted(self):
        job = self.sbatch("srun sh -c 'echo $(id -un) $CUDA_VISIBLE_DEVICES'", "--nodes=2",
                          "--gres=gpu:2", "--output=out", user=BOB)
        self.await_state(job, "COMPLETED")
        self.assertEqual((self.folder / "out").read_text(), f"{BOB} 0,1\n" * 2)
        record = ["sacct", "-anXP", f"--jobs={job}", "--format=Account,State"]
        slowly_until(lambda: self.slurm_command(*record) == "speech|COMPLETED\n", "its record")

    def test_accounts_are_enforced(self):
        done = self.slurm.run("sbatch", "--account=speech", "--wrap=true", user=ANN, check=False)
        self.assertIn("Invalid account", done.stderr)

    def test_a_job_outlives_the_controller(self):
        job = self.sbatch(blocked())
        # Slurm lists a job as running before it has sent the launch, which a restart would lose.
        slowly_until((self.folder / f"go.{job}").exists, "the script to begin")
        self.slurm.restart_controller()
        self.slurm.kill_controller()
        self.slurm.start_controller()
        self.write("go", "")
        self.await_state(job, "COMPLETED")


class ForgetfulControllerTest(SlurmTest):
    """What test_slurm_crashes.py excuses is so without mete."""

    nodes, rack, accounts = 2, None, None

    def test_a_crash_loses_a_new_job_and_repeats_a_run_that_outlives_it(self):
        job = self.sbatch(f"{blocked()}; echo ${{SLURM_RESTART_COUNT:-0}} >>finished", "--hold")
        go_back = self.slurm.save_jobs()
        self.sbatch("true", "--hold")

        def start_on(node):
            self.slurm_command("scontrol", "update", f"JobId={job}", f"ReqNodeList={node}")
            self.slurm_command("scontrol", "release", job)

        start_on("n1")
        slowly_until((self.folder / f"go.{job}").exists, "the first run")
        # The node would report the run to the new controller in time, which would then end it.
        self.slurm.end("n1")
        go_back()
        self.assertEqual(self.slurm_command("squeue", "--noheader", "--format=%i %T"),
                         f"{job} PENDING\n")
        self.write("go", "")
        slowly_until((self.folder / "finished").exists, "the first run to finish")
        start_on("n2")
        self.await_state(job, "COMPLETED")
        self.assertEqual((self.folder / "finished").read_text(), "0\n0\n")
