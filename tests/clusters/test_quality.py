"""How well a fit finds known subjects: with no k given, and when it samples."""

import json
import random

import pytest

from docindex import Document, Index
from docindex.clusters.algorithm import fit


@pytest.fixture(scope="module")
def news(data):
    """Two broad subjects, each with many running stories that would make tighter clusters."""
    records = map(json.loads, (data / "topics/ag-news-test.jsonl").read_text().splitlines())
    wanted = [record for record in records if record["label"] in ("Sports", "Business")][::3]
    with Index(":memory:") as index:
        index.add(Document(one["id"], one["text"], fields={"label": one["label"]}) for one in wanted)
        yield index


def test_auto_does_not_split_broad_subjects_into_stories(news):
    assert len(news.cluster_fit()) <= 3


def test_a_sampled_fit_is_as_good_as_a_whole_one(news, monkeypatch):
    def nmi():
        news.cluster_fit(k=2)
        return news.evaluate_clusters(label="label")["nmi"]

    whole = nmi()
    for name, value in {"_WHOLE_DOCUMENTS": 0, "_SAMPLE_DOCUMENTS": 300, "_BATCH_DOCUMENTS": 1000}.items():
        monkeypatch.setattr(fit, name, value)
    assert nmi() > whole - 0.03 > 0.6


def subjects(count, size):
    """Each text has four of its subject's words, and four that any text may have."""
    sample = random.Random(0).sample
    for n in range(count * size):
        words = [f"s{n % count}w{word}" for word in sample(range(10), 4)] + [f"w{w}" for w in sample(range(200), 4)]
        yield Document(str(n), " ".join(words), fields={"label": n % count})


@pytest.mark.parametrize("count", [7, 16])
def test_auto_finds_many_subjects(memory, count):
    memory.add(subjects(count, 20))
    assert [cluster.size for cluster in memory.cluster_fit()] == [20] * count


def test_a_sampled_fit_finds_many_narrow_subjects(memory, monkeypatch):
    monkeypatch.setattr(fit, "_WHOLE_DOCUMENTS", 0)
    monkeypatch.setattr(fit, "_SAMPLE_DOCUMENTS", 0)
    memory.add(subjects(40, 55))
    memory.cluster_fit(k=40)
    assert memory.evaluate_clusters(label="label")["nmi"] > 0.99
