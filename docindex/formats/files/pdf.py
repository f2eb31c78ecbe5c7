"""The text, pages and headings of a PDF, which PDFium parses. Headings come from bookmarks, or else from type sizes."""

import ctypes
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from docindex.errors import InputError
from docindex.formats.files.content import LINE, PARAGRAPH, Content, ContentBuilder, clean_title
from docindex.formats.files.pdf_pages import annotations, has_picture, is_scan, read_scan
from docindex.formats.limits import too_large_expanded
from docindex.formats.problems import NoTextError, TooLargeError
from docindex.outline import Heading

_HYPHEN = "\ufffe"
"""What PDFium puts for a hyphen at the end of a line, and for the line break after it."""
_BROKEN_WORD = re.compile(rf"{_HYPHEN}(?<=[^\W\d_]{{2}}.)(?=[a-zß-ÿа-я]{{2}})")
_ENTRY = re.compile(r"\. ?\. ?\. ?\. ?\.|[^\d\s], \d+(?:[,–-] ?\d+)*+$")
"""A line of a table of contents or of an index: it has a row of dots, or ends in page numbers."""
_NUMBERING = re.compile(r"(?:[A-Z]?[\d.]+ *)?\W*")
_WORD = re.compile(r"[^\W_]+")
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")
_PARAGRAPH_SPACING = 1.15
"""Times the usual distance between lines."""
_HEADING_SIZE = 1.08
"""Times the usual size of type."""
_LONGEST_HEADING = 150


@dataclass(slots=True)
class _Line:
    text: str
    size: float
    """Of the type, in points."""
    y: float
    """The height of the baseline above the foot of the page."""
    spacing: float
    """The distance to the line before."""
    first: int = 0
    """The index of its first character in PDFium's text."""
    is_vertical: bool = False
    start: int = 0
    """The offset in the document's text."""


def from_pdf(data: bytes, max_size: int, ocr_language: str | None = None) -> Content:
    """Scanned pages are read in `ocr_language`. Without one, a note names them."""
    with _open(data) as document:
        document.init_forms()
        unread: list[int] = []
        pages = list(_read_pages(document, max_size, ocr_language, unread))
        content = _join(pages, document.get_metadata_value("Title"))._replace(notes=_about_scans(unread))
        if not content.text and b"%%EOF" not in data[-2048:]:
            raise InputError("it is damaged (the PDF is cut short)")
        headings = list(_bookmarked_headings(document, pages, content)) or _large_headings(pages, content.text)
    content.outline.headings = sorted(headings, key=lambda heading: heading.start)
    return content


def _open(data: bytes) -> Any:
    import pypdfium2 as pdfium

    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise NoTextError("encrypted") from None
        raise


def _about_scans(numbers: list[int]) -> tuple[str, ...]:
    if not numbers:
        return ()
    pages = f"page {numbers[0]} is a picture" if len(numbers) == 1 else f"{len(numbers):,} pages are pictures"
    return (f"{pages}; to read any text there, give --ocr",)


def _read_pages(document: Any, max_size: int, ocr_language: str | None, unread: list[int]) -> Iterator[list[_Line]]:
    """The numbers of scanned pages that are not read are added to `unread`."""
    size = 0
    for number, page in enumerate(document, 1):
        _widen_missing_glyphs(page.raw)
        lines = _in_reading_order(list(_lines(text_page := page.get_textpage())), page, text_page)
        if is_scan(page, own := [line.text for line in lines]):
            if ocr_language:
                lines += _paragraphs(read_scan(page, own, ocr_language))
            elif has_picture(page):
                unread.append(number)
        lines += _paragraphs(annotations(page))
        page.close()
        size += sum(len(line.text) for line in lines)
        if size > max_size:
            raise TooLargeError(too_large_expanded(max_size))
        yield lines


def _widen_missing_glyphs(holder: Any, is_form: bool = False) -> None:
    """Gives a stroke to text of no width, which PDFium would skip. Text has none if its font is not installed."""
    from pypdfium2 import raw

    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if is_form
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    left, right, other = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    for item in (get(holder, number) for number in range(count(holder))):
        if (kind := raw.FPDFPageObj_GetType(item)) == raw.FPDF_PAGEOBJ_FORM:
            _widen_missing_glyphs(item, is_form=True)
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_GetBounds(item, left, other, right, other)
            if right.value - left.value < 0.02:
                raw.FPDFTextObj_SetTextRenderMode(item, raw.FPDF_TEXTRENDERMODE_STROKE)
                raw.FPDFPageObj_SetStrokeWidth(item, 1)
                raw.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)  # Makes PDFium measure it again.


def _lines(text_page: Any) -> Iterator[_Line]:
    at, heights_before = 0, [math.inf]
    for raw in text_page.get_text_range(errors="replace").split("\r\n"):
        length = len(raw.encode("utf-16-le")) // 2  # PDFium counts in UTF-16.
        if text := raw.strip():
            first, last = at + len(raw) - len(raw.lstrip()), at + length - 1 - len(raw) + len(raw.rstrip())
            # Both ends are measured, because either may be a footnote's mark or a large initial.
            sizes, heights = zip(_measure(text_page, first), _measure(text_page, last), strict=True)
            spacing = min(abs(height - heights[0]) for height in heights_before)
            is_vertical = heights[0] - heights[1] > 2 * sizes[0] and bool(_EAST_ASIAN.search(text))
            text = _BROKEN_WORD.sub("", text).replace(_HYPHEN, "-")
            yield _Line(text, min(sizes), heights[0], spacing, first, is_vertical)
            heights_before = list(heights)
        at += length + 2


