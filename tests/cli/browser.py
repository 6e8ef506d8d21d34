"""One tab of a real Chromium, driven through its DevTools pipe with real keys and clicks."""
import json
import os
import pathlib
import select
import subprocess
import tempfile

PATIENCE_SECONDS = 120
KEY_CODES = {"Tab": 9, "Enter": 13, " ": 32, "Home": 36, "ArrowUp": 38, "ArrowDown": 40}
# The page draws on an event, and again at the next frame if the window's width has changed.
SETTLE = """new Promise((done) => setTimeout(() =>
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)))))"""


class Browser:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.downloads = pathlib.Path(self.home.name, "downloads")
        # Chromium takes commands on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
             "--no-first-run", "--disable-background-networking", "--disable-component-update",
             "--disable-sync", *(["--no-sandbox"] if os.geteuid() == 0 else []),
             f"--user-data-dir={self.home.name}/profile", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.sent, self.tab = b"", [], 0, {}
        self.call("Browser.setDownloadBehavior", behavior="allowAndName", eventsEnabled=True,
                  downloadPath=str(self.downloads))
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log":
            self.call(f"{domain}.enable")

    def close(self):
        # Chromium quits when its pipe closes.
        self.process.communicate(timeout=PATIENCE_SECONDS)
        self.home.cleanup()

    def receive(self, is_awaited):
        while True:
            while b"\0" not in self.unread:
                ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
                more = ready and self.process.stdout.read(1 << 20)
                assert more, "Chromium has ended, or does not answer"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if is_awaited(message):
                return message
            self.events.append(message)

    def call(self, method, **params):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params, **self.tab}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        answer = self.receive(lambda message: message.get("id") == self.sent)
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                           returnByValue=True, userGesture=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".map((node) => {expression})")

    def one(self, selector, expression="node.textContent"):
        found = self.each(selector, expression)
        assert len(found) == 1, f"{selector} gives {found}"
        return found[0]

    def take_complaints(self):
        """A script's errors, and whatever the page's policy blocked."""
        self.evaluate(SETTLE)
        events, self.events = self.events, []
        return [event for event in events if event.get("method") in (
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")]

    def resize(self, width, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.evaluate(SETTLE)

    def open(self, address):
        # Or an address that differs only in its view would not load the page anew.
        for url in "about:blank", address:
            self.call("Page.navigate", url=url)
            self.evaluate("document.readyState === 'complete' || "
                          "new Promise((done) => addEventListener('load', done))")
        self.evaluate(SETTLE)

    def back(self):
        self.evaluate("new Promise((done) => {"
                      "addEventListener('hashchange', done, {once: true}); history.back(); })")
        self.evaluate(SETTLE)

    def press(self, key, settle=True):
        text = {"Enter": "\r", " ": " "}.get(key, "")
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                      windowsVirtualKeyCode=KEY_CODES[key])
        if settle:
            self.evaluate(SETTLE)

    def click(self, selector):
        x, y, width, height = self.one(selector, """(node.scrollIntoView({block: "center"}),
            ["x", "y", "width", "height"].map((name) => node.getBoundingClientRect()[name]))""")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x + width / 4, y=y + height / 2,
                      button="left", clickCount=1)
        self.evaluate(SETTLE)

    def choose(self, selector, value):
        chosen = self.one(selector, f"""(node.value = {json.dumps(value)},
            node.dispatchEvent(new Event("change")), node.value)""")
        assert chosen == value, f"{selector} has no {value}"
        self.evaluate(SETTLE)

    def download(self, selector):
        """Clicks a button, and returns the file that it saves."""
        earlier = {path.name for path in self.downloads.glob("*")}

        # Chromium may say more than once that an earlier one is complete.
        def is_finished(event):
            params = event.get("params", {})
            return params.get("state") == "completed" and params["guid"] not in earlier

        self.click(selector)
        finished = next(filter(is_finished, self.events), None) or self.receive(is_finished)
        return self.downloads / finished["params"]["guid"]
