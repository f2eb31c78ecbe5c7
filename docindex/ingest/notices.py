"""What is worth telling about the documents that pass: ids that repeat, and another language."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from docindex.analysis.analyzer import Analyzer
from docindex.analysis.languages import other_language
from docindex.documents import Batch
from docindex.formats.records.columns import listed

KEEP_ALL = "if ids start again in each file, sync all the files with --id ''"

_IDS_FOR_EXAMPLES = 100_000
_SAMPLE_SIZE, _SAMPLE_LENGTH = 200, 1500


class Notices:
    """Keeps eight bytes of each document."""

    def __init__(self) -> None:
        self._hashes: defaultdict[str, list[NDArray[np.int64]]] = defaultdict(list)
        self._first_ids: defaultdict[str, list[str]] = defaultdict(list)
        self._sample: list[str] = []
        self._count, self._stride = 0, 1

    def over(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self._hashes[batch.source].append(np.fromiter(map(hash, batch.ids), np.int64, len(batch)))
            if self._count < _IDS_FOR_EXAMPLES:
                self._first_ids[batch.source] += batch.ids
            self._take_sample(batch.texts)
            yield batch

    @property
    def sources(self) -> list[str]:
        return list(self._hashes)

    def repeats(self, shared: Container[str]) -> Iterator[str]:
        """`shared` names the sources that several record files go into."""
        for source, parts in self._hashes.items():
            hashes = np.sort(np.concatenate(parts))
            if len(repeated := hashes[1:][hashes[1:] == hashes[:-1]]):
                wanted = set(repeated.tolist())
                examples = list(dict.fromkeys(id_ for id_ in self._first_ids[source] if hash(id_) in wanted))[:5]
                records = "1 record repeats an id" if len(repeated) == 1 else f"{len(repeated):,} records repeat an id"
                such_as = f" ({listed(examples)})" if examples else ""
                advice = f"; {KEEP_ALL}" if source in shared else ""
                yield f'{records}{such_as} in source "{source}"; the last with each id was kept' + advice

    def language(self, analyzer: Analyzer) -> Iterator[str]:
        is_default = (analyzer.name, analyzer.language) == ("standard", "english")
        if is_default and (language := other_language(self._sample)):
            yield (
                f"Most of what was added seems to be {language.title()}, but the index stems English. "
                f"To find every form of a word, run: docindex reindex --language {language}"
            )

    def _take_sample(self, texts: list[str]) -> None:
        """Every n-th text, where n doubles whenever there are enough."""
        self._sample += [text[:_SAMPLE_LENGTH] for text in texts[-self._count % self._stride :: self._stride]]
        self._count += len(texts)
        while len(self._sample) > 2 * _SAMPLE_SIZE:
            self._sample, self._stride = self._sample[::2], 2 * self._stride
