"""Adding, in bulk and one document at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice

import numpy as np

from benchmarks.bench import Bench
from benchmarks.corpora import Corpus
from benchmarks.engines.base import Engine, UpdatableEngine
from benchmarks.engines.docindex import Docindex, DocindexOnPostgres
from benchmarks.engines.fts5 import Fts5
from benchmarks.engines.postgres import PostgresSearch
from benchmarks.engines.tantivy import Tantivy
from benchmarks.results import Bar, Result, alone, compared, megabytes, require
from benchmarks.timing import alternate, seconds

MEMORY = Bar(1e9, 5e8, at_most=True)
SINGLE_ADDS = 200
SYNCED_FILES = 20_000


def builds(bench: Bench, corpus: Corpus, kinds: list[type[Engine]], rounds: int) -> tuple[dict, dict]:
    """The seconds of each engine's builds, and its peak memory."""
    costs = alternate({kind: partial(bench.build, kind, corpus) for kind in kinds}, rounds)
    times = {kind: [time for time, _ in costs[kind]] for kind in kinds}
    return times, {kind: max(peak for _, peak in costs[kind]) for kind in kinds}


def add(bench: Bench) -> Iterator[Result]:
    """`docindex add` of the corpus on SQLite, as a whole process; file size; peak memory."""
    work, scaled = "`docindex add`, SQLite", bench.scale > 1
    kinds = [Docindex, Tantivy] if scaled else [Docindex, Tantivy, Fts5]
    times, peaks = builds(bench, bench.corpus, kinds, rounds=1 if scaled else 3)
    sizes = {kind: [bench.built(kind).bytes_on_disk()] for kind in kinds}
    yield compared(work, times[Docindex], "tantivy", times[Tantivy], Bar() if scaled else Bar(1.2, 2))
    if scaled:
        once, _ = builds(bench, bench.base, [Docindex], rounds=2)
        yield compared(work, times[Docindex], "itself at scale 1", once[Docindex], bench.linear_growth)
    else:
        yield compared(work, times[Docindex], "FTS5", times[Fts5])
        yield compared("File size", sizes[Docindex], "FTS5", sizes[Fts5], Bar(1.25, 1, at_most=True), megabytes)
    yield compared("File size", sizes[Docindex], "tantivy", sizes[Tantivy], Bar(at_most=True), megabytes)
    yield alone("Peak memory of `add`", peaks[Docindex], MEMORY, megabytes, f"tantivy {megabytes(peaks[Tantivy])}")


def add_others(bench: Bench) -> Iterator[Result]:
    """The same beside PISA, bm25s and scikit-learn, which store no text or positions."""
    from benchmarks.engines.bm25s import Bm25s
    from benchmarks.engines.pisa import Pisa
    from benchmarks.engines.sklearn import PickledTfidf

    peers = [Pisa, PickledTfidf, Bm25s]
    times, _ = builds(bench, bench.corpus, [Docindex, *peers], rounds=1)
    for peer in peers:
        yield compared("`docindex add`, SQLite", times[Docindex], peer.name, times[peer])


def add_postgres(bench: Bench) -> Iterator[Result]:
    """`docindex add` on Postgres, beside COPY and a GIN index."""
    times, _ = builds(bench, bench.corpus, [DocindexOnPostgres, PostgresSearch], rounds=2)
    ours, theirs = times.values()
    yield compared("`docindex add`, Postgres", ours, "COPY and GIN", theirs, Bar(2.5, 4))


def add_one(bench: Bench) -> Iterator[Result]:
    """Add one document to the full index and commit, merges included."""
    if bench.scale > 1:
        peers = {"itself at scale 1": (bench.copied(Docindex, bench.base), Bar(2, at_most=True))}
    else:
        peers = {"tantivy": (bench.copied(Tantivy), Bar(2)), "FTS5": (bench.copied(Fts5), Bar(target=0.5))}
    engines = {"docindex": bench.copied(Docindex)} | {name: engine for name, (engine, _) in peers.items()}
    times = _single_adds(engines, bench.base, rounds=3)
    for label, summary in ("mean", np.mean), ("99th percentile", partial(np.percentile, q=99)):
        ours = summary(times["docindex"], axis=1)
        for name, (_, bar) in peers.items():
            yield compared(f"Add one document and commit, {label}", ours, name, summary(times[name], axis=1), bar)


def _single_adds(engines: dict[str, UpdatableEngine], corpus: Corpus, rounds: int) -> dict[str, list[list[float]]]:
    def one_round(engine: UpdatableEngine, records: Iterator) -> list[float]:
        return [seconds(engine.add, record) for record in islice(records, SINGLE_ADDS)]

    with ExitStack() as opened:
        before = {name: opened.enter_context(engine).count() for name, engine in engines.items()}
        rivals = {name: partial(one_round, engine, corpus.new_records()) for name, engine in engines.items()}
        times = alternate(rivals, rounds)
        for name, engine in engines.items():
            require(engine.count() == before[name] + rounds * SINGLE_ADDS, f"{name} kept every single add")
    return times


def sync(bench: Bench) -> Iterator[Result]:
    """`sync` of 20,000 unchanged files, beside their first `add`."""
    files, first, again = bench.base.head(SYNCED_FILES).as_files(), [], []
    for _ in range(7):
        engine = Docindex(bench.scratch())
        first.append(seconds(_expect, engine, ["add", files], "added"))
        again.append(seconds(_expect, engine, ["sync"], "unchanged"))
    bar = Bar(1 / 3, 1 / 10, at_most=True)
    yield compared(f"`docindex sync`, {SYNCED_FILES:,} unchanged files", again, "their first `add`", first, bar)


def _expect(engine: Docindex, command: list[object], outcome: str) -> None:
    require(engine.json(*command)[outcome] == SYNCED_FILES, f"{command[0]} reports every file as {outcome}")
