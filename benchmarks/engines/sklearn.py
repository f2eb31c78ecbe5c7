"""What people write for themselves: scikit-learn's TfidfVectorizer and its matrix, in a pickle."""

import pickle
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.engines.base import TOP, Engine
from benchmarks.records import read_records


class PickledTfidf(Engine):
    name = "pickled TfidfVectorizer"

    def load(self, corpus: str) -> None:
        records = list(read_records(Path(corpus)))
        vectorizer = TfidfVectorizer(stop_words="english", dtype=np.float32)
        matrix = vectorizer.fit_transform(record["text"] for record in records)
        ids = [record["id"] for record in records]
        (self.folder / "tfidf.pickle").write_bytes(pickle.dumps((vectorizer, matrix, ids)))

    def __enter__(self) -> Self:
        self.vectorizer, self.matrix, self.ids = pickle.loads((self.folder / "tfidf.pickle").read_bytes())
        return self

    def count(self) -> int:
        return self.matrix.shape[0]

    def search(self, query: str) -> list[str]:
        return self._nearest(self.vectorizer.transform([query]), TOP)

    def open_and_search(self, query: str) -> list[str]:
        return self.__enter__().search(query)

    def open_and_find_similar(self, document_id: str) -> list[str]:
        self.__enter__()
        return self._nearest(self.matrix[self.ids.index(document_id)], TOP + 1)[1:]

    def _nearest(self, vector: csr_matrix, count: int) -> list[str]:
        scores = self.matrix @ vector.toarray().ravel()
        best = np.argpartition(-scores, count)[:count]
        return [self.ids[row] for row in best[np.argsort(-scores[best])] if scores[row] > 0]
