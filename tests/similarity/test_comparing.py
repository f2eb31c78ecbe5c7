"""`similar_many`, `duplicates` and `to_matrix`, beside the obvious ways to do the same."""

import random

import numpy as np
import pandas
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from docindex import Document, InputError, NotFoundError
from docindex.similarity import bounds, duplicates, neighbours, prefixes, shards, spool

WORDS = [f"w{number}" for number in range(150)]


def texts(count, seed=0):
    """Many are small changes to earlier ones."""
    generator, made = random.Random(seed), []
    for _ in range(count):
        fresh = generator.choices(WORDS, [1 / rank for rank in range(1, 151)], k=generator.randint(1, 25))
        made.append(generator.choice(made)[generator.randrange(2) :] + fresh[:1] if made and fresh[0] < "w2" else fresh)
    return [" ".join(words) for words in made]


def stream(monkeypatch, shard_words):
    """Make everything pass through the temporary file, in many blocks, tiles and parts."""
    monkeypatch.setattr(spool, "MEMORY", 1)
    monkeypatch.setattr(shards, "SHARD_WORDS", shard_words)
    monkeypatch.setattr(neighbours, "_TILE_ROWS", 50)
    monkeypatch.setattr(prefixes, "_PART_POSTINGS", 1500)
    monkeypatch.setattr(bounds, "_HELD_TILES", 3)


@pytest.fixture
def filled(index):
    """Two segments with a removed document, one of stop words, and an empty one."""
    documents = [Document(str(n), text, fields={"half": n % 2}) for n, text in enumerate(texts(150))]
    index.add([Document("gone", "w1 w7"), *documents[:100]])
    index.add([*documents[100:], Document("stop", "to be or not"), Document("mixed", "to w3"), Document("empty", "")])
    index.remove(["gone"])
    return index


@pytest.mark.parametrize("rank", ["cosine", "tfidf", "counts", "bm25"])
def test_similar_many_finds_what_similar_does(filled, rank, monkeypatch):
    monkeypatch.setattr(neighbours, "_BLOCK_CELLS", 1)
    stream(monkeypatch, 400)
    for ids, n, filters in (None, 3, {}), (["3"], 2, {}), (["stop", "2", "1", "2"] * 25, 200, {"where": "half!=0"}):
        found = filled.similar_many(ids, n, rank=rank, **filters)
        assert [one.id for one in found] == (ids or [document.id for document in filled.list()])
        for one in found[::-7] + found[-3:]:
            expected = {hit.id: hit.score for hit in filled.similar(one.id, 200, rank=rank, **filters)}
            assert [hit.score for hit in one.hits] == pytest.approx(list(expected.values())[:n], rel=1e-5)
            assert [hit.score for hit in one.hits] == pytest.approx([expected[hit.id] for hit in one.hits], rel=1e-5)


@pytest.mark.parametrize("tile_rows", [1, 100])
def test_equal_neighbours_come_in_the_order_of_adding(index, monkeypatch, tile_rows):
    monkeypatch.setattr(shards, "SHARD_WORDS", 2)
    monkeypatch.setattr(neighbours, "_TILE_ROWS", tile_rows)
    monkeypatch.setattr(neighbours, "_FEW", 0)
    index.add(Document(id_, "owl egg") for id_ in "dcba")
    frame = pandas.DataFrame(index.similar_many(n=2))
    assert ["".join(hit["id"] for hit in hits) for hits in frame["hits"]] == ["cb", "db", "dc", "dc"]


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize("threshold", [0.3, 0.75, 0.9, 0.97, 1])
def test_duplicates_are_those_that_comparing_all_pairs_finds(index, threshold, monkeypatch):
    monkeypatch.setattr(duplicates, "_BATCH", 5000)
    monkeypatch.setattr(duplicates, "_HELD_WEIGHTS", 8000)
    monkeypatch.setattr(duplicates, "_LONG", 8)
    monkeypatch.setattr(duplicates, "_LISTING_COST", 200)
    monkeypatch.setattr(bounds, "_TILE", 64)
    stream(monkeypatch, 3000)
    index.add(Document(str(n), text) for n, text in enumerate(texts(1000, seed=1)))
    vectors = TfidfVectorizer().fit_transform(texts(1000, seed=1))
    count, labels = connected_components(vectors @ vectors.T >= threshold - 1e-6)
    expected = [rows for label in range(count) if len(rows := np.flatnonzero(labels == label).tolist()) > 1]
    found = [[int(document.id) for document in group.documents] for group in index.duplicates(threshold)]
    assert found == sorted(expected, key=lambda rows: -len(rows)) != []


