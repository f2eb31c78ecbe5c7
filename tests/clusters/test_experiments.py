"""The two reference experiments, on public collections."""

import csv
from functools import partial

import pytest
from sklearn.metrics.cluster import contingency_matrix

from docindex import Index
from docindex.analysis.analyzer import StandardAnalyzer
from docindex.clusters import fitting

TEXTBOOK = {"ngrams": 2, "min_df": 0.05, "max_df": 0.85}
TEXTBOOK_TERMS = [
    "screen, battery, keyboard, battery life, life, kindle, direction, video, size, voice",
    "room, hotel, service, staff, food, location, bathroom, clean, price, parking",
    "interior, seat, mileage, comfortable, gas, gas mileage, transmission, car, performance, quality",
]


def once(function):
    results = []

    def first_result(*arguments):
        results.extend([] if results else [function(*arguments)])
        return results[0]

    return first_result


@pytest.fixture(scope="module")
def opinosis(data):
    with Index(":memory:") as index:
        index.add_paths([data / "opinosis"])
        yield index


def test_sports_news_with_raw_counts_and_by_default(data):
    labels = data / "sports-news-labels.csv"
    with Index(":memory:", analyzer="plain") as plain, Index(":memory:") as standard:
        for index in plain, standard:
            index.add_paths([data / "sports-news"], encoding="cp949")
        assert plain.stats().terms == 4023
        measured = plain.evaluate_neighbours(10, label_file=labels, rank="counts")
        assert measured == {"accuracy": pytest.approx(0.695), "documents": 80}
        assert standard.evaluate_neighbours(label_file=labels)["accuracy"] >= 0.97


@pytest.mark.parametrize("settings", [{}, TEXTBOOK])
def test_opinosis_falls_into_its_three_kinds(opinosis, data, settings, monkeypatch):
    def is_clean(seed):
        opinosis.cluster_fit(k=3, seed=seed, **settings)
        return opinosis.evaluate_clusters(label_file=data / "opinosis-labels.csv")["ari"] == 1

    # Most of a fit's time goes into reading texts for labels and boilerplate, which no seed changes the clusters by.
    monkeypatch.setattr(fitting, "choose_sample", partial(fitting.choose_sample, words=0, at_least=1))
    monkeypatch.setattr(fitting, "ignored_terms", once(fitting.ignored_terms))
    clean = list(map(is_clean, range(20)))
    assert clean[0] and sum(clean) >= 19


@pytest.mark.parametrize("settings", [{}, TEXTBOOK])
def test_five_clusters_split_those_three(opinosis, data, settings):
    opinosis.cluster_fit(k=5, **settings)
    with (data / "opinosis-labels.csv").open() as lines:
        kinds = dict(csv.reader(lines))
    table = contingency_matrix(*zip(*[(kinds[one.id], one.cluster) for one in opinosis.cluster_members()], strict=True))
    assert (table > 0).sum(axis=0).tolist() == [1] * 5


def test_opinosis_has_the_textbooks_terms(opinosis):
    analyzer = StandardAnalyzer("english", frozenset())

    def stems(terms):
        return {tuple(analyzer.all_terms(term)) for term in terms}

    for cluster, expected in zip(opinosis.cluster_fit(k=3, **TEXTBOOK), TEXTBOOK_TERMS, strict=True):
        assert len(stems(term.term for term in cluster.terms) & stems(expected.split(", "))) >= 8


@pytest.mark.parametrize("rank", ["cosine", "bm25"])
def test_opinosis_gives_its_files_on_battery_life_first(opinosis, rank):
    assert all(hit.id.startswith("battery-life") for hit in opinosis.query("battery life", 3, rank=rank))


def test_opinosis_gets_three_to_seven_clusters_by_itself(opinosis):
    assert 3 <= len(opinosis.cluster_fit()) <= 7
