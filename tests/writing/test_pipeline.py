import pytest

from docindex import Document
from docindex.writing import loads
from tests.reference import Reference, assert_best


@pytest.fixture(autouse=True)
def small_loads(monkeypatch):
    monkeypatch.setattr(loads, "LOAD_BYTES", 1)


def alternating(texts):
    """A change of source ends a batch, and here a load too."""
    for place, text in enumerate(texts):
        yield Document("same", text)
        yield Document(str(place), "owl", source="other")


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
