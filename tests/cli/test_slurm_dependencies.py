"""A dependency that can never be met, for which Slurm relabels the job's hold."""
from live_harness import ANN
from slurm_harness import ControlTest, blocked

NEVER_MET = "mete: it waits because its dependency can never be met"
ADMIN_HELD = "mete: it waits because an administrator holds it"


class DependenciesTest(ControlTest):
    nodes, rack, accounts = 1, None, None
    # Slurm then judges the dependencies of held jobs every 10 s, and not once a minute.
    settings = "MinJobAge=10"

    def test_a_hold_stays_its_makers_when_a_dependency_fails_and_is_mended(self):
        self.take_control()
        first = self.sbatch(f"{blocked()}; exit 1")
        after = f"--dependency=afterok:{first}"
        plain, handed, held_before, held_after = (self.sbatch(blocked("end"), after)
                                                  for _ in range(4))
        by_owner = self.sbatch(blocked("end"), after, "--hold")
        self.await_field(held_before, "Reason", "JobHeldUser")
        self.scontrol("hold", held_before)
        self.await_field(held_before, "admin_comment", ADMIN_HELD)
        self.write("go", "")
        for job in (plain, handed, held_after, by_owner):
            self.await_field(job, "admin_comment", NEVER_MET)
            self.await_field(job, "Reason", "JobHeldAdmin")
        self.assertIn("can never be met", self.why(plain))
        self.scontrol("hold", held_after)

        for job in (plain, held_before, held_after, by_owner):
            self.ask("update", f"JobId={job}", "Dependency=")
        self.await_runs(plain, name="end")
        self.await_about(by_owner, lambda: "its owner holds it" in self.field(
            by_owner, "admin_comment"), "the explanation")
        self.ask("release", by_owner)
        self.await_runs(by_owner, name="end")
        for job in (held_before, held_after):
            self.scontrol("release", job, user=ANN, check=False)
            self.assertEqual([self.field(job, name) for name in ("Reason", "admin_comment")],
                             ["JobHeldAdmin", ADMIN_HELD])

        self.mete("hand-back", "--state", self.state)
        self.await_field(handed, "Reason", "DependencyNeverSatisfied")
        self.assertEqual(self.field(held_after, "Reason"), "JobHeldAdmin")
