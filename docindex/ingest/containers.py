"""An archive or mailbox in a folder: which of its members are new, and which it has no longer.

A container's origin has a hash of the file, and one of its members' digests. While both match what is stored, the file
is not unpacked; and if an mbox has only grown, just its end is. The second hash makes that safe after any interruption.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import IO

import xxhash

from docindex.documents import Origin
from docindex.errors import InputError
from docindex.formats.allowance import Allowance, AllowanceError
from docindex.formats.archives import Member, Unpacker
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.mailboxes import is_between_messages, starts_with_message
from docindex.formats.problems import NO_TEXT
from docindex.formats.streams import first_bytes
from docindex.ingest.ledger import Ledger

_PEEK = 1024


class Container:
    def __init__(self, file: Member, ledger: Ledger, size: int, max_size: int) -> None:
        self.file, self._ledger, self._size, self._max_size = file, ledger, size, max_size
        self._text = Allowance(size, max_size)
        self._before = ledger.members_of(file.id)
        self.given: dict[str, str | None] = {}
        """The digest of each member that it gives now, by id. The caller adds those that `members` yields."""
        self.is_whole = False
        """Whether it was read to its end."""
        self._is_refused = False
        self._origin = ledger.origin(file.id, "container")

    def members(self, stream: IO[bytes], seed: int) -> Iterator[Member]:
        """Those that may have changed. `seed` is a hash of how they are read."""
        size, is_mbox = self._size, starts_with_message(stream.read(_PEEK))
        read_before = self._hash(stream, seed)
        if self._ledger.is_known(self.file.id, str(self._origin.digest)):  # It was past a limit.
            return
        is_known = read_before == size or (read_before and is_mbox and _was_appended_to(stream, read_before))
        try:
            for member in self._after(stream, read_before) if is_known else self._all(stream, is_mbox):
                yield member
                if self._is_refused:
                    return
        except InputError as error:
            return self._refuse(error)
        self.is_whole = True
        if not self.given:
            self._ledger.log(self.file.id).skip(NO_TEXT)

    def admits(self, text: str) -> bool:
        """Whether a member's text is within the limit for all. A mail's attachments show their size only when read."""
        try:
            self._text.take_bytes(len(text))
        except AllowanceError as error:
            self._refuse(error)
            return False
        return True

    def origin(self) -> Origin:
        """As it is to be stored, once all its members have been extracted."""
        skipped = self._ledger.skipped
        digests = {id_: skipped[id_].digest if id_ in skipped else digest for id_, digest in self.given.items()}
        return self._origin._replace(options_digest=_digest_of(digests) if self.is_whole else None)

    def lost(self) -> list[Origin]:
        """Its former members that it has no longer. Those of an inner archive that could not be read may be there."""
        missing = [self._before[id_] for id_ in self._before.keys() - self.given.keys()] if self.is_whole else []
        return [one for one in missing if self._ledger.unread.isdisjoint(_outer_ids(one.name, len(self.file.id)))]

    def _refuse(self, error: InputError) -> None:
        if not self._is_refused:
            self._ledger.refuse(self._origin, error)
        self._is_refused, self.is_whole = True, False

    def _unpacker(self) -> Unpacker:
        return Unpacker(self._max_size, Allowance(self._size, self._max_size), self._before)

    def _hash(self, stream: IO[bytes], seed: int) -> int:
        """Hashes the file. Returns its former size if those bytes are the same and their members are stored, or 0."""
        stored, hash_ = self._ledger.holdings.origins.get(self.file.id), xxhash.xxh3_128(seed=seed)
        known = stored.digest if stored and stored.kind == "container" else None
        size = self._size
        former_size = min(int(known.partition(":")[0]), size) if known else 0
        stream.seek(0)
        _feed(hash_.update, stream, former_size)
        is_same = known == f"{former_size}:{hash_.hexdigest()}"
        _feed(hash_.update, stream, size - former_size)
        self._origin = self._origin._replace(digest=f"{size}:{hash_.hexdigest()}")
        return former_size if stored and is_same and self._has_members_of(stored) else 0

    def _has_members_of(self, stored: Origin) -> bool:
        if self._ledger.job.is_own_place and any(one.from_elsewhere for one in self._before.values()):
            return False
        return stored.options_digest == _digest_of({id_: one.digest for id_, one in self._before.items()})

    def _after(self, stream: IO[bytes], start: int) -> Iterator[Member]:
        for id_, origin in self._before.items():
            self.given[id_] = origin.digest
            self._ledger.report_again(origin)
        stream.seek(start)
        yield from self._unpacker().appended_messages(self.file, first_bytes(stream, self._size - start))

    def _all(self, stream: IO[bytes], is_mbox: bool) -> Iterator[Member]:
        def unpacked() -> Iterator[Member]:
            stream.seek(0)
            whole = first_bytes(stream, self._size) if is_mbox else stream  # Mail may arrive while it is read.
            return self._unpacker().members(self.file, lambda: nullcontext(whole))

        for _ in () if is_mbox else unpacked():  # An archive that is past a limit raises before it gives anything.
            pass
        for member in unpacked():
            if member.id == self.file.id and isinstance(member.content, InputError):
                raise member.content
            yield member


def _was_appended_to(stream: IO[bytes], former_size: int) -> bool:
    stream.seek(former_size - 1)
    data = stream.read(_PEEK)
    return is_between_messages(data) or is_between_messages(data[1:])


def _feed(update: Callable[[bytes], None], stream: IO[bytes], size: int) -> None:
    while chunk := stream.read(min(size, BATCH_BYTES)):
        update(chunk)
        size -= len(chunk)


def _digest_of(digests: Mapping[str, str | None]) -> str:
    """It does not depend on their order."""
    return f"{sum([xxhash.xxh3_64_intdigest(f'{id_} {digest}'.encode()) for id_, digest in digests.items()]):x}"


def _outer_ids(id_: str, start: int) -> list[str]:
    """The ids that archives around this member could have, from that offset on."""
    return [id_[:at] for at in range(start + 1, len(id_)) if id_[at] == "#"]
