"""An index as a file."""

import os
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from docindex import ConflictError, Document, IncompatibleIndexError, Index, InputError, NoIndexError, StorageError
from tests.sql import execute

# Root may write anywhere unless it gives up that power.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


def make(path, text="fig"):
    with Index(path, create=True) as index:
        index.add(Document(text, text))


def found(index):
    return [hit.id for hit in index.query("fig tea")]


@pytest.mark.parametrize("name", ["plain.db", "what?mode=ro#.db", "100%41 é.db"])
def test_a_closed_index_is_one_file_with_the_name_given(tmp_path, name):
    make(tmp_path / name)
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("content", [b"x", b"notes, not a database\n" * 100])
def test_another_kind_of_file_is_refused_untouched(tmp_path, content):
    (path := tmp_path / "notes.txt").write_bytes(content)
    with pytest.raises(IncompatibleIndexError, match="not a docindex index"):
        Index(path, create=True)
    assert path.read_bytes() == content and os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("missing/docindex.db", "no folder")])
def test_a_path_that_cannot_be_a_file_says_why(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        Index(tmp_path / name, create=True)


def test_a_network_file_system_takes_backups_but_no_live_index(tmp_path, monkeypatch):
    make(tmp_path / "old.db")
    share = SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4", opts="rw")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [share])
    for name in "old.db", "new.db":
        with pytest.raises(StorageError, match=r"network file system.*Postgres"):
            make(tmp_path / name, "tea")
    with Index(tmp_path / "old.db") as index:
        index.copy(tmp_path / "backup.db")
    assert sorted(os.listdir(tmp_path)) == ["backup.db", "old.db"]


def test_a_copy_of_a_private_index_is_private_and_its_writers_do_not_wait_for_readers(tmp_path):
    make(path := tmp_path / "docindex.db")
    path.chmod(0o600)
    with Index(path) as index:
        index.copy(copy := tmp_path / "copy.db")
    assert copy.stat().st_mode & 0o777 == 0o600
    assert execute(str(copy), "SELECT * FROM pragma_journal_mode, pragma_page_size") == [("wal", 16_384)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file to any group")
def test_a_copy_is_not_opened_to_another_group(tmp_path):
    make(path := tmp_path / "docindex.db")
    os.chown(path, -1, os.getegid() + 1)
    path.chmod(0o640)
    with Index(path) as index:
        index.copy(copy := tmp_path / "copy.db")
    assert copy.stat().st_mode & 0o777 == 0o600


def test_an_open_index_follows_its_file_when_a_backup_is_restored_or_it_is_deleted(tmp_path):
    path, backup = tmp_path / "docindex.db", tmp_path / "backup.db"
    make(path, "fig")
    make(backup, "tea")
    with Index(path) as index:
        assert found(index) == ["fig"]
        backup.replace(path)
        assert found(index) == ["tea"]
        path.unlink()
        with pytest.raises(NoIndexError):
            found(index)


def test_the_file_is_whole_once_its_writer_has_closed_it_though_a_reader_has_not(tmp_path):
    make(path := tmp_path / "docindex.db", "fig")
    with Index(path) as server:
        assert found(server) == ["fig"]
        make(path, "tea")
        subprocess.run(["cp", path, tmp_path / "backup.db"], check=True)
    with Index(tmp_path / "backup.db") as backup:
        assert found(backup) == ["fig", "tea"]


def test_the_log_of_a_deleted_index_is_never_taken_for_that_of_a_new_one(tmp_path):
    with Index(path := tmp_path / "docindex.db", create=True) as server, Index(":memory:") as backup:
        server.add(Document("fig", "fig"))
        path.unlink()
        for create in make, backup.copy:
            with pytest.raises(StorageError, match=r"docindex\.db-wal.*delete them"):
                create(path)
        for leftover in tmp_path.iterdir():
            leftover.unlink()
        make(path, "tea")
        assert found(server) == ["tea"]


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o555), (0o444, 0o755), (0o644, 0o555)])
def test_a_read_only_copy_can_be_queried_and_is_left_as_it_was(tmp_path, file_mode, folder_mode):
    with Index(":memory:") as index:
        index.add(Document("a", "fig"))
        index.copy(path := tmp_path / "copy.db")
    path.chmod(file_mode)
    tmp_path.chmod(folder_mode)
    program = """if True:
        import sys, docindex
        with docindex.Index(sys.argv[1]) as index:
            print(index.query("fig")[0].id)
            index.remove("a")"""
    done = subprocess.run([*AS_A_USER, sys.executable, "-c", program, path], capture_output=True, text=True)
    assert done.stdout == "a\n"
    assert "you may not write to the file or to its folder" in done.stderr
    assert os.listdir(tmp_path) == ["copy.db"]


def test_a_user_who_may_only_read_sees_the_owners_commits(tmp_path, monkeypatch):
    def as_reader(work):
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda *_: False)
            return work()

    make(path := tmp_path / "docindex.db", "fig")
    with as_reader(lambda: Index(path)) as reader:
        assert as_reader(lambda: found(reader)) == ["fig"]
        with Index(path) as owner:
            owner.add(Document("tea", "tea"))
            assert as_reader(lambda: found(reader)) == ["fig", "tea"]
        with ExitStack() as stack, pytest.raises(ConflictError, match="changed while"):
            view = as_reader(lambda: stack.enter_context(reader.snapshot()))
            make(path, "jam")
            view.list()


def test_endless_replacement_takes_bounded_space(tmp_path):
    sizes = []
    with Index(tmp_path / "docindex.db", create=True) as index:
        for turn in range(300):
            index.add(Document(str((turn * 20 + n) % 200), f"word{turn}x{n} " + "pad " * 500) for n in range(20))
            sizes.append(sum(file.stat().st_size for file in tmp_path.iterdir()))
        assert index.stats().segments < 20
    assert max(sizes[150:]) < 1.3 * max(sizes[:150])
