"""Norms that are carried from commit to commit are those that a new reader works out."""

import random

import pytest

from docindex import Document, Index
from docindex.search import norms

WORDS = ["the", "of", "7", *(f"w{number}" for number in range(30))]


def scores(index):
    asked = [("tfidf", " ".join(WORDS)), ("counts", " ".join(WORDS)), ("tfidf", "the of")]
    return {(*one, hit.id): hit.score for one in asked for hit in index.similar(text=one[1], n=999, rank=one[0])}


def documents(generator, ids):
    """One in ten is long enough to have several passages."""
    lengths = generator.choices([0, 3, 8, 900], [1, 4, 4, 1], k=len(ids))
    return [Document(str(n), " ".join(generator.choices(WORDS, k=k))) for n, k in zip(ids, lengths, strict=True)]


@pytest.fixture
def passes(monkeypatch):
    """The cache of each reader that reads the whole index for its norms, each time it does."""
    made, read_all = [], norms._read_all
    monkeypatch.setattr(norms, "_read_all", lambda one, *rest: made.append(one.caches.lasting) or read_all(one, *rest))
    return made


def test_norms_follow_adds_edits_removals_and_merges(index, passes, monkeypatch):
    monkeypatch.setattr(norms, "_COMMON", 20)
    generator = random.Random(0)
    index.add([*documents(generator, range(80)), Document("large", " ".join(WORDS * 500))])
    scores(index)
    for _ in range(14):
        for _ in range(generator.randint(1, 2)):
            ids = generator.sample(range(65, 95), generator.randint(1, 3))
            if generator.random() < 0.3:
                index.remove(list(map(str, ids)), missing_ok=True)
            else:
                index.add(documents(generator, ids))
        with Index(index.name) as fresh:
            assert scores(index) == pytest.approx(scores(fresh), rel=1e-6)
    assert passes.count(passes[0]) == 2  # Once without stop words, and once with them.


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize("cache_bytes", [2_000, 1 << 20])
def test_an_older_snapshot_and_a_small_cache_get_the_right_norms(index, cache_bytes):
    generator = random.Random(1)
    index.add(documents(generator, range(40)))
    index.add(documents(generator, range(40, 44)))
    before = scores(index)
    with Index(index.name, cache_bytes=cache_bytes) as reader, reader.snapshot() as older:
        for change in lambda: index.add(documents(generator, [42, 50])), lambda: index.remove(["3"]):
            change()
            assert scores(reader) == pytest.approx(scores(index), rel=1e-6)
        assert scores(older) == pytest.approx(before, rel=1e-6)
        index.optimize()
        assert scores(reader) == pytest.approx(scores(index), rel=1e-6)
