"""Whether a search in real PDF manuals leads to the right page."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import pypdfium2

from benchmarks.bench import Bench
from benchmarks.results import Bar, Result, alone, require, score
from docindex import Index

SAMPLE = 1_000
TOP = 3


def bookmarks(bench: Bench) -> Iterator[Result]:
    """How often a bookmark's title finds its file and page in the top three, among the PDFs under --manuals."""
    files = pdfs_in(bench.manuals)
    marks = [(title, path, page) for path in files for title, page in bookmarks_of(path)]
    require(len(marks) >= SAMPLE, f"the PDFs under {bench.manuals} have {SAMPLE:,} bookmarks; give --manuals")
    marks = random.Random(0).sample(marks, SAMPLE)
    with Index(bench.scratch() / "docindex.db", create=True) as index:
        index.add_paths(bench.manuals, include="*.pdf")
        for rank in "cosine", "bm25":
            answers = index.query_many([title for title, _, _ in marks], TOP, rank=rank, plain=True, details=True)
            found = [
                (path, page) in [(bench.manuals / hit.id, hit.passage.page) for hit in hits]
                for (_, path, page), hits in zip(marks, answers, strict=True)
            ]
            work = f"Bookmarks found in {len(files)} PDFs, `{rank}`"
            yield alone(work, mean(found), Bar(0.6, 0.9), score)


def pdfs_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.pdf") if not path.is_symlink())


def bookmarks_of(path: Path) -> list[tuple[str, int]]:
    """Each title, and its page from 1."""
    with pypdfium2.PdfDocument(path) as pdf:
        targets = [(mark.get_title(), mark.get_dest()) for mark in pdf.get_toc()]
        pages = [(title, target.get_index()) for title, target in targets if target]
    return [(title, page + 1) for title, page in pages if page is not None]
