import gzip
import io
import os

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from docindex import Document, InputError
from docindex.engine import loads
from tests.ingest.files import counts, found, jsonl, numbered, texts, write


def test_awkward_text_and_ids_are_kept(index):
    write({"a.jsonl": jsonl({2**70: "tea \ud800", 2**70 + 1: "red\0fox"}), "b.csv": "id,text\n007,oak\n7,elm\n"})
    index.add_paths(["a.jsonl", "b.csv"])
    expected = {"tea": f"a/{2**70}", "fox": f"a/{2**70 + 1}", "oak": "b/007", "elm": "b/7"}
    assert {word: found(index, word)[0] for word in expected} == expected


def test_the_last_record_with_an_id_is_kept_and_the_repeat_reported(index):
    write({"t.csv": "id,text\na,oak\na,elm\n"})
    report = index.add_paths("t.csv")
    assert (texts(index), report.added) == ({"t/a": "elm"}, 1)
    assert 'repeats an id ("a")' in report.notes[-1]


@pytest.mark.parametrize("others", [0, 30])
def test_a_repeat_in_a_later_commit_wins_each_time(index, monkeypatch, others):
    monkeypatch.setattr(loads, "LOAD_BYTES", 1)
    write({"t.jsonl": jsonl({"a": "oak", "long": "x " * 600_000} | numbered("fir", others)) + jsonl({"a": "elm"})})
    for _ in range(2):
        index.add_paths("t.jsonl")
        assert index.show("a").text == "elm"


def test_files_with_the_same_ids_are_separate_sources(index):
    write(dict.fromkeys(["jan.csv", "feb.csv"], "id,text\n1,oak\n2,elm\n3,ash\n"))
    assert index.add_paths(["jan.csv", "feb.csv"]).added == len(index) == 6


def test_a_long_cell_is_loaded_whole(index):
    write({"t.csv": f"id,text\n1,{'oak ' * 49_999}plum\n"})
    index.add_paths("t.csv")
    assert len(index.show("1").text) == 200_000


def test_a_spreadsheets_csv_gives_the_documents_of_the_clean_file(index):
    write({"a.csv": "id,text\n1,oak\n2,elm\n", "b.csv": "\ufeffTrees;\r\n;\r\nID;Text\r\n1;oak\r\n;\r\n2;elm\r\n"})
    index.add_paths(["a.csv", "b.csv"])
    assert texts(index) == {"a/1": "oak", "a/2": "elm", "b/1": "oak", "b/2": "elm"}


def test_a_source_remembers_its_options(index):
    write({"t.csv": "key,note,day\n1,oak,03/04/2026\n"})
    index.add_paths("t.csv", id="key", text="note", dates={"day": "%d/%m/%Y"})
    write({"t.csv": "key,note,day\n1,elm,05/04/2026\n"})
    assert counts(index.sync()) == (0, 1, 0, 0)
    assert index.show("1").fields == {"day": "2026-04-05"}


def test_files_under_one_source_share_ids_and_options(index):
    write({"jan.csv": "key,note\n1,oak\n2,elm\n", "feb.csv": "key,note\n2,ash\n3,fir\n"})
    index.add_paths("jan.csv", source="all", id="key", text="note")
    assert counts(index.add_paths("feb.csv", source="all")) == (1, 1, 0, 0)


@pytest.mark.parametrize("later", ["file", "frame", "document"])
def test_a_bare_sync_does_not_bring_back_what_was_replaced_since(index, later):
    write({"all.csv": "id,text\n1,oak\n2,elm\n", "feb.csv": "id,text\n2,ash\n"})
    index.add_paths("all.csv")
    if later == "file":
        index.add_paths("feb.csv", source="all")
    elif later == "frame":
        index.add_records([{"id": 2, "text": "ash"}], source="all")
    else:
        index.add(Document("2", "ash", source="all"))
    index.sync()
    assert texts(index) == {"all/1": "oak", "all/2": "ash"}


def test_a_bare_sync_finishes_a_run_that_was_cut_short(index, monkeypatch):
    def interrupt(done, total):
        if len(index) > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(loads, "LOAD_BYTES", 1)
    write({"t.jsonl": jsonl({"0": "oak"})})
    index.add_paths("t.jsonl")
    write({"t.jsonl": jsonl(numbered("elm" + " " * 600_000, 20))})
    with pytest.raises(KeyboardInterrupt):
        index.add_paths("t.jsonl", progress=interrupt)
    write({"t.jsonl": jsonl({"0": "oak"})})
    assert counts(index.sync()) == (0, 1, 0, 0)


