"""What a reader sees in a cell is indexed, and nothing else is."""

import io
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docindex.documents import Report
from docindex.errors import InputError
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.frames import object_rows
from docindex.formats.records.mapping import to_batches
from tests.formats.reading import as_tuples, read, read_batches, workbook


def from_objects(records, **options):
    return as_tuples(to_batches(object_rows(records), "s", Options(**options), Log("", Report())))


def texts_of(cells):
    return [text for _, _, text, _ in from_objects(cells)]


@pytest.mark.parametrize(
    ("cell", "seen"),
    [
        ("<p>Caf&eacute; is <strong>clos</strong>ed</p><p>today</p>", "Café is closed\n\ntoday"),
        ("\n<style>p {color: red}</style><!-- note --><DIV>one<script>two()</script></DIV>", "one"),
        ("Great<br /><br />film, <I>really</I>", "Great\n\nfilm, really"),
        ("AT&amp;T&#39;s &lt;b&gt; ?a=1&copy=2 &nothing;", "AT&T's <b> ?a=1&copy=2 &nothing;"),
        ('Ask <a href="http://x/?a>b">Ann</a> <ann@x.example>\nof List<Set>', "Ask Ann <ann@x.example>\nof List<Set>"),
        ("\x1b[1;31mfailed\x1b[0m twice", "failed twice"),
        (f"See ![plot](data:image/png;base64,{'iVBOR' * 50})", "See ![plot](data:image/png;base64,)"),
        ("Hi <b>all</b><style>b {top: 0}</style><!-- x --><o:p></o:p>, add <script>", "Hi all, add <script>"),
        ("Write `<br>`, <b>not</b> `</br>`", "Write `<br>`, not `</br>`"),
    ],
)
def test_html_gives_its_text(cell, seen):
    assert texts_of([cell]) == [seen]


@pytest.mark.parametrize(
    "cell",
    ["Use the <strong> tag", "<div> is not closed", "if a<b and c>d", "```\n<p>x</p>\n```", "<id>7</id>", "R&D;"],
)
def test_text_that_only_looks_like_html_stays(cell):
    assert texts_of([cell]) == [cell]


def test_a_column_of_prose_keeps_the_tags_it_mentions_but_not_a_cell_of_html():
    cells = ["plain"] * 80 + ["Why is <b>this</b> not bold?"]
    assert texts_of([*cells, "<p>pasted</p>", "<i>too</i>&nbsp;"]) == [*cells, "pasted", "too"]


def test_a_title_of_html_gives_its_text_and_ids_stay():
    (document,) = from_objects([{"id": "<p>1</p>", "title": "Ann&#8217;s", "text": "x"}])
    assert document[:2] == ("<p>1</p>", "Ann’s")


def test_rich_text_as_json_gives_only_its_words():
    words = [{"type": "text", "text": "clos", "marks": [{"type": "strong"}]}, {"type": "text", "text": "ed by "}]
    first = {"type": "paragraph", "content": [*words, {"type": "mention", "attrs": {"id": "9", "text": "@Ann"}}]}
    body = {"type": "doc", "version": 1, "content": [first, {"type": "paragraph", "content": words[:1]}]}
    assert texts_of([{"body": body}]) == ["closed by @Ann\nclos"]


REPEATED = [
    ["id", "Comment", "Labels", "Comment", "Labels", "Day", "Day"],
    ["1", "first", "ui", "second", "bug", "13/01/2026", "01/02/2026"],
    ["2", None, None, "only", "ui", None, None],
]


@pytest.mark.parametrize("form", ["csv", "pandas", "arrow"])
def test_repeated_columns_are_all_text_or_a_list(form):
    options = {"text": ["comment"], "dates": {"day": None}}
    if form == "csv":
        documents = read("a.csv", "\n".join(",".join(cell or "" for cell in row) for row in REPEATED), **options)[0]
    elif form == "pandas":
        documents = from_objects(pd.DataFrame(REPEATED[1:], columns=REPEATED[0]), **options)
    else:
        documents = from_objects(pa.table(list(map(list, zip(*REPEATED[1:], strict=True))), REPEATED[0]), **options)
    assert documents == [
        ("1", None, "first\n\nsecond", {"Labels": ["ui", "bug"], "Day": ["2026-01-13", "2026-02-01"]}),
        ("2", None, "only", {"Labels": ["ui"]}),
    ]


