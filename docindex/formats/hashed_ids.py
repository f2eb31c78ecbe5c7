"""Ids for records that have none."""

from collections import Counter

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from docindex.formats.cells import typed
from docindex.formats.rows import Record

_canonical = msgspec.json.Encoder(order="sorted").encode


class HashedIds:
    """For one input. Two customers may write the same, so the second of equal records ends in `-2`, and so on."""

    def __init__(self, date_cells: list[str]) -> None:
        self._date_cells = date_cells
        """The columns that `--date` kept from being typed, which must not change an id."""
        self._runs: list[NDArray[np.uint64]] = []
        """Eight bytes of each hash so far, in sorted runs that at least halve in length."""

    def of(self, records: list[Record]) -> list[str]:
        ids = list(map(_hash, map(self._with_typed_dates, records) if self._date_cells else records))
        keys = np.array([int(id_[:16], 16) for id_ in ids], np.uint64)
        distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        earlier = self._count(distinct)
        copies: Counter[str] = Counter()
        for row in np.flatnonzero((earlier + counts > 1)[places]).tolist():
            copies[ids[row]] += 1
            if (copy := earlier[places[row]] + copies[ids[row]]) > 1:
                ids[row] += f"-{copy}"
        self._remember(keys)
        return ids

    def _with_typed_dates(self, record: Record) -> Record:
        return record | {name: typed(record[name]) for name in self._date_cells if type(record.get(name)) is str}

    def _count(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        counts = np.zeros(len(keys), np.int64)
        for run in self._runs:
            counts += run.searchsorted(keys, "right") - run.searchsorted(keys, "left")
        return counts

    def _remember(self, keys: NDArray[np.uint64]) -> None:
        while self._runs and len(self._runs[-1]) <= 2 * len(keys):
            keys = np.concatenate([self._runs.pop(), keys])
        self._runs.append(np.sort(keys))


def _hash(record: Record) -> str:
    """The same for any order and letter case of the columns, and for 4 and 4.0."""
    plain = {name.casefold(): int(v) if type(v) is float and v.is_integer() else v for name, v in record.items()}
    return xxhash.xxh3_128_hexdigest(_canonical(plain))[:20]
