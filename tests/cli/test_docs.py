"""The manual's commands work as written, and its links lead somewhere.

docs/development.md, under "The manual", has the markers that a page may put on a block.
"""
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys

import manual
from harness import OPTIMISED, ROOT, SHARED, MeteTest
from live_harness import LiveTest

# What would reach beyond the scratch folder.
INTRUSIVE = re.compile(r"\b(sudo|apt|apt-get|systemctl|mete serve|METE_SOCKET=|s(acct|batch|run|"
                       r"control|queue) )|(?<![\w.])/(etc|run|tmp|usr|var)\b")


class Running(LiveTest):
    """Each page is a test. Its blocks run in order, in a folder that has `examples`."""

    def setUp(self):
        super().setUp()
        self.work = self.folder / "work"
        shutil.copytree(ROOT / "examples", self.work / "examples")
        (self.folder / "shared").symlink_to(SHARED.resolve())
        (self.folder / "bin").mkdir()
        (self.folder / "bin/mete").symlink_to(OPTIMISED)
        self.environment = {
            "PATH": f"{self.folder}/bin:/usr/bin:{os.environ['PATH']}", "HOME": str(self.work),
            "SHELL": "/bin/sh", "TZ": "UTC", "METE_SOCKET": str(self.socket),
            "METE_TEST_FOLDER": str(self.folder), "PYTHONDONTWRITEBYTECODE": "1"}

    def shell(self, script):
        return subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=self.work,
                              env=self.environment, input="", stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, encoding="utf-8", timeout=600)

    def run_block(self, block):
        self.assertNotRegex(block.text, INTRUSIVE, "say which test covers this block")
        if "../shared" in block.text and not SHARED.is_dir():
            self.skipTest("no reference data: set METE_SHARED")
        if "curl " in block.text and not shutil.which("curl"):
            self.skipTest("no curl")
        if block.language == "sh":
            done = self.shell(block.text)
            self.assertEqual(done.returncode, 0, done.stdout[-2000:])
            return
        for exchange in re.split(r"(?m)^\$ ", block.text)[1:]:
            command, _, shown = exchange.partition("\n")
            printed = re.sub(r"(?m)^note: .*\n", "", self.shell(command).stdout)
            self.assertEqual(printed, shown, command)

    def follow(self, page):
        for block in manual.blocks(page):
            if name := block.marked("saved as"):
                (self.work / name).write_text(block.text)
            if options := block.marked("serve"):
                self.serve(*(self.work / word if (self.work / word).is_file() else word
                             for word in shlex.split(options)), gpus=None)
            if block.is_run():
                with self.subTest(block.where):
                    self.run_block(block)
        for job in self.mete_json("queue", "--all") if self.daemon else []:
            ended = self.wait(job["id"])
            self.assertIn(ended["state"], ("completed", "cancelled"), ended)


for each in manual.PAGES:
    if any(block.is_run() for block in manual.blocks(each)):
        stem = manual.name(each).removeprefix("docs/").removesuffix(".md")
        setattr(Running, "test_" + re.sub(r"\W", "_", stem.lower()),
                lambda self, page=each: self.follow(page))


class Reading(MeteTest):
    program = OPTIMISED

    @functools.cache
    def offered(self, *words):
        """What completion offers, from the tables that parse the line. It runs nothing."""
        return {line.split("\t")[0] for line in self.mete("--complete", *words).stdout.splitlines()}

    def check_command(self, words):
        name = []
        for word in words:
            verbs = {verb for verb in self.offered(*name, "") if verb[0].isalpha()}
            if not verbs or word.startswith("-") or name == ["help"]:
                break
            self.assertIn(word, verbs)
            name.append(word)
        page = self.mete("help", *name).stdout
        known = self.offered(*name, "-") | set(re.findall(r"(?m)^  (-\w),", page))
        self.assertEqual({word.split("=")[0] for word in words if re.match(r"--?\w", word)} - known,
                         set())

    def test_every_command_and_option_exists_whether_it_is_run_or_not(self):
        for page in manual.PAGES:
            spans = re.findall(r"`([^`]+)`", manual.prose(page))
            pieces = [" ".join(span.split()) for span in spans]
            pieces += [block.text for block in manual.blocks(page)
                       if block.language in ("sh", "console")]
            commands = {tuple(words) for piece in pieces for words in manual.mete_commands(piece)}
            for words in sorted(commands):
                # The supervisor shows in ps, but is not for typing.
                if words[:1] != ("supervise",):
                    with self.subTest(page=manual.name(page), command=" ".join(words)):
                        self.check_command(words)

    def test_every_block_of_commands_is_run_or_names_what_covers_it(self):
        for page in manual.PAGES:
            blocks = list(manual.blocks(page))
            self.assertNotRegex(manual.prose(page), r"(?m)^ *(```|<!-- test)", manual.name(page))
            for block in blocks:
                with self.subTest(block.where):
                    self.assertIn(block.language, ("sh", "console", "yaml", "csv", "lua", ""))
                    if block.language not in ("sh", "console"):
                        self.assertNotRegex(block.text, r"(?m)^(\$|sudo|mete) ")
                    for marker in block.markers:
                        self.assertRegex(marker, r"^(covered by|saved as|serve) \S")
                    for path in (block.marked("covered by") or "").replace(",", " ").split():
                        self.assertTrue((ROOT / path).is_file(), path)

    def test_links_and_anchors_exist(self):
        for page in *manual.PAGES, ROOT / "CHANGELOG.md":
            for path, anchor in manual.links(page):
                with self.subTest(page=manual.name(page), link=f"{path.name}#{anchor}"):
                    self.assertTrue(path.exists())
                    if anchor:
                        self.assertIn(anchor, manual.anchors(path))

    def test_the_readme_lists_every_page(self):
        readme, *pages = manual.PAGES
        self.assertEqual(set(pages) - {path for path, _ in manual.links(readme)}, set())

    def test_there_are_few_enough_top_pages_to_choose_among(self):
        self.assertLessEqual(len(list(ROOT.glob("docs/*.md"))), 8, "put it in docs/reference")

    def test_a_user_needs_no_reference_data(self):
        needing = {manual.name(page) for page in manual.PAGES if "../shared" in page.read_text()}
        self.assertEqual(needing - {"docs/measurements.md", "docs/development.md"}, set())

    def test_the_reference_of_commands_is_up_to_date(self):
        script, page = "scripts/command-reference", "docs/reference/commands.md"
        made = subprocess.check_output([sys.executable, ROOT / script, self.program], text=True)
        self.assertEqual((ROOT / page).read_text(), made, f"run: {script} build/mete > {page}")
