"""A stored document's digest says what it was read from, so that `sync` removes only what it has reason to."""

import os

import msgspec
import xxhash

from docindex.formats.files import split_name
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.options import Options

_IN_FOLDER, _IN_NAMED_FILE = "#", "@"
_FROM_ELSEWHERE = "!"
"""Ends the digest of a document that came through `--source`, and that the source's own folder has not had."""


def of_file(data: bytes, seed: int) -> str:
    return xxhash.xxh3_128_hexdigest(data, seed)[:24]


def of_record_file(path: str, options: Options) -> str:
    digest = xxhash.xxh3_128(msgspec.json.encode(options, order="sorted"))
    with open(path, "rb") as file:
        while chunk := file.read(BATCH_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def seed_of(options: Options) -> int:
    """A file read with other options is another document."""
    return xxhash.xxh3_64_intdigest(
        msgspec.json.encode([options.fields, options.link, options.encoding], order="sorted")
    )


def of_record_in_folder(file_id: str) -> str:
    """Its id is its file's, then `#`, then its own. Either part may hold `#` too."""
    return f"{_IN_FOLDER}{len(file_id)}"


def of_record_in_file(path: str, source: str) -> str | None:
    """Nothing for the file that the source is named after, which spares the usual case a value in every row."""
    name = os.path.basename(path)
    return None if split_name(name)[0] == source else _IN_NAMED_FILE + xxhash.xxh32_hexdigest(os.fsencode(name))


def marked(digest: str, is_own_place: bool, stored: str | None) -> str:
    """The digest to store in place of `stored`."""
    return digest if is_own_place or (stored and not is_from_elsewhere(stored)) else digest + _FROM_ELSEWHERE


def is_from_elsewhere(digest: str | None) -> bool:
    return digest is None or digest.endswith(_FROM_ELSEWHERE)


def is_of_named_file(digest: str | None) -> bool:
    return digest is not None and digest.startswith(_IN_NAMED_FILE)


def file_id_of(id_: str, digest: str | None) -> str:
    """The file that a folder's document was read from."""
    return id_[: int(digest[1:].rstrip(_FROM_ELSEWHERE))] if digest and digest.startswith(_IN_FOLDER) else id_
