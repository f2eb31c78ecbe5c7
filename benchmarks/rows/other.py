"""Which later documents are in Other: few from the collection that was fitted, and most from any other."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.bench import Bench
from benchmarks.records import read_records
from benchmarks.results import Bar, Result, alone, score
from benchmarks.rows.quality import TOPICS
from docindex import Document, Index

FITTED, LATER = 3_000, 500
SMALLER_FITS = 300, 40
OPINOSIS_SUBJECTS = 3


def other(bench: Bench) -> Iterator[Result]:
    """The share in Other of unseen documents from the fitted collection and from each of four others."""
    collections = _collections(bench.data)
    own, foreign = zip(*(_shares(collections, name, FITTED) for name in collections), strict=True)
    for name, share, shares in zip(collections, own, foreign, strict=True):
        yield alone(f"In Other, fitted on {name}: its own", share, Bar(), score)
        yield alone(f"In Other, fitted on {name}: foreign", mean(shares), Bar(), score, f"least {score(min(shares))}")
    yield alone("In Other, own documents, mean", mean(own), Bar(0.05, at_most=True), score)
    yield alone("In Other, foreign documents, mean", mean(map(mean, foreign)), Bar(0.8), score)
    for size in SMALLER_FITS:
        own, foreign = zip(*(_shares(collections, name, size) for name in collections), strict=True)
        yield alone(f"In Other after a fit of {size}: own, mean", mean(own), Bar(), score)
        yield alone(f"In Other after a fit of {size}: foreign, mean", mean(map(mean, foreign)), Bar(), score)


def _collections(data: Path) -> dict[str, tuple[list[str], int]]:
    """Each collection's texts in a random order, and how many subjects it has. Opinosis gives its sentences."""
    files = sorted((data / "opinosis").iterdir())
    sentences = [line for file in files for line in file.read_text("cp1252").splitlines() if line.strip()]
    collections = {"opinosis": (sentences, OPINOSIS_SUBJECTS)}
    for name in TOPICS:
        records = list(read_records(data / f"topics/{name}.jsonl"))
        collections[name] = [record["text"] for record in records], len({record["label"] for record in records})
    for texts, _ in collections.values():
        random.Random(0).shuffle(texts)
    return collections


def _shares(collections: dict[str, tuple[list[str], int]], fitted: str, size: int) -> tuple[float, list[float]]:
    """After a fit of up to `size` documents, the share in Other of its unseen ones, and of each other collection's."""
    texts, k = collections[fitted]
    with Index(":memory:", create=True) as index:
        index.add(Document(str(row), text) for row, text in enumerate(texts[LATER:][:size]))
        index.cluster_fit(k=min(k, size // 10))
        for name, (later, _) in collections.items():
            index.add(Document(str(row), text, source=name) for row, text in enumerate(later[:LATER]))
        shares = {name: index.count(source=name, cluster="other").total / LATER for name in collections}
    return shares.pop(fitted), list(shares.values())
