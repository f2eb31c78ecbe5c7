import gc
import weakref
from dataclasses import replace

import pytest

from docindex import Document, InputError
from docindex.documents import Batch
from docindex.engine import loads
from docindex.segments.invert import Draft
from docindex.store import terms
from docindex.store.database import Session
from tests.reference import Reference, assert_best


@pytest.fixture(autouse=True)
def small_loads(monkeypatch):
    monkeypatch.setattr(loads, "LOAD_BYTES", 1)


def alternating(texts):
    """A change of source ends a batch, and here a load too."""
    for number, text in enumerate(texts):
        yield Document("same", text)
        yield Document(str(number), "owl", source="other")


def test_the_last_version_wins_though_it_equals_the_stored_one_and_another_is_on_its_way(index):
    index.add(Document("same", "oak"))
    index.add(alternating(["elm", "oak"]))
    assert [hit.id for hit in index.query("oak")] == ["same"]
    assert index.query("elm") == []


def test_an_id_that_returns_in_a_later_load_of_a_new_source_replaces_itself(index):
    report = index.add(alternating(["elm", "oak", "ash"]))
    assert (report.added, report.updated) == (4, 2)
    assert [len(index.query(word)) for word in ("elm", "oak", "ash")] == [0, 0, 1]


def test_many_loads_keep_the_order_of_their_documents(index):
    documents = list(alternating([f"owl {'egg ' * count}" for count in range(12)]))
    report = index.add(documents, jobs=2)
    assert report.added == 13
    assert_best(index.query("owl", 20), Reference(documents).scores("owl"), 20)


def test_sources_that_take_turns_need_no_more_statements_than_sources_that_do_not(index, monkeypatch):
    monkeypatch.setattr(loads, "LOAD_BYTES", 1_000_000)
    inserts, unwatched = [], Session.insert
    monkeypatch.setattr(Session, "insert", lambda *given, **more: inserts.append(1) or unwatched(*given, **more))
    documents = [Document(str(n // 3), "owl", fields={"n": n}, source="abc"[n % 3]) for n in range(300)]
    index.add(documents)
    changed = [replace(one, text="owl egg") if one.fields["n"] % 7 == 0 else one for one in documents]
    report = index.add(changed)
    assert len(inserts) < 30
    assert (report.added, report.updated, report.unchanged) == (0, 43, 257)
    in_order = sorted(changed, key=lambda one: one.text)
    assert [(one.source, one.id, one.fields) for one in index.list()] == [(d.source, d.id, d.fields) for d in in_order]


def test_a_wrong_number_of_jobs_is_refused_before_anything_is_added(index):
    with pytest.raises(InputError, match="jobs"):
        index.add(alternating(["elm"]), jobs=-1)
    assert len(index) == 0


def test_a_term_of_an_earlier_load_gets_its_row_back_if_another_writer_has_erased_it(index, open_index, location):
    def documents():
        yield from (Document(str(n), "batteries" if n == 0 else "owl", source="ab"[n % 2]) for n in range(4))
        other = open_index(location)
        other.remove(["0"], source="a")
        other.optimize()
        yield Document("again", "batteries", source="a")

    index.add(documents())
    assert [hit.id for hit in index.query("battery")] == ["again"]
    with index._access.reading() as snapshot:
        assert terms.all_words(snapshot.session) == {"batteri": "batteries", "owl": "owl"}


def test_a_load_whose_inversion_fails_leaves_no_rows_and_the_earlier_loads_stay(index, monkeypatch):
    monkeypatch.setattr(loads, "LOAD_BYTES", 40)  # No document is huge, so rows are stored before their segment.
    finish = Draft.finish

    def fail_on_elm(draft):
        if "elm" in (segment := finish(draft)).novel.terms:
            raise MemoryError
        return segment

    monkeypatch.setattr(Draft, "finish", fail_on_elm)
    with pytest.raises(MemoryError):
        index.add(alternating(["oak", "elm", "ash"]))
    assert sorted(one.text for one in index.list(full=True)) == ["oak", "owl"]


def test_a_load_is_freed_at_its_commit_though_it_was_wrongly_expected_to_be_new(index, monkeypatch):
    class Text(str):
        """Unlike a plain string, it can have a weak reference."""

    def batches():
        for text in "oak", "elm", "ash":
            texts.add(watched := Text(text))
            yield Batch("s", ["same"], [watched], [None], [{}], [None], [None])

    texts = weakref.WeakSet()
    monkeypatch.setattr("docindex.ingest.pipeline.batches_of", lambda _: batches())
    gc.disable()
    try:
        assert index.add([]).updated == 2
        assert "elm" not in list(texts)
    finally:
        gc.enable()
