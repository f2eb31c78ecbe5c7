"""Talking to a person: notices, questions, progress bars and colour. No text from outside can control the terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from docindex.cli.windows import is_old_console

if TYPE_CHECKING:
    from rich.progress import Progress

# Control characters but tab and line feed, and those that reorder the text around them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PASSWORD = re.compile(r"(://[^\s:/]*:)\S+(?=@)|(password=)[^\s&]+", re.IGNORECASE)

_bars: list["Progress"] = []


def escape_controls(text: str) -> str:
    """The text with each control character spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: object) -> str:
    line = str(text)
    return line if line.isprintable() else escape_controls(" ".join(line.splitlines())).replace("\t", " ")


def styled(text: object, **style: Any) -> str:
    """One line, in a style of `typer.style` that `Output` takes away again unless it writes to a terminal."""
    return typer.style(one_line(text), **style)


def wants_colour() -> bool:
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return sys.stdout.isatty() and is_wanted and not is_old_console()


def notice(message: str) -> None:
    """Tell the person something that is not a result."""
    print(escape_controls(_PASSWORD.sub(r"\1\2***", message)), file=sys.stderr)


def confirmation(yes: bool) -> bool | Callable[[str], bool]:
    """What to pass as `confirm`: the answer if `--yes` gave it or nobody is there to ask, else a way to ask."""
    return _ask if not yes and sys.stdin.isatty() and sys.stderr.isatty() else yes


def _ask(question: str) -> bool:
    for bar in _bars:
        bar.stop()
    answer = typer.confirm(escape_controls(question if question.endswith("?") else f"{question} Go on?"), err=True)
    for bar in _bars:
        bar.start()
    return answer


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None] | None]:
    """What to pass as `progress`: on a terminal, a function of work done and work in all that draws a bar."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    task = bar.add_task(one_line(label), total=None)
    _bars.append(bar)
    try:
        with bar:
            yield lambda done, total: bar.update(task, completed=done, total=total)
    finally:
        _bars.remove(bar)
