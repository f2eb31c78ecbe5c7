"""Files' bytes to their content, several at once. This is the other work that `--jobs` and `--scheduler` spread."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import NamedTuple

from docindex.documents import Origin
from docindex.errors import InputError
from docindex.formats.files import Content, read_content
from docindex.formats.limits import MEGABYTE
from docindex.formats.options import Options
from docindex.workers import ordered_map

EXTRACTOR_VERSION = 4
"""Part of each file's digest. Raise it when files give other documents than before, and `sync` reads them again."""

_PARSERS = "chardet", "pypdfium2", "pyromark", "python-calamine", "selectolax", "xberg"

FILE_WEIGHT = 10_000
"""What a file counts for in progress, beside a byte of a record file."""

_MESSAGE = "message.eml"
_TASK_BYTES, _TASK_FILES = MEGABYTE // 2, 200
_WAITING_BYTES = 128 * MEGABYTE

Outcome = Content | InputError


class File(NamedTuple):
    """A file to extract. It carries its bytes, so that a worker needs no access to the folder."""

    name: str | None
    """None for a message in a mailbox."""
    folder: str
    data: bytes
    options: Options
    origin: Origin
    allow_secrets: bool
    size: int
    """What it claims to hold when expanded, which is about the most that its content can take."""
    weight: int
    """What it counts for in progress."""


def extractor_version() -> list[object]:
    """It changes with a new release of a parser too, since that may read what the old one could not."""
    return [EXTRACTOR_VERSION, *map(_version, _PARSERS)]


@cache
def _version(package: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None


def extract_all(files: Iterable[File], executor: Executor, jobs: int) -> Iterator[tuple[File, Outcome]]:
    """Each file, without its bytes, and its content or its error, in order. Only a few files are read ahead."""

    def share(task: list[File]) -> float:
        """How much of the room for waiting tasks, or for their content, this task takes."""
        return max(1 / (4 * jobs), sum([file.size for file in task]) / _WAITING_BYTES)

    for task, outcomes in ordered_map(executor, extract, _tasks(files), 1, share):
        yield from zip([File(file.name, file.folder, b"", *file[3:]) for file in task], outcomes, strict=True)


def extract(files: list[File]) -> list[Outcome]:
    return [_outcome(file) for file in files]


def _outcome(file: File) -> Outcome:
    try:
        return read_content(file.name or _MESSAGE, file.data, file.options, allow_secrets=file.allow_secrets)
    except InputError as error:
        return type(error)(str(error))  # Without its traceback, which holds the file.


def _tasks(files: Iterable[File]) -> Iterator[list[File]]:
    task, size = [], 0
    for file in files:
        task.append(file)
        size += file.size
        if size >= _TASK_BYTES or len(task) >= _TASK_FILES:
            yield task
            task, size = [], 0
    if task:
        yield task
