"""The hidden and merged cells of an OpenDocument sheet. As in XLSX, what is only filtered or folded is not hidden."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from docindex.formats.files.package import attribute, number

Span = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first and of the last cell that are merged, counted from 0."""

_MOST = {"columns": 1 << 14, "rows": 1 << 20}


def clear_hidden(sheet: Element) -> tuple[int, int]:
    """Empties the hidden cells. Returns how many hidden rows and columns had text."""
    rows = [row for row in _ungrouped(sheet, "row") if _is_collapsed(row) and row.find(".//p") is not None]
    for row in rows:
        row[:] = [cell for cell in row if number(attribute(cell, "number-rows-spanned")) > 1]  # It may be shown below.
    hidden, cleared = hidden_places(sheet, "column"), set[int]()
    for row in sheet.iter("table-row") if hidden else ():
        for columns, cell in _placed(row, "columns"):
            spanned = range(columns.start, columns.start + number(attribute(cell, "number-columns-spanned")))
            if len(cell) and hidden.issuperset(columns) and all(map(hidden.__contains__, spanned)):
                cleared.update(columns)
                del cell[:]
    return len(rows), len(cleared)


def hidden_places(sheet: Element, kind: str) -> set[int]:
    """The numbers, from 0, of each hidden "row" or "column"."""
    ungrouped, placed = set(_ungrouped(sheet, kind)), _placed(sheet.iter(f"table-{kind}"), f"{kind}s")
    return {at for places, one in placed if one in ungrouped and _is_collapsed(one) for at in places}


def merged_spans(sheet: Element) -> Iterator[Span]:
    for rows, row in _placed(sheet.iter("table-row"), "rows"):
        for columns, cell in _placed(row, "columns"):
            down, across = (
                max(1, number(attribute(cell, f"number-{kind}-spanned"))) - 1 for kind in ("rows", "columns")
            )
            if down or across:
                yield (rows[0], columns[0]), (rows[0] + down, columns[0] + across)


def _ungrouped(sheet: Element, kind: str) -> Iterator[Element]:
    for holder in sheet, *sheet.findall(f"table-header-{kind}s"), *sheet.findall(f"table-{kind}s"):
        yield from holder.findall(f"table-{kind}")


def _placed(elements: Iterable[Element], kind: str) -> Iterator[tuple[range, Element]]:
    """Each element with the numbers of the "rows" or "columns" that it stands for."""
    start = 0
    for element in elements:
        stop = min(start + max(1, number(attribute(element, f"number-{kind}-repeated"))), _MOST[kind])
        if start < stop:
            yield range(start, stop), element
        start = stop


def _is_collapsed(element: Element) -> bool:
    return attribute(element, "visibility") == "collapse"
