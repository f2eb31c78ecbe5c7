"""The entries of a tar archive that is read as a stream."""

import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Self

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.streams import rejoined

_DAMAGE = tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError
"""tarfile lets the plain errors out for a malformed extended header."""


def tar_entries(stream: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, Callable[[], IO[bytes]]]]:
    """Each entry, with a function that opens it if it is a file. It can be read until the next entry is taken."""
    with _reporting(partial(tarfile.open, fileobj=stream, mode="r|", tarinfo=_Entry, encoding="utf-8")) as archive:
        while entry := _reporting(archive.next):
            yield entry, partial(_open, archive, entry)
    while stream.read(BATCH_BYTES):  # A compressed stream's checksum comes last.
        pass


class _Entry(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """tarfile would take a damaged or missing header for the end, and the members after it would seem deleted."""
        try:
            entry = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(error) from None
        if entry.size < 0:
            raise tarfile.ReadError("a negative size")
        return entry


def _open(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    content = archive.extractfile(entry)
    assert content
    return rejoined(b"", partial(_reporting, content.read))


def _reporting(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"it is damaged ({error})") from None
