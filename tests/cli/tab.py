"""What a test does with a page, in whichever browser shows it."""
import json
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT

PATIENCE_S = 120
AXE = Path(os.environ.get("METE_AXE", ROOT / "build/tools/node_modules/axe-core/axe.min.js"))

needs_axe = unittest.skipUnless(AXE.exists(), "no axe-core: scripts/test fetches it")


def find_browser(variable: str, *names: str) -> str:
    """Ubuntu puts scripts on PATH that only fail, asking for a snap to be installed."""
    return os.environ.get(variable) or next((
        name for name in names if shutil.which(name) and subprocess.run(
            [name, "--version"], stdin=subprocess.DEVNULL, capture_output=True,
            timeout=PATIENCE_S).returncode == 0), "")


class Tab:
    """`problems` and `requests` list what the page has logged and fetched since it was opened. A
    spot in an element is from 0 to 1 across it and down it. A browser supplies the methods that
    are left open here."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.requests: list[str] = []

    def evaluate(self, expression: str) -> Any:
        """The value as JSON would have it. A promise is awaited."""
        raise NotImplementedError

    def press(self, *keys: str) -> None:
        """Each key is a character, or a name such as "Tab", "Enter" or "ArrowLeft"."""
        raise NotImplementedError

    def screenshot(self, whole: bool = False) -> bytes:
        """What is on the screen, or the whole page, as a PNG."""
        raise NotImplementedError

    def _load(self, address: str, width: int, height: int) -> None:
        raise NotImplementedError

    def _mouse(self, action: str, spot: Any) -> None:
        """The action is "move", "down" or "up"."""
        raise NotImplementedError

    def open(self, page: "Path | str", width: int = 1200, height: int = 900) -> None:
        """Loads a file, or an address, afresh: also if only its fragment is new."""
        self._load("about:blank", width, height)
        self.problems, self.requests = [], []
        self._load(page if isinstance(page, str) else page.resolve().as_uri(), width, height)

    def texts(self, selector: str) -> Any:
        """The text of each visible element that matches."""
        return self.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(found => found.getClientRects().length).map(found => found.textContent)""")

    def wait_for(self, selector: str, text: str = "") -> Any:
        """The texts that match, once one of them holds `text`."""
        give_up = time.monotonic() + PATIENCE_S
        while not any(text in each for each in self.texts(selector)):
            if time.monotonic() > give_up:
                raise AssertionError(f"no {selector} has {text!r}: {self.texts(selector)[:20]}; "
                                     f"the page logged {self.problems}")
            time.sleep(0.05)
        return self.texts(selector)

    def spot(self, selector: str, across: float = 0.5, down: float = 0.5) -> Any:
        """Scrolls to the first element that matches, and gives the spot's place on the screen."""
        return self.evaluate(f"""(async () => {{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: "center"}});
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            const box = found.getBoundingClientRect();
            return {{x: box.left + {across} * box.width, y: box.top + {down} * box.height}};
        }})()""")

    def hover(self, selector: str, across: float = 0.5, down: float = 0.5) -> Any:
        spot = self.spot(selector, across, down)
        self._mouse("move", spot)
        return spot

    def click(self, selector: str, across: float = 0.5, down: float = 0.5) -> None:
        spot = self.hover(selector, across, down)
        self._mouse("down", spot)
        self._mouse("up", spot)

    def drag(self, selector: str, start: float, end: float, down: float = 0.5) -> None:
        """Drags the mouse across an element."""
        self._mouse("down", self.hover(selector, start, down))
        self.hover(selector, (start + end) / 2, down)
        self._mouse("up", self.hover(selector, end, down))

    def focus(self, selector: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def overflow(self) -> Any:
        """The pixels by which the page is wider than the screen."""
        return self.evaluate("document.documentElement.scrollWidth - "
                             "document.documentElement.clientWidth")

    def serious_faults(self) -> Any:
        """What axe-core finds that is serious or critical: each rule, with its first elements."""
        if not self.evaluate("'axe' in window"):
            self.evaluate(AXE.read_text("utf-8") + ";null")
        return self.evaluate("""axe.run({resultTypes: ["violations"], preload: false})
            .then(found => found.violations
                .filter(rule => ["serious", "critical"].includes(rule.impact))
                .map(rule => [rule.id, ...rule.nodes.slice(0, 3)
                    .map(node => `${node.target}: ${node.failureSummary}`)].join("\\n")))""")
