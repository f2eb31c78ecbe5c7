"""Documents to write, processes to write them, and what must hold afterwards."""

import multiprocessing
import random
from itertools import accumulate

from docindex import Document, Index

WORDS = [f"word{rank}" for rank in range(5000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PATIENCE_SECONDS = 120

# Each process is forked from one that has done the imports, so that the time goes to the work under test.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.stress.preload"])

Texts = dict[tuple[str, str], str]
"""The text of each document, by source and id."""


def prose(generator: random.Random, words: int = 30) -> str:
    return " ".join(generator.choices(WORDS, cum_weights=ZIPF, k=words))


def documents(texts: Texts) -> list[Document]:
    return [Document(id=id, text=text, source=source) for (source, id), text in texts.items()]


def stored(index: Index) -> Texts:
    return {(document.source, document.id): document.text for document in index.list(full=True)}


def assert_sound(index: Index) -> Texts:
    """`check` is clean, and queries find what the stored texts say they should. Returns those texts."""
    assert index.check().problems == []
    texts = stored(index)
    for word in "word5", "word500":
        found = {(hit.source, hit.id) for hit in index.query(word, n=len(texts) + 1, rank="cosine")}
        assert found == {key for key, text in texts.items() if word in text.split()}
    return texts
