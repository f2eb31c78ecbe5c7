"""An Excel workbook as one document: each visible sheet's name, rows, comments and text boxes. calamine reads cells."""

import datetime
import io
from collections.abc import Iterator
from typing import Any

from docindex.formats.files.content import CELL, LINE, Content, ContentBuilder
from docindex.formats.files.flow import Flow
from docindex.formats.files.ooxml import TITLE_PART, PartReader
from docindex.formats.files.package import Package, attribute
from docindex.formats.problems import NoTextError

MAIN_PART = r"xl/workbook\.(xml|bin)"

_LISTING = "xl/workbook.xml"


def from_workbook(data: bytes, package: Package | None) -> Content:
    """A workbook of before 2007 has no package."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise NoTextError("encrypted") from None
    builder, notes, parts = ContentBuilder(), [], _parts_of_sheets(package) if package else {}
    for sheet in workbook.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            notes.append(hidden_sheet(sheet.name))
            continue
        rows = workbook.get_sheet_by_name(sheet.name).to_python() if sheet.typ == SheetTypeEnum.WorkSheet else []
        cells = LINE.join(filter(None, map(_line, rows)))
        remarks = list(_remarks(package, parts[sheet.name])) if package and sheet.name in parts else []
        if any(texts := [cells.strip(), *remarks]):
            builder.add_heading(sheet.name, 1)
            for text in texts:
                builder.add(text)
    return builder.build(package.title(TITLE_PART) if package else None, tuple(notes))


def hidden_sheet(name: str) -> str:
    return f'the hidden sheet "{name}" was left out'


def _line(row: list[Any]) -> str:
    return "" if row.count("") == len(row) else CELL.join([_shown(cell) for cell in row if cell != ""])


def _shown(value: Any) -> str:
    """The value as a cell of the general format shows it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds")
    return str(value).upper()


def _parts_of_sheets(package: Package) -> dict[str, str]:
    if _LISTING not in package:
        return {}
    parts, sheets = package.relations(_LISTING), package.tree(_LISTING).iter("sheet")
    return {sheet.get("name", ""): parts[id_][1] for sheet in sheets if (id_ := attribute(sheet, "id")) in parts}


def _remarks(package: Package, sheet: str) -> Iterator[str]:
    """What is drawn on the sheet, and its comments."""
    threads = list(package.related(sheet, "threadedComment"))
    for name in [*package.related(sheet, "drawing"), *package.related(sheet, "comments"), *threads]:
        tree = package.tree(name)
        # Each thread has a plain comment too, for old programs, whose author is "tc=" and the thread's id.
        copies = {str(at) for at, author in enumerate(tree.iter("author")) if (author.text or "").startswith("tc=")}
        comments = [comment for comment in tree.iter("comment") if comment.get("authorId") not in copies]
        PartReader(package, name).read(comments if tree.tag == "comments" else tree, flow := Flow())
        yield flow.text()
