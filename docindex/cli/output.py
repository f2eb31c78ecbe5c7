"""Results as text, JSON, CSV, ids or a workbook, on standard output or in a file."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from docindex.cli.options import open_index, option
from docindex.cli.terminal import escape_controls, notice, one_line, wants_colour
from docindex.errors import InputError
from docindex.index import Index, output_file
from docindex.phrasing import plural

Row = Mapping[str, Any]

_LINES_AT_ONCE = 1_000
_MAX_COLUMN_WIDTH = 100
"""A wider cell runs over, so that it does not pad every other row."""

_STYLE = re.compile(r"\x1b\[[\d;]*m")
_RAW_CONTROL = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # Those that JSON need not escape.
_NUMBER = re.compile(r"-?[\d,.]+%?|-")
_FORMATS = {".json": "json", ".txt": "text", ".xlsx": "xlsx"}
_OTHER_FORMATS = {".xls", ".ods", ".tsv", ".jsonl", ".parquet", ".gz", ".pdf", ".html", ".db"}


@dataclass(frozen=True)
class Output:
    """For a command with one result."""

    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False

    def show(self, value: object, lines: Iterable[str]) -> None:
        """Print the value as JSON, or else the lines. Text from documents in them must have gone through `one_line`."""
        if self.json:
            _print_bytes([_as_json(value)])
        else:
            print_lines(lines)


@dataclass
class ListOutput:
    """For a command whose result is a list."""

    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with a column for each field.")] = False
    ids: Annotated[bool, typer.Option("--ids", help="Print only ids, one a line.")] = False
    path: Annotated[Path | None, option("-o --output", "FILE", "Write to a file: .xlsx, .json, .txt, or else CSV.")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.json + self.csv + self.ids > 1:
            raise InputError("Choose one of --json, --csv and --ids.")
        if self.json + self.csv + self.ids and self.path and self.path.suffix.lower() == ".xlsx":
            raise InputError(f"{self.path} is to be a workbook, so leave out --{self.format}.")

    @contextmanager
    def open_index(self, db: str | None, *inputs: Path | None) -> Iterator[Index]:
        """Open the index, and refuse before any work a file that -o must not replace, such as one of `inputs`."""
        with open_index(db) as index:
            if self.path:
                read = ["/dev/stdin" if str(path) == "-" else path for path in inputs if path]
                self._file = output_file(index, self.path, read)
                if not (self.json or self.csv or self.ids) and (suffix := self.path.suffix.lower()) in _OTHER_FORMATS:
                    raise InputError(f"-o cannot write {suffix}. Use .csv, .xlsx, .json or .txt.")
            yield index

    @property
    def format(self) -> str:
        if self.json or self.csv or self.ids:
            return "json" if self.json else "csv" if self.csv else "ids"
        return _FORMATS.get(self.path.suffix.lower(), "csv") if self.path else "text"

    def show(
        self,
        rows: Sequence[Row],
        lines: Iterable[str],
        *,
        columns: Sequence[str],
        value: object = None,
        if_none: str = "",
    ) -> None:
        """Write `lines` as text, `rows` as a table or ids, and `value` or else `rows` as JSON.

        `columns` is the header of a table without rows, and its first is the id of rows that have no `id`.
        `if_none` is the notice that goes with text when there are no rows.
        """
        if self.format == "text" and if_none and not rows:
            notice(if_none)
        if self.format == "text" and not self.path:
            return print_lines(lines)
        chunks = self._encoded(rows, lines, columns, rows if value is None else value)
        if not self.path:
            return _print_bytes(chunks)
        with self._file.writing() as stream:
            stream.writelines(chunks)
        return notice(f"Wrote {plural(len(rows), 'row')} to {self.path}")

    def _encoded(
        self, rows: Sequence[Row], lines: Iterable[str], columns: Sequence[str], value: object
    ) -> Iterable[bytes]:
        if self.format == "json":
            return [_as_json(value)]
        if self.format == "xlsx":
            from docindex.cli.workbook import as_workbook

            return [as_workbook(rows, columns)]
        texts: Iterable[str]
        if self.format == "csv":
            from docindex.cli.spreadsheet import as_csv

            texts = as_csv(rows, columns, for_excel=self.path is not None)
            texts = texts if self.path or not sys.stdout.isatty() else map(escape_controls, texts)
        elif self.format == "ids":
            texts = ["".join([one_line(row["id" if "id" in row else columns[0]]) + "\n" for row in rows])]
        else:
            texts = ["".join([_STYLE.sub("", line) + "\n" for line in lines])]
        return (text.encode(errors="replace") for text in texts)


def as_rows(items: Sequence[Any], *, without: Iterable[str] = ()) -> list[dict[str, Any]]:
    """Dataclasses of one kind as dicts."""
    names = [field.name for field in fields(items[0]) if field.name not in without] if items else []
    return [{name: getattr(item, name) for name in names} for item in items]


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> Iterator[str]:
    """Lines of aligned columns, with numbers to the right. Control characters are spelt out."""
    columns = [_aligned(values, header[i : i + 1]) for i, values in enumerate(zip(*rows, strict=True))]
    lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
    if header and columns:
        yield typer.style(next(lines), dim=True)
    yield from lines


def print_lines(lines: Iterable[str]) -> None:
    lines = iter(lines)
    while some := list(islice(lines, _LINES_AT_ONCE)):
        text = "\n".join(some) + "\n"
        sys.stdout.write(text if wants_colour() else _STYLE.sub("", text))


def _aligned(values: Sequence[object], heading: Sequence[str]) -> list[str]:
    cells = ["" if value is None else f"{value:,}" if type(value) is int else one_line(value) for value in values]
    pad = str.rjust if all(map(_NUMBER.fullmatch, filter(None, set(cells)))) else str.ljust
    cells[:0] = map(one_line, heading)
    widths = list(map(_width, cells))
    widest = max([width for width in widths if width <= _MAX_COLUMN_WIDTH], default=0)
    return [pad(cell, widest - width + len(cell)) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _as_json(value: object) -> bytes:
    data = msgspec.json.encode(value, enc_hook=_plain)
    text = (msgspec.json.format(data) if sys.stdout.isatty() else data).decode()
    return _RAW_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode() + b"\n"


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.tolist()  # Else it is from numpy.


def _print_bytes(chunks: Iterable[bytes]) -> None:
    """JSON and CSV are UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunks)
