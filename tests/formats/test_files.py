import gzip
import io
import json
import zipfile
from email.message import EmailMessage

import pytest

from docindex.errors import InputError
from docindex.formats.files import read_content
from docindex.formats.options import Options
from docindex.formats.problems import NoTextError
from tests.formats import samples
from tests.formats.reading import workbook


def read(name, content, **options):
    return read_content(name, content.encode() if isinstance(content, str) else content, Options(**options))


@pytest.mark.parametrize(("encoding", "guessed"), [("utf-8", 0), ("utf-8-sig", 0), ("utf-16", 0), ("cp1252", 1)])
def test_text_is_read_in_any_encoding_and_a_guess_is_named(encoding, guessed):
    content = read("a.txt", "Schöne Grüße aus Köln\r\nfür dich".encode(encoding))
    assert (content.text, bool(content.guessed_encoding)) == ("Schöne Grüße aus Köln\nfür dich", guessed)


@pytest.mark.parametrize("text", ["\x1b[2Kok", "red\x00fox, at home in its den", "a +ADw- b ~{ab~}"])
def test_a_control_character_does_not_make_text_binary(text):
    assert read("a.log", text).text == text.replace("\x00", "\ufffd")


@pytest.mark.parametrize("damage", [b"\x92", "猫".encode()[:2]])
@pytest.mark.parametrize("text", ["Schöne Grüße aus Köln", "손흥민 경기", "Съешь ещё"])
def test_a_few_stray_bytes_garble_no_other_character(text, damage):
    content = read("a.txt", text.encode() + damage + b"\n" + text.encode())
    assert (content.text, content.guessed_encoding) == (f"{text}\ufffd\n{text}", None)


def test_a_given_encoding_that_does_not_fit_is_an_error():
    with pytest.raises(InputError, match="not in utf-8"):
        read("a.txt", "café".encode("cp1252"), encoding="utf-8")


def test_html_gives_its_title_and_what_a_reader_sees():
    page = """<title>Tea &amp;\n cake</title><style>p {}</style><nav><div role=search>Home</div></nav>
    <h1>Menu<a class=headerlink>¶</a></h1><table><tr><td>one<td>two</table><p>un<b>bro</b>ken<br>next
    <script>x()</script>"""
    assert read("a.html", page)[:2] == ("Tea & cake", "Menu\n\none\ttwo\n\nunbroken\nnext")


def test_a_feed_loses_the_html_in_its_items():
    feed = "<rss><channel><title>News</title><description>&lt;b&gt;owls&lt;/b&gt;</description></channel></rss>"
    assert read("a.xml", feed)[:2] == ("News", "News\n\nowls")


def test_markdown_loses_its_marks_but_not_its_code():
    text = "```sh\n# install\nls *.md *x*\n```\n# The `tea` guide\n\nUse **hot** [water](https://x.example), 2*3*4."
    content = read("a.md", text)
    assert content.title == "The tea guide"
    assert content.text == "# install\nls *.md *x*\n\nThe tea guide\n\nUse hot water, 2*3*4."


def test_front_matter_names_the_title():
    assert read("a.md", '---\ntitle: "Tea"\n---\n# Other\n').title == "Tea"


@pytest.mark.parametrize("name", ["a.rst", "a.rst.txt"])
def test_restructuredtext_loses_its_marks(name):
    text = (
        ".. _tea:\n\n=========\n:mod:`tea`\n=========\n\n.. note:: Call ``brew()``, see `this <https://x.example>`_::\n"
    )
    content = read(name, text)
    assert (content.title, content.text.split()) == ("tea", ["tea", "Call", "brew(),", "see", "this:"])


def test_a_gzip_file_is_read_as_what_it_holds():
    assert read("a.md.gz", gzip.compress(b"# Tea\nhot"))[:2] == ("Tea", "Tea\n\nhot")


def test_a_large_workbook_is_read_whole():
    assert "last" in read("a.xlsx", workbook(a=[list(range(100))] * 1100 + [["last"]])).text


