"""Real processes stop on SIGTERM and SIGHUP as they do on Ctrl-C."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from docindex import Document, Index
from tests.servers import PATIENCE_SECONDS
from tests.web.site import serving

PROGRAM = [sys.executable, "-m", "docindex"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


@pytest.fixture(autouse=True)
def small_index(in_empty_folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Index("docindex.db", create=True) as index:
        index.add(Document(str(n), "tea " * 200) for n in range(500))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def has_index_open(process):
    return any(file.path.endswith("docindex.db-wal") for file in process.open_files())


@contextmanager
def running(*command):
    with psutil.Popen(command, text=True, **PIPES) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def assert_stops_cleanly(process, number, left=("docindex.db",), children_too=False):
    children = psutil.Process(process.pid).children(recursive=True)
    for each in [process, process, *children * children_too]:
        each.send_signal(number)
    assert process.wait(PATIENCE_SECONDS) == 128 + number
    assert sorted(os.listdir()) == sorted(left)
    wait_until(lambda: not any(map(is_running, children)))
    assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("number", "workers", "children_too"),
    [(signal.SIGTERM, 1, False), (signal.SIGTERM, 2, False), (signal.SIGTERM, 2, True), (signal.SIGHUP, 2, True)],
)
def test_a_backup_can_be_put_back_after_the_server_is_stopped(command, number, workers, children_too):
    command("copy", "backup.db")
    with serving("docindex.db", "--workers", str(workers)) as site:
        server = psutil.Process(site.process.pid)
        wait_until(lambda: sum(map(has_index_open, [server, *server.children()])) == workers)
        with Index("docindex.db") as index:
            index.add(Document("new", "coffee"))
        assert len(site.api("query", q="coffee")) == 1
        assert_stops_cleanly(site.process, number, ["backup.db", "docindex.db"], children_too)
    shutil.copy("backup.db", "docindex.db")
    assert command("check").out == "docindex.db is sound: 500 documents\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_command_that_waits_for_its_input(number):
    with running(*PROGRAM, "add", "-", "--source", "piped") as process:
        wait_until(lambda: has_index_open(process) and process.status() == psutil.STATUS_SLEEPING)
        assert_stops_cleanly(process, number)


@pytest.mark.parametrize("line", ["export", "list --full"])
def test_a_command_that_waits_for_its_reader(line):
    with running(*PROGRAM, *line.split()) as process:
        process.stdout.readline()
        assert_stops_cleanly(process, signal.SIGTERM)


def test_a_command_that_waits_for_an_extractor():
    Path("a.rtf").write_text(r"{\rtf1 coffee}")
    with running(*PROGRAM, "add", "a.rtf") as process:
        wait_until(process.children)
        assert_stops_cleanly(process, signal.SIGTERM, ["a.rtf", "docindex.db"])


@pytest.mark.parametrize("line", ["copy new.db", "export -o new.jsonl"])
def test_no_draft_is_left(line):
    """The command stalls as it is about to give its draft the final name."""
    stalling = "import os, time, docindex.cli; os.replace = lambda *_: print(flush=True) or time.sleep(999)"
    with running(sys.executable, "-B", "-c", f"{stalling}; docindex.cli.main()", *line.split()) as process:
        process.stdout.readline()
        assert any(name.endswith(".part") for name in os.listdir())
        assert_stops_cleanly(process, signal.SIGTERM)


def test_nohup_is_obeyed():
    with running("nohup", *PROGRAM, "query", "--batch", "-", "--ids", "-n", "1") as process:
        wait_until(lambda: has_index_open(process))
        process.send_signal(signal.SIGHUP)
        assert (process.communicate("tea")[0], process.wait()) == ("0\n", 0)


IN_A_FINALISER = """
import signal, time
from docindex.cli import app, main

class Unlucky:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

app.run = lambda arguments: [bool(Unlucky()), time.sleep(600)]
main()
"""


def test_a_signal_that_lands_in_a_finaliser_still_stops_the_command():
    done = subprocess.run([sys.executable, "-c", IN_A_FINALISER], capture_output=True, timeout=PATIENCE_SECONDS)
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, b"")
