"""What a person at the search box waits for: snippets, prefixes, each keystroke, and the first query after a commit."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.bench import Bench
from benchmarks.corpora import Corpus
from benchmarks.engines.base import TOP
from benchmarks.engines.docindex import Docindex
from benchmarks.engines.tantivy import Tantivy, TantivyOfPairs
from benchmarks.query_logs import evenly, plain_logs, plain_words
from benchmarks.records import Record, read_records
from benchmarks.results import Bar, Result, alone, compared, duration, require
from benchmarks.rows.manuals import bookmarks_of, pdfs_in
from benchmarks.rows.querying import warm
from benchmarks.timing import seconds
from docindex import Index

HEADLINES_A_PARAGRAPH = 20


def snippets(bench: Bench) -> Iterator[Result]:
    """Queries with snippets, beside tantivy's snippet generator: the corpus, PDF manuals and Korean paragraphs."""
    yield _snippets(bench, "the corpus", bench.corpus, evenly(plain_logs(bench.data)["MS MARCO"], 500), Tantivy)
    titles = [plain_words(title) for path in pdfs_in(bench.manuals) for title, _ in bookmarks_of(path)]
    manuals = bench.base.derive("manuals", partial(_manuals, bench))
    yield _snippets(bench, "PDF manuals", manuals, evenly(list(filter(None, titles)), 10), Tantivy)
    headlines = [record["text"] for record in read_records(bench.data / "topics/klue-ynat-dev.jsonl")]
    paragraphs = bench.base.derive("korean", partial(_paragraphs, headlines))
    queries = [" ".join(plain_words(headline).split()[:3]) for headline in evenly(headlines, 200)]
    yield _snippets(bench, "Korean paragraphs", paragraphs, queries, TantivyOfPairs)


def typing(bench: Bench) -> Iterator[Result]:
    """`s*`, and each keystroke of a query as the page asks for it, beside a plain warm query."""
    queries = evenly(plain_logs(bench.data)["MS MARCO"], 500)
    typed = [query[:end] for query in queries[:20] for end in range(1, len(query) + 1) if query[end - 1] != " "]
    with bench.built(Docindex) as ours:
        [plain] = warm([ours.search], queries)
        yield alone("`s*`, the first time", seconds(ours.search, "s*"), show=duration)
        [star] = warm([ours.search], ["s*"])
        yield compared("`s*`, warm", star, "a plain query", plain, Bar(100, 20, at_most=True))
    with bench.built(Docindex) as ours:
        times = [seconds(_as_on_the_page, ours.index, text) for text in typed]
    yield compared("A keystroke, median", [median(times)], "a plain query", plain, Bar(100, 20, at_most=True))
    yield alone("A keystroke, the slowest", max(times), show=duration)


def after_commit(bench: Bench) -> Iterator[Result]:
    """A query just after a one-document commit, beside the same query again."""
    queries, first, again = evenly(plain_logs(bench.data)["MS MARCO"], 40), [], []
    with bench.copied(Docindex) as ours:
        ours.search_many(queries)
        for query, record in zip(queries, bench.corpus.new_records(), strict=False):
            ours.add(record)
            first.append(seconds(ours.search, query))
            again.append(seconds(ours.search, query))
    yield compared("`Index.query` after a commit", [median(first)], "warm", [median(again)], Bar(at_most=True))


def _as_on_the_page(index: Index, text: str) -> None:
    index.query(f"{text}*", TOP, details=True, count=True, suggest=True, fuzzy=True)


def _snippets(bench: Bench, label: str, corpus: Corpus, queries: list[str], kind: type[Tantivy]) -> Result:
    with bench.built(Docindex, corpus) as ours, bench.built(kind, corpus) as peer:
        times, theirs = warm([ours.snippets, peer.snippets], queries, rounds=3)
        for engine, mark in (ours, "**"), (peer, "<b>"):
            marked = sum(any(mark in snippet for snippet in engine.snippets(query)) for query in queries)
            require(marked > 0.8 * len(queries), f"{engine.name} marks matches: {marked} of {len(queries)}")
    return compared(f"A query with snippets, {label}", times, "tantivy", theirs, Bar(1.5, 3))


def _manuals(bench: Bench) -> Iterator[Record]:
    with Index(bench.scratch() / "docindex.db", create=True) as index:
        index.add_paths(bench.manuals, include="*.pdf")
        yield from ({"id": one.id, "source": "manuals", "text": one.text} for one in index.list(None, full=True))


def _paragraphs(headlines: list[str]) -> Iterator[Record]:
    for first in range(0, len(headlines), HEADLINES_A_PARAGRAPH):
        yield {"id": str(first), "source": "news", "text": ". ".join(headlines[first:][:HEADLINES_A_PARAGRAPH])}
