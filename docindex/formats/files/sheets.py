"""What calamine does not tell about the sheets of a workbook: their number formats, and what they hide and merge.

The XML of XLSX is searched and not parsed, which would take several times as long as calamine takes to read it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from docindex.formats.files.number_formats import BUILT_IN, NumberFormat, number_format
from docindex.formats.files.open_sheets import Span, hidden_places, merged_spans
from docindex.formats.files.package import Package, attribute, number, parse_xml

Grid = list[list[Any]]

_LISTING = "xl/workbook.xml"
_OPEN_CONTENT = "content.xml"
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)""")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_FILTERED_ROWS = re.compile(rb"""autoFilter\s[^<>]*?ref=["'][A-Z]+(\d+):[A-Z]+(\d+)[^<>]*>\s*<(?:\w+:)?filterColumn""")
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_CELL_OF_STYLE = rb"""<(?:\w+:)?c(?=[^<>]*?\ss=["'](%b)["'])[^<>]*?\sr=["']([A-Z]{1,3})(\d+)"""


class Merge(NamedTuple):
    """Merged cells, by their places in the grid. The value is in the top left one."""

    rows: range
    columns: range


class Layouts:
    """Those of one workbook. Only those of XLSX have formats, and those of XLS and XLSB hide nothing."""

    def __init__(self, package: Package | None) -> None:
        self.package = package
        self.parts = _parts_of_sheets(package) if package and _LISTING in package else {}
        """By the sheet's name."""
        self.is_binary = not (package and (self.parts or _OPEN_CONTENT in package))

    @cached_property
    def open_sheets(self) -> dict[str, Element]:
        """By name, the sheets of an OpenDocument file. It is parsed only if it may hide or merge cells."""
        xml = self.package.read(_OPEN_CONTENT) if self.package and _OPEN_CONTENT in self.package else b""
        sheets = parse_xml(xml).iterfind("body/spreadsheet/table") if b"collapse" in xml or b"-spanned" in xml else ()
        return {attribute(sheet, "name"): sheet for sheet in sheets}

    @cached_property
    def formats(self) -> dict[bytes, NumberFormat]:
        """By the number of a cell's style."""
        if not (self.package and (name := next(self.package.related(_LISTING, "styles"), None))):
            return {}
        styles = self.package.tree(name)
        codes = BUILT_IN | {one.get("numFmtId", ""): one.get("formatCode", "") for one in styles.iterfind("numFmts/*")}
        used = (number_format(codes.get(style.get("numFmtId", ""), "")) for style in styles.iterfind("cellXfs/xf"))
        return {b"%d" % style: one for style, one in enumerate(used) if one}


