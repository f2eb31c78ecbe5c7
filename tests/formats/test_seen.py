"""What a reader sees in a file is indexed, in reading order, and nothing else is."""

import datetime
import io
import json

import pytest

from docindex.errors import InputError
from docindex.formats.problems import NoTextError
from tests.formats import samples
from tests.formats.reading import workbook
from tests.formats.test_outline import headings, navigation, pages, read


def cases(**by_name):
    return pytest.mark.parametrize(("markup", "text"), by_name.values(), ids=by_name)


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


def field(kind, data=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>'


def word_part(name, content):
    return {f"word/{name}.xml": f'<w:{name} xmlns:w="{samples.WORD}">{content}</w:{name}>'}


BOX = f"<w:txbxContent>{paragraph(run('boxed'))}</w:txbxContent>"
MENU = (
    '<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="no"/><w:listEntry w:val="yes"/></w:ddList></w:ffData>'
)


@cases(
    bold=(paragraph(run("un"), run("bro", "<w:b/>"), run("ken [^1]")), "unbroken [^1]"),
    hidden=(paragraph(run("a"), run("X", "<w:vanish/>"), run("b", '<w:vanish w:val="0"/>')), "ab"),
    tracked=(
        paragraph(f"<w:del>{run('X')}</w:del><w:ins>{run('new')}</w:ins><w:moveFrom>{run('X')}</w:moveFrom>"),
        "new",
    ),
    joined=(
        paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", run("due ")) + paragraph(run("monthly")),
        "due monthly",
    ),
    breaks=(
        paragraph('<w:r><w:t>a</w:t><w:br w:type="page"/><w:t>b</w:t><w:tab/><w:t>c</w:t><w:noBreakHyphen/></w:r>'),
        "a\nb\tc-",
    ),
    raised=(
        paragraph(*(run(a) + run(b, '<w:vertAlign w:val="superscript"/>') for a, b in [("tea", 1), (" m", 2)])),
        "tea 1 m2",
    ),
    ruby=(
        paragraph(
            f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby></w:r>", run("京")
        ),
        "東京\nとう",
    ),
    box=(
        paragraph(
            run("due "),
            f"<w:r><AlternateContent><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></AlternateContent></w:r>",
            run("monthly"),
        ),
        "due monthly\n\nboxed",
    ),
    merged=(
        f"""<w:tbl><w:tr>{cell("a", '<w:vMerge w:val="restart"/>')}{cell("b")}</w:tr>
        <w:tr>{cell("X", "<w:vMerge/>")}{cell("c")}</w:tr><w:tr><w:trPr><w:del/></w:trPr>{cell("X")}</w:tr></w:tbl>""",
        "a\tb\nc",
    ),
    fields=(
        paragraph(field("begin"), run("CODE"), field("separate"), run("say "), field("end"), field("begin", MENU))
        + paragraph(f"<w:sdt><w:sdtContent>{run('filled')}</w:sdtContent></w:sdt>"),
        "say yes\n\nfilled",
    ),
    nested_fields=(
        paragraph(field("begin") * 2, field("separate"), run("X"), field("end"), field("separate"), run("yes")),
        "yes",
    ),
    ruby_field=(
        paragraph(field("begin"), r"<w:r><w:instrText>EQ \o\ad(\s\up 9(とう),東)</w:instrText></w:r>", field("end")),
        "東\nとう",
    ),
    code=(samples.word_paragraph("if a:", "SourceCode") + samples.word_paragraph("  b", "SourceCode"), "if a:\n  b"),
)
def test_word(markup, text):
    assert read("a.docx", samples.docx(markup)).text == text


def test_words_notes_follow_their_paragraph_and_its_margins_come_last():
    marks = '<w:r><w:commentReference w:id="0"/></w:r><w:r><w:footnoteReference w:id="2"/></w:r>'
    deleted = '<w:del><w:r><w:footnoteReference w:id="3"/></w:r></w:del>'
    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(run(text))}</w:footnote>' for n, text in [(2, "net"), (3, "X")])
    parts = word_part("footnotes", notes) | word_part("comments", f'<w:comment w:id="0">{BOX}</w:comment>')
    for name, text in ("header1", "top"), ("header2", "top"), ("footer1", "foot"):
        parts |= word_part(name, paragraph(run(text)))
    file = samples.docx(paragraph(run("due"), marks, deleted, run(" monthly")) + paragraph(run("next")), parts=parts)
    assert read("a.docx", file).text.split("\n\n") == ["due monthly", "boxed", "net", "next", "top", "foot"]


