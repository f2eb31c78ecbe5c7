"""Search by meaning: embedding beside sentence-transformers, and searching beside LanceDB, with the same model."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.engines.base import TOP
from benchmarks.engines.docindex import Docindex
from benchmarks.query_logs import evenly
from benchmarks.records import read_records
from benchmarks.results import Bar, Result, alone, compared, duration, megabytes, require, score
from benchmarks.rows.quality import ENGLISH, long_collections
from benchmarks.timing import alternate, resident_bytes, seconds
from docindex import Document, Index
from docindex.embeddings import hub
from docindex.embeddings.encoder import Encoder

ABSTRACTS = 400
VECTORS, OPENING = 100_000, 100
QUERIES = 200
RECALL = 0.98
ROUNDS = 3
NEAR = 0.3
"""A little above the cosine that docindex asks of a hit."""


def embed(bench: Bench) -> Iterator[Result]:
    """`embed` of 400 abstracts on every core, beside sentence-transformers."""
    from sentence_transformers import SentenceTransformer

    texts = [record["text"] for record in islice(read_records(bench.data / "ir/cisi/corpus.jsonl"), ABSTRACTS)]
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    agreement = mean((_unit(_encoder().passages(texts[:20])) * peer.encode(texts[:20])).sum(axis=1).tolist())
    require(agreement > 0.97, f"the two give the same vectors: their mean cosine is {agreement:.3f}")
    with Index(bench.scratch() / "docindex.db", create=True) as index:
        index.add(Document(str(row), text) for row, text in enumerate(texts))

        def ours() -> None:
            index.embed_drop()
            index.embed()

        costs = alternate({"ours": partial(_costs, ours), "peer": partial(_costs, peer.encode, texts)}, ROUNDS)
    yield from _compared(f"`embed`, {ABSTRACTS} abstracts", *costs.values(), "sentence-transformers", Bar(4, 8))


def vectors(bench: Bench) -> Iterator[Result]:
    """The top 10 of 100,000 vectors, and hybrid queries with a filter, beside LanceDB."""
    os.environ["LANCEDB_LOG"] = "error"  # It warns of a deprecation at each query that selects columns.
    import lancedb
    import pyarrow as pa
    from lancedb.index import FTS, BTree, HnswSq

    texts, points = _openings(bench)
    queries, wanted = _queries(bench)
    known = dict(zip(texts, points, strict=True))
    columns = {"id": list(map(str, range(len(texts)))), "text": texts, "bucket": np.arange(len(texts)) % 10}
    rows = pa.table(columns | {"vector": pa.FixedSizeListArray.from_arrays(points.ravel(), points.shape[1])})
    table = lancedb.connect(bench.scratch()).create_table("documents", rows)
    for column, kind in {"vector": HnswSq(distance_type="dot"), "text": FTS(), "bucket": BTree()}.items():
        table.create_index(column, config=kind)
    exact = [_true_nearest(points @ query) for query in wanted]

    def their_nearest(query: str, ef: int, refine: int) -> list[str]:
        return _ids(_tuned(table.search(known[query]), ef, refine))

    def their_hybrid(query: str) -> list[str]:
        search = table.search(query_type="hybrid").vector(_unit(_encoder().queries([query]))[0]).text(query)
        return _ids(_tuned(search, *settings).where("bucket < 5", prefilter=True))

    with Index(bench.scratch() / "docindex.db", create=True, embedder=_looking_up(known)) as index:
        index.add(Document(str(row), text, fields={"bucket": row % 10}) for row, text in enumerate(texts))
        index.embed()
        known.update(zip(queries, wanted, strict=True))
        ours = partial(_our_ids, index, rank="meaning")
        yield alone(
            f"Recall of the top {TOP} of {len(texts):,} vectors", _recall(ours, queries, exact), Bar(RECALL), score
        )
        for settings in (20, 0), (40, 0), (40, 2), (80, 2), (160, 2), (320, 4):
            theirs = partial(their_nearest, ef=settings[0], refine=settings[1])
            if (recall := _recall(theirs, queries, exact)) >= RECALL:
                break
        yield from _race(f"Top {TOP} of those", ours, theirs, queries, f"LanceDB HNSW at {recall:.3f}", Bar(1.5, 3))
        for query in queries:
            del known[query]
        hybrid = partial(_our_ids, index, rank="hybrid", where="bucket<5")
        require(all(int(id_) % 10 < 5 for id_ in hybrid(queries[0]) + their_hybrid(queries[0])), "the filter holds")
        yield from _race("A hybrid query, embedded and filtered", hybrid, their_hybrid, queries, "LanceDB", Bar(2, 4))


def million_vectors(bench: Bench) -> Iterator[Result]:
    """A million vectors, each a random blend of two real ones: time, recall and memory."""
    (_, real), (queries, wanted), generator = _openings(bench), _queries(bench), np.random.default_rng(0)
    pairs = generator.integers(len(real), size=(10 * VECTORS, 2))
    known = dict(zip(queries, wanted, strict=True))

    def blends(rows: Any) -> Any:
        return _unit(real[pairs[rows, 0]] + 0.5 * real[pairs[rows, 1]])

    def blend(texts: list[str]) -> Any:
        return blends([int(text[1:]) for text in texts]) if texts[0][0] == "#" else _looking_up(known)(texts)

    path, queries = bench.scratch() / "docindex.db", queries[:50]
    with Index(path, create=True, embedder=blend) as index:
        index.add(Document(str(row), f"#{row}") for row in range(len(pairs)))
        yield alone("Storing a million vectors, CPU", _costs(index.embed)[1], show=duration)
    cosines = np.hstack([wanted[:50] @ blends(part).T for part in np.array_split(np.arange(len(pairs)), 50)])
    exact = list(map(_true_nearest, cosines))
    for label, cache_bytes, some in ("100 MB of cache", 100 << 20, queries[:3]), ("all cached", 1 << 30, queries):
        with Index(path, embedder=blend, cache_bytes=cache_bytes) as index:
            before, search = resident_bytes(os.getpid()), partial(_our_ids, index, rank="meaning")
            yield alone(f"First query, {label}, CPU", _costs(search, some[0])[1], show=duration)
            yield alone(f"Later queries, {label}, CPU", _costs_each(search, some)[1], show=duration)
            yield alone(f"Added memory, {label}", resident_bytes(os.getpid()) - before, show=megabytes)
            if some is queries:
                yield alone(f"Recall of the top {TOP} of a million", _recall(search, some, exact), Bar(RECALL), score)


def hybrid_ranking(bench: Bench) -> Iterator[Result]:
    """nDCG@10 by meaning and hybrid on the four English collections, as they are and with mixed lengths."""
    plain = yield from _ranked(bench, [bench.data / "ir" / name for name in ENGLISH], "mean")
    yield alone("nDCG@10, `hybrid`, mean", plain["hybrid"], Bar(0.52, 0.55), score)
    long = yield from _ranked(bench, long_collections(bench), "mean of mixed lengths")
    yield alone("nDCG@10, `hybrid`, mean of mixed lengths", long["hybrid"], Bar(long["bm25"] + 0.02, 0.66), score)


def _ranked(bench: Bench, folders: list[Path], summary: str) -> Generator[Result, None, dict[str, float]]:
    """Returns each ranking's mean."""
    scores: dict[str, list[float]] = {"bm25": [], "meaning": [], "hybrid": []}
    for folder in folders:
        engine = Docindex(bench.scratch())
        engine.json("add", folder / "corpus.jsonl")
        engine.json("embed")
        command = "evaluate", "ranking", "--queries", folder / "queries.jsonl", "--qrels", folder / "qrels.tsv"
        for rank, own in scores.items():
            own.append(engine.json(*command, "--rank", rank)["ndcg@10"])
        yield alone(f"nDCG@10, `hybrid`, {folder.name}", scores["hybrid"][-1], show=score)
    for rank in "bm25", "meaning":
        yield alone(f"nDCG@10, `{rank}`, {summary}", mean(scores[rank]), show=score)
    return {rank: mean(own) for rank, own in scores.items()}


