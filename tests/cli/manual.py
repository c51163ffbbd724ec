"""Reads README.md and the pages under docs/: their fenced blocks, with markers, and links."""
import re
from typing import NamedTuple

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^((?: *<!-- test: [^\n]* -->\n)*)( *)```(\w*)\n(.*?)^\2```$", re.M | re.S)


class Block(NamedTuple):
    where: str
    language: str
    text: str
    markers: list

    def marked(self, verb):
        """What follows `verb` in a marker, or None."""
        found = (mark.removeprefix(verb) for mark in self.markers if mark.startswith(verb))
        return next(map(str.strip, found), None)

    def is_run(self):
        return (self.language in ("sh", "console")
                and not self.marked("covered by") and not self.marked("saved as"))


def name(page):
    """Its path in the project, since a guide and a reference page may share a file name."""
    return str(page.relative_to(ROOT))


def whole_text():
    return "".join(page.read_text() for page in PAGES)


def blocks(page):
    text = page.read_text()
    for found in FENCED.finditer(text):
        line = text.count("\n", 0, found.start(4))
        yield Block(f"{name(page)}:{line}", found[3],
                    re.sub(f"(?m)^{found[2]}", "", found[4]),
                    re.findall(r"<!-- test: (.*) -->", found[1]))


def prose(page):
    return FENCED.sub("", page.read_text())


def mete_commands(shell):
    """The words after each `mete` that begins a command, up to any `--`."""
    shell = re.sub(r"'[^'\n]*'|\"[^\"\n]*\"|#.*", "TEXT", shell.replace("\\\n", " "))
    for found in re.findall(r"(?:^|[|;&($]|sudo) *mete +([^|;&)\n]*)", shell, re.M):
        yield f"{found} ".split(" -- ")[0].split()


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """The file and the anchor of each link or picture that stays within the project."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor
