"""Firefox as it is installed, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

_QUIET = {
    "services.settings.server": "data:,",
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
}


@contextmanager
def started(program):
    """With a new profile in the working folder, and its own traffic turned off."""
    (profile := Path("firefox-profile").resolve()).mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{key}", {json.dumps(to)});\n' for key, to in _QUIET.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "WebDriver BiDi listening" in line)
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            process.kill()


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self.logged = []
        """Whatever the page has written to its console, with its uncaught errors."""
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60)))["type"] == "event":
            self.logged.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def evaluate(self, expression):
        done = self.send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return done["result"]

    def find(self, selector):
        """The first element that matches, once there is one."""
        return self.evaluate(
            f"""(async () => {{
              for (let tries = 0; tries < 300; tries++) {{
                const found = document.querySelector({json.dumps(selector)});
                if (found) return found.scrollIntoView({{ block: "nearest" }}), found;
                await new Promise((resolve) => setTimeout(resolve, 50));
              }}
              throw new Error({json.dumps(f"Nothing matches {selector}")});
            }})()"""
        )

    def text(self, selector):
        self.find(selector)
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")["value"]

    def click(self, selector, times=1):
        origin = {"type": "element", "element": {"sharedId": self.find(selector)["sharedId"]}}
        clicks = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") * times]
        self._perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *clicks])

    def type(self, keys):
        self._perform("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        self.send(
            "input.performActions", context=self.context, actions=[{"type": device, "id": device, "actions": actions}]
        )


ENTER, ESCAPE = "\ue007", "\ue00c"
