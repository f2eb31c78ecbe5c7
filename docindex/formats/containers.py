"""Compressed files, which may hold far more than their size shows."""

import gzip
import io
import zipfile
import zlib

from docindex.errors import InputError
from docindex.formats.decoding import NoTextError
from docindex.formats.limits import MEGABYTE, too_large

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0"
"""Starts the Office formats of before 2007, and later ones when they are encrypted."""

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_LARGEST_MANIFEST = 16 * MEGABYTE


def gunzip(data: bytes, max_size: int) -> bytes:
    parts, size = [], 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while size <= max_size and (part := file.read(MEGABYTE)):
                parts.append(part)
                size += len(part)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"it is damaged ({error})") from None
    if size > max_size:
        raise NoTextError(f"when expanded, {too_large(max_size)}")
    return b"".join(parts)


def expanded_size(data: bytes, max_size: int) -> int:
    """The size that the file claims for its content. Refuses one that is too large or encrypted."""
    if data.startswith(COMPOUND) and _ENCRYPTED_PACKAGE in data:
        raise NoTextError("encrypted")
    if not data.startswith(ZIP):
        return len(data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > max_size:
                raise NoTextError(f"when expanded, {too_large(max_size)}")
            if _is_encrypted(archive):
                raise NoTextError("encrypted")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"it is damaged ({error})") from None
    return size


def _is_encrypted(archive: zipfile.ZipFile) -> bool:
    if any(member.flag_bits & 1 for member in archive.infolist()):
        return True
    if "META-INF/manifest.xml" not in archive.namelist():  # Where OpenDocument says so.
        return False
    with archive.open("META-INF/manifest.xml") as manifest:
        return b"encryption-data" in manifest.read(_LARGEST_MANIFEST)
