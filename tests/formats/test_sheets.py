"""A workbook's number formats, and its hidden rows and columns."""

import datetime
import io

import pytest
import xlsxwriter

from docindex.formats.files.number_formats import number_format
from tests.formats import reading, samples
from tests.formats.test_outline import read

HIDDEN = {"hidden": True}
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
PHONE = r"[<=9999999]###\-####;\(###\)\ ###\-####"


@pytest.mark.parametrize(
    ("code", "number", "text"),
    [
        ("0%", 0.15, "15%"),
        ("00000", 501, "00501"),
        ("000-00-0000", 1234567, "001-23-4567"),
        ("0.00", 2.675, "2.68"),
        ("0.00", -0.001, "0.00"),
        ("0.0#", -1.5, "-1.5"),
        (".00", 12.5, "12.50"),
        ("#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"),
        ('0.0,,"M"', 2_550_000, "2.6M"),
        ('General" kg"', 1.25, "1.25 kg"),
        ("[Red][<100]0;0.0", -5, "-5"),
        (ACCOUNTING, -1234.5, "$(1,234.50)"),
        (ACCOUNTING, 0, "$-"),
        (PHONE, 1234567, "123-4567"),
        (PHONE, 5551234567, "(555) 123-4567"),
        (";;;", 7, ""),
    ],
)
def test_a_number_is_shown_in_its_format(code, number, text):
    assert number_format(code).show(number) == text


@pytest.mark.parametrize("code", ["General", "@", "d mmm yyyy", "# ?/?", "0.00E+00"])
def test_other_formats_are_not_applied(code):
    assert number_format(code) is None


def workbook(*arrangements, rows):
    """A sheet for each function, which arranges it. The rows start at B2, and a cell may be a value and its format."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        for arrange in arrangements:
            sheet = book.add_worksheet()
            for row, cells in enumerate(rows, 1):
                for column, cell in enumerate(cells, 1):
                    value, code = cell if isinstance(cell, tuple) else (cell, None)
                    sheet.write(row, column, value, code and book.add_format({"num_format": code}))
            arrange(sheet)
    return file.getvalue()


def test_a_document_has_numbers_as_shown_and_a_record_only_codes():
    cells = [(7, "000"), "tea", (501, "00000"), (0.155, 9), (datetime.timedelta(hours=30), "[h]:mm")]
    file = workbook(lambda sheet: None, rows=[["id", "text", "zip", "share", "time"], cells])
    assert read("a.xlsx", file).text.endswith("007\ttea\t00501\t16%\t30:00:00")
    assert reading.read("a.xlsx", file)[0] == [("007", None, "tea", {"zip": "00501", "share": 0.155, "time": 108000})]


ROWS = [["id", "text", "pay"], [1, "oak", 10], [2, "elm", 20], [3, "ash", 30]]


def hide(sheet):
    sheet.set_row(3, options=HIDDEN)
    sheet.set_column("B:B", options=HIDDEN)
    sheet.set_column("D:XFD", options=HIDDEN)
    sheet.write_comment("C4", "X")


def test_hidden_rows_and_columns_are_left_out_and_named():
    content = read("a.xlsx", workbook(hide, rows=ROWS))
    assert content.text == "Sheet1\n\ntext\noak\nash"
    assert content.notes == ('sheet "Sheet1" was read without 1 hidden row and 2 hidden columns',)


def test_records_keep_a_hidden_column_that_is_the_id_or_is_named():
    documents, report = reading.read("a.xlsx", file := workbook(hide, rows=ROWS))
    assert documents == [("1", None, "oak", {}), ("3", None, "ash", {})]
    assert report.notes[0] == 'a.xlsx: sheet "Sheet1" was read without 1 hidden row and 1 hidden column'
    assert [title for _, title, *_ in reading.read("a.xlsx", file, title="pay")[0]] == ["10", "30"]


def test_a_hidden_column_does_not_set_a_sheet_apart():
    assert len(reading.read("a.xlsx", workbook(hide, lambda sheet: None, rows=ROWS))[0]) == 5


def test_rows_that_are_filtered_or_folded_are_read():
    def arrange(sheet):
        sheet.autofilter("B2:D4")
        sheet.filter_column("C", "x == oak")
        sheet.set_row(3, options=HIDDEN)
        sheet.set_row(4, options=HIDDEN | {"level": 1})

    content = read("a.xlsx", workbook(arrange, rows=ROWS))
    assert (content.text.endswith("2\telm\t20\n3\tash\t30"), content.notes) == (True, ())


def test_a_merged_cell_is_read_if_any_of_it_is_shown():
    def arrange(sheet):
        sheet.merge_range("D3:D5", "both")
        sheet.set_row(2, options=HIDDEN)

    documents, _ = reading.read("a.xlsx", workbook(arrange, rows=[ROWS[0], *(row[:2] for row in ROWS[1:])]))
    assert documents == [("2", None, "elm", {"pay": "both"}), ("3", None, "ash", {"pay": "both"})]


def test_formulas_without_results_are_named():
    file = reading.workbook(S=[["text"], ["tea"], ["=1+1"]])
    assert "no saved result" in read("a.xlsx", file).notes[0]
    assert "no saved result" in reading.read("a.xlsx", file)[1].notes[0]
    assert read("a.xlsx", workbook(lambda sheet: None, rows=[["tea", "=1+1"]])).notes == ()


def test_open_document_hides_the_same():
    def row(words, visibility=""):
        cells = "".join(f"<table-cell><p>{word}</p></table-cell>" for word in words)
        return f'<table-row visibility="{visibility}">{cells}</table-row>'

    columns = '<table-column number-columns-repeated="2"/><table-column visibility="collapse"/><table-column/>'
    folded = f"<table-row-group>{row('f', 'collapse')}</table-row-group>"
    sheet = f'<table name="S">{columns}{row("abXc")}{row("X", "collapse")}{row("de", "filter")}{folded}</table>'
    content = read("a.ods", samples.open_document("spreadsheet", sheet))
    assert content.text == "S\n\na\tb\tc\nd\te\nf"
    assert content.notes == ('sheet "S" was read without 1 hidden row and 1 hidden column',)


def test_open_document_gives_records():
    def row(*words, attributes="", span=1):
        cell = '<table:table-cell office:value-type="string" table:number-rows-spanned="{}">'
        cell += "<text:p>{}</text:p></table:table-cell>"
        cells = [cell.format(span if word == "both" else 1, word) for word in words]
        return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"

    columns = '<table:table-column table:visibility="collapse"/><table:table-column/>'
    hidden = row("X", "2", "X", attributes='table:visibility="collapse" table:number-rows-repeated="2"')
    rows = row("pay", "id", "text", "tag") + hidden + row("X", "1", "oak", "both", span=2) + row("X", "3", "ash")
    file = samples.open_document("spreadsheet", f'<table:table table:name="S">{columns}{rows}</table:table>')
    assert reading.read("a.ods", file)[0] == [("1", None, "oak", {"tag": "both"}), ("3", None, "ash", {"tag": "both"})]