def _in_reading_order(lines: list[_Line], page: Any, text_page: Any) -> list[_Line]:
    """PDFium sorts vertical lines from the left. They are read from the right, in the order that they are drawn."""
    from pypdfium2 import raw

    if 2 * sum(line.is_vertical for line in lines) <= len(lines):
        return lines
    drawn = {ctypes.cast(one.raw, ctypes.c_void_p).value: place for place, one in enumerate(page.get_objects())}

    def place(line: _Line) -> int:
        holder = raw.FPDFText_GetTextObject(text_page, raw.FPDFText_GetCharIndexFromTextIndex(text_page, line.first))
        return drawn.get(ctypes.cast(holder, ctypes.c_void_p).value, len(drawn))

    return [replace(line, spacing=0 if row else math.inf) for row, line in enumerate(sorted(lines, key=place))]


def _measure(text_page: Any, text_index: int) -> tuple[float, float]:
    """The size of a character's type, and the height of its baseline."""
    from pypdfium2 import raw

    index = raw.FPDFText_GetCharIndexFromTextIndex(text_page.raw, text_index)
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text_page.raw, index, matrix)
    raw.FPDFText_GetCharOrigin(text_page.raw, index, x, y)
    return round(raw.FPDFText_GetFontSize(text_page.raw, index) * math.hypot(matrix.c, matrix.d), 1), y.value


def _paragraphs(texts: Iterable[str]) -> list[_Line]:
    """For text that has no size of type and no place on its page."""
    return [_Line(text, 0, 0, math.inf) for text in texts]


def _join(pages: list[list[_Line]], title: str) -> Content:
    """The pages' text in paragraphs. Each line is given its offset."""
    spacings = Counter(round(line.spacing) for lines in pages for line in lines if 1 < line.spacing < math.inf)
    widest = _PARAGRAPH_SPACING * max(sorted(spacings), key=spacings.__getitem__, default=0)
    builder = ContentBuilder()
    for number, lines in enumerate(pages, 1):
        builder.turn_to_page(number)
        entries = [row for row, line in enumerate(lines) if _ENTRY.search(line.text)]
        navigation = range(entries[0], entries[-1] + 1) if len(entries) > max(2, len(lines) / 3) else range(0)
        for row, line in enumerate(lines):
            separator = PARAGRAPH if line.spacing > widest else LINE
            line.start = builder.add(line.text, separator, is_navigation=row in navigation)
    return builder.build(title)


def _bookmarked_headings(document: Any, pages: list[list[_Line]], content: Content) -> Iterator[Heading]:
    for bookmark in document.get_toc():
        title, target = clean_title(bookmark.get_title()), bookmark.get_dest()
        page = target.get_index() if target else None
        if title and page is not None and page < len(pages):
            top = content.outline.pages[page]
            start, end = _locate(title, pages[page], _height_of(target), content.text) or (top, top)
            yield Heading(start, end, bookmark.level + 1, title)


def _height_of(target: Any) -> float | None:
    """How far up its page a bookmark leads, if it says."""
    from pypdfium2 import raw

    mode, view = target.get_view()
    heights = view[1:2] if mode == raw.PDFDEST_VIEW_XYZ else view[:1] if mode == raw.PDFDEST_VIEW_FITH else []
    return float(heights[0]) if heights and heights[0] else None


def _locate(title: str, lines: list[_Line], height: float | None, text: str) -> tuple[int, int] | None:
    """Where the title's words are on the page, with the section's number if one comes before them."""
    if not lines:
        return None
    words = r"[\W_]{0,9}".join(_WORD.findall(title)) or re.escape(title)
    pattern, starts = re.compile(rf"(?<![^\W\d_]){words}(?![^\W_])", re.IGNORECASE), [line.start for line in lines]
    candidates = []
    for match in pattern.finditer(text, starts[0], starts[-1] + len(lines[-1].text)):
        line = lines[bisect_right(starts, match.start()) - 1]
        starts_line = bool(_NUMBERING.fullmatch(text, line.start, match.start()))
        ends_line = not _WORD.search(text, match.end(), line.start + len(line.text))
        # The first line at or below the bookmark's target is best. Without one, a line of its own in large type is.
        nearness = (line.y > height + line.size, abs(line.y - height)) if height else ()
        rank = (*nearness, not starts_line, not ends_line, -line.size)
        candidates.append((rank, (line.start if starts_line else match.start(), match.end())))
    return min(candidates)[1] if candidates else None


def _large_headings(pages: list[list[_Line]], text: str) -> list[Heading]:
    """Short runs of lines in a type that is larger than most of the text's, and rare."""
    characters: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines if line.size):
        characters[line.size] += len(line.text)
    usual = max(characters, key=characters.__getitem__, default=0)
    large = [size for size in characters if size > _HEADING_SIZE * usual and 3 * characters[size] < characters[usual]]
    levels = {size: level for level, size in enumerate(sorted(large, reverse=True), 1)}
    headings = []
    for run in (list(run) for lines in pages for size, run in groupby(lines, lambda line: line.size) if size in levels):
        start, end = run[0].start, run[-1].start + len(run[-1].text)
        if end - start <= _LONGEST_HEADING and any(map(str.isalpha, text[start:end])):
            headings.append(Heading(start, end, levels[run[0].size], clean_title(text[start:end])))
    return headings