@cache
def _encoder() -> Encoder:
    return Encoder(hub.fetch(hub.DEFAULT_MODEL, hub.DEFAULT_REVISION, print))


def _openings(bench: Bench) -> tuple[list[str], Any]:
    """Distinct openings of the corpus's documents, which are quicker to embed, and their vectors, which are kept."""
    openings = dict.fromkeys(" ".join(record["text"].split())[:OPENING].strip() for record in bench.base)
    texts, path = evenly(list(filter(None, openings)), VECTORS), Path(bench.base.folder, "openings.npy")
    if not path.exists():
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            np.save(path, _unit(np.vstack(list(threads.map(lambda text: _encoder().passages([text]), texts)))))
    return texts, np.load(path)


def _queries(bench: Bench) -> tuple[list[str], Any]:
    lines = (bench.data / "queries/msmarco-dev.txt").read_text().splitlines()
    queries = evenly(sorted({" ".join(line.split()) for line in lines}), QUERIES)
    return queries, _unit(_encoder().queries(queries))


def _looking_up(known: dict[str, Any]) -> Callable[[list[str]], Any]:
    def minilm(texts: list[str]) -> Any:
        return [known[text] if text in known else _encoder().passages([text])[0] for text in texts]

    return minilm


def _unit(points: Any) -> Any:
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _our_ids(index: Index, query: str, **options: Any) -> list[str]:
    return [hit.id for hit in index.query(query, TOP, plain=True, **options)]


def _tuned(search: Any, ef: int, refine: int) -> Any:
    search = search.distance_type("dot").ef(ef)
    return search.refine_factor(refine) if refine else search


def _ids(search: Any) -> list[str]:
    return search.select(["id"]).limit(TOP).to_arrow()["id"].to_pylist()


def _recall(search: Callable[[str], list[str]], queries: list[str], exact: list[set[str]]) -> float:
    found = sum(len(own.intersection(search(query))) for query, own in zip(queries, exact, strict=True))
    return found / sum(map(len, exact))


def _true_nearest(cosines: Any) -> set[str]:
    return {str(row) for row in np.argpartition(cosines, -TOP)[-TOP:] if cosines[row] >= NEAR}


def _costs(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    start = time.process_time()
    return seconds(work, *arguments), time.process_time() - start


def _costs_each(search: Callable[[str], object], queries: list[str]) -> tuple[float, float]:
    clock, cpu = _costs(list, map(search, queries))
    return clock / len(queries), cpu / len(queries)


def _race(work: str, ours: Any, theirs: Any, queries: list[str], peer: str, bar: Bar) -> Iterator[Result]:
    costs = alternate({search: partial(_costs_each, search, queries) for search in (ours, theirs)}, 1 + ROUNDS)
    return _compared(work, costs[ours][1:], costs[theirs][1:], peer, bar)


def _compared(work: str, ours: list[Any], theirs: list[Any], peer: str, bar: Bar) -> Iterator[Result]:
    (our_clock, our_cpu), (their_clock, their_cpu) = zip(*ours, strict=True), zip(*theirs, strict=True)
    yield compared(work, our_clock, peer, their_clock, bar)
    yield compared("The same in CPU time", our_cpu, peer, their_cpu)
