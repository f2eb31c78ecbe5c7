"""Records from a grid of cells, as people lay one out: a title above the header, empty rows and columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from docindex.formats.columns import could_be_header
from docindex.formats.limits import BATCH_BYTES, BATCH_ROWS
from docindex.formats.options import Options
from docindex.formats.rows import Log, Record, Rows

Line = tuple[int, Sequence[Any]]
"""A row's number and its cells. Text is stripped, and an empty cell is the empty string."""

SAMPLE_LINES = 50
_CODE_FENCE = ["```"]
_TOTALS = frozenset(["Total", "TOTAL", "Totals", "Total:", "Grand Total", "Grand total"])


def find_header(sample: Sequence[Line], options: Options) -> int:
    """Its place among rows that are not empty. A title is much narrower than the table, and no header is below data."""
    widths = [sum(cell != "" for cell in cells) for _, cells in sample]
    widest = max(widths)
    wide = [row for row in range(widths.index(widest) + 1) if 2 * widths[row] > widest]
    named = [row for row in wide if could_be_header(sample[row][1], options)]
    return (named or wide)[0]


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].count("") < len(line[1]) and line[1] != _CODE_FENCE)


def table_rows(lines: Iterable[Line], unit: str, options: Options, log: Log) -> Iterator[Rows]:
    lines = filled(lines)
    if not (sample := list(islice(lines, SAMPLE_LINES))):
        return
    at = find_header(sample, options)
    if at:
        log.note(f"the header is {unit} {sample[at][0]}; what is above it was left out")
    header, names = sample[at][1], _names(sample[at][1])
    records: list[Record] = []
    numbers: list[int] = []
    size = 0
    for number, cells in chain(sample[at + 1 :], lines):
        if any(cells[len(names) :]):
            log.fail(f"{unit} {number}: it has {len(cells)} cells, and the header {len(names)}; is a quote missing?")
        elif _is_total(cells):
            log.note(f"{unit} {number} was left out, as a row of totals")
        elif cells != header:  # Files that were joined end to end repeat it.
            records.append({name: cell for name, cell in zip(names, cells, strict=False) if cell != ""})
            numbers.append(number)
            size += sum([len(cell) for cell in cells if type(cell) is str])
        if size >= BATCH_BYTES or len(records) >= BATCH_ROWS:
            yield Rows(records, numbers, unit, _in_use(names, header, records))
            records, numbers, size = [], [], 0
    yield Rows(records, numbers, unit, _in_use(names, header, records))


def _is_total(cells: Sequence[Any]) -> bool:
    has_gaps = cells[0] in _TOTALS and "" in cells
    return has_gaps and not any(character.isalpha() for cell in cells[1:] for character in str(cell))


def _names(header: Sequence[Any]) -> list[str]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        name = " ".join(str(cell).split()) or f"column {place}"
        while name in names:
            name = f"{name} {place}"
        names[name] = None
    return list(names)


def _in_use(names: list[str], header: Sequence[Any], records: list[Record]) -> list[str]:
    used = set(chain.from_iterable(records))
    return [name for name, cell in zip(names, header, strict=True) if cell != "" or name in used]
