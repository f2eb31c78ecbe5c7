"""`docindex serve` as a real process on a free port."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.servers import HOST, PATIENCE_SECONDS

EXAMPLES = Path(__file__).parents[2] / "examples"
PHONE = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}


class Site(httpx.Client):
    """A client of one server."""

    def __init__(self, location, port, process):
        self.location, self.port, self.process = location, port, process
        self.url = f"http://{HOST}:{port}"
        super().__init__(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)

    def api(self, name, /, **parameters):
        return self.get(f"/api/{name}", params=parameters).raise_for_status().json()

    def stop(self):
        """As by Ctrl-C. Returns what it logged."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE_SECONDS)
        return self.process.stderr.read()


def titles(page):
    return page.locator(".hit h2")


def heading(page):
    return page.get_by_role("heading", level=1)


def start(location, *options, **variables):
    command = [sys.executable, "-m", "docindex", "--db", location, "serve", "--port", "0", *options]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DOCINDEX_")}
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=inherited | variables)


@contextmanager
def serving(location, *options, **variables):
    with start(location, *options, **variables) as process:
        try:
            announcement = process.stderr.readline()
            port = re.search(r" at http://\S+:(\d+)/", announcement)
            assert port, announcement
            with Site(location, int(port[1]), process) as site:
                yield site
        finally:
            process.kill()
