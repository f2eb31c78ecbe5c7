"""What every reader of records yields, whatever the format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from docindex.errors import InputError
from docindex.formats.limits import batched
from docindex.formats.problems import Log

Record = dict[str, Any]


@dataclass(slots=True)
class Rows:
    """Consecutive records of one input. The consumer owns them, and may change them."""

    records: list[Record]
    numbers: Sequence[int]
    """Where each record is in the input, counted from 1 in `unit`s."""
    unit: str = "record"
    columns: list[str] = field(default_factory=list)
    """The header, if the format has one. A record lacks the keys of its empty cells."""
    clean: bool = False
    """Whether the values are known to be numbers, truth values and strings that can be stored."""
    untyped: bool = False
    """Whether numbers and dates are written as text, as in CSV."""
    decimal_comma: bool = False
    """Whether a comma in a number may be the decimal mark, as in a CSV file that is separated by semicolons."""
    repeated: dict[str, list[str]] = field(default_factory=dict)
    """For a name that the header has several times, the names that its later columns were given."""

    def apply(self, change: Callable[[Record], Record], log: Log) -> None:
        """Replace each record with `change(record)`, leaving out and logging those that it refuses."""
        records, numbers = [], []
        for record, number in zip(self.records, self.numbers, strict=True):
            try:
                records.append(change(record))
                numbers.append(number)
            except InputError as error:
                log.fail(f"{self.unit} {number}: {error}")
        self.records, self.numbers = records, numbers


def to_rows(records: Iterable[tuple[int, Record, int]], **attributes: Any) -> Iterator[Rows]:
    """Groups records, each given with its number and its size, into `Rows` with those attributes."""
    for group in batched(records, itemgetter(2)):
        yield Rows([record for _, record, _ in group], [number for number, _, _ in group], **attributes)


def name_columns(header: Iterable[object]) -> tuple[list[str], dict[str, list[str]]]:
    """A distinct name for each column, and which of them stand for a repeated one, as in `Rows.repeated`."""
    names: dict[str, None] = {}
    firsts: dict[str, str] = {}
    repeated: dict[str, list[str]] = {}
    for place, cell in enumerate(header, 1):
        name = given = str(cell) or f"column {place}"
        while name in names:
            name = f"{name} {place}"
        names[name] = None
        if firsts.setdefault(given, name) != name:
            repeated.setdefault(firsts[given], []).append(name)
    return list(names), repeated


def text_size(values: Iterable[object]) -> int:
    return sum([len(value) for value in values if type(value) is str])
