"""Whole processes, as someone at a terminal waits for them."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.engines.base import TOP
from benchmarks.engines.docindex import Docindex, DocindexOnPostgres
from benchmarks.proxy import CountingProxy
from benchmarks.query_logs import plain_logs
from benchmarks.results import Bar, Result, alone, compared, require
from benchmarks.timing import alternate, run, seconds

QUERY = "average temperature of the human body"
IMPORTS = [sys.executable, "-c", "import typer, numpy, sqlalchemy"]


def _processes(commands: list[list[str]], rounds: int) -> list[list[float]]:
    """The first round is not counted: it compiles bytecode and fills the page cache."""
    times = alternate({turn: partial(seconds, run, command) for turn, command in enumerate(commands)}, rounds + 1)
    return [samples[1:] for samples in times.values()]


def cold_query(bench: Bench) -> Iterator[Result]:
    """`docindex query`, beside importing its libraries and beside a pickled TfidfVectorizer."""
    from benchmarks.engines.sklearn import PickledTfidf

    ours, peer, work = bench.built(Docindex), bench.built(PickledTfidf), "`docindex query`, whole process"
    require(len(ours.json("query", QUERY)) == TOP, "the command finds hits")
    times, imports = _processes([ours.cli("query", QUERY), IMPORTS], rounds=9)
    yield compared(work, times, "its three imports", imports, Bar(1.15, 0.7, at_most=True))
    times, theirs = _processes([ours.cli("query", QUERY), peer.command("open_and_search", QUERY)], rounds=2)
    yield compared(work, times, peer.name, theirs)


def similar(bench: Bench) -> Iterator[Result]:
    """`docindex similar`, beside a pickled TfidfVectorizer."""
    from benchmarks.engines.sklearn import PickledTfidf

    ours, peer, document = bench.built(Docindex), bench.built(PickledTfidf), next(iter(bench.corpus))["id"]
    commands = [ours.cli("similar", document), peer.command("open_and_find_similar", document)]
    found, their_output = [hit["id"] for hit in ours.json("similar", document)], run(commands[1])
    require(any(repr(neighbour) in their_output for neighbour in found), "the two share a neighbour")
    times, theirs = _processes(commands, rounds=3)
    yield compared("`docindex similar`, whole process", times, peer.name, theirs, Bar(0.7, 2))


def round_trips(bench: Bench) -> Iterator[Result]:
    """Round trips to Postgres for one `docindex query`, after connecting: the most over several kinds of query."""
    url, counts = bench.built(DocindexOnPostgres).location, []
    for query in "body", QUERY, max(plain_logs(bench.data)["Cranfield"], key=len), '"human body" +heat':
        with CountingProxy(bench.postgres.port) as proxy:
            hits = DocindexOnPostgres(url.replace(f":{bench.postgres.port}/", f":{proxy.port}/")).json("query", query)
        require(hits and proxy.round_trips, f"{query!r} is answered through the proxy")
        counts.append(proxy.round_trips)
    yield alone("Round trips to Postgres for `docindex query`", max(counts), Bar(8, 4, at_most=True))


def duplicates(bench: Bench) -> Iterator[Result]:
    """`docindex duplicates`, beside the first `add`."""
    adding, _ = bench.build(Docindex, bench.corpus)
    groups: list[dict] = []
    finding = seconds(lambda: groups.extend(bench.built(Docindex).json("duplicates")))
    group_of = {document["id"]: number for number, group in enumerate(groups) for document in group["documents"]}
    first_with: dict[str, str] = {}
    for record in bench.corpus:
        twin = first_with.setdefault(record["text"], record["id"])
        if twin != record["id"] and any(map(str.isalpha, record["text"])):
            require(group_of.get(twin, -1) == group_of.get(record["id"]), f"{twin} and its copy are in one group")
    yield compared("`docindex duplicates`", [finding], "the first `add`", [adding], Bar(20, 3, at_most=True))