def test_empty_documents_are_not_duplicates_but_stop_words_can_be(index):
    contents = ["", "", "to be", "To be!", "or not", "owl", "owls", "the owl"]
    index.add(Document(str(n), text, fields={"n": n}) for n, text in enumerate(contents))
    assert [[one.id for one in group.documents] for group in index.duplicates()] == [["5", "6", "7"], ["2", "3"]]
    assert [group.size for group in index.duplicates(where=["n>2", "n<7"])] == [2]
    with pytest.raises(InputError, match="above 0 and up to 1"):
        index.duplicates(90)


@pytest.mark.parametrize(("rank", "peer"), [("tfidf", TfidfVectorizer), ("counts", CountVectorizer)])
@pytest.mark.parametrize(("ngrams", "min_df", "max_df"), [(1, 1, 1.0), (3, 2, 0.5)])
def test_to_matrix_equals_scikit_learns(index, rank, peer, ngrams, min_df, max_df):
    index.add(Document(str(n), text, fields={"n": n}) for n, text in enumerate(["gone w1", *texts(60)], -1))
    index.remove(["-1"])
    matrix, keys, terms = index.to_matrix(rank, ngrams=ngrams, min_df=min_df, max_df=max_df, where="n>=10")
    vectorizer = peer(ngram_range=(1, ngrams), min_df=min_df, max_df=max_df)
    expected = vectorizer.fit_transform(texts(60))[10:]
    used = vectorizer.get_feature_names_out()[np.unique(expected.indices)]
    assert sorted(index.to_matrix(rank, ngrams=ngrams, min_df=min_df, max_df=max_df)[2]) == sorted(
        vectorizer.vocabulary_
    )
    assert (sorted(terms), keys) == (sorted(used), [("default", str(n)) for n in range(10, 60)])
    assert abs(matrix - expected[:, [vectorizer.vocabulary_[term] for term in terms]]).max() < 1e-6


def test_columns_are_named_by_words_and_a_stop_word_ends_a_phrase(index):
    index.add(Document("a", "Batteries die of thirst"))
    matrix, _, terms = index.to_matrix("cosine", ngrams=2)
    assert (terms, matrix.toarray().tolist()) == (["batteries", "die", "thirst", "batteries die"], [[0.5] * 4])


@pytest.mark.parametrize("contents", [[], ["", "the"]])
def test_an_index_without_words_has_nothing_to_compare(index, contents, monkeypatch):
    monkeypatch.setattr(neighbours, "_FEW", 0)
    index.add(Document(str(n), text) for n, text in enumerate(contents))
    for rank in "tfidf", "bm25":
        assert [one.hits for one in index.similar_many(rank=rank)] == [[]] * len(contents)
        assert index.to_matrix(rank, ngrams=2)[0].shape == (len(contents), 0)
    assert index.duplicates() == []


def test_filtered_calls_show_no_word_or_id_of_other_documents(index):
    index.add(Document("payroll", "Universe merger owl", fields={"owner": "bob"}))
    index.add(Document(id_, "University owl", fields={"owner": "ann"}) for id_ in "ab")
    matrix, _, words = index.to_matrix("counts", ngrams=2, where="owner=ann")
    assert (words, matrix.toarray().tolist()) == (["owl", "university", "university owl"], [[1, 1, 1]] * 2)
    assert index.to_matrix(where="owner=eve")[0].shape == (0, 0)
    assert "payroll" not in repr([index.similar_many(where="owner=ann"), index.duplicates(0.1, where="owner=ann")])
    index.add(Document("a", "owl", source="payroll"))
    for ask in (lambda id_, **only: index.similar_many([id_], **only)), index.similar:
        for id_ in "payrol", "a":
            with pytest.raises(NotFoundError, match="payroll"):
                ask(id_)
            with pytest.raises(NotFoundError) as error:
                ask(id_, where="owner=ann")
            assert "payroll" not in str(error.value)
