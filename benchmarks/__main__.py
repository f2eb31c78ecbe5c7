"""Measure docindex beside its peers, and say which floors and targets hold. Exits with 1 if a floor does not."""

import argparse
import os
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.corpora import Corpus
from benchmarks.results import heading, line
from benchmarks.rows import (
    after_commit,
    commands,
    mail,
    manuals,
    meaning,
    other,
    quality,
    querying,
    reading,
    serving,
    themes,
    writing,
)
from benchmarks.timing import run

# Rows that time a build come first, so that the others can use what they built.
ROWS = {
    row.__name__.replace("_", "-"): row
    for rows in [
        [writing.add, writing.add_others, writing.add_postgres, writing.add_one, writing.sync, mail.mailbox],
        [querying.query, querying.query_fts5, querying.first_pass, querying.query_many, querying.operators],
        [querying.fuzzy, quality.fuzzy_ranking],
        [reading.snippets, reading.typing, reading.after_commit],
        [querying.filters, querying.churn, querying.query_postgres, querying.small, querying.long],
        [commands.round_trips, commands.cold_query, commands.similar, commands.duplicates],
        [after_commit.similar_after_commit],
        [themes.cluster, themes.neighbours, serving.http, serving.http_soak],
        [quality.ranking, quality.ranking_long, manuals.bookmarks, quality.clustering, other.other],
        [meaning.embed, meaning.vectors, meaning.million_vectors, meaning.hybrid_ranking],
    ]
    for row in rows
}
SCALED_ROWS = ["add", "add-one", "query", "cluster"]


def parse_arguments() -> argparse.Namespace:
    rows = "rows:\n" + "\n".join(f"  {name:16}{row.__doc__}" for name, row in ROWS.items())
    parser = argparse.ArgumentParser("python -m benchmarks", None, __doc__, rows, [], argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all, or with --scale {' '.join(SCALED_ROWS)}")
    parser.add_argument("--scale", type=int, default=1, help="repeat the corpus this many times")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where corpora and indexes are kept")
    parser.add_argument("--corpus", type=Path, help="a JSONL file of id, source and text; default: WORK/corpus.jsonl")
    parser.add_argument("--manuals", type=Path, default=Path("/usr/share"), help="a folder with PDF manuals")
    parser.add_argument(
        "--reuse", action="store_true", help="use docindex's indexes from an earlier run, as peers' are"
    )
    parser.add_argument("--markdown", action="store_true", help="print a Markdown table")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is named {', '.join(unknown)}; --help lists them")
    return arguments


def find_corpus(given: Path | None, work: Path, data: Path) -> Corpus:
    """Each corpus has its own folder, so that indexes of one are never taken for another's."""
    path = (given or work / "corpus.jsonl").resolve()
    if not given and not path.exists():
        run([sys.executable, data.parent / "tools/make-corpus", work])
    folder = work.resolve() / f"{path.stem}-{path.stat().st_size}"
    folder.mkdir(parents=True, exist_ok=True)
    return Corpus(path, folder)


def run_row(name: str, bench: Bench, markdown: bool) -> bool:
    """Print a row's results as they come, and return whether its floors held. A failure does not stop other rows."""
    held, start = True, time.monotonic()
    try:
        for result in ROWS[name](bench):
            print(line(result.cells, markdown), flush=True)
            held &= not result.floor_missed
    except Exception:
        traceback.print_exc()
        print(line([name, "FAILED"], markdown), flush=True)
        held = False
    print(f"[{name}: {time.monotonic() - start:.0f} s]", file=sys.stderr)
    return held


def main() -> None:
    arguments = parse_arguments()
    if not os.environ.get("DOCINDEX_DATA"):
        sys.exit("Skipped: DOCINDEX_DATA is not set. benchmarks/README.md says what that folder holds.")
    data = Path(os.environ["DOCINDEX_DATA"]).resolve()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    names = arguments.rows or (SCALED_ROWS if arguments.scale > 1 else list(ROWS))
    with ExitStack() as cleanup:
        corpus = find_corpus(arguments.corpus, arguments.work, data)
        bench = Bench(data, arguments.manuals.resolve(), corpus, arguments.scale, arguments.reuse, cleanup)
        print(f"{bench.corpus.size:,} documents, {os.cpu_count()} cores\n\n{heading(arguments.markdown)}", flush=True)
        missed = [name for name in names if not run_row(name, bench, arguments.markdown)]
    sys.exit(f"Floors missed or rows failed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