@pytest.mark.parametrize(
    ("switch", "setting", "text"), [("", "", "a top"), ("<w:titlePg/>", "<w:evenAndOddHeaders/>", "a top first even")]
)
def test_words_headers_that_are_switched_off_are_left_out(switch, setting, text):
    headers = {"default": "top", "first": "first", "even": "even"}
    references = "".join(f'<w:headerReference w:type="{kind}" w:id="r{n}"/>' for n, kind in enumerate(headers))
    targets = [*(("header", f"header{n}.xml") for n in range(3)), ("settings", "settings.xml")]
    parts = word_part("settings", setting)
    for n, word in enumerate(headers.values()):
        parts |= word_part(f"header{n}", paragraph(run(word)))
    body = paragraph(f"<w:pPr><w:sectPr>{references}</w:sectPr></w:pPr>", run("a")) + f"<w:sectPr>{switch}</w:sectPr>"
    assert read("a.docx", samples.docx(body, targets=targets, parts=parts)).text.split() == text.split()


@pytest.mark.parametrize(("own", "title"), [("Tea", "Tea"), ("Word Document", None)])
def test_a_default_title_is_no_title(own, title):
    parts = {"docProps/core.xml": f"<core><title>{own}</title></core>"}
    assert read("a.docx", samples.docx(paragraph(run("a")), parts=parts)).title == title


def test_words_styles_are_known_by_name_and_inherited():
    styles = {
        "berschrift2": '<w:name w:val="heading 2"/>',
        "Own": '<w:basedOn w:val="berschrift2"/>',
        "Verzeichnis1": '<w:name w:val="toc 1"/>',
        "Secret": '<w:basedOn w:val="Secret"/><w:rPr><w:vanish/></w:rPr>',
    }
    part = word_part("styles", "".join(f'<w:style w:styleId="{id_}">{xml}</w:style>' for id_, xml in styles.items()))
    content = read("a.docx", samples.docx("".join(samples.word_paragraph(id_, id_) for id_ in styles), parts=part))
    assert headings(content) == [(2, "berschrift2", None), (2, "Own", None)]
    assert (navigation(content), "Secret" in content.text) == (["Verzeichnis1"], False)


def test_a_slide_has_its_title_then_its_shapes_from_the_top_then_its_notes():
    def shape(text, kind="", y=0, hidden=0):
        identity = f'<nvSpPr><cNvPr hidden="{hidden}"/><nvPr><ph type="{kind}"/></nvPr></nvSpPr>'
        return (
            f'<sp>{identity}<spPr><xfrm><off y="{y}"/></xfrm></spPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>'
        )

    shapes = (
        shape("low", y=9) + shape("high", y=2) + shape("X", hidden=1) + shape("7", "sldNum") + shape("Tea", "title", 5)
    )
    targets = [("chart", "../c.xml"), ("notesSlide", "../n.xml"), ("comments", "/ppt/m.xml")]
    parts = {
        "ppt/slides/slide1.xml": f'<sld><spTree>{shapes}<frame><off y="99"/><chart id="r0"/></frame></spTree></sld>',
        "ppt/c.xml": "<chart><ser><cat><v>East</v></cat><val><v>0.25</v></val></ser>"
        "<cat><formatCode>yyyy-mm</formatCode><v>45292</v></cat></chart>",
        "ppt/n.xml": f"<notes>{shape('spoken', 'body')}{shape('7', 'sldNum')}</notes>",
        "ppt/m.xml": "<cmLst><cm><text>remark</text></cm></cmLst>",
    }
    content = read("a.pptx", samples.pptx(("", ""), targets=targets, parts=parts))
    assert content.text.split() == ["Tea", "high", "low", "East", "spoken", "remark"]
    assert headings(content) == [(1, "Tea", None)]


def test_a_workbook_has_its_visible_cells_and_comments_and_names_a_hidden_sheet():
    import openpyxl

    rows = [["tea", None, 2, 0.1 + 0.2, datetime.date(2026, 1, 2)], ["merged"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Stock=rows, Pay=[["X"]])))
    book["Stock"]["A1"].comment, book["Pay"].sheet_state = openpyxl.comments.Comment("green", "author"), "hidden"
    book["Stock"].merge_cells("A2:C2")
    book.save(file := io.BytesIO())
    content = read("a.xlsx", file.getvalue())
    assert content.text == "Stock\n\ntea\t2\t0.3\t2026-01-02\nmerged\n\ngreen"
    assert content.notes == ('the hidden sheet "Pay" was left out',)


HIDING = '<style name="H"><text-properties display="none"/></style>'


