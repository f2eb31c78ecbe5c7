"""The hidden rows and columns of an OpenDocument sheet. As in XLSX, what is only filtered or folded is not hidden."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from docindex.formats.files.package import attribute, number

_MOST_COLUMNS = 16_384


def clear_hidden(sheet: Element) -> tuple[int, int]:
    """Empties the hidden cells. Returns how many hidden rows and columns had text."""
    rows = [row for row in _ungrouped(sheet, "row") if _is_collapsed(row) and row.find(".//p") is not None]
    for row in rows:
        row[:] = [cell for cell in row if number(attribute(cell, "number-rows-spanned")) > 1]  # It may be shown below.
    hidden, cleared = _hidden_columns(sheet), set[int]()
    for row in sheet.iter("table-row") if hidden else ():
        for columns, cell in _placed(row):
            spanned = range(columns.start, columns.start + number(attribute(cell, "number-columns-spanned")))
            if len(cell) and hidden.issuperset(columns) and all(map(hidden.__contains__, spanned)):
                cleared.update(columns)
                del cell[:]
    return len(rows), len(cleared)


def _hidden_columns(sheet: Element) -> set[int]:
    ungrouped = set(_ungrouped(sheet, "column"))
    placed = _placed(list(sheet.iter("table-column")))
    return {at for places, column in placed if column in ungrouped and _is_collapsed(column) for at in places}


def _ungrouped(sheet: Element, kind: str) -> Iterator[Element]:
    for holder in sheet, *sheet.findall(f"table-header-{kind}s"), *sheet.findall(f"table-{kind}s"):
        yield from holder.findall(f"table-{kind}")


def _placed(elements: Element | list[Element]) -> Iterator[tuple[range, Element]]:
    """Cells or columns, each with the numbers of the columns that it stands for."""
    start = 0
    for element in elements:
        stop = min(start + max(1, number(attribute(element, "number-columns-repeated"))), _MOST_COLUMNS)
        if start < stop:
            yield range(start, stop), element
        start = stop


def _is_collapsed(element: Element) -> bool:
    return attribute(element, "visibility") == "collapse"
