"""Random operator trees, filters and offsets against the naive reference."""

import operator
import random
from collections import Counter
from functools import cache

import pytest

from docindex import Document
from docindex.search import bundles
from tests.reference import RANKS, Reference, assert_best
from tests.search import trees

COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SORTS = ["votes", "votes:desc", "day:asc", "day:desc", "tag", "tag:desc"]


class CachedReference(Reference):
    """Analyses each text once."""

    def __init__(self):
        super().__init__()
        self._terms_of, self._passages = cache(self.analyzer.all_terms), {}

    def passages(self, document):
        if (key := (document.title, document.text)) not in self._passages:
            self._passages[key] = super().passages(document)
        return self._passages[key]

    def terms(self, document):
        return self._terms_of(document.title or "") + self._terms_of(document.text)


def random_document(rng, id_):
    fields = {"votes": rng.randrange(12), "day": f"2026-0{rng.randint(1, 3)}-1{rng.randrange(3)}"}
    fields = {name: value for name, value in fields.items() if rng.random() < 0.9} | {"tag": rng.sample("abcd", 2)}
    title, text = (" ".join(trees.random_words(rng, rng.randrange(longest))) for longest in (3, 25))
    if id_ % 97 == 5:  # Long enough to be cut into passages.
        text = " ".join(trees.random_words(rng, rng.randrange(800, 1500)))
    return Document(str(id_), text, title or None, fields, source="xyz"[id_ % 3])


def parts(document):
    """No phrase runs from one into the next."""
    return [document.title or "", document.text]


def random_comparison(rng):
    """As `where` takes it, and as a test of a document."""
    sign = rng.choice(list(COMPARISONS))
    name, value = rng.choice([("votes", rng.randrange(12)), ("day", "2026-02-11"), ("tag", rng.choice("abcd"))])

    def holds(document):
        own = document.fields.get(name, [])
        return any(COMPARISONS[sign](item, value) for item in (own if isinstance(own, list) else [own]))

    if sign == "=" and rng.random() < 0.5:
        return f"{name}!={value}", lambda document: not holds(document)
    return f"{name}{sign}{value}", holds


def random_filters(rng):
    comparisons = [random_comparison(rng) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    sources = rng.sample("xyz", rng.choice([0, 0, 0, 1, 2]))
    filters = {"where": [text for text, _ in comparisons], "source": sources}
    filters = {name: value for name, value in filters.items() if value}
    choices = [random_comparison(rng) for _ in range(rng.choice([0, 2, 2, 3, 3]))] if rng.random() < 0.2 else None
    if choices is not None:
        filters["any_of"] = [text for text, _ in choices]

    def passes(document):
        is_chosen = choices is None or any(holds(document) for _, holds in choices)
        return is_chosen and document.source in (sources or "xyz") and all(holds(document) for _, holds in comparisons)

    return filters, passes


def change(index, reference, rng, count, ids):
    """Add or replace some documents, and remove others."""
    documents = sorted((random_document(rng, id_) for id_ in rng.sample(range(ids), count)), key=lambda d: d.source)
    index.add(documents)
    reference.add(documents)
    gone = rng.sample(list(reference.documents), 1 + count // 20)
    index.remove(gone)
    reference.remove(gone)


def check_random_query(index, reference, rng):
    """Returns how many documents match."""
    match_all, (filters, passes) = rng.random() < 0.1, random_filters(rng)
    if match_all or rng.random() < 0.75:
        tree = trees.random_sequence(rng, depth=3, nests=not match_all)
    else:
        words = [word for word in trees.random_words(rng, rng.randint(1, 8)) if word not in trees.STOP_WORDS]
        tree = trees.Sequence([("", trees.Leaf([word], is_required=False)) for word in words])
    rank, n, offset = rng.choice(RANKS), rng.choice([1, 3, 10, 10, 500]), rng.choice([0, 0, 0, 2, 15])
    scores = {
        key: score
        for key, score in reference.scores(trees.ranking_terms(tree, reference.analyzer), rank).items()
        if passes(document := reference.documents[key]) and tree.matches(parts(document), match_all)
    }
    options = {"offset": offset, "rank": rank, "match_all": match_all, **filters}
    print(repr(tree.bare()), n, options)
    hits = index.query(tree.bare(), n, **options)
    assert_best(hits, scores, n, offset)
    assert index.query_many([tree.bare()], n, **options) == [hits]
    counted = index.query(tree.bare(), n, facets="tag", **options)
    assert (counted, counted.total) == (hits, len(scores))
    tags = Counter(tag for key in scores for tag in reference.documents[key].fields["tag"])
    assert {count.value: count.count for count in counted.facets["tag"]} == tags
    days = Counter(day[:7] for key in scores if (day := reference.documents[key].fields.get("day")))
    by_month = index.query(tree.bare(), n, facets="day:month", **options).facets["day:month"]
    assert [(count.value, count.count) for count in by_month] == sorted(days.items())
    sort = rng.choice(SORTS)
    ranked = index.query(tree.bare(), len(scores), **options | {"offset": 0})
    in_order = reference.sorted([(hit.source, hit.id) for hit in ranked], sort)[offset : offset + n]
    found = index.query(tree.bare(), n, sort=sort, **options)
    assert [reference.sort_value((hit.source, hit.id), sort) for hit in found] == [
        reference.sort_value(key, sort) for key in in_order
    ]
    assert [hit.score for hit in found] == pytest.approx([scores[key] for key in in_order], rel=1e-5)
    assert [hit.score for hit in found] == pytest.approx([scores[hit.source, hit.id] for hit in found], rel=1e-5)
    return len(scores)


def test_random_queries_match_the_reference_over_segments_with_removed_documents(index, monkeypatch):
    rng, reference, matched, segments = random.Random(0), CachedReference(), [], []
    monkeypatch.setattr(bundles, "_STEMS_AT_ONCE", 2)
    for round_, count in enumerate([120, 1, 12, 2, 30, 1, 1, 5]):
        monkeypatch.setattr(bundles, "MOST_APART", 32 * (round_ % 2))
        change(index, reference, rng, count, ids=200)
        segments.append(index.stats().segments)
        matched += [check_random_query(index, reference, rng) for _ in range(40)]
    assert max(segments) > 2
    assert sum(count > 10 for count in matched) > len(matched) / 3


@pytest.mark.parametrize("backend", ["sqlite"])
def test_random_queries_match_the_reference_where_lists_are_long(index):
    rng, reference = random.Random(1), CachedReference()
    for count in 3_000, 200:
        change(index, reference, rng, count, ids=4_000)
        assert max(check_random_query(index, reference, rng) for _ in range(30)) > 1_000


def test_list_and_similar_take_the_same_filters(index):
    rng, reference = random.Random(2), CachedReference()
    for count in 100, 10:
        change(index, reference, rng, count, ids=150)
    for _ in range(30):
        (filters, passes), own = random_filters(rng), rng.choice(list(reference.documents))
        passing = [key for key, document in reference.documents.items() if passes(document)]
        assert [(document.source, document.id) for document in index.list(**filters)] == passing
        sort = rng.choice(SORTS)
        assert [(one.source, one.id) for one in index.list(sort=sort, **filters)] == reference.sorted(passing, sort)
        document = reference.documents[own]
        scores = reference.scores(f"{document.title or ''} {document.text}", "tfidf")
        others = {key: score for key, score in scores.items() if key in passing and key != own}
        assert_best(index.similar(own, **filters), others)