@cases(
    spaces=("<p>un<span>bro</span>ken<s/>a<tab/>b<line-break/>c\n  d</p>", "unbroken a\tb\nc d"),
    tracked=("<tracked-changes><deletion><p>X</p></deletion></tracked-changes><p>new</p>", "new"),
    hidden=('<p>a<span style-name="H">X</span></p><section display="none"><p>X</p></section>', "a"),
    notes=(
        "<p>due<annotation><creator>X</creator><p>why</p></annotation><note><note-citation>1</note-citation>"
        "<note-body><p>net</p></note-body></note> <frame><desc>X</desc><text-box><p>box</p></text-box></frame>soon</p>",
        "due soon\n\nwhy\n\nnet\n\nbox",
    ),
    ruby=("<p><ruby><ruby-base>東</ruby-base><ruby-text>とう</ruby-text></ruby>京</p>", "東京\nとう"),
    merged=(
        "<table><table-row><table-cell><p>a</p></table-cell><covered-table-cell><p>X</p></covered-table-cell>"
        '<table-cell number-columns-repeated="2"><p>b</p></table-cell></table-row></table>',
        "a\tb\tb",
    ),
    form=('<forms><form><text current-value="filled"/><password current-value="X"/></form></forms>', "filled"),
)
def test_open_document(markup, text):
    assert read("a.odt", samples.open_document("text", markup, HIDING)).text == text


def test_open_documents_unused_page_styles_are_left_out():
    masters = "".join(
        f'<master-page name="{name}" next-style-name="{following}"><header><p>{name}</p></header></master-page>'
        for name, following in [("Standard", ""), ("X", ""), ("First", "Rest"), ("Rest", "First")]
    )
    styles = '<style name="P" parent-style-name="Q"/><style name="Q" master-page-name="First"/>'
    body = '<body><text><p style-name="P">a</p></text></body>'
    file = f"<document><styles>{styles}</styles><master-styles>{masters}</master-styles>{body}</document>"
    assert read("a.fodt", file.encode()).text.split() == ["a", "Standard", "First", "Rest"]


def test_open_documents_hidden_sheets_are_named_and_its_slides_have_titles():
    def sheet(name, style):
        row = "<table-row><table-cell><p>5%</p></table-cell></table-row>"
        return f'<table name="{name}" style-name="{style}">{row}</table>'

    style = '<style name="H"><table-properties display="false"/></style>'
    content = read("a.ods", samples.open_document("spreadsheet", sheet("Stock", "") + sheet("Pay", "H"), style))
    assert (content.text, content.notes) == ("Stock\n\n5%", ('the hidden sheet "Pay" was left out',))
    slide = '<page><frame><p>hot</p></frame><frame class="title"><p>Tea</p></frame><notes><p>spoken</p></notes></page>'
    content = read("a.odp", samples.open_document("presentation", slide))
    assert (pages(content), headings(content)) == (["Tea\n\nhot\n\nspoken"], [(1, "Tea", None)])


@cases(
    bold=(r"un{\b bro}ken a\~b\_c\-d\line e", "unbroken a b-cd\ne"),
    hidden=(r"a{\v X}{\deleted X}\v X\v0 b{\*\unknown X}{\pict 0f}\bin2 }}c", "abc"),
    unicode=(r"\u-10174?\u-8265\'3f {\uc0\u233 t}\'e9", "𠮷 été"),
    fonts=(r"{\fonttbl{\f1\fcharset128 A;}{\f2\fcharset204 B;}}\f1\'95\\ \f2\'e4\'e0", "表 да"),
    notes=(
        r"{\header top\par}due{\v{\*\annotation why}}{\footnote net} monthly\par next",
        "due monthly\n\nwhy\n\nnet\n\nnext\n\ntop",
    ),
    field=(r"{\field{\*\fldinst HYPERLINK X}{\fldrslt link}}", "link"),
    ruby=(r"{\field{\*\fldinst{ EQ \\* jc2 \\o\\ad(\\s\\up 9(\u12392?),\u26481?)}}{\fldrslt}}\u20140?", "東京\nと"),
    joined=(r"due {\deleted X\par X}monthly", "due monthly"),
    margins=(r"\titlepg{\headerl X}{\headerr top}{\headerf first}a", "a\n\ntop\n\nfirst"),
    table=(r"\intbl a\cell b\cell\row\intbl c\cell\row", "a\tb\nc"),
)
def test_rtf(markup, text):
    assert read("a.rtf", rf"{{\rtf1\ansi {markup}}}").text == text


