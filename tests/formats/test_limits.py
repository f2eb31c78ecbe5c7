import gzip
import io
import json
import tracemalloc
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docindex.errors import InputError
from docindex.formats import problems
from docindex.formats.containers import claimed_size
from docindex.formats.files import read_content, read_file
from docindex.formats.limits import MAX_ID_BYTES, MAX_NESTING, MEGABYTE
from docindex.formats.options import Options
from docindex.formats.records import delimited
from docindex.formats.records.frames import object_rows
from docindex.formats.records.parquet import parquet_rows
from tests.formats.reading import read, reasons, workbook
from tests.formats.samples import archive, docx, word_paragraph

SMALL = Options(max_size=MEGABYTE)


@pytest.fixture
def little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * MEGABYTE


def bomb(start=b"", end=b""):
    """A hundred megabytes when expanded."""
    return gzip.compress(start) + gzip.compress(b"a" * MEGABYTE) * 100 + gzip.compress(end)


def test_a_file_that_expands_too_far_is_refused(little_memory):
    with pytest.raises(InputError, match="when expanded, larger than 1 MB"):
        read_content("a.txt.gz", bomb(), SMALL)


def test_a_file_that_is_too_large_is_not_read(little_memory, tmp_path):
    with open(tmp_path / "a.txt", "wb") as file:
        file.write(b"tea " * MEGABYTE)
        file.truncate(5000 * MEGABYTE)
    with pytest.raises(InputError, match="raise --max-size"):
        read_file(str(tmp_path / "a.txt"), MEGABYTE)


@pytest.mark.parametrize("size", [0, 10, 2**16, 2**16 + 1, MEGABYTE])
def test_a_file_up_to_the_limit_is_read_whole(tmp_path, size):
    (tmp_path / "a.txt").write_bytes(b"a" * size)
    assert read_file(str(tmp_path / "a.txt"), MEGABYTE) == b"a" * size


def test_a_line_that_is_too_long_costs_only_itself(little_memory):
    documents, report = read("a.jsonl", bomb(b'{"text": "', b'"}\n{"text": "tea"}\n'), max_size=MEGABYTE)
    assert ([text for _, _, text, _ in documents], reasons(report)[0][:25]) == (["tea"], "line 1: it is larger than")


def test_ids_and_nesting_up_to_the_limit_are_kept():
    def line(id_length, depth):
        return f'{{"id": "{"x" * id_length}", "text": "", "f": {"[" * depth}{"]" * depth}}}\n'

    content = line(MAX_ID_BYTES, MAX_NESTING) + line(MAX_ID_BYTES + 1, 1) + line(1, MAX_NESTING + 1) + line(1, 10**5)
    documents, report = read("a.jsonl", content)
    assert [json.dumps(fields).count("[") for *_, fields in documents] == [MAX_NESTING]
    assert sorted(reasons(report)) == [
        "line 2: its id is longer than 2,048 bytes",
        "line 3: it is nested more than 64 levels deep",
        "line 4: it is nested more than 64 levels deep",
    ]


def test_deep_html_is_refused_and_long_html_is_not():
    with pytest.raises(InputError, match="nested more than"):
        read_content("a.html", b"<div>" * 200_000, SMALL)
    assert read_content("a.html", b"<div><p>tea</div>" * 30_000, SMALL).text.count("tea") == 30_000


