"""Identifiers, numbers, scripts and languages, as people write and ask for them."""

import json
import random

import pytest

from docindex import Document, InputError
from docindex.analysis.languages import make_analyzer
from tests.reference import RANKS, Reference, assert_best

FILLER = "Nothing much happens in this sentence about " + " ".join(f"w{number}" for number in range(200))

# The documents, the queries, and for each hit in order its place and its marked texts.
CASES = [
    (
        ["set max_wal_size to the size", "the max size of a WAL"],
        ["max_wal_size", "MAX_WAL_SIZE?"],
        [(0, "max_wal_size"), (1, "max size|WAL")],
    ),
    (["max wal size", f"conf.max_wal_size=1 {FILLER}"], ["max_wal_size"], [(1, "max_wal_size"), (0, "max wal size")]),
    (["max_wal_size is a size"], ["max_wal_size size"], [(0, "max_wal_size|size")]),
    (["the max size of a WAL"], ["max_wal_size"], [(0, "max size|WAL")]),
    (["loadInvoiceTotals(order)", "an invoice order"], ["invoices", "+invoice"], [(1, "invoice"), (0, "Invoice")]),
    (["loadInvoiceTotals(order)", "an invoice"], ["loadInvoiceTotals"], [(0, "loadInvoiceTotals")]),
    (["loadInvoiceTotals(order)"], ["invo*", "+invo*"], [(0, "Invoice")]),
    (["loadInvoiceTotals(order)", "order"], ["order -invoice"], [(1, "order")]),
    (["loadInvoiceTotals now", "invoice totals"], ['"invoice totals"'], [(1, "invoice totals")]),
    (["we loadInvoiceTotals now"], ['"we loadinvoicetotals now"'], [(0, "we loadInvoiceTotals now")]),
    (["Vue.js"], ["vuejs", "vue.js", "+vuejs"], [(0, "Vue.js")]),
    (["vuejs"], ["vue.js", "+vue.js"], [(0, "vuejs")]),
    (["12,500 units", "12500 units", "12 crates of 500"], ["12500", "12,500"], [(0, "12,500"), (1, "12500")]),
    (["7,45 EUR", "17,45 EUR", "Seite 7 von 45"], ["7,45", "7.45", '"7,45"'], [(0, "7,45")]),
    (["now v3.1.4", "python3.11"], ["3.1.4", "v3.1.4"], [(0, "v3.1.4")]),
    (["the bat-\ntery is flat"], ["battery", "+batteries"], [(0, "bat- tery")]),
    (["a well-\nknown fault"], ['"well known"'], [(0, "well- known")]),
    (["launch 🚀", "launch"], ["🚀", "+🚀"], [(0, "🚀")]),
    (["סֵפֶר"], ["ספר"], [(0, "סֵפֶר")]),
    (["مَدْرَسَة"], ["مدرسة"], [(0, "مَدْرَسَة")]),
    (["зелёный"], ["зеленый"], [(0, "зелёный")]),
    (["손흥민이 뛴다", "시민 손님"], ["손흥민"], [(0, "손흥민")]),
    (["차는 빠르다"], ["차가"], [(0, "차")]),
]


def marked(hit):
    return "|".join(text for text, is_match in hit.snippet_parts() if is_match)


def test_each_query_finds_and_marks_the_right_words(index):
    for texts, queries, expected in CASES:
        index.add(Document(str(place), text) for place, text in enumerate(texts))
        for query in queries:
            for rank in "cosine", "bm25":
                hits = index.query(query, rank=rank, details=True, count=True, suggest=True)
                assert [(int(hit.id), marked(hit)) for hit in hits] == expected, (texts, query)
                assert (hits.total, hits.suggestion) == (len(expected), None), (texts, query)
        index.remove(source="default")


