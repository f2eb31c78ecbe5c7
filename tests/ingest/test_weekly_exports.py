"""Tables that come again and again, with ids that start anew or with none."""

import pandas as pd
import pytest

from docindex import ConfirmationError, InputError
from docindex.formats import limits
from tests.ingest.files import counts, jsonl, numbered, texts, write


def test_equal_rows_without_ids_are_all_kept_once(index):
    write({"t.csv": "text,stars\ngood,5\nbad,1\ngood,5\ngood,5\n"})
    report = index.add_paths("t.csv")
    assert (report.added, len(report.notes)) == (4, 1)
    assert counts(index.add_paths("t.csv")) == (0, 0, 4, 0)
    write({"t.csv": "text,stars\nbad,1\ngood,5\ngood,5\n"})
    assert counts(index.sync("t.csv")) == (0, 0, 3, 1)


@pytest.mark.parametrize("rows_at_once", [1, 7, 1000])
def test_equal_rows_are_numbered_across_batches(index, monkeypatch, rows_at_once):
    monkeypatch.setattr(limits, "BATCH_ROWS", rows_at_once)
    index.add_records([f"oak {number % 3}" for number in range(60)])
    ids = [one.id for one in index.list()]
    assert ids[3:] == [f"{id_}-{copy}" for copy in range(2, 21) for id_ in ids[:3]]


@pytest.mark.parametrize("cell", ["46053", "31/01/2026", "2026-01-31 10:30:00"])
def test_reading_the_dates_later_keeps_hashed_ids(index, cell):
    write({"t.csv": f"text,Date\noak,{cell}\n"})
    index.add_paths("t.csv")
    assert index.add_paths("t.csv", dates="date").added == 0


@pytest.mark.parametrize(("first", "second"), [(5, 5), (60, 15)])
def test_a_file_that_overwrites_anothers_records_says_how_to_keep_both(index, first, second):
    write({"w1.jsonl": jsonl(numbered("oak", first)), "w2.jsonl": jsonl(numbered("elm", second))})
    index.add_paths("w1.jsonl", source="all")
    assert "--id ''" in index.add_paths("w2.jsonl", source="all", confirm=True).notes[-1]
    index.sync(["w1.jsonl", "w2.jsonl"], source="all", id="", confirm=True)
    assert sorted(texts(index).values()) == sorted(
        [*numbered("oak", first).values(), *numbered("elm", second).values()]
    )


def test_going_ahead_is_not_the_only_way_out_of_an_overwrite(index):
    write({"w1.jsonl": jsonl(numbered("oak", 30)), "w2.jsonl": jsonl(numbered("elm", 30))})
    index.add_paths("w1.jsonl", source="all")
    with pytest.raises(ConfirmationError, match="--id '' to keep both"):
        index.add_paths("w2.jsonl", source="all")
    assert counts(index.add_paths("w2.jsonl", source="all", id="")) == (30, 0, 0, 0)


def test_many_files_alike_are_described_once(index):
    write({f"w{week}.csv": "id,text,day\n1,oak,\n2,elm,31/01/2026\n" for week in range(3)})
    mapping, dates, repeats = index.add_paths(["w0.csv", "w1.csv", "w2.csv"], source="all").notes
    assert ('id from "id"' in mapping, '--date "day"' in dates, "--id ''" in repeats) == (True, True, True)


def test_another_id_column_points_out_the_earlier_copies(index):
    write({"t.csv": "id,text\n1,oak\n"})
    index.add_paths("t.csv")
    assert "sync it by name" in index.add_paths("t.csv", id="").notes[-1]
    assert counts(index.sync("t.csv")) == (0, 0, 1, 1)


@pytest.mark.parametrize("path", ["d", "d/t.csv"])
def test_a_tables_rows_take_the_place_of_the_whole_table(index, path):
    write({"d/t.csv": "id,note\n1,oak\n2,elm\n", "d/other.csv": "a,b\nash,fir\n"})
    index.add_paths("d")
    assert counts(index.add_paths(path, text="note", dry_run=True)) == (2, 0, 0, 1)
    assert counts(index.add_paths(path, text="note")) == (2, 0, 0, 1)
    assert set(texts(index)) == {"d/t.csv#1", "d/t.csv#2", "d/other.csv"}


def test_a_format_without_directives_is_refused(index):
    with pytest.raises(InputError, match="day=%d/%m/%Y"):
        index.add_records([], dates={"day": "DD/MM/YYYY"})


def test_an_export_is_not_written_under_a_tables_name(index):
    with pytest.raises(InputError, match="JSONL"):
        index.export("all.csv")


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (list, {}),
        (lambda words: pd.Series(words, name="review"), {}),
        (lambda words: pd.Series([{"text": word} for word in words]), {}),
        (pd.DataFrame, {"text": 0}),
        (lambda words: pd.DataFrame(enumerate(words)), {"id": 0, "text": [1]}),
    ],
)
def test_the_matrix_has_a_row_for_each_text_in_order(index, make, options):
    index.add_records(make(["oak", "elm", "oak"]), **options)
    matrix, _, words = index.to_matrix()
    assert [words[column] for column in matrix.indices] == ["oak", "elm", "oak"]


@pytest.mark.parametrize(("column", "kept"), [("Customer ID", 30), ("Review ID", 29)])
def test_one_customer_who_writes_twice_loses_no_review(index, column, kept):
    write({"t.csv": f"{column},Review Text\n" + "".join(f"c{min(row, 28)},oak {row}\n" for row in range(30))})
    assert index.add_paths("t.csv").added == kept


@pytest.mark.parametrize("tried_before", [False, True])
def test_a_table_saved_as_unicode_text_gives_its_rows(index, tried_before):
    write({"d/t.txt": "id\tnote\r\n1\toak\r\n2\telm\r\n".encode("utf-16"), "d/plain.txt": "ash\nfir"})
    if tried_before:
        index.add_paths("d/t.txt")
    index.add_paths(["d/t.txt", "d/plain.txt"], text="note")
    index.sync()
    assert texts(index) == {"d/t.txt#1": "oak", "d/t.txt#2": "elm", "d/plain.txt": "ash\nfir"}


def test_a_frame_saved_as_json_gives_its_rows(index):
    pd.DataFrame({"id": ["a", "b"], "text": ["oak", "elm"]}).to_json("t.json")
    write({"one.json": '{"text": {"en": "ash"}}'})
    index.add_paths("t.json")
    assert texts(index) == {"t/a": "oak", "t/b": "elm"}
    assert index.add_paths("one.json").added == 1


def test_a_pattern_that_matches_nothing_is_pointed_out(index):
    write({"d/a.md": "oak"})
    assert 'no file matches --include "md"' in index.add_paths("d", include="md").notes[0]
