"""Drives headless Chromium through its DevTools pipe, with nothing but the standard library."""
import base64
import json
import os
import select
import subprocess
import tempfile
import unittest
from typing import Any

from tab import PATIENCE_S, Tab, find_browser

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--remote-debugging-pipe")
# Chromium acts on a named key only if it is told the key's code too.
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34,
             "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40}
CHROMIUM = find_browser("METE_CHROMIUM", "chromium", "chromium-browser", "google-chrome")

needs_browser = unittest.skipUnless(CHROMIUM, "no Chromium: put it on PATH or set METE_CHROMIUM")


class Browser(Tab):
    """One tab of Chromium, which can also be touched, darkened and printed."""

    def __init__(self) -> None:
        super().__init__()
        self._profile = tempfile.TemporaryDirectory(prefix="mete-browser-",
                                                    ignore_cleanup_errors=True)
        self._unread = b""
        self._last_id = 0
        self._loaded = False
        self._pressed = False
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
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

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

    def _load(self, address: str, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.emulate()
        self._loaded = False
        self.call("Page.navigate", url=address)
        while not self._loaded:
            self._receive()

    def emulate(self, scheme: str = "light", media: str = "screen") -> None:
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression[:500]}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def _mouse(self, action: str, spot: Any) -> None:
        kind = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}[action]
        self._pressed = action == "down" or (action == "move" and self._pressed)
        button = {"button": "left", "clickCount": 1} if self._pressed or action == "up" else {}
        self.call("Input.dispatchMouseEvent", type=kind, **button, **spot)

    def tap(self, selector: str, across: float = 0.5, down: float = 0.5) -> None:
        """Touches a spot with a finger."""
        spot = self.spot(selector, across, down)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[spot])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys: str) -> None:
        for key in keys:
            typed = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=typed,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def screenshot(self, whole: bool = False) -> bytes:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        extent = {"captureBeyondViewport": True, "clip": {**size, "scale": 1}} if whole else {}
        return base64.b64decode(self.call("Page.captureScreenshot", **extent)["data"])

    def printed(self) -> bytes:
        """The page on paper, as a PDF."""
        self.emulate(media="")
        return base64.b64decode(self.call("Page.printToPDF", printBackground=True)["data"])
