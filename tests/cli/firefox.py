"""Drives headless Firefox through WebDriver BiDi."""
import base64
import importlib.util
import json
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from tab import PATIENCE_S, Tab, find_browser

FIREFOX = find_browser("METE_FIREFOX", "firefox-esr", "firefox")
# With no names to look up it cannot call home, and with few processes it starts sooner.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "fission.autostart": False,
               "dom.ipc.processPrelaunch.enabled": False, "browser.chrome.site_icons": False}
# WebDriver gives each named key a private character.
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c",
        "PageUp": "\ue00e", "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011",
        "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}

needs_firefox = unittest.skipUnless(FIREFOX and importlib.util.find_spec("websocket"),
                                    "no Firefox, or no python3-websocket")


class Firefox(Tab):
    def __init__(self) -> None:
        super().__init__()
        self._last_id = 0
        self._profile = tempfile.TemporaryDirectory(prefix="mete-firefox-",
                                                    ignore_cleanup_errors=True)
        profile = Path(self._profile.name)
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        self._process = subprocess.Popen(
            ["env", f"HOME={profile}", FIREFOX, "--headless", "--no-remote", "--profile", profile,
             "--remote-debugging-port", "0"],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            self._connect(profile / "WebDriverBiDiServer.json")
        except BaseException:
            self._process.kill()
            raise

    def _connect(self, announcement: Path) -> None:
        import websocket
        give_up = time.monotonic() + PATIENCE_S
        while not (announcement.exists() and announcement.read_text().rstrip().endswith("}")):
            if self._process.poll() is not None or time.monotonic() > give_up:
                raise RuntimeError(f"{FIREFOX} did not start")
            time.sleep(0.1)
        address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(announcement.read_text()))
        self._socket = websocket.create_connection(address, PATIENCE_S, suppress_origin=True,
                                                   http_no_proxy=["*"])
        self.call("session.new", capabilities={})
        self._context = self.call("browsingContext.create", type="tab")["context"]
        self.call("session.subscribe", contexts=[self._context],
                  events=["log.entryAdded", "network.beforeRequestSent"])

    def close(self) -> None:
        try:
            self.call("browser.close")
            self._process.wait(PATIENCE_S)
        finally:
            self._process.kill()
            self._socket.shutdown()
            self._profile.cleanup()

    def call(self, method: str, **parameters: Any) -> Any:
        """Sends one command and returns its result."""
        self._last_id += 1
        self._socket.send(json.dumps({"id": self._last_id, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv())).get("id") != self._last_id:
            if message.get("method") == "log.entryAdded":
                self.problems.append(message["params"]["text"])
            elif message.get("method") == "network.beforeRequestSent":
                self.requests.append(message["params"]["request"]["url"])
        if "error" in message:
            raise RuntimeError(f"{method}: {message['message']}")
        return message["result"]

    def _load(self, address: str, width: int, height: int) -> None:
        self.call("browsingContext.setViewport", context=self._context,
                  viewport={"width": width, "height": height})
        self.call("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def evaluate(self, expression: str) -> Any:
        answer = self.call("script.evaluate", expression=expression, awaitPromise=True,
                           target={"context": self._context})
        if answer["type"] != "success":
            raise RuntimeError(f"{expression[:500]}: {answer['exceptionDetails']['text']}")
        return plain(answer["result"])

    def _perform(self, device: str, *actions: Any) -> None:
        self.call("input.performActions", context=self._context,
                  actions=[{"type": device, "id": device, "actions": actions}])

    def _mouse(self, action: str, spot: Any) -> None:
        details = spot if action == "move" else {"button": 0}
        self._perform("pointer", {"type": f"pointer{action.title()}", **details})

    def press(self, *keys: str) -> None:
        self._perform("key", *({"type": kind, "value": KEYS.get(key, key)}
                               for key in keys for kind in ("keyDown", "keyUp")))

    def screenshot(self, whole: bool = False) -> bytes:
        picture = self.call("browsingContext.captureScreenshot", context=self._context,
                            origin="document" if whole else "viewport")
        return base64.b64decode(picture["data"])


def plain(remote: Any) -> Any:
    """A value without the types that BiDi wraps around each part of it."""
    if remote["type"] == "array":
        return [plain(item) for item in remote["value"]]
    if remote["type"] == "object":
        return {key: plain(item) for key, item in remote["value"]}
    return remote.get("value")
