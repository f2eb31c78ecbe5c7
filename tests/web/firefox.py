"""The system's Firefox, driven over WebDriver BiDi. Playwright can drive only a build of its own."""

import itertools
import json
import os
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.programs import find_program
from tests.servers import PATIENCE_SECONDS

ENTER, DOWN = "\ue007", "\ue015"

# Without name lookups or a proxy, it can reach only the addresses that it is given.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 10,
}


class Firefox:
    """One tab."""

    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self.call("session.new", capabilities={})
        self._tab = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **parameters):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(PATIENCE_SECONDS))
        if answer["type"] != "success":
            raise RuntimeError(answer)
        return answer["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def resize(self, width, height):
        self.call("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": height})

    def type(self, text):
        self._perform("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def click(self, selector):
        self.evaluate(f"$({selector!r}).scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"$({selector!r}).getClientRects()[0]")
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        self._perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def evaluate(self, expression):
        """The expression's value, in which `$` selects an element."""
        script = f"($ => JSON.stringify(({expression}) ?? null))(selector => document.querySelector(selector))"
        answer = self.call("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=False)
        if answer["type"] != "success":
            raise RuntimeError(answer["exceptionDetails"]["text"])
        return json.loads(answer["result"]["value"])

    def expect(self, expression, value):
        """Wait until the page has loaded and settled, and the expression has that value."""
        deadline = time.monotonic() + PATIENCE_SECONDS / 3
        settled = f"document.readyState == 'complete' && !$('[aria-busy]') ? {expression} : 'busy'"
        while (found := self._attempt(settled)) != value:
            assert time.monotonic() < deadline, f"{expression} is {found!r}, not {value!r}"
            time.sleep(0.05)

    def expect_text(self, selector, text):
        self.expect(f"$({selector!r}).innerText.trim()", text)

    def _attempt(self, expression):
        try:
            return self.evaluate(expression)
        except RuntimeError as error:  # The page is still on its way.
            return error

    def _perform(self, device, actions):
        self.call(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )


@contextmanager
def launched(profile):
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [
        find_program("firefox-esr"),
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port=0",
    ]
    log, deadline = profile / "log", time.monotonic() + PATIENCE_SECONDS
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"HOME": str(profile)}) as process,
    ):
        try:
            while not (address := re.search(r"listening on (ws://\S+)\n", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            with connect(f"{address[1]}/session", proxy=None, open_timeout=PATIENCE_SECONDS) as socket:
                yield Firefox(socket)
        finally:
            process.kill()
