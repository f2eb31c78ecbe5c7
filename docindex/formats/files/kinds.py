"""Which extractor reads a file. Its content decides where that shows the format, and otherwise its suffix does."""

import re
from collections.abc import Callable

from docindex.errors import InputError
from docindex.formats.containers import COMPOUND, ZIP, expanded_size
from docindex.formats.files import epub, open_document, slides, word, workbook
from docindex.formats.files.content import Content
from docindex.formats.files.front_matter import with_front_matter
from docindex.formats.files.html import from_html
from docindex.formats.files.markdown import from_markdown, from_mdx
from docindex.formats.files.notebook import from_notebook
from docindex.formats.files.ocr import GIVE_OCR, from_image
from docindex.formats.files.office import from_office
from docindex.formats.files.package import Package
from docindex.formats.files.pdf import from_pdf
from docindex.formats.files.plain import SUBTITLES_START, from_json, from_subtitles, plain_text
from docindex.formats.files.rst import from_rst
from docindex.formats.files.rtf import from_rtf
from docindex.formats.files.xml import from_xml
from docindex.formats.isolation import in_process, isolated
from docindex.formats.limits import too_large_expanded
from docindex.formats.options import Options
from docindex.formats.problems import NoTextError, TooLargeError

IMAGE = "image"
NEEDS_OCR = f"binary picture; {GIVE_OCR}"

Extractor = Callable[[str], Content]

_OLD_SUFFIXES = (
    dict.fromkeys([".doc", ".dot", ".docx", ".docm", ".dotx", ".rtf"], ".doc")
    | dict.fromkeys([".ppt", ".pps", ".pptx", ".pptm", ".ppsx", ".potx"], ".ppt")
    | dict.fromkeys([".xls", ".xlsx", ".xlsm", ".xlsb", ".xltx"], ".xls")
)
"""What a file of Office with each suffix is, if it has the container of before 2007."""
_NEVER_TEXT = {".pdf", ".epub", ".odt", ".ott", ".ods", ".odp", ".odg", *(one for one in _OLD_SUFFIXES if len(one) > 4)}
_DOCUMENTS = {*_NEVER_TEXT, *_OLD_SUFFIXES}
_SIGNATURE = re.compile(
    rb"(?P<pdf>%PDF-)|(?P<rtf>(?:\xef\xbb\xbf)?\s{0,9}\{\\rtf)"
    rb"|(?P<package>PK\x03\x04.{26}(?:mimetype|\[Content_Types\]|_rels/|docProps/|word/|xl/|ppt/))"
    rb"|(?P<image>\x89PNG.{8}IHDR|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}.{4}[(l|]\0{3}"
    rb"|\0{3}\x0cjP  )",
    re.DOTALL,
)
_KINDS = {"pdf": ".pdf", "rtf": ".rtf", "package": "package", "image": IMAGE}

_DEFAULT_TITLES = {"PowerPoint Presentation", "Slide 1", "Word Document", "Untitled", "untitled", "Untitled document"}
"""What programs put where nobody gave a title."""

_MARKUP: dict[str, Extractor] = {
    **dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], from_html),
    **dict.fromkeys([".xml", ".rss", ".atom", ".svg"], from_xml),
    **dict.fromkeys([".md", ".markdown", ".mdown", ".mkd", ".qmd", ".rmd"], from_markdown),
    **dict.fromkeys([".fodt", ".fods", ".fodp"], open_document.from_flat_open_document),
    **dict.fromkeys([".json", ".jsonc", ".json5", ".geojson"], from_json),
    **dict.fromkeys([".srt", ".vtt", ".ass", ".ssa"], from_subtitles),
    ".mdx": from_mdx,
    ".rst": from_rst,
    ".ipynb": from_notebook,
}
_HTML_START = re.compile(r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,500}?-->\s*+){0,3}+<(?:!doctype html|html)", re.I | re.S)
_TAG_START = re.compile(r"\s*+<(?:(\?xml)|table|head|body|meta|div|style|p\b|h\d)", re.IGNORECASE)
_LINEAR = from_rst, from_json, from_subtitles
"""These take time in proportion to their input, and cannot crash, so they need no process of their own."""
_SMALL_MARKDOWN = 1 << 15
"""Sending a note to another process takes longer than reading it, and the worst of this length takes a second."""


