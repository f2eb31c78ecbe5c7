"""The scan by bits, against exhaustive search."""

import numpy as np
import pytest

from docindex import Document, Index
from docindex.embeddings import nearest
from docindex.engine import vectors
from docindex.search import meaning

COUNT = 6_000
_generator = np.random.default_rng(0)
POINTS = _generator.normal(size=(COUNT + 20, 12)) @ _generator.normal(size=(12, 200))
POINTS /= np.linalg.norm(POINTS, axis=1, keepdims=True)
QUERIES = range(COUNT, COUNT + 20)


def look_up(texts):
    return [POINTS[int(text.split()[1]) if text.startswith("point") else len(text)] for text in texts]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("points") / "docindex.db"
    with Index(path, create=True) as index:
        index.add(Document(str(row), f"point {row}", fields={"part": row % 3}) for row in range(COUNT))
        index.embed(embedder=look_up)
    return path


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(vectors, "PARTITION_VECTORS", 2_048)
    monkeypatch.setattr(nearest, "SHORTLIST", 50)
    monkeypatch.setattr(meaning, "EXACT_UP_TO", 0)


@pytest.mark.parametrize("where", [None, "part=0"])
def test_the_shortlists_hold_nearly_all_of_the_nearest(path, where):
    rows, shared = np.arange(0, COUNT, 3 if where else 1), 0
    with Index(path, embedder=look_up) as index:
        for query in QUERIES:
            found = {int(hit.id) for hit in index.query(f"point {query}", rank="meaning", where=where)}
            assert len(found) == 10 and found <= set(rows)
            shared += len(found.intersection(rows[np.argsort(POINTS[rows] @ POINTS[query])[-10:]]))
    assert shared >= 0.97 * 10 * len(QUERIES)


@pytest.mark.parametrize("rank", ["meaning", "hybrid"])
def test_pages_neither_repeat_nor_lose_a_hit(path, rank):
    with Index(path, embedder=look_up) as index:
        whole = index.query(f"point {COUNT}", 160, rank=rank)
        pages = [index.query(f"point {COUNT}", 40, offset=offset, rank=rank) for offset in range(0, 160, 40)]
    assert [hit for page in pages for hit in page] == whole and len({hit.id for hit in whole}) == 160


def test_a_cache_too_small_for_the_vectors_gives_the_same_hits(path):
    with Index(path, embedder=look_up) as roomy, Index(path, embedder=look_up, cache_bytes=100_000) as cramped:
        assert cramped.query(f"point {COUNT}") == roomy.query(f"point {COUNT}")
        assert cramped._access._cache._used <= 100_000 < roomy._access._cache._used
