"""An Excel workbook as one document: each visible sheet's name, rows, comments and text boxes. calamine reads cells."""

import datetime
import io
from collections.abc import Iterator
from typing import Any

from docindex.formats.files.content import CELL, LINE, Content, ContentBuilder
from docindex.formats.files.flow import Flow
from docindex.formats.files.number_formats import general
from docindex.formats.files.ooxml import TITLE_PART, PartReader
from docindex.formats.files.package import Package
from docindex.formats.files.sheets import Layouts, Sheet, hidden_sheet
from docindex.formats.problems import NoTextError

MAIN_PART = r"xl/workbook\.(xml|bin)"


def from_workbook(data: bytes, package: Package | None) -> Content:
    """A workbook of before 2007 has no package."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise NoTextError("encrypted") from None
    builder, notes, layouts = ContentBuilder(), [], Layouts(package)
    for entry in workbook.sheets_metadata:
        if entry.visible != SheetVisibleEnum.Visible:
            notes.append(hidden_sheet(entry.name))
            continue
        sheet = Sheet(workbook, entry.name, layouts) if entry.typ == SheetTypeEnum.WorkSheet else None
        if sheet:
            sheet.apply_formats()
            notes += sheet.clear_hidden() + sheet.about_formulas()
        cells = LINE.join(filter(None, map(_line, sheet.grid))) if sheet else ""
        part = layouts.parts.get(entry.name)
        if any(texts := [cells.strip(), *(_remarks(package, part, sheet) if package and part else ())]):
            builder.add_heading(entry.name, 1)
            for text in texts:
                builder.add(text)
    return builder.build(package.title(TITLE_PART) if package else None, tuple(notes))


def _line(row: list[Any]) -> str:
    return "" if row.count("") == len(row) else CELL.join([_shown(cell) for cell in row if cell != ""])


def _shown(value: Any) -> str:
    """The value as a cell of the general format shows it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return general(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).upper()


def _remarks(package: Package, part: str, sheet: Sheet | None) -> Iterator[str]:
    """What is drawn on the sheet, and the comments on the cells that it shows."""
    threads = list(package.related(part, "threadedComment"))
    for name in [*package.related(part, "drawing"), *package.related(part, "comments"), *threads]:
        tree = package.tree(name)
        # Each thread has a plain comment too, for old programs, whose author is "tc=" and the thread's id.
        copies = {str(at) for at, author in enumerate(tree.iter("author")) if (author.text or "").startswith("tc=")}
        comments = [comment for comment in tree.iter("comment") if comment.get("authorId") not in copies]
        remarks = comments if tree.tag == "comments" else list(tree)
        shown = (one for one in remarks if not (sheet and sheet.is_hidden(one.get("ref", ""))))
        PartReader(package, name).read(shown, flow := Flow())
        yield flow.text()
