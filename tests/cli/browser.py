"""Drives headless Chromium through its DevTools pipe, with nothing but the standard library."""
import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--remote-debugging-pipe")
PATIENCE_S = 120


def is_browser(name: str) -> bool:
    """Ubuntu puts a script on PATH that only fails, asking for a snap to be installed."""
    return bool(shutil.which(name)) and subprocess.run(
        [name, "--version"], stdin=subprocess.DEVNULL, capture_output=True,
        timeout=PATIENCE_S).returncode == 0


CHROMIUM = os.environ.get("METE_CHROMIUM") or next(filter(is_browser, NAMES), "")

needs_browser = unittest.skipUnless(CHROMIUM, "no Chromium: put it on PATH or set METE_CHROMIUM")


class Browser:
    """One tab. `problems` and `requests` list what the page has logged and fetched."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.requests: list[str] = []
        self._profile = tempfile.TemporaryDirectory(prefix="mete-browser-",
                                                    ignore_cleanup_errors=True)
        self._unread = b""
        self._last_id = 0
        self._loaded = False
        self._session: dict[str, str] = {}
        # Chromium refuses to start as root with its sandbox on.
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        # It reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *FLAGS,
             *as_root, f"--user-data-dir={self._profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._commands, self._answers = self._process.stdin, self._process.stdout
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self._commands.close()  # which tells Chromium to leave
        try:
            self._process.wait(PATIENCE_S)
        finally:
            self._process.kill()
            self._answers.close()
            self._profile.cleanup()

    def call(self, method: str, **parameters: Any) -> Any:
        """Sends one DevTools command and returns its result."""
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        self._commands.write(json.dumps(command).encode() + b"\0")
        self._commands.flush()
        while (answer := self._receive()).get("id") != self._last_id:
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            ready = select.select([self._answers], [], [], PATIENCE_S)[0]
            more = os.read(self._answers.fileno(), 1 << 20) if ready else b""
            if not more:
                raise RuntimeError(f"{CHROMIUM} stopped answering")
            self._unread += more
        first, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(first)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(json.dumps(message["params"]))
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event == "Page.loadEventFired":
            self._loaded = True
        return message

    def open(self, page: "Path | str", width: int = 1200, height: int = 900) -> None:
        """Loads a file, or an address."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.emulate()
        self.problems, self.requests, self._loaded = [], [], False
        self.call("Page.navigate", url=page if isinstance(page, str) else page.resolve().as_uri())
        while not self._loaded:
            self._receive()

    def emulate(self, scheme: str = "light", media: str = "screen") -> None:
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def texts(self, selector: str) -> Any:
        """The text of each visible element that matches."""
        return self.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(found => found.getClientRects().length).map(found => found.textContent)""")

    def hover(self, selector: str, across: float = 0.5, down: float = 0.5) -> Any:
        """Moves the mouse to a spot, from 0 to 1 each way, in the first element that matches."""
        spot = self.evaluate(f"""(async () => {{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: "center"}});
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            const box = found.getBoundingClientRect();
            return {{x: box.left + {across} * box.width, y: box.top + {down} * box.height}};
        }})()""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **spot)
        return spot

    def click(self, selector: str) -> None:
        spot = self.hover(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **spot)

    def screenshot(self) -> bytes:
        """What is on the screen, as a PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
