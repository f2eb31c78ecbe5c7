"""Queries through the Python API: one thread, the top 10 with ids."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from statistics import median

from benchmarks.bench import Bench
from benchmarks.corpora import Corpus, original_id
from benchmarks.engines.base import TOP, Engine
from benchmarks.engines.docindex import Docindex, DocindexOnPostgres
from benchmarks.engines.fts5 import Fts5
from benchmarks.engines.postgres import PostgresSearch
from benchmarks.engines.tantivy import Tantivy
from benchmarks.query_logs import evenly, misspelt, operator_logs, plain_logs
from benchmarks.results import NO_BAR, Bar, Result, compared, require
from benchmarks.rows.writing import builds
from benchmarks.timing import alternate, seconds, seconds_each

Search = Callable[[str], object]
CHECKED_QUERIES = 50
QUERIES_FOR_SLOW_PEERS = 50
CHANGES = 10_000


def rounds_for(queries: list[str]) -> int:
    """A short log is over in a moment, and so is noisy."""
    return 3 if len(queries) > 1000 else 11


def warm(searches: list[Search], queries: list[str], rounds: int | None = None) -> list[list[float]]:
    """For each search, the seconds a query took in each round, after a round that is not counted."""
    rivals = {turn: partial(seconds_each, search, queries) for turn, search in enumerate(searches)}
    times = alternate(rivals, 1 + (rounds or rounds_for(queries)))
    return [samples[1:] for samples in times.values()]


def check(ours: Docindex, peer: Engine, queries: list[str], share: float = 0.5) -> None:
    """Pruning loses no hit, and the peer does the same job: under BM25, and analysers apart, the two agree."""
    shared = total = 0
    for query in evenly(queries, CHECKED_QUERIES):
        deep = [hit.id for hit in ours.index.query(query, n=500 * TOP)]
        require(ours.search(query) == deep[:TOP], f"the top {TOP} for {query!r} head its whole ranking")
        theirs = set(map(original_id, peer.search(query)))
        shared += len(theirs & {original_id(hit.id) for hit in ours.index.query(query, n=TOP, rank="bm25")})
        total += len(theirs)
    require(total and shared >= share * total, f"docindex finds most of {peer.name}'s hits: {shared} of {total}")


def query(bench: Bench) -> Iterator[Result]:
    """`Index.query`, warm, on SQLite, beside tantivy."""
    bar = Bar(1.5, 3) if bench.scale > 1 else Bar(2, 3)
    with bench.built(Docindex) as ours, bench.built(Tantivy) as peer:
        for log, queries in plain_logs(bench.data).items():
            rounds = 3 if bench.scale > 1 else None
            times, with_ids, without = warm([ours.search, peer.search, peer.search_without_ids], queries, rounds)
            check(ours, peer, queries)
            yield compared(f"`Index.query`, warm, {log}", times, "tantivy", with_ids, bar)
            yield compared(f"`Index.query`, warm, {log}", times, "tantivy without ids", without)


def query_fts5(bench: Bench) -> Iterator[Result]:
    """The same beside FTS5, on a sample of each log."""
    with bench.built(Docindex) as ours, bench.built(Fts5) as peer:
        for log, queries in plain_logs(bench.data).items():
            sample = evenly(queries, QUERIES_FOR_SLOW_PEERS)
            times, theirs = warm([ours.search, peer.search], sample, rounds=2)
            check(ours, peer, sample)
            yield compared(f"`Index.query`, warm, {log} sample", times, peer.name, theirs)


def query_postgres(bench: Bench) -> Iterator[Result]:
    """`Index.query`, warm, on Postgres, beside its full-text search."""
    queries = evenly(plain_logs(bench.data)["MS MARCO"], 4 * QUERIES_FOR_SLOW_PEERS)
    with bench.built(DocindexOnPostgres) as ours, bench.built(PostgresSearch) as peer, bench.built(Docindex) as local:
        times, theirs = warm([ours.search, peer.search], queries, rounds=3)
        require(ours.search_many(queries) == local.search_many(queries), "both databases give the same hits")
        require(sum(map(bool, peer.search_many(queries))) > 0.9 * len(queries), "the peer answers the queries")
    yield compared("`Index.query`, warm, Postgres, MS MARCO sample", times, peer.name, theirs, Bar(15, 50))


def first_pass(bench: Bench) -> Iterator[Result]:
    """The first pass over each log after opening the index."""

    def opened(engine: Engine, queries: list[str]) -> float:
        with engine:
            return seconds_each(engine.search, queries)

    for log, queries in plain_logs(bench.data).items():
        rivals = {kind: partial(opened, bench.built(kind), queries) for kind in (Docindex, Tantivy)}
        ours, theirs = alternate(rivals, rounds_for(queries)).values()
        yield compared(f"`Index.query`, first pass, {log}", ours, "tantivy", theirs, Bar(0.8, 1.5))


def query_many(bench: Bench) -> Iterator[Result]:
    """`Index.query_many`, beside PISA's best algorithm for each log and bm25s with numba."""
    from benchmarks.engines.bm25s import Bm25s
    from benchmarks.engines.pisa import ALGORITHMS, Pisa

    with bench.built(Docindex) as ours, bench.built(Pisa) as pisa, bench.built(Bm25s) as bm25s:
        batches = {"docindex": ours.search_many, "bm25s": bm25s.search_many}
        batches |= {f"PISA {algorithm}": partial(pisa.retrieve, algorithm) for algorithm in ALGORITHMS}
        for log, queries in plain_logs(bench.data).items():
            rounds = 1 + rounds_for(queries)
            totals = alternate({name: partial(seconds, batch, queries) for name, batch in batches.items()}, rounds)
            times = {name: [total / len(queries) for total in totals[name][1:]] for name in batches}
            require(ours.search_many(queries) == list(map(ours.search, queries)), "a batch equals single queries")
            check(ours, pisa, queries)
            check(ours, bm25s, queries)
            best_pisa = min((name for name in times if name.startswith("PISA")), key=lambda name: median(times[name]))
            for peer in best_pisa, "bm25s":
                yield compared(f"`Index.query_many`, {log}", times["docindex"], peer, times[peer], Bar(1.5, 2))


