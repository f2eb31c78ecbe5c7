"""The title, text and headings of an EPUB, whose chapters are HTML."""

from docindex.formats.decoding import decode, encoding_of
from docindex.formats.files.content import Content, ContentBuilder
from docindex.formats.files.html import add_html
from docindex.formats.files.package import Package, resolve
from docindex.formats.problems import NoTextError

MAIN_PART = "META-INF/container.xml"

_ENCRYPTION = "META-INF/encryption.xml"


def from_epub(package: Package) -> Content:
    name = next(package.tree(MAIN_PART).iter("rootfile")).attrib["full-path"]
    book, builder = package.tree(name), ContentBuilder()
    items = (item for item in book.iter("item") if "ml" in item.get("media-type", "xhtml"))  # Not the pictures.
    parts = {item.get("id"): resolve(name, item.get("href", "")) for item in items}
    chapters = dict.fromkeys(filter(None, (parts.get(entry.get("idref")) for entry in book.iter("itemref"))))
    if not _encrypted_parts(package).isdisjoint(chapters):
        raise NoTextError("encrypted")
    for chapter in filter(package.__contains__, chapters):
        data = package.read(chapter)
        add_html(decode(data, encoding_of(data, None)), builder, has_anchors=False)
    missing = [f'its chapter "{chapter}" is missing' for chapter in chapters if chapter not in package]
    return builder.build(book.findtext(".//title"), tuple(missing))


def _encrypted_parts(package: Package) -> set[str]:
    references = package.tree(_ENCRYPTION).iter("CipherReference") if _ENCRYPTION in package else ()
    return {reference.get("URI", "") for reference in references}
