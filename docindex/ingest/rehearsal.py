"""What batches would change, without changing it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from docindex.documents import Batch
from docindex.engine.access import Access
from docindex.engine.loads import loads_of
from docindex.ingest.comparing import Change, compare


class Rehearsal:
    def __init__(self, access: Access) -> None:
        self._access = access
        self.counts: Counter[Change] = Counter()
        self.left_out = 0
        self._changed: defaultdict[str, dict[str, Change]] = defaultdict(dict)
        """In each source, the stored documents that some record changes, and what the last with that id does."""

    def needed(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches without the documents that would have no effect."""
        return filter(None, (self._needed(batch) for load, _ in loads_of(batches) for batch in load))

    def overwritten(self, source: str) -> int:
        return list(self._changed[source].values()).count(Change.TEXT)

    def _needed(self, batch: Batch) -> Batch:
        with self._access.reading() as snapshot:
            changes, stored = compare(snapshot.session, batch)
        changed, rows = self._changed[batch.source], []
        for row, (id_, change, digest) in enumerate(zip(batch.ids, changes, batch.digests, strict=True)):
            if change is not Change.NONE or id_ in changed or stored[id_].digest != digest:
                rows.append(row)
                if id_ in stored:
                    changed[id_] = change
        self.counts.update(changes)
        self.left_out += len(batch) - len(rows)
        return batch.take(rows)


def set_aside(batches: Iterable[Batch], file: IO[bytes]) -> Iterator[Batch]:
    """Read all the batches now, and give them back later. What is then added is just what was rehearsed."""
    for batch in batches:
        file.write(msgspec.json.encode(batch) + b"\n")
    file.seek(0)
    return map(msgspec.json.Decoder(Batch).decode, file)
