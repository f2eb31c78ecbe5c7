"""The pool of connections: none is leaked, and none is used again in a doubtful state."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import CursorResult, select

from docindex import Document, Index, StorageError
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