def test_a_repeated_id_is_the_first_and_repeated_numbers_are_numbers():
    assert read("a.csv", "id,text,id,n,n\n1,x,9,2,3\n")[0] == [("1", None, "x", {"id 3": 9, "n": [2, 3]})]


@pytest.mark.parametrize(
    "labels",
    [
        'Who,Tell us,Score\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"',
        "Response ID,Tell us,Score",
        ",Open-Ended Response,Response",
        "Who,Tell us,How likely are you to return?",
    ],
)
def test_a_surveys_rows_of_questions_are_no_records(labels):
    documents, report = read("a.csv", f"ResponseId,Q1,Q2\n{labels}\nR1,good,9\nR2,bad,10\n", text=["Q1"])
    assert documents == [("R1", None, "good", {"Q2": 9}), ("R2", None, "bad", {"Q2": 10})]
    assert "line 2 was left out" in report.notes[0]


@pytest.mark.parametrize("first", ["R0,Why is it so slow?,unsure", "R0,Text,?"])
def test_a_first_answer_that_is_odd_is_a_record(first):
    assert len(read("a.csv", f"id,text,score\n{first}\nR1,good,9\nR2,bad,10\n")[0]) == 3


def test_a_question_above_several_columns_takes_their_names_from_below():
    content = "Why?,Rate,,,,\nOpen-Ended Response,Food,Bed,Bar,Spa,Gym\ngood,1,2,3,4,5\n"
    assert read("a.csv", content, text=["why?"])[0][0][3] == {"Rate": 1, "Bed": 2, "Bar": 3, "Spa": 4, "Gym": 5}


def issue(key, description):
    notes = [{"body": "first", "by": "Ann"}, {"body": "second"}]
    fields = {"Summary": "Lid", "description": description, "made": "13/01/2026", "status": {"name": "open"}}
    return {"ref": {"key": key}, "fields": fields, "comments": notes}


@pytest.mark.parametrize("wrap", [lambda issues: {"total": 2, "issues": issues}, list, lambda issues: issues[0]])
def test_options_name_nested_values(wrap):
    options = {"id": "ref.key", "title": "fields.summary", "dates": {"fields.made": None}}
    options |= {"text": ["fields.description", "comments.body"], "link": "/{fields.status.name}/{id}"}
    (batch,), _ = read_batches("a.json", json.dumps(wrap([issue("A", "leaks"), issue("B", None)])), **options)
    fields = {"comments": [{"by": "Ann"}, {}], "fields.made": "2026-01-13", "fields.status.name": "open"}
    expected = [("A", "Lid", "leaks\n\nfirst\nsecond", fields), ("B", "Lid", "first\nsecond", fields)]
    assert (as_tuples([batch]), batch.links[0]) == (expected[: len(batch)], "/open/A")


def test_nested_names_are_offered_and_the_callers_records_stay_whole():
    records = [issue("A", "leaks")]
    with pytest.raises(InputError, match=r'"fields\.description"'):
        from_objects(records)
    assert from_objects(records, text=["fields.description"])[0][2] == "leaks"
    assert records == [issue("A", "leaks")]


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (['1\t"Best screen\t5', "2\tfine\t4", '3\tit is 27"\t3'], ['"Best screen', "fine", 'it is 27"']),
        (['a\t"Best screen\t5', "", "b\tfine", 'c\tsmall\t27"'], ['"Best screen', "fine", "small"]),
        (['1\t"Best\t27"'], ['"Best']),
        (['1\t"two\nlines"\t5', '2\t"code:\n\tindented"\t4'], ["two\nlines", "code:\n\tindented"]),
        (['1\t"a\tb\nc\td"\t5'], ["a\tb\nc\td"]),
    ],
)
def test_quotes_in_tsv_join_lines_only_within_a_cell(lines, texts):
    documents, report = read("a.tsv", "\n".join(["id\ttext\tn", *lines]))
    assert ([document[2] for document in documents], report.failed) == (texts, [])