def operators(bench: Bench) -> Iterator[Result]:
    """Phrase and `+word` queries, beside tantivy."""
    with bench.built(Docindex) as ours, bench.built(Tantivy) as peer:
        for log, queries in operator_logs(bench.data).items():
            times, theirs = warm([ours.search, peer.search], queries)
            check(ours, peer, queries)
            yield compared(f"`Index.query`, warm, {log}", times, "tantivy", theirs, Bar(1, 2))


def fuzzy(bench: Bench) -> Iterator[Result]:
    """`fuzzy=True` on queries with one slip, beside tantivy's fuzzy terms."""
    with bench.built(Docindex) as ours, bench.built(Tantivy) as peer:
        search = partial(ours.index.query, n=TOP, fuzzy=True)
        for log, clean in plain_logs(bench.data).items():
            meant = {typed: query for query in evenly(clean, 300) if (typed := misspelt(query)) != query}
            times, theirs = warm([search, peer.search_fuzzily], list(meant), rounds=3)
            restored = sum([hit.id for hit in search(typed)] == ours.search(query) for typed, query in meant.items())
            require(restored > len(meant) / 2, f"most queries find what was meant: {restored} of {len(meant)}")
            yield compared(f"`Index.query`, fuzzy, misspelt {log}", times, "tantivy", theirs, Bar(1, 2))


def filters(bench: Bench) -> Iterator[Result]:
    """Warm queries under a filter that keeps 1% or 50% of the documents."""
    queries = evenly(plain_logs(bench.data)["MS MARCO"], 2000)
    with bench.built(Docindex, bench.corpus.with_buckets()) as ours:
        for percent in 1, 50:
            filtered = partial(ours.index.query, n=TOP, where=[f"bucket<{percent}"])
            times, unfiltered = warm([filtered, partial(ours.index.query, n=TOP)], queries)
            buckets = [hit.fields["bucket"] for query in queries[:50] for hit in filtered(query, details=True)]
            require(buckets and max(buckets) < percent, "every hit passes the filter")
            yield compared(
                f"`Index.query`, filter keeps {percent}%", times, "no filter", unfiltered, Bar(2, None, True)
            )


def churn(bench: Bench) -> Iterator[Result]:
    """Warm queries after 10,000 single adds and removals, beside a fresh build of the same documents."""
    gone = random.Random(0).sample([record["id"] for record in bench.corpus], CHANGES // 2)
    new = list(islice(bench.corpus.new_records(), CHANGES // 2))
    survivors = bench.corpus.changed(f"after-{CHANGES}-changes", set(gone), new)
    with bench.copied(Docindex) as worn, bench.built(Docindex, survivors) as fresh:
        for record, document_id in zip(new, gone, strict=True):
            worn.add(record)
            worn.index.remove([document_id])
        for log, queries in plain_logs(bench.data).items():
            times, theirs = warm([worn.search, fresh.search], queries)
            require(worn.search_many(queries) == fresh.search_many(queries), "hits equal those of a fresh build")
            yield compared(f"After {CHANGES:,} changes, {log}", times, "a fresh build", theirs, Bar(1.5, None, True))


def small(bench: Bench) -> Iterator[Result]:
    """Adding and querying 50 documents."""
    return _add_and_query(bench, bench.base.head(50), "50 documents")


def long(bench: Bench) -> Iterator[Result]:
    """Adding and querying the corpus as long documents, each made of 1,000 short ones."""
    # tantivy scores these whole and docindex by passage, so fewer hits agree. Chance would give 3%.
    return _add_and_query(bench, bench.base.joined(1000), "long documents", 0.25, Bar(1, 2))


def _add_and_query(bench: Bench, corpus: Corpus, label: str, share: float = 0.5, bar: Bar = NO_BAR) -> Iterator[Result]:
    times, _ = builds(bench, corpus, [Docindex, Tantivy], rounds=2)
    yield compared(f"`docindex add`, {label}", times[Docindex], "tantivy", times[Tantivy], bar)
    queries = evenly(plain_logs(bench.data)["MS MARCO"], 500)
    with bench.built(Docindex, corpus) as ours, bench.built(Tantivy, corpus) as peer:
        searches, with_ids, without = warm([ours.search, peer.search, peer.search_without_ids], queries, rounds=3)
        check(ours, peer, queries, share)
    yield compared(f"`Index.query`, warm, {label}", searches, "tantivy", with_ids)
    yield compared(f"`Index.query`, warm, {label}", searches, "tantivy without ids", without)
