"""bm25s with its numba back end. It stores no text or positions and cannot be updated."""

from pathlib import Path
from typing import Self

import bm25s
import numpy as np
import Stemmer

from benchmarks.engines.base import TOP, Engine
from benchmarks.records import read_records

TOKENIZING = {"stemmer": Stemmer.Stemmer("english"), "stopwords": None, "show_progress": False}


class Bm25s(Engine):
    name = "bm25s"

    def load(self, corpus: str) -> None:
        records = list(read_records(Path(corpus)))
        model = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
        model.index(bm25s.tokenize([record["text"] for record in records], **TOKENIZING), show_progress=False)
        model.save(self.folder)
        np.save(self.folder / "ids.npy", [record["id"] for record in records])

    def __enter__(self) -> Self:
        self.model = bm25s.BM25.load(self.folder)
        self.ids = np.load(self.folder / "ids.npy").astype(object)
        return self

    def count(self) -> int:
        return self.model.scores["num_docs"]

    def search(self, query: str) -> list[str]:
        return self.search_many([query])[0]

    def search_many(self, queries: list[str]) -> list[list[str]]:
        tokens = bm25s.tokenize(queries, return_ids=False, **TOKENIZING)
        rows, _ = self.model.retrieve(tokens, k=TOP, n_threads=1, show_progress=False, backend_selection="numba")
        return self.ids[rows].tolist()
