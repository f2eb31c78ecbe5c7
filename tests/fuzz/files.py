"""Fuzzes the readers of documents. Each must soon give a text and an outline that fit together."""

import io
import zipfile
from xml.etree.ElementTree import ParseError

from docindex.errors import InputError
from docindex.formats.files import kinds
from docindex.formats.files.open_document import from_flat_open_document
from docindex.formats.files.package import Package
from docindex.formats.files.plain import plain_text
from docindex.formats.files.slides import from_slides
from docindex.formats.files.word import from_word
from tests.formats import samples, test_seen
from tests.fuzz.driver import Target, main


def target(read, seeds):
    def check(data):
        try:
            content = read(data)
        except (InputError, ParseError):
            return
        outline, length = content.outline, len(content.text)
        assert all(0 <= one.start <= one.end <= length and one.level > 0 for one in outline.headings)
        assert all(0 <= start <= end <= length for start, end in outline.navigation)
        assert outline.pages == sorted(outline.pages)
        assert length <= 1000 + 200 * len(data)

    return Target(check, seeds)


def of_text(read):
    return lambda data: read(plain_text(data.decode(errors="replace")))


def of_part(read, file, name):
    """Reads the file with the input for one of its parts. A mutated archive would only fail its checksum."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        parts = {one: archive.read(one) for one in archive.namelist()}
    return lambda data: read(Package(samples.archive(parts | {name: data})))


def inputs_of(test, form="{}"):
    return [form.replace("{}", markup) for markup, _ in test.pytestmark[0].args[1]]


WORD_BODIES = [one.replace("w:", "") for one in inputs_of(test_seen.test_word, "<document><body>{}</body></document>")]
SLIDE = (
    '<sld><spTree><sp><nv><nvPr><ph type="title"/></nvPr></nv><off y="1"/><p><r><t>a</t></r></p></sp></spTree></sld>'
)
FLAT = f"<d><styles>{test_seen.HIDING}</styles><body><text>{{}}</text></body></d>"
HTML = ["<h1 id=a>a</h1><ul><li><a href=b>b</a></ul><table><tr><td>c</table>", *inputs_of(test_seen.test_html)]

TARGETS = {
    "html": target(of_text(kinds.from_html), HTML),
    "markdown": target(of_text(kinds.from_mdx), ["---\ntitle: a\n---\n|a|\n|-|", *inputs_of(test_seen.test_markdown)]),
    "rst": target(of_text(kinds.from_rst), ["==\nTea\n===\n\n*a*\n", *inputs_of(test_seen.test_restructuredtext)]),
    "xml": target(of_text(kinds.from_xml), ["<rss><title>&lt;b>a</title></rss>", "<svg><tspan x='1'>a</tspan></svg>"]),
    "subtitles": target(of_text(kinds.from_subtitles), [test_seen.SUBRIP, test_seen.WEBVTT, test_seen.SUBSTATION]),
    "json": target(of_text(kinds.from_json), [r'"\u00fc\ud842\udfb7\n"']),
    "rtf": target(kinds.from_rtf, inputs_of(test_seen.test_rtf, r"{\rtf1\ansicpg932{\stylesheet{\s1 heading 1;}}{}}")),
    "word": target(of_part(from_word, samples.docx(""), "word/document.xml"), WORD_BODIES),
    "slides": target(of_part(from_slides, samples.pptx(("", "")), "ppt/slides/slide1.xml"), [SLIDE]),
    "open-document": target(of_text(from_flat_open_document), inputs_of(test_seen.test_open_document, FLAT)),
}

if __name__ == "__main__":
    main(TARGETS)