@cases(
    hidden=('a<b hidden>X</b><i style="display: none">X</i><dialog>X</dialog><p hidden=until-found>b', "a\n\nb"),
    sheet=(
        "<style>.x{display:none} @media print{.a{display:none}} .b{display:none} .b.on{display:block}</style>"
        "<i class=x>X</i><i class=a>a</i> <i class='b on'>b</i>",
        "a b",
    ),
    loading=('<body style="display:none"><div hidden><main>a</main></div>', "a"),
    frame=(
        "<header>X</header><main><h1>a</h1><article><footer>b</footer></article></main><footer><a href=p>Privacy</a>",
        "a\n\nb",
    ),
    only_title=("<header><h1>a</h1></header><main>b</main>", "a\n\nb"),
    ruby=("<p><ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp></ruby>京", "東京\nとう"),
    raised=('due<sup><a href="#fn1">1</a></sup> soon<sup>2</sup> 1<sup>st</sup> H<sub>2</sub>O', "due soon 2 1st H2O"),
    edit=("<del>old</del><ins>new</ins>", "old new"),
    form=("a<input value=b><input type=hidden value=X><input type=password value=X><textarea>c</textarea>", "a b\nc"),
    code=("<pre><div><span class=linenos>1</span>if a:</div><div>  b</div></pre>", "if a:\n  b"),
    noscript=("<body><noscript>Enable it</noscript><p>The page has its own text.", "The page has its own text."),
    only_noscript=("<body><noscript>a</noscript>", "a"),
    tooltip=("<svg><title>X</title><text>a</text></svg>", "a"),
)
def test_html(markup, text):
    content = read("a.html", markup)
    assert (content.text, content.title in (None, "a")) == (text, True)


@cases(
    comment=("a <!-- X --> b\n\n<!--\nX\n-->\n\n<style>X</style>", "a b"),
    html=('<p align="center">\n<img src="x.png">un<b>bro</b>ken</p>\n\nH<sub>2</sub>O', "unbroken\n\nH2O"),
    emphasis=("*un*broken これは*重要*です", "unbroken これは重要です"),
    note=("due[^1] monthly\n\n[^1]: net", "due monthly\n\nnet"),
    github=("> [!NOTE]\n> hot\n\n- [x] done", "hot\n\ndone"),
    rules=("---\nno matter\n\n---\nb", "no matter\n\nb"),
    anchor=("# Tea {#pot}\n\n# GET /{id}", "Tea\n\nGET /{id}"),
    wrapped=(f"{'a' * 70}\nb\nc\n\n    {'d' * 70}\n    e", f"{'a' * 70} b\nc\n\n{'d' * 70}\ne"),
    code=("- a\n  ```\n  b\n    c\n  ```", "a\nb\n  c"),
)
def test_markdown(markup, text):
    assert read("a.md", markup).text == text


@cases(
    grid=(
        "+-----+-----+\n| due | hot |\n| now | tea |\n+=====+=====+\n| a|b |     |\n+-----+-----+",
        "due now\thot tea\na|b",
    ),
    comment=(".. X\n   X\n\n.. image:: x.png\n   :alt: X\n\n.. index:: X\n\na", "a"),
    code=(
        "Run::\n\n  ls *a* `b`\n  ---\n\n.. code:: c\n   :linenos:\n\n   *p*",
        "Run:\n\n  ls *a* `b`\n  ---\n\n   *p*",
    ),
    trailing=("Run:: \n \n  *a* ", "Run:\n\n  *a*"),
    note=("due [1]_ monthly\n\n.. [1] net", "due monthly\n\n net"),
    substitution=("H\\ :sub:`2`\\ O in |pot|\n\n.. |pot| replace:: a kettle", "H2O in a kettle"),
)
def test_restructuredtext(markup, text):
    assert read("a.rst", markup).text == text


def test_a_notebook_has_its_cells_and_the_richest_form_of_each_result():
    outputs = [
        {"text": ["\x1b[31mred\x1b[0m"]},
        {"data": {"image/png": "QUJD", "text/plain": "<Figure>"}},
        {"data": {"text/html": "<style>X</style><b>rich</b>", "text/plain": "X"}},
        {"ename": "Error", "traceback": ["Error: cold"]},
    ]
    cells = [{"cell_type": "markdown", "source": "# *Tea*"}, {"source": ["if a:\n", "  b"], "outputs": outputs}]
    content = read("a.ipynb", json.dumps({"cells": cells}))
    assert content[:2] == ("Tea", "Tea\n\nif a:\n  b\n\nred\n\nrich\n\nError: cold")


