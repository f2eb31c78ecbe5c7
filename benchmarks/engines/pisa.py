"""PISA, through pyterrier-pisa. It stores no text or positions and cannot be updated."""

import os
from pathlib import Path
from typing import Self

import pandas as pd
import pyterrier_pisa

from benchmarks.engines.base import TOP, Engine
from benchmarks.records import read_records

ALGORITHMS = ("maxscore", "block_max_maxscore", "block_max_wand")


class Pisa(Engine):
    name = "PISA"

    def load(self, corpus: str) -> None:
        index = pyterrier_pisa.PisaIndex(self.place, text_field="text", stops="none", threads=os.cpu_count())
        index.index({"docno": record["id"], "text": record["text"]} for record in read_records(Path(corpus)))
        self.__enter__()  # The first retriever compresses the postings.

    def __enter__(self) -> Self:
        self.index = pyterrier_pisa.PisaIndex(self.place, stops="none")
        settings = {"k1": 1.2, "b": 0.75, "num_results": TOP, "threads": 1}
        self.retrievers = {name: self.index.bm25(query_algorithm=name, **settings) for name in ALGORITHMS}
        return self

    def count(self) -> int:
        return self.index.num_docs()

    def search(self, query: str) -> list[str]:
        return list(self.retrieve(ALGORITHMS[0], [query])["docno"])

    def retrieve(self, algorithm: str, queries: list[str]) -> pd.DataFrame:
        return self.retrievers[algorithm](pd.DataFrame({"qid": map(str, range(len(queries))), "query": queries}))