def binary_format(suffix: str, start: bytes) -> str | None:
    """The name by which `from_binary` knows the format of a file that starts so. None for text, and for the unknown."""
    if signature := _SIGNATURE.match(start):
        return _KINDS[signature.lastgroup or ""]
    if suffix not in _DOCUMENTS or not start:
        return None
    if start.startswith(COMPOUND):
        return _OLD_SUFFIXES.get(suffix, ".doc")
    if suffix == ".pdf" and b"%PDF-" in start[:1024]:
        return ".pdf"
    return suffix if start.startswith(ZIP) or (suffix in _NEVER_TEXT and not _is_markup(start)) else None


def _is_markup(start: bytes) -> bool:
    """Many programs export a page under the suffix of Excel or Word, and many a download is a page of excuses."""
    text = start[:4096].decode("utf-8-sig", "replace")
    return bool(_HTML_START.match(text) or _TAG_START.match(text))


def from_binary(data: bytes, kind: str, options: Options, max_size: int) -> Content:
    if kind == IMAGE and not options.ocr:
        raise NoTextError(NEEDS_OCR)
    language = options.language if options.ocr else None
    return isolated(_extract, data, kind, max_size, language, size=expanded_size(data, max_size))


def _extract(data: bytes, kind: str, max_size: int, ocr_language: str | None) -> Content:
    if data.startswith(ZIP):
        content = _from_package(data, kind)
    elif data.startswith(COMPOUND):
        content = workbook.from_workbook(data, None) if kind == ".xls" else from_office(data, kind, max_size)
    elif kind == ".pdf":
        content = from_pdf(data, max_size, ocr_language)
    elif kind == ".rtf":
        content = from_rtf(data)
    elif kind == IMAGE and ocr_language:
        content = from_image(data, ocr_language)
    else:
        raise _not_a(kind)
    if len(content.text) > max_size:
        raise TooLargeError(too_large_expanded(max_size))
    return content._replace(title=None) if content.title in _DEFAULT_TITLES else content


def _from_package(data: bytes, kind: str) -> Content:
    package = Package(data)
    if package.names(word.MAIN_PART):
        return word.from_word(package)
    if package.names(workbook.MAIN_PART):
        return workbook.from_workbook(data, package)
    if slides.MAIN_PART in package:
        return slides.from_slides(package)
    if epub.MAIN_PART in package:
        return epub.from_epub(package)
    if open_document.MAIN_PART in package:
        return open_document.from_open_document(package)
    raise _not_a(kind) if kind in _DOCUMENTS else NoTextError("binary")


def _not_a(suffix: str) -> InputError:
    return InputError(f"it is damaged, or is no {suffix} file")


def from_text(text: str, suffix: str) -> Content:
    text = plain_text(text)
    if not (extract := _extractor(text, suffix)) or not text or text.isspace():
        return Content(None, text)
    if extract in _LINEAR or (extract is from_markdown and len(text) <= _SMALL_MARKDOWN):
        content = in_process(extract, text, size=len(text))
    else:
        content = isolated(extract, text, size=len(text) * (5 if extract in (from_markdown, from_mdx) else 1))
    return with_front_matter(content, text) if extract in (from_markdown, from_mdx) else content


def _extractor(text: str, suffix: str) -> Extractor | None:
    by_suffix = _MARKUP.get(suffix)
    if by_suffix is from_markdown:
        return by_suffix
    if _HTML_START.match(text):
        return from_html
    if suffix in _DOCUMENTS and (tag := _TAG_START.match(text)):
        return from_xml if tag[1] else from_html
    return by_suffix or (from_subtitles if SUBTITLES_START.match(text) else None)
