"""Drives headless Chromium through its DevTools pipe, which needs no socket and no driver."""

import json
import os
import select
import subprocess

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
    "--window-size=1400,1000",
)
# Chromium reads commands from descriptor 3 and answers on 4.
PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
PATIENCE = 60


class Browser:
    """One tab, and the events since it last opened a file."""

    def __init__(self, program, profile):
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * as_root]
        self.process = subprocess.Popen(
            ["sh", "-c", PIPES, "sh", program, *flags, "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.events, self._unread, self._count, self._tab = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._tab = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        self._send(method, parameters, **self._tab)
        while (message := self._receive()).get("id") != self._count:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path):
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def click(self, selector):
        """Click with the mouse, so that an element that is covered or hidden gets nothing."""
        x, y = self.evaluate(
            f"{{const e = document.querySelector({json.dumps(selector)});"
            "e.scrollIntoView({block: 'center', inline: 'nearest'});"
            "const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2]}"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1}
        self.call("Emulation.setDeviceMetricsOverride", mobile=width < 600, **size)

    def emulate(self, media="screen", scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)

    def type(self, selector, text):
        self.evaluate(f"{{const e = document.querySelector('{selector}'); e.focus(); e.select()}}")
        self.call("Input.insertText", text=text)

    def press(self, key):
        code = {"Enter": 13, "Tab": 9, "ArrowLeft": 37, "ArrowRight": 39, "ArrowDown": 40}[key]
        event = {"key": key, "code": key, "windowsVirtualKeyCode": code}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def download(self, selector, folder):
        """Click a button, and return the file that it saves."""
        allowed = {"behavior": "allowAndName", "downloadPath": str(folder), "eventsEnabled": True}
        self.call("Browser.setDownloadBehavior", **allowed)
        known = len(self.heard("Browser.downloadProgress"))
        self.click(selector)
        while True:
            for event in self.heard("Browser.downloadProgress")[known:]:
                if event["state"] == "completed":
                    return folder / event["guid"]
            self._receive()

    def close(self):
        with self.process:
            try:
                self._send("Browser.close", {})
                self.process.wait(PATIENCE)
            finally:
                self.process.kill()

    def _send(self, method, parameters, **tab):
        self._count += 1
        message = {"id": self._count, "method": method, "params": parameters, **tab}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")

    def _receive(self):
        while b"\0" not in self._unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            chunk = self.process.stdout.read(1 << 20) if ready else b""
            assert chunk, "Chromium stopped answering"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]