SUBRIP = "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>due</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nmonthly\n1984\n"
WEBVTT = (
    "WEBVTT\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v X>due\n\nNOTE X\n\n"
    "next\n00:02.000 --> 00:03.000\ndue\nmonth<00:02.500><c.loud>ly</c>\n&#49;984"
)
SUBSTATION = (
    "[Script Info]\nTitle: X\n[Events]\nComment: 0,0:00:01.00,0:00:02.00,S,,0,0,0,,X\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,S,X,0,0,0,,{\\b1}due\\Nmonth{X}ly\\N{\\p1}m 0 0 l 1 1{\\p0}1984"
)


@pytest.mark.parametrize(("name", "markup"), [("a.srt", SUBRIP), ("a.vtt", WEBVTT), ("a.ass", SUBSTATION)])
def test_subtitles_have_no_times_or_tags(name, markup):
    assert read(name, markup).text == read("a.txt", markup.replace("\n", "\r\n")).text == "due\nmonthly\n1984"


@pytest.mark.parametrize(
    ("name", "markup", "text"),
    [
        ("a.json", r'{"a": "Z\u00fcrich\nplatform \ud842\udfb7 C:\\new"}', '{"a": "Zürich\nplatform 𠮷 C:\\new"}'),
        ("a.css", f"url(data:font/woff;base64,{'QUJD' * 99})", "url(data:font/woff;base64,)"),
        ("a.txt", "N\bNA\bAM\bME\bE _\bl_\bs", "NAME ls"),
        ("a.xml", "<r><p>un<b>bro</b>ken</p><a>1</a><b>2</b></r>", "unbroken\n1\n2"),
        (
            "a.svg",
            '<svg><text>t<tspan>ea</tspan><tspan x="0">pot</tspan></text><g display="none">X</g></svg>',
            "tea\npot",
        ),
        ("a.epub", samples.epub('<p>a<span hidden="">X</span></p><pre>b\n c</pre>'), "a\n\nb\n c"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_other_formats(name, markup, text):
    assert read(name, markup).text == text


def test_a_pdfs_form_gives_what_it_shows():
    fields = [
        "/FT/Tx/V(green)",
        "/FT/Tx/V(X)/F 2",
        "/FT/Tx/V(X)/Ff 8192",
        "/FT/Btn/V/X",
        "/FT/Ch/Ff 131072/V(X)/Opt[[(X)(black)]]",
    ]
    widgets = "".join(f"<</Subtype/Widget/Rect[0 0 9 9]/T(f{n}){one}>>" for n, one in enumerate(fields))
    file = samples.pdf([[(10, "tea")]], catalog="/AcroForm<</Fields[]>>", page_entries=f"/Annots[{widgets}]")
    assert read("a.pdf", file).text.split() == ["tea", "green", "black"]


SAVED_PAGE = 'Content-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n\n<p>tea</p>\n--b--\n'


@pytest.mark.parametrize(
    ("names", "content"),
    [
        ("a.doc a.pdf a.txt a.xlsx a", samples.docx(samples.word_paragraph("tea"))),
        ("a.docx a.bak", samples.open_document("text", "<p>tea</p>")),
        ("a.doc a.docx a.txt", r"{\rtf1 tea}"),
        ("a.docx a.html", samples.pdf([[(10, "tea")]])),
        ("a.pdf a.doc a.txt", "<!-- saved --><!DOCTYPE html><p>tea"),
        ("a.xls a.xlsx", "<table><tr><td>tea</table>"),
        ("a.xls", '<?xml version="1.0"?><Workbook><Data>tea</Data></Workbook>'),
        ("a.doc", SAVED_PAGE),
        ("a.rtf a.doc a.xls a.png a.srt", "tea"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_content_counts_for_more_than_the_suffix(names, content):
    assert {read(name, content).text for name in names.split()} == {"tea"}


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.epub"])
@pytest.mark.parametrize("content", [bytes(99), samples.archive({"a": "tea"})], ids=["zeros", "zip"])
def test_a_file_that_is_no_document_fails_so_that_its_stored_text_stays(name, content):
    with pytest.raises(InputError, match="damaged") as raised:
        read(name, content)
    assert not isinstance(raised.value, NoTextError)


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("a.ass", "Dialogue:,,,,,,,,,tea{" + "\\p1" * 300_000),
        ("a.xml", " " * 1_000_000 + "<a>tea</a>"),
        ("a.md", "tea" + "<b>" * 10_000),
    ],
    ids=["ass", "xml", "md"],
)
def test_a_long_run_of_marks_is_read(name, markup):
    """A pattern that went over the run again from each mark would take an hour."""
    assert read(name, markup).text.startswith("tea")
