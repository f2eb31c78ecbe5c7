"""Install docindex as a stranger would, from a wheel and from a git URL, and use it away from the checkout.

For other systems, only check that there are wheels.
This needs a package index, so it is `make installs` and no part of `make test`.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from tests.servers import HOST, PATIENCE_SECONDS, Postgres, free_port

CHECKOUT = Path(__file__).parents[1]
UV = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))

PLATFORMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
PYTHONS = "3.11", "3.12", "3.13"

NOTEBOOK = """
import sys, docindex
assert docindex.__file__.startswith(sys.prefix), docindex.__file__
with docindex.Index(":memory:") as index:
    index.add_records([{"id": n, "text": text} for n, text in enumerate(["fig jam", "fig tart", "owl nest"])])
    assert index.similar("0")[0].id == "1" and index.to_matrix()[0].shape == (3, 5)
"""


class Installation:
    """A new environment, and beside it a folder to work in that holds the examples."""

    def __init__(self, requirement: str, folder: Path) -> None:
        self.programs, self.work = folder / "env/bin", shutil.copytree(CHECKOUT / "examples", folder / "work")
        subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
        subprocess.run([UV, "pip", "install", "--quiet", "--python", folder / "env", requirement], check=True)

    def start(self, program: str, *arguments: str) -> subprocess.Popen:
        clean = {name: value for name, value in os.environ.items() if not name.startswith(("DOCINDEX", "PYTHON"))}
        return subprocess.Popen([self.programs / program, *arguments], cwd=self.work, env=clean, stdout=subprocess.PIPE)

    def run(self, program: str, *arguments: str) -> bytes:
        process = self.start(program, *arguments)
        output, _ = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == 0, f"{program} {' '.join(arguments)} failed"
        return output

    def docindex(self, *arguments: str):
        return json.loads(self.run("docindex", *arguments, "--json"))


def find_themes(installed: Installation) -> None:
    added = installed.docindex("add", "feedback.csv")["added"]
    assert installed.docindex("query", "room")
    assert sum(cluster["size"] for cluster in installed.docindex("cluster", "fit", "-k", "3")) == added
    installed.run("docindex", "cluster", "members", "-o", "themes.csv")
    installed.run("docindex", "cluster", "plot", "themes.png")
    assert len((installed.work / "themes.csv").read_bytes().splitlines()) == 1 + added
    assert (installed.work / "themes.png").read_bytes().startswith(b"\x89PNG")


def share_a_folder(installed: Installation, url: str) -> None:
    assert installed.docindex("add", "reviews", "--db", url)["added"]
    (installed.work / "reviews/tablet.md").unlink()
    assert installed.docindex("sync", "--db", url)["removed"] == 1
    server = installed.start("docindex", "serve", "--db", url, "--port", str(port := free_port()))
    try:
        assert "e-reader.md" in _page(f"http://{HOST}:{port}/?q=battery+life", server)
        assert _page(f"http://{HOST}:{port}/static/style.css", server)
    finally:
        server.terminate()
        server.wait()


def _page(url: str, server: subprocess.Popen) -> str:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return httpx.get(url, timeout=PATIENCE_SECONDS, trust_env=False).raise_for_status().text
        except httpx.ConnectError:
            time.sleep(0.1)
    raise AssertionError("docindex serve did not start")


def missing_wheels() -> list[str]:
    """uv's explanation for each system and Python on which some dependency would have to be compiled."""
    resolve = [UV, "pip", "compile", "--quiet", "--only-binary", ":all:", "--prerelease", "disallow", "--extra", "dask"]
    missing = []
    for platform, python in itertools.product(PLATFORMS, PYTHONS):
        target = ["--python-platform", platform, "--python-version", python, "--python", sys.executable]
        done = subprocess.run([*resolve, *target, CHECKOUT / "pyproject.toml"], capture_output=True, text=True)
        if done.returncode:
            missing.append(f"Python {python} on {platform}: {done.stderr}")
    return missing


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        subprocess.run([UV, "build", "--quiet", "--out-dir", folder, CHECKOUT], check=True)  # By way of the sdist.
        requirements = {"wheel": str(next(Path(folder).glob("*.whl")))}
        if (CHECKOUT / ".git").exists():
            requirements["git"] = f"docindex-sql @ git+{CHECKOUT.as_uri()}"
        for kind, requirement in requirements.items():
            installed = Installation(requirement, Path(folder, kind))
            find_themes(installed)
            share_a_folder(installed, postgres.create_database())
            installed.run("python", "-c", NOTEBOOK)
            print(f"Installed from {kind}: passed", flush=True)
    if missing := missing_wheels():
        sys.exit("\n".join(missing))
    print(f"Wheels resolve for {len(PLATFORMS)} platforms and {len(PYTHONS)} Pythons: passed")


if __name__ == "__main__":
    main()
