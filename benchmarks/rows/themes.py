"""Clustering and nearest neighbours."""

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.bench import Bench
from benchmarks.engines.base import TOP
from benchmarks.engines.docindex import Docindex
from benchmarks.results import Bar, Result, alone, compared, require, score
from benchmarks.timing import alternate, run, seconds

CLUSTERS = 50
NEIGHBOURS_OF = 20_000


def cluster(bench: Bench) -> Iterator[Result]:
    """`cluster fit -k 50`, beside scikit-learn's vectorising and KMeans."""
    ours, work = bench.copied(Docindex), f"`docindex cluster fit -k {CLUSTERS}`"
    if bench.scale > 1:
        once = _fits(bench.copied(Docindex, bench.base), rounds=2)
        yield compared(work, _fits(ours, rounds=1), "itself at scale 1", once, bench.linear_growth)
        return
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    times, records = _fits(ours, rounds=3), list(bench.corpus)
    start = time.perf_counter()
    matrix = TfidfVectorizer(stop_words="english", min_df=2, dtype=np.float32).fit_transform(r["text"] for r in records)
    vectorising = time.perf_counter() - start
    with ours:
        cluster_of = {member.id: member.cluster for member in ours.index.cluster_members()}
    cosine = _mean_cosine(matrix, [cluster_of.get(record["id"]) for record in records])
    for kind, bar in (KMeans, Bar(12, 30)), (MiniBatchKMeans, Bar()):
        model = kind(CLUSTERS, random_state=0)
        yield compared(work, times, kind.__name__, [vectorising + seconds(model.fit, matrix)], bar)
        theirs = _mean_cosine(matrix, model.labels_)
        beside = f"{kind.__name__} {score(theirs)}"
        yield alone("Mean cosine to centroid, on the peer's vectors", cosine, Bar(bar.floor and theirs), score, beside)


def _fits(engine: Docindex, rounds: int) -> list[float]:
    times = [seconds(run, engine.cli("cluster", "fit", "-k", CLUSTERS)) for _ in range(rounds)]
    listed = [row for row in engine.json("cluster", "list") if row["cluster"] is not None]
    require(len(listed) == CLUSTERS, f"there are {CLUSTERS} clusters")
    return times


def _mean_cosine(unit_rows: csr_matrix, labels: Sequence[int | None]) -> float:
    """Unit vectors' cosines to their centroid add up to the length of their sum. An unassigned one counts as 0."""
    members = np.asarray(labels) == np.arange(CLUSTERS)[:, np.newaxis]
    sums = (csr_matrix(members, dtype=np.float32) @ unit_rows).toarray()
    return np.linalg.norm(sums, axis=1).sum() / len(labels)


def neighbours(bench: Bench) -> Iterator[Result]:
    """The ten nearest neighbours of each of 20,000 documents, beside sparse_dot_topn on a ready matrix."""
    from sparse_dot_topn import sp_matmul_topn

    with bench.built(Docindex, bench.base.head(NEIGHBOURS_OF)) as ours:
        matrix, keys, _ = ours.index.to_matrix(rank="tfidf")
        find = partial(ours.index.similar_many, n=TOP)
        multiply = partial(sp_matmul_topn, matrix, matrix.T.tocsr(), TOP + 1, sort=True, n_threads=os.cpu_count())
        times, theirs = alternate({"ours": partial(seconds, find), "peer": partial(seconds, multiply)}, 3).values()
        found, product = find(), multiply()
    for row in range(0, len(keys), 100):
        scores, expected = [hit.score for hit in found[row].hits], product[row].data[1:]
        require(len(scores) == len(expected) and np.allclose(scores, expected, atol=1e-4), f"{keys[row]} scores alike")
    yield compared(f"Neighbours of each of {NEIGHBOURS_OF:,} documents", times, "sparse_dot_topn", theirs, Bar(0.7, 2))
