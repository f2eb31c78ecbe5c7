"""Work that must follow the size of a commit, and not that of the index."""

from collections.abc import Iterator
from itertools import islice
from math import isclose

from benchmarks.bench import Bench
from benchmarks.engines.docindex import SOURCE, Docindex
from benchmarks.results import Bar, Result, compared, require
from benchmarks.timing import seconds
from docindex import Index

ROUNDS = 15


def similar_after_commit(bench: Bench) -> Iterator[Result]:
    """`Index.similar` just after one document was added, edited or removed, beside the same call when warm."""
    records = list(islice(bench.corpus, 4 * ROUNDS))
    asked, copied, edited, removed = (records[start::4] for start in range(4))
    with bench.copied(Docindex) as ours:
        changes = {
            "adding": lambda n: ours.add(copied[n] | {"id": f"copy-{n}"}),
            "editing": lambda n: ours.add(edited[n] | {"text": removed[n]["text"]}),
            "removing": lambda n: ours.index.remove([removed[n]["id"]], source=SOURCE),
        }
        for name, change in changes.items():
            after, warm = [], []
            for n, record in enumerate(asked):
                ours.index.similar(record["id"])
                change(n)
                after.append(seconds(ours.index.similar, record["id"]))
                warm.append(seconds(ours.index.similar, record["id"]))
            yield compared(f"`similar` after {name} a document", after, "itself, warm", warm, Bar(20, 3, at_most=True))
        with Index(ours.location) as fresh:
            for record in asked:
                pairs = zip(ours.index.similar(record["id"]), fresh.similar(record["id"]), strict=True)
                require(all(isclose(a.score, b.score, rel_tol=1e-6) for a, b in pairs), "scores are a new reader's")
