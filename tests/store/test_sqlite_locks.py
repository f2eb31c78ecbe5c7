"""A program may do what it likes with the files of an index that it has open."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from docindex import Document, Index
from tests.store.saved.releases import Release

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems may lack these locks")


@pytest.fixture(scope="module")
def elsewhere():
    """Another process."""
    with closing(Release(Path(__file__).parents[2])) as process:
        yield process


@pytest.fixture
def path(tmp_path):
    (tmp_path / "index").mkdir()
    with Index(path := tmp_path / "index/docindex.db", create=True) as index:
        index.add(Document("first", "fig"))
    return path


def copy_file(path):
    shutil.copy(path, path.parents[1])


def copy_folder(path):
    shutil.copytree(path.parent, tempfile.mkdtemp(dir=path.parents[1]), dirs_exist_ok=True)


def connect(path):
    copy_folder(path)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("SELECT * FROM state").fetchall()


def open_again(path):
    with Index(path) as second:
        copy_folder(path)
        assert len(second)


def fork(path):
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    copy_folder(path)


each_accident = pytest.mark.parametrize("accident", [copy_file, copy_folder, connect, open_again, fork])


def add(path, name):
    return f"with Index({str(path)!r}) as index: index.add(Document({name!r}, 'fig ' * 5000))\nNone"


def ids_in(path):
    assert os.listdir(path.parent) == [path.name]
    with Index(path) as index:
        assert index.check().problems == []
        return [document.id for document in index.list()]


@each_accident
@pytest.mark.parametrize("has_written", [False, True])
def test_commits_survive_here_and_elsewhere(path, elsewhere, accident, has_written):
    with Index(path) as index:
        index.add([Document("early", "fig")] * has_written)
        accident(path)
        assert elsewhere(add(path, "theirs")) is None
        index.add(Document("ours", "fig"))
        assert elsewhere(add(path, "theirs too")) is None
        index.add(Document("ours too", "fig"))
    assert ids_in(path) == ["first", *["early"] * has_written, "theirs", "ours", "theirs too", "ours too"]


@each_accident
def test_a_transaction_keeps_every_other_writer_out(path, elsewhere, accident):
    foreign = f"import sqlite3; sqlite3.connect({str(path)!r}, timeout=0).execute('BEGIN IMMEDIATE')"
    with Index(path) as index:
        with index.transaction() as writer:
            writer.add(Document("ours", "fig"))
            accident(path)
            assert b"locked" in subprocess.run([sys.executable, "-c", foreign], capture_output=True).stderr
            assert "Waiting" in elsewhere(f"""
                import concurrent.futures, queue
                index = Index({str(path)!r}, on_wait=(notices := queue.Queue()).put)
                adding = concurrent.futures.ThreadPoolExecutor().submit(index.add, Document("theirs", "fig"))
                notices.get(timeout=60)""")
        assert elsewhere("adding.result().added, index.close()") == [1, None]
    assert ids_in(path) == ["first", "ours", "theirs"]


def test_a_snapshot_stays_as_it_was(path, elsewhere):
    with Index(path) as index, index.snapshot() as reader:
        copy_folder(path)
        elsewhere(f"with Index({str(path)!r}) as index: index.remove('first'), index.optimize()\nNone")
        assert elsewhere(add(path, "theirs")) is None
        assert [hit.text for hit in reader.query("fig", full=True)] == ["fig"]


def test_closing_an_index_leaves_the_programs_own_connection_its_locks(path, elsewhere):
    with closing(sqlite3.connect(path, isolation_level=None)) as own:
        own.execute("CREATE TABLE notes (note)")
        for _ in range(5):
            Index(path).close()
        assert len([file for file in psutil.Process().open_files() if file.path == str(path)]) <= 3
        assert elsewhere(add(path, "theirs")) is None
        own.execute("INSERT INTO notes VALUES ('kept')")
        assert elsewhere(add(path, "theirs too")) is None
    assert ids_in(path) == ["first", "theirs", "theirs too"]
    assert [file for file in psutil.Process().open_files() if file.path.startswith(str(path))] == []
    with closing(sqlite3.connect(path)) as own:
        assert own.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_forked_child_keeps_no_lock_of_a_parent_that_is_killed(path):
    program = """if True:
        import os, sys, docindex
        with docindex.Index(sys.argv[1]).transaction():
            os.kill(os.getpid(), 9) if os.fork() else print(flush=True) or sys.stdin.read()
            os._exit(0)"""
    with subprocess.Popen([sys.executable, "-c", program, path], stdin=-1, stdout=-1) as parent:
        parent.stdout.readline(), parent.wait()
        with Index(path, on_wait=pytest.fail) as index:
            assert index.add(Document("next", "fig")).added == 1