def zipped(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.bin", bytes(range(256)) * 4, "binary"),
        ("a.txt", " \n", "no text"),
        ("a.pdf", "", "no text"),
        ("a.txt.gz", gzip.compress(b"a" * 200_000), "when expanded, larger than 100,000 bytes"),
        ("a.docx", zipped("word/document.xml", b"a" * 200_000), "when expanded, larger than 100,000 bytes"),
        ("a.odt", zipped("META-INF/manifest.xml", "<manifest:encryption-data/>"), "encrypted"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_without_text_says_why(name, content, reason):
    with pytest.raises(NoTextError, match=reason):
        read(name, content, max_size=100_000)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.pdf", b"%PDF-1.4\n1 0 obj\n<<"), ("a.docx", zipped("a", "b")[:-9]), ("a.txt.gz", gzip.compress(b"owl")[:-5])],
)
def test_a_damaged_file_is_not_taken_for_an_empty_one(name, content):
    with pytest.raises(InputError, match="damaged"):
        read(name, content)


def test_front_matter_is_found_but_does_not_start_the_text():
    assert read("a.md", "---\ntitle: Tea\ntags: green\n---\nSteep it.").text.split() == ["Steep", "it.", "green"]


def test_colour_codes_in_a_log_are_dropped():
    assert read("a.log", "\x1b[1;31merror\x1b[0m: no tea").text == "error: no tea"


def test_typesetting_and_table_borders_are_not_text():
    source = "Tea\n\n.. raw:: latex\n\n    \\small\n\n\t===  ===\n\tpot  cup\n\t===  ===\n"
    assert read("a.rst", source.replace("\\small\n", "\\small\n\nKinds\n")).text.split() == [
        "Tea",
        "Kinds",
        "pot",
        "cup",
    ]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_mark(encoding):
    assert read("a.txt", "desk lamp".encode(encoding)).text == "desk lamp"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp949"])
@pytest.mark.parametrize("text", ["손흥민 scored twice", "손흥민 scored twice."])
def test_a_given_encoding_applies_only_to_what_is_not_unicode(encoding, text):
    content = read("a.txt", text.encode(encoding), encoding="cp949")
    assert (content.text, content.guessed_encoding) == (text, None)


def test_a_picture_is_binary_whatever_encoding_is_given():
    with pytest.raises(NoTextError, match="binary"):
        read("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), encoding="latin-1")


def test_japanese_in_seven_bits_is_recognised():
    assert read("a.txt", "黒猫が寝る部屋".encode("iso2022_jp")).text == "黒猫が寝る部屋"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("```a``` starts a line\n\n*next*", "a starts a line\n\nnext"),
        (f"![logo](data:image/svg+xml;base64,{'QUJD' * 20_000}) tea", "logo tea"),
        ("A List<String>, a <script> and<br>more", "A List<String>, a <script> and more"),
        ("    def f():\n        pass", "def f():\n    pass"),
        ("| a | b |\n|---|---|\n| c | d |", "a\tb\nc\td"),
        ("- one\n  - two\n- three", "one\ntwo\nthree"),
    ],
    ids=lambda value: value[:12],
)
def test_markdown_is_read_as_it_is_shown(markup, text):
    assert read("a.md", markup).text == text


def test_a_title_in_front_matter_is_not_markup():
    assert read("a.md", '---\ntitle: "<details>: a tag"\n---\nTea').title == "<details>: a tag"


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_html_mail_gives_its_words_and_attachments_but_not_its_styles(charset):
    mail = EmailMessage()
    mail["Subject"] = "Prüfung"
    mail.set_content("<style>p {color: red}</style><p>grüner <b>Tee</b>", subtype="html", charset=charset)
    mail.add_attachment("steep it", filename="how.txt")
    title, text = read("a.eml", bytes(mail))[:2]
    assert (title, "grüner Tee" in text, "steep it" in text, "color" in text) == ("Prüfung", True, True, False)


@pytest.mark.parametrize("attachment", [{"a.pdf": b"%PDF-1.4 cut"}, {"a.gz": gzip.compress(b"a" * 200_000)}])
def test_an_attachment_that_cannot_be_read_is_named(attachment):
    content = read("a.eml", samples.mail(attachment), max_size=100_000)
    assert "owl" in content.text
    assert content.notes[0].startswith(f'the attachment "{next(iter(attachment))}" could not be read')


def test_a_notebook_cell_that_is_tagged_as_hidden_is_found():
    cell = {"cell_type": "code", "metadata": {"tags": ["hide-input"]}, "outputs": [], "source": "brew(tea)"}
    assert "brew(tea)" in read("a.ipynb", json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})).text
