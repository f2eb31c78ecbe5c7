"""Which of a folder's files, and of the members of its archives and mailboxes, have to be extracted."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple, Self

import xxhash

from docindex.documents import Origin
from docindex.errors import InputError
from docindex.formats.archives import Member, is_container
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
                start, is_whole = read_start(whole_path := self._root + path)
                if path not in self._messages and is_container(path, start, partial(_open, whole_path)):
                    yield from self._members(path, reading)
                    continue
                is_read = is_whole and len(start) <= options.max_size
                file = self._file(
                    path, start if is_read else read_file(whole_path, options.max_size, options.ocr), reading
                )
            except (InputError, OSError) as error:
                self._ledger.refuse(self._origin(path), error)
            if file:
                yield file
            else:
                self._advance(FILE_WEIGHT)

    def _origin(self, path: str, digest: str | None = None) -> Origin:
        if message := self._messages.get(path):
            return self._ledger.origin(message.id, "file", digest, escape(path))
        return self._ledger.origin(escape(path), "file", digest)

    def _file(self, path: str, data: bytes, reading: Reading) -> File | None:
        message, options = self._messages.get(path), reading.options
        id_ = (
            path if not message and path in self._ledger.holdings.origins else clean_id(message.id if message else path)
        )
        allow_secrets = bool(options.include) and is_named_by(options.include, path)
        seed = reading.seed ^ allow_secrets
        if message and options.link:  # The link may have the file's name, which changes with its flags.
            seed ^= xxhash.xxh3_64_intdigest(os.fsencode(path))
        if self._ledger.is_known(id_, digest := _digest(data, seed)):
            if message and (stored := self._ledger.holdings.origins[id_]).path != escape(path):
                self._ledger.moved.append(stored._replace(path=escape(path)))
            return None
        folder, _, file_name = path.rpartition("/")
        folder, name = (message.folder, None) if message else (folder, file_name)
        origin = self._origin(path, digest)
        return File(name, folder, data, options, origin, allow_secrets, claimed_size(data), FILE_WEIGHT)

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
        allow_secrets = bool(options.include) and is_named_by(options.include, member.path)
        digest = container.given[id_] = _digest(data, reading.seed ^ allow_secrets)
        if ledger.is_known(id_, digest):
            return None
        origin, name = ledger.origin(id_, "file", digest, container.file.id), None if member.is_message else member.name
        return File(name, member.folder, data, options, origin, allow_secrets, claimed_size(data), 0)


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


def _digest(data: bytes, seed: int) -> str:
    return xxhash.xxh3_128_hexdigest(data, seed)[:24]


def is_named_by(patterns: list[str], path: str) -> bool:
    """Whether a pattern asks for this very file, and so for any secret in it. `*` and `*.md` do not."""
    name = path.rpartition("/")[2]
    names = {name, *(pattern for pattern in _SECRET_PATTERNS if name.endswith(pattern[1:]))}
    return any(
        pattern.rpartition("/")[2] in names and PurePosixPath("/", path).match(pattern.removeprefix("**/"))
        for pattern in patterns
    )
