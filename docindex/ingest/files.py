"""Which of a folder's files, and of the members of its archives and mailboxes, have to be extracted."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple, Self

import xxhash

from docindex.documents import Origin
from docindex.errors import InputError
from docindex.formats.archives import Member, is_container, may_be_container
from docindex.formats.containers import claimed_size
from docindex.formats.files import read_file, read_start
from docindex.formats.options import Options
from docindex.formats.values import clean_id, escape
from docindex.ingest.changes import sorted_json
from docindex.ingest.containers import Container
from docindex.ingest.extraction import FILE_WEIGHT, File, extractor_version
from docindex.ingest.inputs import Advance
from docindex.ingest.ledger import Ledger

_SECRET_PATTERNS = "*.env", "*.key", "*.pem"
"""These ask for secrets as plainly as a file's own name does."""


class Reading(NamedTuple):
    """How some files are read."""

    options: Options
    seed: int
    """A hash of the options and the extractor, since a file that is read in another way is another document."""
    leaves_out: Callable[[str], bool]
    """Whether `--include` and `--exclude` leave out the member with this path."""

    @classmethod
    def of(cls, options: Options, leaves_out: Callable[[str], bool]) -> Self:
        how = [options.fields, options.link, options.encoding, options.max_size, options.ocr and options.language]
        return cls(options, xxhash.xxh3_64_intdigest(sorted_json([extractor_version(), *how])), leaves_out)


class ChangedFiles:
    def __init__(self, root: str, messages: Mapping[str, Member], ledger: Ledger, advance: Advance) -> None:
        """`messages` are the files that are in a Maildir, by path."""
        self._root, self._messages, self._ledger, self._advance = root, messages, ledger, advance
        self.containers: dict[str, Container] = {}
        """By id, those that have been met."""

    def among(self, paths: Iterable[str], reading: Reading) -> Iterator[File]:
        options = reading.options
        for path in paths:
            file = None
            try:
                data, is_whole = read_start(self._root + path)
                if may_be_container(data) and self._is_container(path, data):
                    yield from self._members(path, reading)
                    continue
                if not is_whole or len(data) > options.max_size:
                    data = read_file(self._root + path, options.max_size, options.ocr)
                file = self._message(path, data, reading) if path in self._messages else self._file(path, data, reading)
            except (InputError, OSError) as error:
                self._ledger.refuse(self._origin(path), error)
            if file:
                yield file
            else:
                self._advance(FILE_WEIGHT)

    def _is_container(self, path: str, start: bytes) -> bool:
        return path not in self._messages and is_container(path, start, partial(_open, self._root + path))

    def _origin(self, path: str, digest: str | None = None) -> Origin:
        if message := self._messages.get(path):
            return self._ledger.origin(message.id, "file", digest, escape(path))
        return self._ledger.origin(escape(path), "file", digest)

    def _file(self, path: str, data: bytes, reading: Reading) -> File | None:
        ledger, options = self._ledger, reading.options
        id_ = path if path in ledger.holdings.origins else clean_id(path)
        digest, allow_secrets = _digest(data, reading, path)
        if ledger.is_known(id_, digest):
            return None
        (folder, _, name), origin = path.rpartition("/"), ledger.origin(id_, "file", digest)
        return File(name, folder, data, options, origin, allow_secrets, claimed_size(data), FILE_WEIGHT)

    def _message(self, path: str, data: bytes, reading: Reading) -> File | None:
        """A Maildir's file, whose name changes with its flags. It is read again for that only if it has a link."""
        message, ledger = self._messages[path], self._ledger
        digest, allow_secrets = _digest(data + os.fsencode(path) if reading.options.link else data, reading, path)
        if not ledger.is_known(clean_id(message.id), digest):
            origin = self._origin(path, digest)
            return File(None, message.folder, data, reading.options, origin, allow_secrets, len(data), FILE_WEIGHT)
        if (stored := ledger.holdings.origins[message.id]).path != escape(path):
            ledger.moved.append(stored._replace(path=escape(path)))
        return None

    def _members(self, path: str, reading: Reading) -> Iterator[File]:
        options, (folder, _, name), done = reading.options, path.rpartition("/"), 0
        seed = xxhash.xxh3_64_intdigest(sorted_json([options.include, options.exclude]), reading.seed)
        with _open(self._root + path) as stream:
            size = os.fstat(stream.fileno()).st_size
            container = Container(Member(clean_id(path), folder, name), self._ledger, size, options.max_size)
            self.containers[container.file.id] = container
            for count, member in enumerate(container.members(stream, seed)):
                if not reading.leaves_out(member.path) and (file := self._member(member, container, reading)):
                    yield file
                if not count % 100 and (now := FILE_WEIGHT * min(stream.tell(), size) // (size + 1)) > done:
                    self._advance(now - done)
                    done = now
        self._advance(FILE_WEIGHT - done)

    def _member(self, member: Member, container: Container, reading: Reading) -> File | None:
        ledger, options, id_, data = self._ledger, reading.options, escape(member.id), member.content
        container.given[id_] = None
        try:
            clean_id(id_)
            if isinstance(data, InputError):
                raise data
        except InputError as error:
            ledger.refuse(ledger.origin(id_, "file", None, container.file.id), error)
            return None
        digest, allow_secrets = _digest(data, reading, member.path)
        container.given[id_] = digest
        if ledger.is_known(id_, digest):
            return None
        origin, name = ledger.origin(id_, "file", digest, container.file.id), None if member.is_message else member.name
        return File(name, member.folder, data, options, origin, allow_secrets, claimed_size(data), 0)


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


def _digest(data: bytes, reading: Reading, path: str) -> tuple[str, bool]:
    """A hash of the file and of how it is read, and whether its secrets are to be read too."""
    allow_secrets = bool(include := reading.options.include) and is_named_by(include, path)
    return xxhash.xxh3_128_hexdigest(data, reading.seed ^ allow_secrets)[:24], allow_secrets


def is_named_by(patterns: list[str], path: str) -> bool:
    """Whether a pattern asks for this very file, and so for any secret in it. `*` and `*.md` do not."""
    name = path.rpartition("/")[2]
    names = {name, *(pattern for pattern in _SECRET_PATTERNS if name.endswith(pattern[1:]))}
    return any(
        pattern.rpartition("/")[2] in names and PurePosixPath("/", path).match(pattern.removeprefix("**/"))
        for pattern in patterns
    )
