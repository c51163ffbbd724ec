"""Real sites' sacct dumps and SWF logs give the totals that were counted without mete."""
from harness import SHARED, needs_shared
from log_harness import LogTest


@needs_shared
class PublicLogTest(LogTest):
    def assert_totals(self, pattern, count, hours):
        (path,) = (SHARED / "data").glob(pattern)
        jobs = self.jobs(path.read_bytes())
        self.assertEqual(len(jobs), count)
        seconds = sum(int(job["gpus"]) * int(job["duration"]) for job in jobs)
        self.assertAlmostEqual(seconds / 3600, hours, delta=0.05)

    def test_swf(self):
        self.assert_totals("traces/KTH-SP2-*.swf.gz", 28467, 560164.3)
        self.assert_totals("traces/SDSC-BLUE-*.swf.gz", 223637, 20690039.3)
        self.assert_totals("traces/CEA-Curie-*.swf.gz", 295540, 356656338.9)

    def test_steps_and_running_and_pending_jobs(self):
        self.assert_totals("sacct/sonar-gpu.txt", 65, 933.3)

    def test_a_long_delimiter_and_a_line_break_in_a_field(self):
        self.assert_totals("sacct/gcm_*.txt", 2, (1024 * 79396 + 256 * 87356) / 3600)

    def test_json_of_two_releases(self):
        self.assert_totals("sacct/sarc_sacct_22_5_9.json", 1, 16 * 124403 / 3600)
        self.assert_totals("sacct/sarc_sacct_23_11_5.json", 1, 2 * 102228976 / 3600)

    def test_a_site_without_gpus(self):
        done = self.mete("convert", SHARED / "data/sacct/slurm2sql_test-data1.txt", status=2)
        self.assertIn("no GPU jobs were found", done.stderr)
        self.assertIn("AccountingStorageTRES", done.stderr)