class Sheet:
    """A worksheet's cells. Rows and columns are counted in its grid, which starts at the first that are used."""

    def __init__(self, workbook: Any, name: str, layouts: Layouts) -> None:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=layouts.is_binary)
        self.grid: Grid = cells.to_python()
        start: tuple[int, int] = cells.start or (0, 0)
        self.top, self._left = start
        self._cells, self._layouts, self._part = cells, layouts, layouts.parts.get(cells.name)
        self._xml = layouts.package.read(self._part) if layouts.package and self._part and self.grid else b""
        self._rows, self._columns = range(len(self.grid)), range(len(self.grid[0]) if self.grid else 0)
        hides = _HIDDEN.search(self._xml)
        self.hidden_rows = set(self._hidden_rows()) if hides else set()
        self.hidden_columns = set(self._hidden_columns()) if hides else set()
        if (tree := layouts.open_sheets.get(name)) is not None:
            self.hidden_rows = {row - self.top for row in hidden_places(tree, "row")}.intersection(self._rows)
            self.hidden_columns = {at - self._left for at in hidden_places(tree, "column")}.intersection(self._columns)

    @cached_property
    def merges(self) -> list[Merge]:
        top, left = self.top, self._left
        merges = (
            Merge(self._rows[row - top : last_row - top + 1], self._columns[column - left : last - left + 1])
            for (row, column), (last_row, last) in self._spans()
            if top <= row <= last_row and left <= column <= last
        )
        return [merge for merge in merges if merge.rows and merge.columns]

    def apply_formats(self, only_codes: bool = False) -> None:
        """Replaces each number that has a format with the text that is shown."""
        formats = {style: one for style, one in self._layouts.formats.items() if one.is_code or not only_codes}
        for style, letters, digits in re.findall(_CELL_OF_STYLE % b"|".join(formats), self._xml) if formats else ():
            row, column = int(digits) - 1 - self.top, _column(letters) - self._left
            if row in self._rows and column in self._columns and type(value := self.grid[row][column]) in (int, float):
                self.grid[row][column] = formats[style].show(value)

    def about_formulas(self) -> list[str]:
        """A library that writes a formula leaves it to Excel to work out. Only a formula of text may give nothing."""
        cells = (
            self._xml[self._xml.rfind(b"<c ", 0, end.start()) : end.start()] for end in _NO_RESULT.finditer(self._xml)
        )
        if all(b't="str"' in cell for cell in cells):
            return []
        return [
            f'formulas in sheet "{self._cells.name}" have no saved result; save the file in Excel to have them read'
        ]

    def clear_hidden(self) -> list[str]:
        """Empties the hidden cells. Returns a note if one had a value."""
        if not (self.hidden_rows or self.hidden_columns):
            return []
        self.merges = list(map(self._from_first_shown, self.merges))
        rows = sum(self.grid[row].count("") < len(self._columns) for row in self.hidden_rows)
        for row in self.hidden_rows:
            self.grid[row] = [""] * len(self._columns)
        columns = sum(any(cells[column] != "" for cells in self.grid) for column in self.hidden_columns)
        for cells in self.grid:
            for column in self.hidden_columns:
                cells[column] = ""
        return hidden_cells(self._cells.name, rows, columns)

    def is_hidden(self, reference: str) -> bool:
        """Whether the cell, such as `B7`, is in a hidden row or column."""
        if not (place := re.fullmatch(rb"([A-Z]{1,3})(\d{1,7})", reference.encode())):
            return False
        return int(place[2]) - 1 - self.top in self.hidden_rows or _column(place[1]) - self._left in self.hidden_columns

    def _spans(self) -> Iterable[Span]:
        """calamine would parse all of an XLSX sheet again for them, and has none for OpenDocument."""
        if self._layouts.is_binary:
            return self._cells.merged_cell_ranges or ()
        if (tree := self._layouts.open_sheets.get(self._cells.name)) is not None:
            return merged_spans(tree)
        return (
            ((int(top) - 1, _column(left)), (int(bottom) - 1, _column(right)))
            for left, top, right, bottom in _MERGED.findall(self._xml)
        )

    def _from_first_shown(self, merge: Merge) -> Merge:
        """A merged cell shows its value for as long as any part of it is shown."""
        row = next((row for row in merge.rows if row not in self.hidden_rows), merge.rows[0])
        column = next((column for column in merge.columns if column not in self.hidden_columns), merge.columns[0])
        first = self.grid[merge.rows[0]]
        value, first[merge.columns[0]] = first[merge.columns[0]], ""
        self.grid[row][column] = value
        return Merge(range(row, merge.rows.stop), range(column, merge.columns.stop))

    def _hidden_rows(self) -> Iterator[int]:
        filtered, row = self._filtered_rows(), 0
        for attributes in self._tags(b"row"):
            row = number(attributes.get(b"r", b"").decode(), row + 1)
            if _is_hidden(attributes) and row - 1 - self.top in self._rows and not any(row in one for one in filtered):
                yield row - 1 - self.top

    def _filtered_rows(self) -> list[range]:
        """A filter is one view of rows that all belong to the table, so what it hides is read."""
        package, part = self._layouts.package, self._part
        tables = map(package.read, package.related(part, "table")) if package and part else ()
        spans = (span for xml in (self._xml, *tables) for span in _FILTERED_ROWS.findall(xml))
        return [range(int(first), int(last) + 1) for first, last in spans]

    def _hidden_columns(self) -> Iterator[int]:
        for attributes in filter(_is_hidden, self._tags(b"col")):
            first, last = (number(attributes.get(end, b"").decode()) - self._left for end in (b"min", b"max"))
            yield from self._columns[max(0, first - 1) : max(0, last)]

    def _tags(self, name: bytes) -> Iterator[dict[bytes, bytes]]:
        return (dict(_ATTRIBUTE.findall(tag)) for tag in re.findall(rb"<(?:\w+:)?%b\b([^<>]*)" % name, self._xml))


def hidden_sheet(name: str) -> str:
    return f'the hidden sheet "{name}" was left out'


def hidden_cells(sheet: str, rows: int, columns: int) -> list[str]:
    counts = [f"{n:,} hidden {kind}{'s' * (n > 1)}" for kind, n in (("row", rows), ("column", columns)) if n]
    return [f'sheet "{sheet}" was read without {" and ".join(counts)}'] if counts else []


def _is_hidden(attributes: dict[bytes, bytes]) -> bool:
    """A group that is folded shows a button that opens it, so it is read."""
    return attributes.get(b"hidden") in (b"1", b"true") and attributes.get(b"outlineLevel", b"0") == b"0"


@lru_cache(1024)
def _column(letters: bytes) -> int:
    return reduce(lambda before, letter: 26 * before + letter - ord("A") + 1, letters, 0) - 1


def _parts_of_sheets(package: Package) -> dict[str, str]:
    parts, sheets = package.relations(_LISTING), package.tree(_LISTING).iter("sheet")
    return {sheet.get("name", ""): parts[id_][1] for sheet in sheets if (id_ := attribute(sheet, "id")) in parts}
