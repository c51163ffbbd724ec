"""mete generate, as a user calls it."""
import csv
import io

from harness import MeteTest


class Generate(MeteTest):
    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.mete("generate", *arguments).stdout)))

    def test_the_options_shape_the_workload(self):
        rows = self.rows("--jobs", 400, "--accounts", 3, "--gpus", 32, "--load", 1.5,
                         "--largest", 4, "--mix", "large-model", "--seed", 7)
        self.assertEqual([row["id"] for row in rows], [str(n) for n in range(1, 401)])
        self.assertEqual({row["account"] for row in rows}, {"team1", "team2", "team3"})
        self.assertEqual(max(int(row["gpus"]) for row in rows), 4)
        asked = sum(int(row["gpus"]) * int(row["duration"]) for row in rows)
        self.assertAlmostEqual(asked / (32 * int(rows[-1]["submit"])), 1.5, delta=0.008)

    def test_it_needs_no_options_and_repeats_itself(self):
        rows = self.rows()
        self.assertEqual(len(rows), 10000)
        self.assertEqual(rows, self.rows("--seed", 1))
        self.assertNotEqual(rows[:9], self.rows("--seed", 0)[:9])

    def test_mete_reads_what_it_generates(self):
        jobs = self.mete("generate", "--jobs", 200).stdout
        self.assertEqual(self.mete("convert", "-", stdin=jobs).stdout, jobs)

    def test_impossible_requests_write_nothing(self):
        for flag, value in (("--jobs", 0), ("--load", 0), ("--load", "nan"), ("--accounts", 0),
                            ("--elastic", 20), ("--unallocated", -1),
                            ("--largest", 257), ("--mix", "tiny"), ("--jobs", 10 ** 9)):
            with self.subTest(flag=flag, value=value):
                done = self.mete("generate", flag, value, status=2)
                self.assertIn(flag, done.stderr)
                self.assertEqual(done.stdout, "")
