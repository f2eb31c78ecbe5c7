"""What a page of a PDF shows beside its own text: comments, the entries in its form, and scanned text."""

import ctypes
import math
from collections.abc import Callable, Iterator
from typing import Any

from docindex.formats.files.content import LINE, PARAGRAPH
from docindex.formats.files.ocr import DOTS_PER_INCH, bounded_scale, read_picture

_POINTS_PER_INCH = 72
_FEWEST_PIXELS = 2200
"""In the height of a page."""
_LONGEST_STAMP = 100
"""In characters. A scanner or a court may print a line of real text on each scanned page."""


def annotations(page: Any) -> Iterator[str]:
    """The page's comments, and what is filled into its form."""
    from pypdfium2 import raw

    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        if not is_hidden and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            text = _entry(page, annotation) if kind == raw.FPDF_ANNOT_WIDGET else _value(annotation, b"Contents")
            yield from filter(None, [LINE.join(text.strip().splitlines())])
        raw.FPDFPage_CloseAnnot(annotation)


def _entry(page: Any, widget: Any) -> str:
    """What a field of a form shows. The value of a button or a tick is only a name, and a password is not shown."""
    from pypdfium2 import raw

    form = page.formenv
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # The document's form does not list the field.
        return "" if _value(widget, b"FT") == "Btn" else _value(widget, b"V")
    is_password = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    if is_password or kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return ""
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]
    labels = LINE.join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _value(annotation: Any, key: bytes) -> str:
    from pypdfium2 import raw

    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    """PDFium's functions give the size of a string, and write the string if they are given room for it."""
    value = (ctypes.c_ushort * (get(*arguments, None, 0) // 2))()
    get(*arguments, value, ctypes.sizeof(value))
    return bytes(value)[:-2].decode("utf-16-le", "replace")


def is_scan(page: Any, lines: list[str]) -> bool:
    """Whether the page shows something but has no text, or is one picture with no more text than a stamp."""
    from pypdfium2 import raw

    if not lines:
        return bool(raw.FPDFPage_CountObjects(page))
    is_stamped = sum(map(len, lines)) <= _LONGEST_STAMP and _scale_of_scan(page) is not None
    return is_stamped and not any(_is_invisible(text) for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))


def has_picture(page: Any) -> bool:
    return next(_pictures(page), None) is not None


def _scale_of_scan(page: Any) -> float | None:
    """If a picture covers most of the page, how many pixels it has to a point."""
    for picture in _pictures(page):
        left, bottom, right, top = picture.get_bounds()
        if (area := (right - left) * (top - bottom)) > math.prod(page.get_size()) / 2:
            return math.sqrt(math.prod(picture.get_px_size()) / area)
    return None


def _pictures(page: Any) -> Iterator[Any]:
    from pypdfium2 import raw

    yield from page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])


def _is_invisible(text: Any) -> bool:
    """Such text was put on a scan by an earlier OCR."""
    from pypdfium2 import raw

    return bool(raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def read_scan(page: Any, own_lines: list[str], language: str) -> list[str]:
    """The paragraphs that OCR finds on the page, without the lines that the page has as text."""
    width, height = page.get_size()
    # Some scanners make a point of each pixel, and a page a metre high. A picture with few pixels may be a backdrop.
    wanted = min(DOTS_PER_INCH / _POINTS_PER_INCH, max(_scale_of_scan(page) or math.inf, _FEWEST_PIXELS / height))
    scale = bounded_scale(width, height, wanted)
    picture = page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()
    lines = [line for line in read_picture(picture, language).split(LINE) if line not in own_lines]
    return [paragraph for paragraph in LINE.join(lines).split(PARAGRAPH) if paragraph.strip()]
