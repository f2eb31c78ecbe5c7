"""`docindex serve` under load from 16 clients on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, takewhile
from urllib.parse import urlencode

from benchmarks.bench import Bench
from benchmarks.engines.base import TOP
from benchmarks.engines.docindex import Docindex
from benchmarks.engines.fts5 import Fts5, any_word
from benchmarks.query_logs import plain_logs
from benchmarks.results import Bar, Result, alone, compared, megabytes, require
from benchmarks.timing import alternate, resident_bytes
from tests.servers import HOST, PATIENCE_SECONDS, free_port

CLIENTS = 16
SOAK_SECONDS = 60
# Ordered by `rank`, FTS5 makes snippets for the rows that it returns and no others.
WITH_SNIPPETS = f"""
SELECT id, source, snippet FROM (
    SELECT rowid, snippet(documents_fts, 0, '**', '**', '…', 30) AS snippet FROM documents_fts(:query)
    ORDER BY rank LIMIT {TOP}
) AS best JOIN documents ON documents.rowid = best.rowid"""


def http(bench: Bench) -> Iterator[Result]:
    """Searches with snippets over HTTP, beside Datasette on FTS5."""
    queries = plain_logs(bench.data)["MS MARCO"]
    datasette = [sys.executable, "-m", "datasette", bench.built(Fts5).file, "--setting", "sql_time_limit_ms", 60_000]
    ours, cores = bench.built(Docindex).cli("serve"), os.cpu_count()
    with (
        _serving(ours) as (one, _),
        _serving([*ours, "--workers", cores]) as (many, _),
        _serving(datasette) as (theirs, _),
    ):
        loads = {port: list(map(_our_path, queries)) for port in (one, many)}
        loads[theirs] = list(map(_datasette_path, queries))
        for port, paths in loads.items():
            with closing(HTTPConnection(HOST, port)) as connection:
                hits = json.loads(_get(connection, paths[0]))
            require(len(hits) == TOP and all(hit["snippet"] for hit in hits), "every server gives hits with snippets")
        times = alternate({port: partial(_load, port, paths, 3) for port, paths in loads.items()}, rounds=4)
    works = {one: f"HTTP search with snippets, {CLIENTS} clients", many: f"The same, with --workers {cores}"}
    for port, work in works.items():
        yield compared(work, times[port][1:], "Datasette", times[theirs][1:], Bar(5, 20), _rate)


def http_soak(bench: Bench) -> Iterator[Result]:
    """The same load for a minute while another process adds documents. One failed request fails the row."""
    paths, engine = list(map(_our_path, plain_logs(bench.data)["MS MARCO"])), bench.copied(Docindex)
    with _serving(engine.cli("serve")) as (port, memory), engine, ThreadPoolExecutor(1) as pool:
        halves = pool.submit(lambda: [(_load(port, paths, SOAK_SECONDS / 2), memory()) for _ in range(2)])
        for record in bench.corpus.new_records():
            engine.add(record)
            if wait([halves], timeout=0.1).done:
                break
        (_, half_way), (pace, at_end) = halves.result()
    yield alone("HTTP search, with up to ten commits a second", pace, show=_rate)
    yield compared("Server memory after a minute", [at_end], "half-way", [half_way], Bar(1.2, None, True), megabytes)


def _our_path(query: str) -> str:
    return "/api/query?" + urlencode({"q": query, "n": TOP})


def _datasette_path(query: str) -> str:
    return "/fts5.json?" + urlencode({"sql": WITH_SNIPPETS, "query": any_word(query), "_shape": "array"})


def _rate(seconds_each: float) -> str:
    return f"{1 / seconds_each:,.0f}/s"


def _load(port: int, paths: list[str], seconds: float) -> float:
    """Seconds for each answer, while every client asks as fast as it is answered."""
    start = time.perf_counter()

    def client(number: int) -> int:
        with closing(HTTPConnection(HOST, port, timeout=PATIENCE_SECONDS)) as connection:
            share = takewhile(lambda _: time.perf_counter() < start + seconds, cycle(paths[number::CLIENTS]))
            return sum(1 for path in share if _get(connection, path))

    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = sum(clients.map(client, range(CLIENTS)))
    return (time.perf_counter() - start) / answers


def _get(connection: HTTPConnection, path: str) -> bytes:
    connection.request("GET", path)
    response = connection.getresponse()
    require(response.status == 200, f"{path} is answered: status {response.status}")
    return response.read()


@contextmanager
def _serving(command: list) -> Iterator[tuple[int, Callable[[], int]]]:
    """The port of a running server, and a gauge of its memory."""
    port, deadline = free_port(), time.monotonic() + PATIENCE_SECONDS
    arguments = list(map(str, [*command, "--host", HOST, "--port", port]))
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _listens(port):
                require(server.poll() is None and time.monotonic() < deadline, f"{arguments} starts")
                time.sleep(0.05)
            yield port, partial(resident_bytes, server.pid)
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
