"""The private Slurm cluster is what the other tests take it for."""
from live_harness import ANN, BOB
from slurm_harness import SlurmTest, slowly_until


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
        job = self.sbatch("until [ -e go ]; do sleep 0.1; done")
        self.await_state(job, "RUNNING")
        self.slurm.restart_controller()
        self.slurm.kill_controller()
        self.slurm.start_controller()
        self.write("go", "")
        self.await_state(job, "COMPLETED")
