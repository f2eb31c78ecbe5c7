import json
from bisect import bisect_right

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.formats.files import read_content
from docindex.formats.options import Options
from tests.formats import samples
from tests.formats.test_secrets import KEY, has_key


def read(name, content):
    return read_content(name, content.encode() if isinstance(content, str) else content, Options())


def headings(content):
    return [(one.level, content.text[one.start : one.end], one.anchor) for one in content.outline.headings]


def navigation(content):
    return [content.text[start:end] for start, end in content.outline.navigation]


def pages(content):
    starts = content.outline.pages
    return [content.text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def as_markdown(sections):
    return "".join(f"{'#' * level} {title}\n\n{body}\n\n" for level, title, body in sections)


def as_html(sections):
    return "".join(f"<h{level}>\n {title}</h{level}><p>{body}</p>" for level, title, body in sections)


def as_rtf(sections):
    def escaped(text):
        data = text.encode("utf-16-le")
        return "".join(
            f"\\u{int.from_bytes(data[at : at + 2], 'little', signed=True)}?" for at in range(0, len(data), 2)
        )

    parts = (rf"{{\pard\outlinelevel{n - 1} {escaped(t)}\par}}{{\pard {escaped(b)}\par}}" for n, t, b in sections)
    return rf"{{\rtf1{''.join(parts)}}}"


WRITERS = {
    "a.md": as_markdown,
    "a.html": as_html,
    "a.rtf": as_rtf,
    "a.rst": lambda sections: "".join(f"{title}\n{'=-'[n - 1] * 40}\n\n{body}\n\n" for n, title, body in sections),
    "a.epub": lambda sections: samples.epub(as_html(sections)),
    "a.docx": lambda sections: samples.docx(
        "".join(samples.word_paragraph(t, f"Heading{n}") + samples.word_paragraph(b) for n, t, b in sections)
    ),
    "a.odt": lambda sections: samples.open_document(
        "text", "".join(f'<text:h text:outline-level="{n}">{t}</text:h><text:p>{b}</text:p>' for n, t, b in sections)
    ),
    "a.ipynb": lambda sections: json.dumps(
        {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": as_markdown([one])} for one in sections]}
    ),
}


def phrases(*words):
    return st.lists(st.sampled_from(words), min_size=1, max_size=3).map(" ".join)


PHRASES = phrases("tea", "Grüße", "黒猫", "𠮷野")


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 2), PHRASES, PHRASES), max_size=5))
def test_offsets_point_at_the_titles(name, sections):
    sections = [(1, "Start", "tea"), *sections]
    content = read(name, WRITERS[name](sections))
    assert content.text == "\n\n".join(f"{title}\n\n{body}" for _, title, body in sections)
    expected, at = [], 0
    for level, title, body in sections:
        expected.append((at, at + len(title), level, title))
        at += len(title) + len(body) + 4
    assert [(one.start, one.end, one.level, one.title) for one in content.outline.headings] == expected


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(phrases("tea", "pot", "oak"), max_size=2, unique=True), max_size=5))
def test_a_bookmark_lies_on_its_page_and_at_its_title(titles):
    titles = [["Start"], *titles]
    lines = [[line for title in page for line in [(10, f"see {title} below"), (14, title)]] for page in titles]
    bookmarks = [(title, number) for number, page in enumerate(titles) for title in page]
    content = read("a.pdf", samples.pdf(lines, bookmarks))
    assert [page.split() for page in pages(content)] == [" ".join(text for _, text in page).split() for page in lines]
    found = content.outline.headings
    assert [
        (content.text[h.start : h.end], bisect_right(content.outline.pages, h.start) - 1) for h in found
    ] == bookmarks
    assert all(content.text[heading.start - 1] == "\n" for heading in found)


def test_a_bookmark_takes_its_number_or_else_the_top_of_its_page():
    content = read("a.pdf", samples.pdf([[(10, "2.1 Green tea")], [(10, "oak")]], [("Green Tea", 0), ("Cover", 1)]))
    assert [(one.start, one.end, one.title) for one in content.outline.headings] == [
        (0, 13, "Green Tea"),
        (15, 15, "Cover"),
    ]


def test_a_pdf_without_bookmarks_has_headings_by_size_and_paragraphs_by_spacing():
    body = [(10, "Steep the leaves in wa-"), (10, "ter for a minute,"), (10, "then pour"), (10, "and wait.")]
    content = read("a.pdf", samples.pdf([[(20, "Tea"), (14, "Green"), (10, ""), *body, (10, ""), (10, "Drink.")]]))
    assert headings(content) == [(1, "Tea", None), (2, "Green", None)]
    assert content.text == "Tea\n\nGreen\n\nSteep the leaves in water for a minute,\nthen pour\nand wait.\n\nDrink."


def test_a_pdfs_contents_and_index_are_navigation():
    contents, index = ["Tea . . . . . . 2", "Part 2", "Pot ...... 3", "Oak ...... 4"], ["oak, 4", "pot, 3, 5", "tea, 2"]
    lines = [["Contents", *contents], ["Wait ...... and pour."], index]
    content = read("a.pdf", samples.pdf([[(10, line) for line in page] for page in lines]))
    assert navigation(content) == ["\n".join(contents), "\n".join(index)]


