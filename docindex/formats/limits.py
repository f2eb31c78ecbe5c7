"""How large things may be. Each limit is well above what people bring, and well below what a database refuses."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

MEGABYTE = 1 << 20

DEFAULT_MAX_SIZE = 256 * MEGABYTE
"""Of one document, after decompression."""

LARGEST_MAX_SIZE = 900_000_000
"""Both databases refuse a value of about 1 GB."""

MAX_EXPANSION = 200
"""How many times its own size a compressed file may hold. Text compresses some 4 times, and logs up to 50 times."""

SMALL_CONTENT = 32 * MEGABYTE
"""Any file may hold this much, however well it is compressed."""

MAX_MEMBERS = 100_000
"""Of one archive, with those of the archives in it. A mailbox's messages do not count."""

MAX_DEPTH = 8
"""Of archives and forwarded mails inside one another."""
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; unpack it to add it"

MAX_ID_BYTES = 2048
"""Leaves room for the source in a Postgres index key, which holds 2,692 bytes."""

MAX_NESTING = 64
"""Of lists and objects in a field."""

MAX_HTML_NESTING = 20_000
"""Parsing takes time as the square of the depth."""

MAX_CELL_LINES = 1_000_000
"""A quote in CSV that is open for longer is taken never to be closed."""

MAX_FAILURES = 100_000
"""Of records in one file, each of which is reported."""

BATCH_BYTES = MEGABYTE
BATCH_ROWS = 5000
"""Readers yield about this much at a time, which bounds their memory."""


def batched(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Consecutive items, in lists that end once they reach `BATCH_BYTES` or `BATCH_ROWS`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def describe_size(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB" if size >= MEGABYTE and size % MEGABYTE == 0 else f"{size:,} bytes"


def too_large(max_size: int) -> str:
    return f"larger than {describe_size(max_size)}; raise --max-size to add it"


def too_large_expanded(limit: int) -> str:
    return f"when expanded, {too_large(limit)}"


def expansion_limit(file_size: int, max_size: int) -> int:
    """How much a file of that size may hold. A user who gives `--max-size` has chosen a limit, and gets no other."""
    if max_size != DEFAULT_MAX_SIZE:
        return sys.maxsize
    return max(SMALL_CONTENT, MAX_EXPANSION * file_size // MEGABYTE * MEGABYTE)


def seconds_for(size: int) -> float:
    """How long the extraction of a file of that expanded size may take."""
    return 60 + 3 * size / MEGABYTE


def memory_for(size: int) -> int:
    """How much memory the extraction may take. A parsed tree is up to forty times the size of its markup."""
    return (2048 + 40 * (size // MEGABYTE)) * MEGABYTE
