"""The pool of connections: none is leaked, and none is used again in a doubtful state."""

import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import CursorResult, select

from docindex import ConfirmationError, Document, Index, InputError, NotFoundError, StorageError
from docindex.store import tables


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_index_that_is_never_closed_gives_up_its_connections_when_it_is_collected(index, location):
    forgotten = Index(location)
    with forgotten._access.reading() as first, forgotten._access.reading() as second:
        connections = [weakref.ref(snapshot.session.driver) for snapshot in (first, second)]
    del forgotten, first, second
    gc.collect(), gc.collect()
    assert [connection() for connection in connections] == [None, None]


def test_a_connection_that_is_in_use_when_its_index_is_closed_is_closed_afterwards(index):
    with index._access.reading() as snapshot:
        index.close()
        assert snapshot.session.execute("SELECT 1") == [(1,)]
    with pytest.raises(index._access.database.driver_error, match="closed"):
        snapshot.session.driver.execute("SELECT 1")


def test_ctrl_c_among_a_statements_rows_leaves_no_lock_and_no_old_snapshot(index, open_index, location, monkeypatch):
    def interrupt(result):
        result.fetchone()
        raise KeyboardInterrupt

    index.add([Document(str(n), "fig") for n in range(5)])
    with pytest.raises(StorageError, match="earlier error"), index._access.writing() as transaction:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as kept_by_a_notebook:
            patch.setattr(CursorResult, "all", interrupt)
            transaction.session.run(select(tables.documents))
        transaction.session.run(select(tables.documents))
    other = open_index(location, on_wait=pytest.fail)
    with ThreadPoolExecutor() as threads:
        threads.submit(other.add, Document("new", "fig")).result()
    assert len(index) == 6 and kept_by_a_notebook.traceback


FORKING = """
import os, sys, docindex

with docindex.Index(sys.argv[1]) as index, index.transaction() as writer:
    writer.add(docindex.Document("before", "fig " * 100_000))
    if not os.fork():
        for reader in writer, index:
            try:
                print(reader.list(), flush=True)
            except docindex.InputError as error:
                print(error, flush=True)
        sys.exit()
    os.wait()
    writer.add(docindex.Document("after", "fig"))
"""


def test_a_child_forked_within_a_transaction_can_neither_use_nor_spoil_it(index, location, backend):
    done = subprocess.run([sys.executable, "-c", FORKING, location], capture_output=True, text=True, check=True)
    of_writer, of_index = done.stdout.splitlines()
    assert "that its parent began" in of_writer
    assert "was forked while" in of_index if backend == "sqlite" else of_index == "[]"
    assert [document.id for document in index.list()] == ["before", "after"]


def test_a_forked_child_does_not_delete_its_parents_temporary_index():
    with Index(":memory:") as index:
        if not (child := os.fork()):
            index.close()
            os._exit(0)
        os.waitpid(child, 0)
        assert index.add(Document("a", "fig")).added == 1


REFUSED = [
    lambda writer: writer.cluster_drop("nope"),
    lambda writer: writer.cluster_drop("no\0pe"),
    lambda writer: writer.cluster_rename(99, "Figs"),
    lambda writer: writer.cluster_rename(0, ""),
    lambda writer: writer.cluster_rename(0, "no\0pe"),
    lambda writer: writer.cluster_rename(0, "no\ud800pe"),
    lambda writer: writer.cluster_fit(k=99),
    lambda writer: writer.cluster_fit(k=2, name="no\0pe"),
    lambda writer: writer.cluster_fit(k=2, where="colour=red"),
    lambda writer: writer.cluster_show(2**70),
    lambda writer: writer.remove(["0", "nope"]),
    lambda writer: writer.remove("no\0pe"),
    lambda writer: writer.remove(source="nope"),
    lambda writer: writer.remove(source="no\0pe"),
    lambda writer: writer.remove(source="many"),
    lambda writer: writer.add([Document("fine", "fig"), Document("", "fig")]),
    lambda writer: writer.add_paths("nope"),
    lambda writer: writer.add_records([{"n": 1}], text="nope"),
    lambda writer: writer.sync(source="nope"),
    lambda writer: writer.show("no\0pe"),
    lambda writer: writer.query("fig", source="no\0pe"),
    lambda writer: writer.query("fig", where="nope>"),
]


def test_no_refusal_spoils_the_transaction_that_catches_it(index, in_empty_folder):
    index.add(Document(str(n), "fig jam" if n % 2 else "tea pot", source="many") for n in range(30))
    index.cluster_fit(k=2)
    for number, refused in enumerate(REFUSED):
        with index.transaction() as writer:
            writer.add(Document(f"kept {number}", "fig"))
            with pytest.raises((InputError, NotFoundError, ConfirmationError)):
                refused(writer)
        assert len(index) == 31 + number