def test_a_pdfs_comments_and_form_are_on_their_page():
    annotations = "/Annots[<</Subtype/Text/Contents(too hot)>><</Subtype/Widget/FT/Tx/V(green)>>]"
    assert pages(read("a.pdf", samples.pdf([[(10, "tea")]], page_entries=annotations))) == ["tea\n\ntoo hot\n\ngreen"]


def test_vertical_lines_are_read_from_the_right(data):
    text = read("a.pdf", (data / "formats" / "pdf-japanese-vertical.pdf").read_bytes()).text
    assert text.split()[:3] == ["序", "わたくしといふ現象は", "假定された有機交流電燈の"]


def test_text_in_a_font_that_is_not_installed_is_kept(data):
    assert "因果交流電燈の" in read("a.pdf", (data / "formats" / "pdf-japanese-vertical.pdf").read_bytes()).text


def test_slides_are_pages_and_empty_ones_count():
    def slide(text):
        return f"<draw:page><draw:frame><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame></draw:page>"

    texts = ["tea", "", "pot", ""]
    assert pages(read("a.pptx", samples.pptx(*((text, "") for text in texts)))) == texts
    assert pages(read("a.odp", samples.open_document("presentation", "".join(map(slide, texts))))) == texts


@pytest.mark.parametrize(
    "markup",
    [
        '<h2 id="tea">Tea</h2>',
        '<section id="tea">\n<span id="old"></span><h2>Tea<a class="headerlink" href="#tea">¶</a></h2></section>',
        '<div class="section" id="tea"><h2>Tea</h2></div>',
        '<div class="titlepage"><h2 class="title"><a id="tea"/>Tea</h2></div>',
        '<div class="section" id="node"><p>Up</p><span id="tea"></span><h2>Tea</h2></div>',
        '<a name="tea"></a>\n<h2>Tea</h2>',
    ],
    ids=["own", "sphinx", "old sphinx", "docbook", "texinfo", "old texinfo"],
)
def test_an_html_heading_has_its_anchor(markup):
    assert headings(read("a.html", f"{markup}<p>hot</p><h3>Pot</h3>")) == [(2, "Tea", "tea"), (3, "Pot", None)]


def test_a_heading_with_other_blocks_in_it_is_one_heading():
    assert headings(read("a.html", "<h1>Tea<br><div>for</div><pre>two</pre>cups</h1>")) == [(1, "Tea for", None)]


def test_html_keeps_the_breaks_that_a_reader_sees():
    page = "<p>one\n\nline</p><pre>if a:\n    b()<br>c</pre><ul><li>x<li>y</ul><table><tr><td>1<td>2<tr><td>3</table>"
    assert read("a.html", page).text == "one line\n\nif a:\n    b()\nc\n\nx\ny\n\n1\t2\n3"


def test_links_are_navigation_and_prose_with_links_is_not():
    page = """<div class="toc">Contents <a href=#a>Green tea</a> <a href=#b>Black tea</a></div>
    <div class="contents"><p>Steep it for a minute, as <a href=#c>this</a> says.</div>
    <ul><li><a href=d>Pots</a><ul><li><a href=e>Cups</a></ul></ul><ul><li>Buy <a href=f>one</a> today</ul>"""
    assert navigation(read("a.html", page)) == ["Contents Green tea Black tea", "Pots\n\nCups"]


def test_markdown_has_githubs_anchors_and_its_contents_are_navigation():
    content = read("a.md", "# Tea & `co_op`!\n\n- [Use](#use)\n- [Use](#use-1)\n\n## Use\n\n- [a](b) c\n\nUse\n---\n")
    assert headings(content) == [(1, "Tea & co_op!", "tea--co_op"), (2, "Use", "use"), (2, "Use", "use-1")]
    assert navigation(content) == ["Use\nUse"]


def test_restructuredtext_has_docutils_anchors_and_levels():
    text = "===\nTea\n===\n\n.. toctree::\n   :maxdepth: 2\n\n   pots\n\n1. Thé ``vert``\n===============\n\nhot\n"
    content = read("a.rst", text)
    assert (headings(content), navigation(content)) == ([(1, "Tea", "tea"), (2, "1. Thé vert", "the-vert")], ["pots"])


def test_offsets_hold_after_a_key_is_left_out_and_no_heading_keeps_it():
    content = read("a.md", f"# Tea\n\n{KEY}===\n\n## Pot\n")
    assert headings(content) == [(1, "Tea", "tea"), (2, "Pot", "pot")]
    assert not has_key(repr(content))


def test_the_outlines_of_real_files_lie_within_their_text(data):
    for name in "book.epub", "docx-tables.docx", "text.odt", "pdf-plain.pdf", "pdf-two-column.pdf":
        content = read(name, (data / "formats" / name).read_bytes())
        assert content.outline.headings, name
        assert all(" ".join(content.text[h.start : h.end].split()) == h.title for h in content.outline.headings)
