"""`explain`, `expand` and `suggest`."""

import random

import pytest

from docindex import Document
from tests.reference import RANKS
from tests.search import trees


@pytest.mark.parametrize("expand", [False, True])
def test_the_parts_add_up_to_the_score(index, expand):
    rng = random.Random(0)
    index.add(Document(str(n), " ".join(trees.random_words(rng, 20))) for n in range(50))
    index.remove(["0"])
    for rank in RANKS:
        for query in "w1 w5 w5 w9", '"w0 w1" w3* -w7', "the of":
            hits = index.query(query, rank=rank, explain=True, expand=expand)
            assert hits
            assert [sum(part.score for part in hit.explanation) for hit in hits] == pytest.approx(
                [hit.score for hit in hits]
            )


def test_an_explanation_shows_words_and_not_stems(holding):
    hit = holding("the batteries, the batteries", "batteries and more fuses").query("battery", explain=True)[0]
    assert [(part.term, part.count, part.document_frequency) for part in hit.explanation] == [("batteries", 2, 2)]
    assert holding("to be").query("be", explain=True)[0].explanation[0].term == "be"


def test_expanding_finds_documents_that_share_no_word_with_the_query(index):
    index.add(Document(str(n), text) for n, text in enumerate(["cat with whiskers", "long whiskers", "car tyre"]))
    hits = index.query("cat", expand=True)
    assert [hit.id for hit in hits] == ["0", "1"]
    assert [added.term for added in hits.expansion] == ["whiskers"]


def test_expanding_keeps_to_the_operators_and_filters(holding):
    index = holding("cat whiskers", Document("1", "long whiskers", source="other"))
    for query, filters in ("+cat", {}), ("cat -long", {}), ("cat", {"source": "default"}):
        assert [hit.id for hit in index.query(query, expand=True, **filters)] == ["0"]
    assert index.query("zzz", expand=True) == []


@pytest.mark.parametrize("small_index", [0, 1_000])
def test_did_you_mean_corrects_only_what_no_document_has(index, monkeypatch, small_index):
    monkeypatch.setattr("docindex.search.spelling.SMALL_INDEX", small_index)
    texts = ["battery life", "battery", "buttery toast", "crème brûlée", "gone forever", "their house"]
    index.add(Document(str(n), text) for n, text in enumerate(texts))
    index.remove(["4"])
    expected = {
        "bettery": "battery",
        '+Batery AND "lfie"': '+battery AND "life"',
        "brulle": "brûlée",
        "thier ohuse, xylophone": "their house, xylophone",
        "buttery": None,
        "batteries": None,
        "foreverr": None,
        "xylophone": None,
        "batt*": None,
    }
    assert {query: index.query(query, suggest=True).suggestion for query in expected} == expected
