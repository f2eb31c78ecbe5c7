import random

import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from docindex import Document
from docindex.analysis.languages import make_analyzer
from tests.reference import RANKS, Reference, assert_best

WORDS = [f"w{number}" for number in range(300)] + ["the", "of", "running", "runs", "黒猫", "crème"]


def random_text(rng, longest=30):
    return " ".join(
        rng.choices(WORDS[::-1], [1 / (place + 1) for place in range(len(WORDS))], k=rng.randrange(longest))
    )


def random_documents(rng, ids):
    return [Document(str(id_), random_text(rng), random_text(rng, 3) or None) for id_ in ids]


def test_every_ranking_matches_the_reference_through_adds_replacements_and_removals(index):
    rng, reference = random.Random(0), Reference()
    for _ in range(24):
        documents = random_documents(rng, rng.sample(range(150), rng.choice([1, 2, 30])))
        index.add(documents)
        reference.add(documents)
        gone = rng.sample(list(reference.documents), min(2, len(reference.documents) - 1))
        index.remove(gone)
        reference.remove(gone)
        for rank in RANKS:
            text, n = random_text(rng, 7), rng.choice([1, 10, 200])
            assert_best(index.query(text, n, rank=rank), reference.scores(text, rank), n)


@pytest.mark.parametrize(("rank", "vectorizer"), [("tfidf", TfidfVectorizer), ("counts", CountVectorizer)])
def test_similar_equals_scikit_learn(index, rank, vectorizer):
    from sklearn.metrics.pairwise import cosine_similarity

    rng = random.Random(1)
    texts = [f"w1 {random_text(rng)}" for _ in range(60)]
    index.add(Document(str(id_), text) for id_, text in enumerate(texts))
    cosines = cosine_similarity(vectorizer(analyzer=make_analyzer().weighted_terms).fit_transform(texts))
    for id_ in range(0, 60, 7):
        scores = {hit.id: hit.score for hit in index.similar(str(id_), 100, rank=rank)}
        assert scores == pytest.approx(
            {str(other): cosines[id_, other] for other in range(60) if other != id_}, rel=1e-5
        )


def test_scores_after_a_removal_are_those_of_a_fresh_index(index, open_index):
    documents = [Document("a", "fig"), Document("b", "fig jam"), Document("c", "tea")]
    index.add(documents)
    index.query("fig tea")
    index.remove(["a"])
    fresh = open_index()
    fresh.add(documents[1:])
    for rank in RANKS:
        assert index.query("fig tea", rank=rank) == fresh.query("fig tea", rank=rank) != []


@pytest.mark.parametrize("rank", RANKS)
def test_a_word_that_every_document_has_still_scores(index, rank):
    index.add([Document("a", "ink pen"), Document("b", "ink pot")])
    hits = index.query("ink", rank=rank)
    assert [hit.id for hit in hits] == ["a", "b"]
    assert hits[0].score == hits[1].score > 0


def test_empty_documents_are_stored_and_never_hit(index):
    index.add([Document("a", ""), Document("b", "")])
    assert len(index) == 2
    assert [index.query("", rank=rank) + index.query("x", rank=rank) for rank in RANKS] == [[]] * 4
    assert index.similar("a") == []


def test_a_count_beyond_two_bytes_is_exact(index):
    index.add([Document("a", "echo " * 70_000 + "late phrase"), Document("b", "phrase late")])
    assert [hit.id for hit in index.query('"late phrase"')] == ["a"]
    assert index.query("echo", rank="counts", explain=True)[0].explanation[0].count == 70_000


def test_a_copy_scores_one(index):
    index.add([Document("a", "red fox, red hen"), Document("b", "red fox, red hen"), Document("c", "blue hen")])
    assert (index.similar("a")[0].id, index.similar("a")[0].score) == ("b", pytest.approx(1))


def test_a_count_beyond_two_bytes_in_one_passage_is_exact(index):
    index.add(Document("a", "echo/" * 70_000))
    assert index.query("echo", explain=True)[0].explanation[0].count == 70_000
