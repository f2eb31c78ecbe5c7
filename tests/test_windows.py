"""What is done for Windows, as far as any system can show it: with Windows's paths as values, or its switch set."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from docindex import Index
from docindex.cli import windows
from docindex.engine.origins import _within
from docindex.store.location import database_at
from docindex.store.sqlite_files import is_on_share, uri_of


def test_wildcards_are_expanded_in_paths_and_not_in_queries(command, monkeypatch):
    Path("notes [old]").mkdir()
    for name in "tea.txt", "team.txt", "teal.md":
        Path("notes [old]", name).write_text("teapot")
    Path("tea").touch()
    monkeypatch.setattr(windows, "IS_WINDOWS", True)
    assert command("add", "notes [old]/*.txt", "--json").json["added"] == 2
    assert command("sync", "notes [old]/te?.txt", "--json").json["unchanged"] == 1
    assert "There is no file or folder *.pdf" in command("add", "*.pdf").err
    assert len(command("query", "teap*", "--json").json) == 2


def test_text_in_a_pipe_is_utf_8_whatever_the_locale(tmp_path):
    with Index(tmp_path / "docindex.db", create=True) as index:
        index.add_records([{"id": "a", "text": "서울"}])
    program = "from docindex.cli import main, windows; windows.IS_WINDOWS = True; main()"
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    arguments = [sys.executable, "-c", program, "show", "a", "--db", tmp_path / "docindex.db"]
    assert "서울" in subprocess.check_output(arguments, env=ascii_only).decode()


@pytest.mark.parametrize(
    ("path", "uri", "is_share"),
    [
        (r"C:\My files\a#1.db", "file:///C:/My%20files/a%231.db?mode=ro", False),
        (r"\\server\share\a.db", "file:////server/share/a.db?mode=ro", True),
        (r"\\?\C:\a.db", "file:////%3F/C:/a.db?mode=ro", False),
        (r"\\?\UNC\server\share\a.db", "file:////%3F/UNC/server/share/a.db?mode=ro", True),
    ],
)
def test_drives_and_shares_are_told_apart(path, uri, is_share):
    assert (uri_of(PureWindowsPath(path), "mode=ro"), is_on_share(PureWindowsPath(path))) == (uri, is_share)


@pytest.mark.skipif(os.name != "posix", reason="It needs a system where //tmp is /tmp.")
def test_sqlite_takes_the_uri_of_a_unc_path(tmp_path):
    with closing(sqlite3.connect(uri_of(PureWindowsPath(f"/{tmp_path}/a b.db"), "mode=rwc"), uri=True)):
        assert (tmp_path / "a b.db").exists()


@pytest.mark.parametrize("path", [r"C:\data\a.db", "C:/data/a.db", "c://data/a.db", r"\\server\share\a.db"])
def test_a_drive_letter_is_no_scheme_of_a_url(path):
    for location in path, f"sqlite:///{path}":
        with closing(database_at(location)) as database:
            assert database.name == path


@pytest.mark.parametrize(
    ("template", "link"),
    [
        (r"C:\My files\{id}.pdf", "file:///C:/My%20files/a%20b.pdf"),
        (r"\\server\share\{id}", "file://server/share/a%20b"),
        ("//example.org/{id}", "//example.org/a%20b"),
    ],
)
def test_a_link_that_is_a_windows_path_becomes_a_url(template, link):
    with Index(":memory:") as index:
        index.add_records([{"id": "a b", "text": "tea"}], link=template)
        assert index.show("a b").link == link


def test_an_origin_that_was_added_on_windows_reads_the_same_everywhere():
    assert _within({"path": r"C:\data", "paths": {}}, r"C:\data\2026\a.csv") == "2026/a.csv"
    assert _within({"path": r"\\server\share\a.csv"}, r"\\server\share\a.csv") == "a.csv"
    assert _within({"path": r"C:\data\a.csv"}, r"D:\a.csv") == r"D:\a.csv"
