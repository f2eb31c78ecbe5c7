"""What holds for every command: which index, errors, exit statuses, and a quick start."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from docindex import Document, Index, __version__
from docindex.cli.app import COMMANDS
from tests.servers import HOST, free_port

PROGRAM = [sys.executable, "-m", "docindex"]
HEAVY = {
    "llvmlite",
    "numba",
    "sklearn",
    "scipy",
    "pyarrow",
    "alembic",
    "rich",
    "xberg",
    "chardet",
    "selectolax",
    "python_calamine",
}
HEAVY |= {"pandas", "matplotlib", "fastapi", "pydantic", "psycopg", "rapidfuzz"}


def make(path, text="tea", count=1):
    with Index(path, create=True) as index:
        index.add(Document(f"{Path(path).stem}{n}", text) for n in range(count))


def test_the_index_is_the_option_or_the_variable_or_the_nearest(command, monkeypatch):
    for name in "docindex.db", "named.db", "variable.db":
        make(name)
    top = Path.cwd()
    (top / "a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    assert command("list", "--ids").out == "docindex0\n"
    monkeypatch.setenv("DOCINDEX_DB", str(top / "variable.db"))
    assert command("list", "--ids").out == "variable0\n"
    for before, after in (["--db", top / "named.db"], []), ([], ["--db", top / "named.db"]):
        assert command(*before, "list", "--ids", *after).out == "named0\n"
    monkeypatch.setenv("DOCINDEX_DB", "")
    assert "set but empty" in command("list").err


@pytest.mark.parametrize("line", ["query x", "list", "stats", "check", "optimize", "upgrade", "remove x", "copy b.db"])
def test_only_init_add_and_copy_create_an_index(command, line):
    for where in [], ["--db", "absent.db"]:
        outcome = command(*line.split(), *where)
        assert (outcome.status, "docindex add" in outcome.err, os.listdir()) == (2, True, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("quer x", "Did you mean 'query'?"),
        ("query", "words or --batch"),
        ("query x --nope", "No such option"),
        ("query x --rank best", "'cosine'"),
        ("query x --json --csv", "Choose one"),
        ("query x -o docindex.db", "would overwrite"),
        ("query x -o hits.xls", "Use .csv"),
        ("query x -o no/hits.csv", "No such file"),
        ("query x --where a", "not a comparison"),
        ("query x --cluster 0", "cluster fit"),
        ("query --batch absent.txt", "absent.txt: No such file"),
        ("similar", "id or --file"),
        ("reindex --language klingon", "german"),
        ("stats --db mysql://me:secret@host/db", "not mysql"),
        (f"stats --db postgresql://me:secret@{HOST}:PORT/db", HOST),
    ],
)
def test_an_error_is_a_line_or_two_with_its_cause(command, line, message):
    make("docindex.db")
    status, out, err = command(*line.replace("PORT", str(free_port())).split())
    assert (status, out) == (2, "")
    assert err.startswith("Error: ") and message in err
    assert err.count("\n") <= 2 and "secret" not in err and "Unexpected" not in err


def test_ctrl_c_exits_with_130_and_a_bug_with_2(command, monkeypatch):
    make("docindex.db")
    errors = [KeyboardInterrupt(), ZeroDivisionError("oops")]

    def fail(_):
        raise errors.pop(0)

    monkeypatch.setattr(Index, "stats", fail)
    assert command("stats") == (130, "", "")
    status, _, err = command("stats")
    assert (status, err.splitlines()[0]) == (2, "Error: Unexpected ZeroDivisionError: oops")


def test_closed_streams_are_no_error(in_empty_folder):
    make("docindex.db")
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *PROGRAM, "query", "--batch", "-"]).returncode == 0


def test_help_and_version(command):
    assert command("--version") == (0, f"docindex {__version__}\n", "")
    assert all(f"\n  {name} " in command().out for name in COMMANDS)
    assert all(command(name, "-h").out.startswith(f"Usage: docindex {name}") for name in COMMANDS)
    assert command("evaluate").err.startswith("Usage: docindex evaluate")


@pytest.mark.parametrize(
    ("typed", "offered"), [("qu", "query"), ("query --ra", "--rank"), ("query --rank b", "bm25"), ("cluster f", "fit")]
)
def test_shell_completion(command, monkeypatch, typed, offered):
    monkeypatch.setenv("_DOCINDEX_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"docindex {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert command() == (0, f"{offered}\n", "")


def test_query_imports_nothing_heavy(in_empty_folder):
    make("docindex.db", "green tea")
    arguments = [sys.executable, "-X", "importtime", *PROGRAM[1:], "query", '"green tea"']
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "**green tea**" in done.stdout and "numpy" in imported
    assert imported & HEAVY == set()


def test_the_process_delivers_its_output_and_its_status(in_empty_folder, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    make("docindex.db", "tea " * 500, count=200)
    listed = subprocess.run([*PROGRAM, "list", "--ids"], capture_output=True)
    assert (listed.returncode, len(listed.stdout.split())) == (0, 200)
    assert subprocess.run([*PROGRAM, "show", "nope"], capture_output=True).returncode == 2
    with subprocess.Popen([*PROGRAM, "list", "--full"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as cut_short:
        cut_short.stdout.readline()
        cut_short.stdout.close()
        assert (cut_short.stderr.read(), cut_short.wait()) == (b"", 0)
    assert os.listdir() == ["docindex.db"]
