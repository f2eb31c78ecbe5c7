"""`optimize` and `reindex`."""

import pytest

from docindex import ConflictError, Document, IncompatibleIndexError, Index, InputError
from tests.sql import execute


def test_optimize_leaves_one_segment_and_the_same_answers(index, fill):
    before = fill(index).query("red owl"), index.cluster_members()
    index.optimize()
    assert (index.query("red owl"), index.cluster_members()) == before
    assert (index.stats().segments, index.stats().removed) == (1, 0)


def test_optimize_gives_a_files_space_back(tmp_path):
    path = tmp_path / "docindex.db"
    with Index(path, create=True) as index:
        when_empty = index.stats().bytes
        index.add(Document(str(n), f"word{n} " * 100, source="big") for n in range(5000))
        index.remove(source="big", confirm=True)
        index.optimize()
    assert path.stat().st_size <= when_empty


def test_optimize_inside_a_transaction_is_refused_and_does_not_hang(index):
    with index.transaction(), pytest.raises(InputError, match="transaction"):
        index.optimize()


def test_reindex_changes_settings_for_everyone_and_keeps_the_order(index, open_index, location):
    index.add([Document("b", "running"), Document("a", "running")])
    teammate = open_index(location)
    assert [hit.id for hit in teammate.query("runs")] == ["b", "a"]
    index.reindex(analyzer="plain")
    assert teammate.query("runs") == []
    assert [hit.id for hit in teammate.query("running")] == ["b", "a"]


def test_an_interrupted_reindex_changes_nothing(index, fill):
    def interrupt(done, total):
        assert index.stats().analyzer == "standard"
        raise KeyboardInterrupt

    before = fill(index).query("run owls")
    with pytest.raises(KeyboardInterrupt):
        index.reindex(analyzer="plain", progress=interrupt)
    assert index.query("run owls") == before


def test_documents_analysed_before_a_reindex_are_not_committed_after_it(index):
    def documents():
        yield Document("a", "running")
        index.reindex(analyzer="plain")

    with pytest.raises(ConflictError, match="Run it again"):
        index.add(documents())
    assert len(index) == 0


def test_an_analyser_that_behaves_differently_is_refused_until_reindex(location):
    with Index(location, create=True) as index:
        index.add(Document("a", "university"))
    execute(location, "UPDATE settings SET fingerprint = 'other'")
    with Index(location) as index:
        for work in lambda: index.query("university"), lambda: index.add(Document("b", "college")):
            with pytest.raises(IncompatibleIndexError, match=r"Install the versions.*reindex"):
                work()
        index.reindex()
        assert [hit.id for hit in index.query("university")] == ["a"]


def test_optimize_finishes_though_other_writers_keep_merging_its_inputs(index, open_index, location, monkeypatch):
    def merge_too_late(inputs):
        monkeypatch.undo()
        for n in range(10):
            teammate.add(Document(f"late {n}", "fig"))
        return index._access.merge(inputs)

    teammate = open_index(location)
    index.add(Document(str(n), f"word{n} " * 20) for n in range(2000))
    index.add(Document("small", "fig"))
    monkeypatch.setattr(index._access, "merge", merge_too_late)
    index.optimize()
    assert (index.stats().segments, len(index)) == (1, 2011)