def test_an_open_quote_is_given_up_after_many_lines(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_CELL_LINES", 10)
    documents, report = read("a.csv", 'id,text\n0,"tea\n' + "".join(f"{id_},tea\n" for id_ in range(1, 31)) + '31,5"\n')
    assert (len(documents), reasons(report)) == (31, ["line 2: a quote is not closed"])


def test_a_file_of_nothing_but_failures_is_given_up(monkeypatch):
    monkeypatch.setattr(problems, "MAX_FAILURES", 10)
    with pytest.raises(InputError, match="the rest was not read"):
        read("a.jsonl", "tea\n" * 100)


@pytest.mark.parametrize(
    "rows_of",
    [
        lambda records: object_rows(iter(records)),
        lambda records: object_rows(pd.DataFrame(records)),
        lambda records: object_rows(pa.Table.from_pylist(records)),
        lambda records: parquet_rows(io.BytesIO(pd.DataFrame(records).to_parquet())),
    ],
)
def test_long_records_come_a_few_at_a_time(rows_of):
    parts = list(rows_of([{"text": f"{number:<{MEGABYTE // 2}}"} for number in range(9)]))
    assert [list(part.numbers) for part in parts] == [[1, 2], [3, 4], [5, 6], [7, 8], [9]]


LONG_TEXT = "tea " * 125_000


def parquet_of(column, **options):
    data = io.BytesIO()
    pq.write_table(pa.table({"text": column}), data, compression="zstd", **options)
    return data.getvalue()


def repeated(count):
    return pa.DictionaryArray.from_arrays([0] * count, [LONG_TEXT])


def workbook_that_repeats_a_string():
    with zipfile.ZipFile(io.BytesIO(workbook(a=[["text"]]))) as file:
        members = {name: file.read(name) for name in file.namelist()}
    rows = "".join(f'<row r="{row}"><c r="A{row}" t="s"><v>{min(row - 1, 1)}</v></c></row>' for row in range(1, 6001))
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    members["xl/sharedStrings.xml"] = f"<sst><si><t>text</t></si><si><t>{LONG_TEXT}</t></si></sst>"
    return archive(members)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.txt.gz", bomb),
        ("a.docx", lambda: docx(word_paragraph("tea " * 9 * MEGABYTE))),
        ("a.xlsx", workbook_that_repeats_a_string),
    ],
)
def test_a_small_file_may_not_hold_a_huge_document(name, make):
    with pytest.raises(InputError, match="when expanded, larger than 32 MB; raise --max-size"):
        read_content(name, make(), Options())


def test_max_size_lifts_the_limit_on_expansion():
    data = gzip.compress(b"a" * MEGABYTE) * 33
    assert len(read_content("a.txt.gz", data, Options(max_size=300 * MEGABYTE)).text) == 33 * MEGABYTE


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("plain.parquet", lambda: parquet_of(repeated(6000), store_schema=False)),
        ("categories.parquet", lambda: parquet_of(repeated(6000))),
        ("list.parquet", lambda: parquet_of(pa.ListArray.from_arrays([0, 6000], repeated(6000)), store_schema=False)),
        ("one.parquet", lambda: parquet_of(["tea " * 9 * MEGABYTE])),
        ("a.parquet.gz", lambda: bomb(b"PAR1")),
        ("a.xlsx", workbook_that_repeats_a_string),
    ],
)
def test_a_small_table_may_not_hold_gigabytes(name, make):
    with pytest.raises(InputError, match="when expanded, larger than"):
        read(name, make())


def test_a_small_file_may_not_hold_a_huge_record():
    documents, report = read("a.jsonl.gz", bomb(b'{"text": "', b'"}\n{"text": "tea"}\n'))
    assert (len(documents), reasons(report)[0][:31]) == (1, "line 1: it is larger than 32 MB")
    with pytest.raises(InputError, match="larger than 32 MB"):
        read("a.csv.gz", bomb(b"text\n"))


def test_nested_and_empty_parquet_columns_are_measured_and_read():
    record = {"text": "tea", "tags": ["a", "b"], "by": {"name": "c", "at": 1}, "kind": [{"of": "d"}]}
    table, data = pa.Table.from_pylist([record] * 3).append_column("none", pa.nulls(3, pa.string())), io.BytesIO()
    pq.write_table(table, data, row_group_size=2)
    assert [fields | {"text": text} for *_, text, fields in read("a.parquet", data.getvalue())[0]] == [record] * 3


def test_a_compressed_file_is_planned_for_by_what_it_holds():
    files = [gzip.compress(b"a" * 5000), archive({"a": "a" * 2000, "b": "b" * 3000}), b"a" * 5000, b"PK\x03\x04 cut"]
    assert list(map(claimed_size, files)) == [5000, 5000, 5000, 8]
