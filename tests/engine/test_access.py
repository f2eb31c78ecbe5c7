"""Transactions and snapshots: writers queue, and readers neither wait nor see half a commit."""

import multiprocessing
import queue
from concurrent.futures import ThreadPoolExecutor

import pytest

from docindex import Document, Index, InputError, NotFoundError, StorageError
from docindex.engine import transaction
from docindex.engine.access import SharedAccess
from docindex.search import search

PATIENCE_SECONDS = 30


def found(index):
    return [hit.id for hit in index.query("fig", n=1000)]


def test_a_transaction_sees_its_changes_and_others_see_them_all_at_once(index, location):
    index.add(Document("old", "fig"))
    with index.transaction() as writer:
        writer.add(Document("new", "fig"))
        writer.remove("old")
        assert found(writer) == ["new"]
        with Index(location) as newcomer:
            assert found(index) == found(newcomer) == ["old"]
    assert found(index) == ["new"]


def test_a_failed_transaction_leaves_no_trace_even_in_caches(index):
    with pytest.raises(ZeroDivisionError), index.transaction() as writer:
        writer.add(Document("undone", "fig"))
        assert found(writer) == ["undone"]
        raise ZeroDivisionError
    index.add(Document("with the same number", "tea"))
    assert found(index) == []


def test_a_refused_request_does_not_spoil_its_transaction(index):
    with index.transaction() as writer:
        writer.add(Document("a", "fig"))
        with pytest.raises(NotFoundError):
            writer.remove("missing")
    assert found(index) == ["a"]


def test_a_change_cut_short_is_not_committed_even_if_the_error_is_caught(index, monkeypatch):
    monkeypatch.setattr(transaction.terms, "add_terms", lambda *_: 1 / 0)
    with pytest.raises(StorageError, match="none of it"), index.transaction() as writer:
        with pytest.raises(ZeroDivisionError):
            writer.add(Document("a", "fig"))
        monkeypatch.undo()
    assert len(index) == 0


def test_a_snapshot_outlasts_removal_merging_and_reindexing(index):
    index.add([Document("a", "figs"), Document("b", "fig jam")])
    with index.snapshot() as reader:
        index.remove("a")
        index.optimize()
        index.reindex(analyzer="plain")
        assert found(index) == ["b"]
        assert [hit.text for hit in reader.query("fig", full=True)] == ["figs", "fig jam"]
    assert found(index) == ["b"]
    with pytest.raises(InputError, match="has ended"):
        found(reader)


def test_a_writer_waits_its_turn_and_says_so(index, open_index, location):
    notices = queue.Queue()
    other = open_index(location, on_wait=notices.put)
    with ThreadPoolExecutor() as threads:
        with index.transaction() as writer:
            waiting = threads.submit(other.add, Document("same", "fig from the second"))
            assert "Waiting for another writer" in notices.get(timeout=PATIENCE_SECONDS)
            writer.add(Document("same", "fig from the first"))
        assert waiting.result().updated == 1
    assert index.show("same").text == "fig from the second" and notices.empty()


def test_writing_around_ones_own_transaction_is_refused_and_does_not_hang(index):
    with index.transaction(), pytest.raises(InputError, match="through the writer"):
        index.add(Document("a", "fig"))


def test_threads_share_an_index_and_each_sees_its_own_commits(index):
    def work(name):
        for n in range(15):
            index.add(Document(f"{name}{n}", "fig"))
            assert f"{name}{n}" in found(index)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, "abcd"))
    assert len(found(index)) == 60


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        (lambda other: other.remove("1"), ["0", "2"]),
        (lambda other: other.add(Document("0", "figs")), ["1", "2", "0"]),
        (lambda other: other.optimize(), ["0", "1", "2"]),
        (lambda other: other.reindex(), ["0", "1", "2"]),
    ],
)
def test_changes_made_during_a_merge_are_kept(index, open_index, location, monkeypatch, meanwhile, expected):
    def lock_after_another_writer():
        monkeypatch.undo()
        meanwhile(open_index(location))
        return index._access._locked()

    for n in range(3):
        index.add([Document(str(n), "fig"), *(Document(f"{n} {other}", "tea") for other in range(5))])
    monkeypatch.setattr(index._access, "_locked", lock_after_another_writer)
    index.optimize()
    assert found(index) == expected


def test_a_commit_is_not_reported_as_failed_because_the_merge_after_it_found_no_room(index, monkeypatch):
    def no_room(access, inputs):
        attempts.append(inputs)
        raise StorageError("full")

    attempts = []
    monkeypatch.setattr(transaction, "_QUICK_MERGE_SIZE", 0)
    monkeypatch.setattr(SharedAccess, "merge", no_room)
    for n in range(10):
        index.add(Document(str(n), "fig"))
    assert attempts and len(found(index)) == 10


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_forked_child_keeps_its_commits_when_its_parent_closes_the_index(index, location):
    def work():
        index.add(Document("early", "fig"))
        meeting.wait(), meeting.wait()
        index.add(Document("late", "fig"))

    processes = multiprocessing.get_context("fork")
    meeting = processes.Barrier(2, timeout=PATIENCE_SECONDS)
    index.add(Document("parent's", "fig"))
    (child := processes.Process(target=work)).start()
    meeting.wait()
    index.close()
    meeting.wait()
    child.join()
    with Index(location) as reopened:
        assert found(reopened) == ["parent's", "early", "late"]


def test_a_warm_query_sees_each_commit_even_one_made_while_it_runs(index, open_index, location, monkeypatch):
    def parse_then_commit(*arguments):
        monkeypatch.undo()
        other.add(Document("late", "fig jam"))
        return search.parse(*arguments)

    other = open_index(location)
    for n in range(3):
        other.add(Document(str(n), "fig"))
        assert [len(found(index)) for _ in range(3)] == [n + 1] * 3
    monkeypatch.setattr(search, "parse", parse_then_commit)
    hits = index.query("fig jam", details=True, count=True)
    assert hits.total == len(hits) and [hit.id for hit in hits] in (list("012"), ["late", *"012"])
    assert len(found(index)) == 4