def test_a_korean_name_finds_just_the_headlines_that_have_it(index, data):
    lines = (data / "topics/klue-ynat-dev.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    index.add(Document(str(place), text) for place, text in enumerate(texts))
    hits = index.query("손흥민", n=100, count=True)
    assert sorted(int(hit.id) for hit in hits) == [place for place, text in enumerate(texts) if "손흥민" in text]
    assert hits.total == 6


def test_aliases_change_no_other_score_and_no_comparison(holding):
    joined = holding("loadInvoiceTotals of max_wal_size", "an invoice of the wrong size")
    apart = holding("loadinvoicetotals of max wal size", "an invoice of the wrong size")
    for rank in RANKS:
        assert joined.query("size", rank=rank) == apart.query("size", rank=rank)
        assert joined.similar("1", rank=rank) == apart.similar("1", rank=rank)
    assert joined.terms() == apart.terms()


def test_an_alias_is_explained_by_a_word(holding):
    assert [part.term for part in holding("loadInvoices").query("invoice", explain=True)[0].explanation] == ["invoices"]


@pytest.mark.parametrize("language", ["english", "english,german"])
def test_random_texts_score_as_in_the_reference(open_index, language):
    rng, analyzer = random.Random(0), make_analyzer(language=language)
    words = ["kirchen", "Kirche", "churches", "Church", "load", "Totals", "der", "the", "1,000", "1000", "js", "🚀"]
    joints = [" ", " ", " ", " ", "", "_", ".", "-\n"]

    def text(length):
        return "".join(rng.choice(words) + rng.choice(joints) for _ in range(length))

    documents = [Document(str(n), text(rng.randrange(12)), text(rng.randrange(3)).strip() or None) for n in range(150)]
    index, reference = open_index(language=language), Reference(documents, analyzer)
    for first in range(0, len(documents), 50):
        index.add(documents[first : first + 50])
    index.remove(["3"])
    reference.remove([("default", "3")])
    for _ in range(10):
        asked = rng.sample([word for word in words if word not in ("der", "the")], 2)
        terms = [term for word in asked for term in {own.all_terms(word)[0] for own in analyzer.variants}]
        for rank in RANKS:
            assert_best(index.query(" ".join(asked), rank=rank), reference.scores(terms, rank))
    assert index.check().problems == []


def test_each_document_is_found_in_its_own_language(open_index):
    index = open_index(language="english,german")
    index.add([Document("de", "Die Kirche war alt"), Document("en", "the churches in the war")])
    for query, expected in [
        ("Kirchen", {"de": "Kirche"}),
        ("church", {"en": "churches"}),
        ("+Kirchen", {"de": "Kirche"}),
        ('"die Kirchen"', {"de": "Die Kirche"}),
        ("church Kirche -Kirchen", {"en": "churches"}),
        ("war", {"en": "war"}),
    ]:
        hits = index.query(query, details=True, suggest=True)
        assert ({hit.id: marked(hit) for hit in hits}, hits.suggestion) == (expected, None), query
    assert [hit.id for hit in index.query("der alten Kirchen", match_all=True)] == ["de"]


def test_reindex_changes_the_languages_and_a_bad_one_changes_nothing(index):
    index.add([Document("de", "Die Kirche")])
    assert not index.query("Kirchen")
    index.reindex(language="en,de")
    with pytest.raises(InputError, match="klingon"):
        index.reindex(language="english,klingon")
    assert (index.stats().language, len(index.query("Kirchen"))) == ("english,german", 1)


def test_stop_words_can_be_added_to_those_in_use(index):
    index.add([Document("a", "the acme kettle corp")])
    index.reindex(add_stop_words=["Acme"])
    index.reindex(add_stop_words=["corp"])
    assert [term.term for term in index.terms()] == ["kettle"]


def test_german_ranks_as_well_beside_english_as_alone(holding, data, monkeypatch):
    monkeypatch.setattr("docindex.evaluation.ranking.DEPTH", 10)
    folder, scores = data / "ir/xquad-de", []
    news = (data / "topics/bbc-news.jsonl").read_text("utf-8").splitlines()[::8]
    english = [Document(f"bbc{n}", json.loads(line)["text"]) for n, line in enumerate(news)]
    for index in holding(language="german"), holding(*english, language="english,german"):
        index.add_paths([folder / "corpus.jsonl"], source="default")
        scores.append(index.evaluate_ranking(folder / "queries.jsonl", folder / "qrels.tsv")["ndcg@10"])
    assert scores[1] > scores[0] - 0.01 > 0.91
