"""What all commands have in common: help, suggestions, shared options and checked output."""
import os
import pty
import re
import subprocess

from harness import METE, MeteTest


class MainTest(MeteTest):
    def test_version(self):
        self.assertRegex(self.mete("--version").stdout, r"^mete \d+\.\d+\.\d+\n$")

    def test_every_listed_command_has_help_that_fits(self):
        overview = self.mete().stdout
        self.assertEqual(self.mete("--help").stdout, overview)
        commands = set(re.findall(r"^  (\w+) ", overview, re.M)) - {"help", "version"}
        self.assertIn("verify", commands)
        for command in commands:
            with self.subTest(command):
                page = self.mete("help", command).stdout
                self.assertEqual(self.mete(command, "-h").stdout, page)
                self.assertIn(f"Usage: mete {command} ", page)
                prose, examples = page.split("Examples:")
                self.assertIn(f"mete {command}", examples)
                self.assertLessEqual(max(map(len, prose.splitlines())), 80)

    def test_a_missing_operand_is_described(self):
        self.assertIn("- is standard input", self.mete("replay", stdin="", status=2).stderr)

    def test_a_mistyped_command_gets_a_suggestion(self):
        self.assertIn("did you mean `mete verify`?", self.mete("verfy", status=2).stderr)
        self.assertIn("did you mean `mete version`?", self.mete("--versoin", status=2).stderr)
        self.assertIn("lists the commands", self.mete("help", "zzz", status=2).stderr)

    def test_a_word_from_other_tools_leads_to_the_command_that_means_the_same(self):
        for typed, meant in [("undrain", "resume"), ("kill", "cancel"), ("status", "queue"),
                             ("restore", "help backup")]:
            self.assertIn(f"did you mean `mete {meant}`?", self.mete(typed, status=2).stderr)

    def test_the_summaries_of_commands_form_a_column_that_fits(self):
        overview = self.mete().stdout
        self.assertEqual(len(set(map(len, re.findall(r"^  \S+ +", overview, re.M)))), 1)
        self.assertLessEqual(max(map(len, overview.splitlines())), 80)

    def test_a_cluster_is_described_in_one_way(self):
        for flags, message in [
            ("--gpus 8 --cluster c.yaml", "--cluster and --gpus both describe the cluster"),
            ("--gpus 8 --nodes 2", "--nodes and --gpus both describe the cluster"),
            ("--cluster c.yaml --gpus-per-node 2", "--cluster and --gpus-per-node both"),
            ("--nodes 2", "add --gpus-per-node G"),
            ("--gpus 8 extra", 'unexpected argument "extra"'),
        ]:
            with self.subTest(flags):
                done = self.mete("verify", "jobs.csv", "plan.csv", *flags.split(), status=2)
                self.assertIn(message, done.stderr)

    def test_a_failed_write_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([METE, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("No space left on device", done.stderr)

    def help_on_a_terminal(self, no_color):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([METE, "--help"], stdout=theirs, check=True,
                       env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
        shown = b""
        while b"Commands" not in shown:
            shown += os.read(ours, 4096)
        return shown

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertIn(b"\033[1m", self.help_on_a_terminal(no_color=""))
        self.assertNotIn(b"\033", self.help_on_a_terminal(no_color="1"))
        self.assertNotIn("\033", self.mete("--help", env={"TERM": "xterm"}).stdout)
