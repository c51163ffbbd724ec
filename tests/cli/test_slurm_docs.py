"""The manual's `sacct` commands, as written, feed a real cluster's history to mete."""
import manual
from harness import METE
from slurm_harness import SlurmTest, slowly_until


class HistoryTest(SlurmTest):
    def test_each_command_finds_the_job(self):
        job = self.sbatch("sleep 2", "--gpus=3")
        record = ["sacct", "-anXP", f"--jobs={job}", "--format=State"]
        slowly_until(lambda: self.slurm_command(*record) == "COMPLETED\n", "its record")
        blocks = [block for page in manual.PAGES for block in manual.blocks(page)
                  if "test_slurm_docs.py" in (block.marked("covered by") or "")]
        self.assertGreaterEqual(len(blocks), 2)
        for block in blocks:
            with self.subTest(block.where):
                shown = self.slurm_command("bash", "-euo", "pipefail", "-c",
                                           f"PATH={METE.parent}:$PATH\n{block.text}")
                self.assertRegex(shown, r"\(sacct( JSON)?\): 1 job")
