"""Records from rows of cells, as people lay them out: a title above the header, empty rows and columns, totals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header
from docindex.formats.records.rows import Record, Rows, name_columns, text_size, to_rows
from docindex.formats.records.surveys import count_label_rows

Line = tuple[int, Sequence[Any]]
"""A row's number and its cells. Text is stripped, and an empty cell is the empty string."""

SAMPLE_LINES = 50
_CODE_FENCE = ["```"]
_TOTALS = frozenset(["Total", "TOTAL", "Totals", "Total:", "Grand Total", "Grand total"])


def find_header(sample: Sequence[Line], options: Options) -> int:
    """The header's index in the sample: the first wide row that names a text column, or else the first wide row."""
    widths = [sum(cell != "" for cell in cells) for _, cells in sample]
    widest = max(widths)
    wide = [row for row in range(widths.index(widest) + 1) if 2 * widths[row] > widest]
    # A survey's header may be narrow, with one question above many columns. It counts if it has the very name given.
    maybe = wide + [row for row in range(wide[0]) if options.text and widths[row] > 1]
    named = [row for row in maybe if could_be_header(sample[row][1], options)]
    return (named or wide)[0]


def non_empty(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].count("") < len(line[1]) and line[1] != _CODE_FENCE)


def table_rows(lines: Iterable[Line], options: Options, log: Log, unit: str, comma: bool = False) -> Iterator[Rows]:
    lines = non_empty(lines)
    if not (sample := list(islice(lines, SAMPLE_LINES))):
        return
    if at := find_header(sample, options):
        log.note(f"the header is {unit} {sample[at][0]}; what is above it was left out")
    header, body = sample[at][1], sample[at + 1 :]
    labels = [cells for _, cells in body[: count_label_rows(header, [cells for _, cells in body])]]
    for number, _ in body[: len(labels)]:
        log.note(f"{unit} {number} was left out, because it describes the columns")
    titles = [cell or label for cell, label in zip_longest(header, labels[0], fillvalue="")] if labels else header
    names, repeated = name_columns(" ".join(str(title).split()) for title in titles)
    headers = [header, *labels]  # Files that were joined end to end repeat them.

    def records() -> Iterator[tuple[int, Record, int]]:
        for number, cells in chain(body[len(labels) :], lines):
            if any(cells[len(names) :]):
                log.fail(
                    f"{unit} {number}: it has {len(cells)} cells, and the header {len(names)}; is a quote missing?"
                )
            elif _is_total(cells):
                log.note(f"{unit} {number} was left out, as a row of totals")
            elif cells not in headers:
                yield (
                    number,
                    {name: cell for name, cell in zip(names, cells, strict=False) if cell != ""},
                    text_size(cells),
                )

    # A workbook's cells count as untyped too, because numbers are often stored there as text.
    for rows in to_rows(records(), unit=unit, clean=True, untyped=True, decimal_comma=comma, repeated=repeated):
        used = set(chain.from_iterable(rows.records))
        rows.columns = [name for name, cell in zip(names, titles, strict=True) if cell != "" or name in used]
        yield rows


def _is_total(cells: Sequence[Any]) -> bool:
    has_gaps = cells[0] in _TOTALS and "" in cells
    return has_gaps and not any(character.isalpha() for cell in cells[1:] for character in str(cell))
