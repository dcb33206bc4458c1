"""Headless Chromium, driven through its DevTools pipe, for tests of pages."""

import base64
import fcntl
import json
import os
import select
import subprocess
import time


class Browser:
    def __init__(self, profile):
        theirs_to_read, self.commands = os.pipe()
        self.replies, theirs_to_write = os.pipe()

        def give_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (theirs_to_read, theirs_to_write)]
            for number, end in enumerate(ends, 3):
                os.dup2(end, number)

        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        self.process = subprocess.Popen(
            ["chromium", *flags, *offline, f"--user-data-dir={profile}", "about:blank"],
            preexec_fn=give_pipes,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(theirs_to_read)
        os.close(theirs_to_write)
        self.unread, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.commands)
        self.process.wait(60)
        os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "result" in reply, reply
        return self.events.pop()["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page, width, height, *, is_phone=False):
        screen = {"width": width, "height": height, "deviceScaleFactor": 2 if is_phone else 1}
        self.call("Emulation.setDeviceMetricsOverride", **screen, mobile=is_phone)
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone, maxTouchPoints=5)
        self.events = []
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value_of(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_until(self, expression):
        deadline = time.monotonic() + 60
        self.value_of("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        while not self.value_of(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.02)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def swipe(self, *fingers, rests=True):
        """Each finger is (x, y, last x, last y). Unless they rest before they lift, it is a flick."""
        start = time.time()
        for step in range(7):
            points = [
                {"id": i, "x": x + (to_x - x) * step / 6, "y": y + (to_y - y) * step / 6}
                for i, (x, y, to_x, to_y) in enumerate(fingers)
            ]
            kind = "touchMove" if step else "touchStart"
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=points, timestamp=start + step / 60)
        end = start + (0.5 if rests else 0.11)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[], timestamp=end)

    def drag(self, x, y, to_x, to_y):
        start = time.time()
        steps = [("mousePressed", x, y), ("mouseMoved", to_x, to_y), ("mouseReleased", to_x, to_y)]
        for seconds, (kind, at_x, at_y) in enumerate(steps):
            place = {"x": at_x, "y": at_y, "timestamp": start + seconds}
            self.call("Input.dispatchMouseEvent", type=kind, **place, button="left", clickCount=1)

    def turn_wheel(self, x, y, pixels):
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=pixels)

    def press(self, key, times=1):
        for kind in ("keyDown", "keyUp") * times:
            self.call("Input.dispatchKeyEvent", type=kind, key=key)
