"""Lists as Excel workbooks, read back by two other libraries."""

from datetime import datetime

import pytest
from openpyxl import load_workbook
from python_calamine import CalamineWorkbook

from docindex import Document
from docindex.cli import workbook
from tests.clusters.topics import about, collection

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])

TEXTS = [
    "=1+1",
    "+SUM(A1)",
    "-2",
    "@cmd",
    "{=A1}",
    "00501",
    "http://example.org/",
    "<r><t>x</t></r>",
    " a\r\nb\x1b_x0041_ ",
]


def read(path):
    header, *rows = load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_cells_have_the_types_of_their_values(index, docindex):
    typed = {"stars": 4, "price": 1.5, "paid": False, "day": "2026-01-05", "at": "2026-01-05T10:30:00+02:00"}
    texts = {
        "card": 1234567890123456789,
        "born": "1815-12-10",
        "never": "2026-02-30",
        "month": "2026-01",
        "tags": ["a"],
    }
    index.add([Document("2026-01-05", "owl", fields=typed | texts), Document("7", "owl")])
    assert "Wrote 2 rows" in docindex("list", "-o", "all.XLSX").err
    first, second = read("all.XLSX")
    expected = [4, 1.5, False, datetime(2026, 1, 5), datetime(2026, 1, 5, 8, 30)]
    assert [(first[name], type(first[name])) for name in typed] == [(value, type(value)) for value in expected]
    assert [first[name] for name in texts] == ["1234567890123456789", "1815-12-10", "2026-02-30", "2026-01", '["a"]']
    assert (first["id"], second["id"], second["stars"]) == ("2026-01-05", "7", None)


def test_text_stays_as_it_is_and_is_never_a_formula_or_a_link(index, docindex):
    index.add(Document(str(n), "owl", fields={"=note": text}) for n, text in enumerate(TEXTS))
    docindex("list", "-o", "all.xlsx")
    header, *rows = CalamineWorkbook.from_path("all.xlsx").get_sheet_by_index(0).to_python()
    assert [row[header.index("=note")] for row in rows] == TEXTS
    cells = [row[header.index("=note")] for row in load_workbook("all.xlsx").active.rows]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert [cell.quotePrefix for cell in cells[:6]] == [True] * 5 + [False]


def test_what_excel_cannot_hold_is_cut_or_refused(index, docindex, monkeypatch):
    index.add([Document("long", "🦉" * 20_000), Document("short", "owl")])
    assert "Cut 1 cell" in docindex("list", "--full", "-o", "all.xlsx").err
    assert read("all.xlsx")[0]["text"] == "🦉" * 16_383 + "…"
    assert "leave out --csv" in docindex("list", "--csv", "-o", "all.xlsx").err
    for limit, message in ("MAX_COLUMNS", "columns, and Excel holds 2"), ("MAX_ROWS", "3 rows, and Excel holds 2"):
        monkeypatch.setattr(workbook, limit, 2)
        refused = docindex("list", "-o", "all.xlsx")
        assert (refused.status, message in refused.err, len(read("all.xlsx"))) == (2, True, 2)


def test_every_list_can_be_a_workbook(index, docindex):
    index.add(collection() + about("birds", source="copies"))
    commands = "cluster fit -k 3", "cluster list --by topic", "cluster show 0", "cluster members", "cluster runs"
    commands += "query owl --passages", "query owl --facet topic", "similar birds1", "duplicates", "terms", "sources"
    for command in *commands, "query nothing":
        assert docindex(*command.split(), "-o", "list.xlsx").status == 0
        header, *rows = docindex(*command.split(), "--csv").out.splitlines()
        table = list(load_workbook("list.xlsx").active.values)
        assert (",".join(table[0]), len(table) - 1) == (header, len(rows))
