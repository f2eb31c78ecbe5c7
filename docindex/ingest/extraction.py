"""Files' bytes to their content, several at once. This is the other work that `--jobs` and `--scheduler` spread."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import NamedTuple

from docindex.errors import InputError
from docindex.formats.files import Content, read_content
from docindex.formats.limits import MEGABYTE
from docindex.formats.options import Options

_TASK_BYTES, _TASK_FILES = MEGABYTE // 2, 200
_WAITING_BYTES = 128 * MEGABYTE

Outcome = Content | InputError


class File(NamedTuple):
    """It carries its bytes, so that a worker needs no access to the folder."""

    path: str
    data: bytes
    options: Options
    digest: str


def extract_all(files: Iterable[File], executor: Executor, jobs: int) -> Iterator[tuple[File, Outcome]]:
    """In order, reading only a little ahead."""
    pending: deque[tuple[list[File], int, Future[list[Outcome]]]] = deque()

    def oldest() -> Iterator[tuple[File, Outcome]]:
        task, _, future = pending.popleft()
        return zip(task, future.result(), strict=True)

    try:
        for task, size in _tasks(files):
            pending.append((task, size, executor.submit(extract, task)))
            while len(pending) > 4 * jobs or sum(size for _, size, _ in pending) > _WAITING_BYTES:
                yield from oldest()
        while pending:
            yield from oldest()
    finally:
        for *_, future in pending:
            future.cancel()


def extract(files: list[File]) -> list[Outcome]:
    return [_outcome(file) for file in files]


def _outcome(file: File) -> Outcome:
    try:
        return read_content(file.path.rpartition("/")[2], file.data, file.options)
    except InputError as error:
        return type(error)(str(error))  # Without its traceback, which holds the file.


def _tasks(files: Iterable[File]) -> Iterator[tuple[list[File], int]]:
    task, size = [], 0
    for file in files:
        task.append(file)
        size += len(file.data)
        if size >= _TASK_BYTES or len(task) >= _TASK_FILES:
            yield task, size
            task, size = [], 0
    if task:
        yield task, size