@pytest.mark.parametrize(
    ("cell", "offset"),
    [
        ("Mon Jan 15 2024 10:00:00 GMT+0200 (Eastern European Standard Time)", "+02:00"),
        ("2024-01-15 10:00 AM gmt +2", "+02:00"),
        ("15 Jan 2024 10:00 (UTC−3)", "-03:00"),
        ("2024/01/15 10:00UTC+5:30", "+05:30"),
        ("2024/01/15 10:00 GMT+530", "+05:30"),
    ],
)
def test_every_spelling_of_an_offset_has_the_usual_sign(cell, offset):
    assert from_objects([{"text": "x", "at": cell}], dates={"at": None})[0][3]["at"] == f"2024-01-15T10:00:00{offset}"


@pytest.mark.parametrize("backend", ["sqlite"])
def test_where_tells_codes_apart_and_not_amounts(open_index, tmp_path):
    lines = ["id,text,zip,app,App Version,price", "a,x,00501,1.10,2.10,1.10", "b,x,501,1.1,2.9,1.1"]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    index = open_index(":memory:")
    index.add_paths(tmp_path / "a.csv")
    expected = {"zip=00501": "a", "zip=501": "b", "zip!=00501": "b", "app=1.10": "a", "app=1.1": "b"}
    expected |= {"app version=2.1": "", "app version=2.10": "a", "price=1.10": "ab", "price=1.1": "ab"}
    assert {where: "".join(one.id for one in index.list(where=where)) for where in expected} == expected


def test_nanoseconds_need_no_pandas(tmp_path):
    at = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns", "UTC"))
    columns = {"text": ["x"], "at": at, "took": pa.array([1_500_000_001], pa.duration("ns"))}
    columns |= {"log": pa.ListArray.from_arrays([0, 1], pa.StructArray.from_arrays([at], ["at"]))}
    columns |= {"by": pa.MapArray.from_arrays([0, 1], pa.array(["ann"]), pa.array([1], pa.time64("ns")))}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    script = (
        "import json, sys; sys.path.insert(0, sys.argv[1]); from tests.formats.reading import read\n"
        "print(json.dumps(read('a.parquet', open(sys.argv[1] + '/a.parquet', 'rb').read())[0][0][3]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2])
    moment = "2023-11-14T22:13:20.123456+00:00"
    assert json.loads(printed) == {"at": moment, "took": 1.5, "log": [{"at": moment}], "by": {"ann": "00:00:00"}}


def merged(rows, *ranges):
    book, data = openpyxl.load_workbook(io.BytesIO(workbook(a=rows))), io.BytesIO()
    for cells in ranges:
        book["a"].merge_cells(cells)
    book.save(data)
    return [document[2:] for document in read("a.xlsx", data.getvalue())[0]]


def test_a_merged_cell_applies_to_each_of_its_rows():
    rows = [[], [None, "Reviews"], [None, "team", "text", "n"], [None, "red", "a", 1], [None, None, "b"], [], []]
    documents = merged([*rows, [None, "blue", "c"]], "B2:D2", "B4:B6", "C8:D8")
    assert documents == [("a", {"team": "red", "n": 1}), ("b", {"team": "red"}), ("c", {"team": "blue"})]


def test_a_header_of_merged_cells_is_one_row():
    rows = [["id", "text", "Rating"], [None, None, "Food", "Bed"], [1, "good", 4, 5]]
    assert merged(rows, "A1:A2", "B1:B2", "C1:D1") == [("good", {"Rating Food": 4, "Rating Bed": 5})]


def test_rows_that_share_a_merged_id_are_one_record():
    rows = [["id", "text", "n"], [1, "first", 4], [None, "second"], [2, "third"]]
    assert merged(rows, "A2:A3") == [("first\nsecond", {"n": 4}), ("third", {})]


def test_a_label_down_the_side_is_no_part_of_the_header():
    rows = [["2026", "text"], *([None, text] for text in "abcd")]
    assert merged(rows, "A1:A5") == [(text, {}) for text in "abcd"]
