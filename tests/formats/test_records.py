import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.documents import Report
from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.frames import object_rows
from docindex.formats.records.mapping import to_batches
from tests.formats.reading import as_tuples, read, reasons, workbook

RECORDS = [
    {"id": "007", "text": "Schöne Grüße, für den Kühlschrank", "price": 1234.5, "day": "2026-01-31"},
    {"id": "7", "text": 'a "tall"\nlamp; bright', "price": 9, "day": "2026-02-01"},
]
EXPECTED = [(r["id"], None, r["text"], {"price": r["price"], "day": r["day"]}) for r in RECORDS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
GRID = [list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]


def table(rows=GRID, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def parquet():
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(RECORDS), data)
    return data.getvalue()


SAVED = {
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "mac.jsonl": JSONL.replace("\n", "\r"),
    "unended.jsonl": JSONL.strip(),
    "utf16.jsonl": JSONL.encode("utf-16"),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "array.jsonl": json.dumps(RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
    "lines.json": JSONL,
    "jq.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped.json": json.dumps({"count": 2, "results": RECORDS}),
    "clean.csv": table(),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "cp1252.csv": table().encode("cp1252"),
    "unicode-text.csv": table(delimiter="\t").encode("utf-16"),
    "hint.csv": "sep=|\n" + table(delimiter="|"),
    "german.csv": table(delimiter=";").replace("1234.5", "1.234,5"),
    "grouped.csv": table().replace("1234.5", '"1,234.50"'),
    "report.csv": "\ufeff"
    + table([["Review text, 2026"], [], ["ID", " Text ", "price", "day", ""], [""] * 4, *GRID[1:]], delimiter=";"),
    "totals.csv": table([*GRID, ["Total", "", 1243.5, ""]]),
    "joined.csv": table(GRID[:2]) + table(GRID[::2]),
    "clean.tsv": table(delimiter="\t"),
    "clean.xlsx": workbook(a=[GRID[0], *([*row[:3], date.fromisoformat(row[3])] for row in GRID[1:])]),
    "later.xlsx": workbook(about=[["Exported on Monday"]], data=[["Reviews"], [], *([None, *row] for row in GRID)]),
    "split.xlsx": workbook(jan=GRID[:2], feb=GRID[::2]),
    "clean.parquet": parquet(),
    "packed.parquet.gz": gzip.compress(parquet()),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_documents(name):
    documents, report = read(name, SAVED[name])
    assert (documents, report.failed) == (EXPECTED, [])
    assert read("-", SAVED[name])[0] == EXPECTED


@pytest.mark.parametrize("make", [list, iter, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.Table.from_pylist])
def test_frames_give_the_same_documents(make):
    assert as_tuples(to_batches(object_rows(make(RECORDS)), "s", Options(), Log("", Report()))) == EXPECTED


def test_pandas_gaps_are_missing_and_a_named_index_is_a_column():
    frame = pd.DataFrame(
        {"id": [1, 2], "text": ["a", None], "n": [None, 2.5], "at": pd.to_datetime([None, "2026-01-02"])}
    )
    documents = as_tuples(to_batches(object_rows(frame.set_index("id")), "s", Options(), Log("", Report())))
    assert documents == [("1", None, "a", {}), ("2", None, "", {"n": 2.5, "at": "2026-01-02"})]


@pytest.mark.parametrize("form", ["jsonl", "json", "csv"])
def test_records_across_chunks_are_whole(form):
    records = [{"id": f"r{n}", "text": "é猫" * size + "."} for n, size in enumerate([300] * 1500 + [BATCH_BYTES, 5])]
    content = {
        "jsonl": "\r\n".join(json.dumps(record, ensure_ascii=False) for record in records),
        "json": json.dumps(records, ensure_ascii=False),
        "csv": table([["id", "text"], *(record.values() for record in records)]),
    }[form]
    assert read(f"a.{form}", content)[0] == [(record["id"], None, record["text"], {}) for record in records]


def test_an_encoding_that_shows_late_is_still_found():
    documents, report = read("a.csv", ("text\n" + "plain\n" * 300_000 + "Schöne Grüße für Köln\n").encode("cp1252"))
    assert documents[-1][2] == "Schöne Grüße für Köln"
    assert report.guessed_encodings


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"id": "b", "te', "not valid JSON"),
        ("[1, 2]", "not a JSON object"),
        ('{"text": "x"}', "no id"),
        (json.dumps({"id": "b" * 3000, "text": "x"}), "id is longer"),
        ('{"id": "b", "text": "x", "f": ' + "[" * 100 + "]" * 100 + "}", "nested"),
        ('{"id": "b", "text": "x", "f": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested"),
        (json.dumps({"id": "b", "text": "x" * 2000}), "--max-size"),
        (json.dumps({"id": "b", "text": "x" * 3_000_000}), "--max-size"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_costs_only_itself(line, reason):
    documents, report = read(
        "a.jsonl", f'{{"id": "a", "text": "x"}}\n\n{line}\n{{"id": "c", "text": "y"}}', max_size=1000
    )
    assert [document[0] for document in documents] == ["a", "c"]
    (failure,) = reasons(report)
    assert failure.startswith("line 3: ") and reason in failure


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_line_cut_within_a_character_garbles_no_other(encoding):
    content = '{"text": "猫'.encode()[:-1] + '\n{"text": "黒猫が寝る部屋"}\n'.encode()
    documents, report = read("a.jsonl", content, encoding=encoding)
    assert [document[2] for document in documents] == ["黒猫が寝る部屋"]
    assert reasons(report)[0].startswith("line 1")


def test_an_array_cut_short_keeps_what_came_before():
    documents, report = read("a.json", json.dumps(RECORDS)[:-20])
    assert documents == EXPECTED[:1]
    assert reasons(report)[0].startswith("record 2")


def test_a_quote_left_open_costs_only_its_line():
    documents, report = read("a.csv", 'id,text\n1,"open\n2,fine\n3,"also, fine"\n4,too,many\n')
    assert [document[2] for document in documents] == ["fine", "also, fine"]
    assert [reason[:6] for reason in reasons(report)] == ["line 2", "line 5"]


def test_a_quote_in_tsv_is_text():
    assert [row[2] for row in read("a.tsv", 'id\ttext\n1\t"Hi" he said\n2\t"open\n')[0]] == ['"Hi" he said', '"open']


def test_a_single_column_keeps_its_commas():
    assert [row[2] for row in read("a.csv", 'text\nred, green\n"blue, grey"\n')[0]] == ["red, green", "blue, grey"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl.gz", gzip.compress(JSONL.encode())[:-9]), ("a.xlsx", b"PK\x03\x04oops")]
)
def test_a_damaged_file_says_so(name, content):
    with pytest.raises(InputError, match="damaged"):
        read(name, content)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text('ab ,;|\t"\né', min_size=1).map(lambda text: f"x{text}x"), min_size=1), st.sampled_from(",;\t|")
)
def test_what_a_csv_writer_writes_is_read_back(texts, separator):
    content = table([["id", "text"], *enumerate(texts)], delimiter=separator)
    assert [document[2] for document in read("a.csv", content)[0]] == texts


@pytest.mark.parametrize(("zone", "offset"), [("GMT+2", "+02:00"), ("UTC-05:30", "-05:30"), ("GMT", "+00:00")])
def test_an_offset_after_gmt_has_the_usual_sign(zone, offset):
    documents, _ = read("a.csv", f"text,at\ntea,2024/01/15 10:00 {zone}\n", dates={"at": None})
    assert documents[0][3] == {"at": f"2024-01-15T10:00:00{offset}"}


def test_a_hidden_sheet_is_named():
    book, data = openpyxl.load_workbook(io.BytesIO(workbook(new=GRID, old=GRID))), io.BytesIO()
    book["old"].sheet_state = "hidden"
    book.save(data)
    documents, report = read("a.xlsx", data.getvalue())
    assert (documents, report.notes[0]) == (EXPECTED, 'a.xlsx: hidden sheets were left out: "old"')