def test_records_are_dropped_only_when_their_file_is_named(index):
    write({"t.jsonl": jsonl({"1": "oak", "2": "elm"})})
    index.add_paths("t.jsonl")
    write({"t.jsonl": jsonl({"1": "oak"})})
    assert index.sync().removed == 0
    assert index.sync("t.jsonl").removed == 1
    os.remove("t.jsonl")
    assert index.sync().removed == 0


def test_syncing_one_file_of_a_source_keeps_the_records_of_the_others(index):
    write({"jan.jsonl": jsonl({"1": "oak", "2": "elm"}), "feb.jsonl": jsonl({"3": "ash"})})
    index.add_paths(["jan.jsonl", "feb.jsonl"], source="all")
    write({"jan.jsonl": jsonl({"1": "oak"})})
    index.sync("jan.jsonl")
    assert set(texts(index)) == {"all/1", "all/3"}


@pytest.mark.parametrize("content", ["", '{"id": "1", "text": "oak"}\n{"id": "2", "te'])
def test_an_empty_or_broken_file_removes_nothing(index, content):
    write({"t.jsonl": jsonl({"1": "oak", "2": "elm"})})
    index.add_paths("t.jsonl")
    write({"t.jsonl": content})
    assert index.sync("t.jsonl").removed == 0


def test_standard_input_needs_a_source_and_may_be_compressed(docindex, index, monkeypatch):
    def piped(*arguments):
        data = io.BytesIO(gzip.compress(jsonl(numbered("oak", 30)).encode()))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(data)))
        return docindex("add", "-", "--json", *arguments)

    assert "--source" in piped().err
    assert piped("--source", "log").json["added"] == 30
    assert piped("--source", "log").json["unchanged"] == 30


@pytest.mark.parametrize("make", [list, iter, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_records_from_python(index, make):
    rows = [{"key": 1, "note": "oak", "stars": 4.5}, {"key": 2, "note": "elm", "stars": float("nan")}]
    assert index.add_records(make(rows), id="key", text="note").added == 2
    assert [(one.source, one.id, one.fields) for one in index.list()] == [
        ("default", "1", {"stars": 4.5}),
        ("default", "2", {}),
    ]


def test_an_export_that_powershell_saved_is_restored(index):
    index.add(Document("a", "oak", source="all"))
    index.export(saved := io.BytesIO())
    write({"all.jsonl": saved.getvalue().decode().encode("utf-16")})
    assert counts(index.add_paths("all.jsonl")) == (0, 0, 1, 0)


def test_a_frames_own_types_become_fields(index):
    frame = pd.DataFrame({"text": ["oak"], "day": pd.to_datetime(["2026-01-31"]), "kind": pd.Categorical(["tree"])})
    index.add_records(frame.assign(month=frame.day.dt.to_period("M")))
    assert index.list()[0].fields == {"day": "2026-01-31", "kind": "tree", "month": "2026-01"}


def test_records_without_a_text_column_list_their_columns(index):
    with pytest.raises(InputError, match='"a", "b"'):
        index.add_records([{"a": 1, "b": 2}])


def test_an_unknown_option_is_refused(index):
    with pytest.raises(TypeError, match="txet"):
        index.add_records([], txet="note")


@pytest.mark.parametrize("name", ["all.jsonl", "t.jsonl.gz", "d/all.jsonl"])
def test_an_export_restores_every_document(index, open_index, name):
    write({"d/x/a.md": "# Oak\nacorn", "t.csv": "id,text,stars\n007,elm,4\n"})
    index.add_paths(["d", "t.csv"], link="https://wiki.example/{id}")
    fields = {"id": 2**70, "text": [1.0, None, {"a": True}], "docindex_export": "2026-01-02"}
    index.add([Document("a", "", fields=fields), Document("\0", "line\r\nend\u2028", "Title", source="ü/x")])
    assert index.export(name) == 4
    restored = open_index()
    assert restored.add_paths(name).added == 4
    assert restored.list(full=True) == index.list(full=True)
    assert [source.name for source in restored.sources()] == [source.name for source in index.sources()]
    assert counts(index.add_paths(name)) == (0, 0, 4, 0)
