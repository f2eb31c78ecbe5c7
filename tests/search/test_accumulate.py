"""A search finds what scoring every document would."""

from collections import Counter
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docindex.search import loops
from docindex.search.accumulate import Impacts, best_of, best_of_all, intersection
from docindex.search.weighted import NOTHING, merged
from docindex.segments import kernels

SLOTS = 30_000

pytestmark = pytest.mark.usefixtures("either_way")


def random_lists(generator, count):
    """Weights take few values, so that there are ties at every cut, and sums of them are exact."""
    lists = []
    for length in sorted((10 ** generator.uniform(0, 4.4, count)).astype(int)):
        slots = np.sort(generator.choice(SLOTS, length, replace=False))
        weights = generator.geometric(0.3, length).astype(np.float32) / 32
        lists.append(("", int(generator.integers(1, 9)) / 8, Impacts(slots, weights)))
    return lists


def exhaustive(lists, eligible, n):
    scores = np.zeros(SLOTS)
    for _, weight, impacts in lists:
        scores[impacts.units] += weight * impacts.weights
    scores *= eligible
    slots = np.argsort(-scores, kind="stable")[: min(n, np.count_nonzero(scores))]
    return slots.tolist(), scores[slots].tolist()


@pytest.mark.parametrize("terms", [1, 2, 3, 8, 40])
def test_the_best_are_those_of_an_exhaustive_search(terms):
    generator = np.random.default_rng(terms)
    for _ in range(15):
        lists, n = random_lists(generator, terms), int(generator.choice([1, 10, 128, 129, 2_000]))
        assert best_of_all(lists, n, None) == exhaustive(lists, True, n)
        eligible = generator.random(SLOTS) < generator.choice([0, 0.01, 0.5, 0.99])
        expected = exhaustive(lists, eligible, n)
        assert best_of_all(lists, n, eligible) == expected
        assert best_of(lists, np.flatnonzero(eligible), n) == expected


@given(*[st.sets(st.integers(0, 200)).map(sorted)] * 2, st.integers(-3, 3))
def test_the_intersection_is_that_of_sets(few, many, shift):
    found = intersection(np.array(few, np.int64), np.array(many, np.int64), shift)
    assert found.tolist() == sorted({value + shift for value in few} & set(many))


@pytest.mark.parametrize("terms", [1, 3, 40])
@pytest.mark.parametrize("documents", [4, 300, 25_000])
def test_each_document_counts_once_by_its_best_passage(terms, documents):
    generator = np.random.default_rng(terms)
    owners = np.sort(generator.integers(0, documents, SLOTS))
    for _ in range(5):
        lists, n = random_lists(generator, terms), int(generator.choice([1, 10, 129]))
        eligible = (generator.random(documents) < generator.choice([0.3, 1]))[owners]
        passages, scores = map(np.array, exhaustive(lists, eligible, SLOTS))
        firsts = np.sort(np.unique(owners[passages.astype(int)], return_index=True)[1])[:n]
        expected = passages[firsts].tolist(), scores[firsts].tolist()
        assert best_of_all(lists, n, eligible, owners) == expected
        assert best_of(lists, np.flatnonzero(eligible), n, owners) == expected
        assert best_of_all(lists, n, eligible) == exhaustive(lists, eligible, n)


@given(*[st.dictionaries(st.integers(0, 40), st.integers(1, 300))] * 2)
def test_aliases_add_to_a_terms_counts(text, aliases):
    def counted(counts):
        return np.array(sorted(counts), np.int64), np.array([counts[key] for key in sorted(counts)], np.uint16)

    found = merged(counted(text), counted(aliases), NOTHING)
    assert list(zip(found.keys, found.counts, strict=True)) == sorted((Counter(text) + Counter(aliases)).items())
    assert found.only_aliased.tolist() == sorted(aliases.keys() - text.keys())


def test_a_damaged_list_that_does_not_ascend_writes_nowhere_else():
    lists = [("", 1.0, Impacts(np.array([20_000, 5, 9_000]), np.array([3, 2, 1])))]
    assert best_of_all(lists, 3, None) == ([20_000, 5, 9_000], [3, 2, 1])


def test_an_interrupted_search_does_not_spoil_the_next(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    lists = [("", 1.0, Impacts(np.arange(20), np.ones(20)))]
    monkeypatch.setattr(kernels, "UNCOMPILED_STEPS", inf)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(loops, "_offer", interrupt)
        best_of_all(lists, 10, None)
    assert best_of_all(lists, 2, None) == ([0, 1], [1, 1])
