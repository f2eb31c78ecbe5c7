"""The entries of a tar archive that is read as a stream."""

import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Self

from docindex.formats.limits import BATCH_BYTES


def tar_entries(stream: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, Callable[[], Any]]]:
    """Each entry, with a function that opens it if it is a file. It can be read until the next entry is taken."""
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_Entry, encoding="utf-8") as archive:
        while entry := archive.next():
            yield entry, partial(archive.extractfile, entry)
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
