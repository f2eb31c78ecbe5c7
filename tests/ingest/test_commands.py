import json
import os
import subprocess
import sys

import pytest

from tests.ingest.files import jsonl, numbered, texts, write

GERMAN = "Der Akku hält den ganzen Tag, und auch der Bildschirm ist bei Sonne noch sehr gut zu lesen. "


def test_add_names_the_source_and_the_index(command):
    write({"reviews/a.txt": "oak"})
    assert command("add", "reviews") == (0, 'Added 1 document to source "reviews" in docindex.db\n', "")


def test_a_skipped_file_is_named_and_is_no_failure(docindex):
    write({"d/a.txt": "oak", "d/empty.txt": "", "d/photo.png": b"\x89PNG\r\n\x1a\n" + bytes(100)})
    result = docindex("add", "d", "--json")
    skipped = [{"path": "d/empty.txt", "reason": "no text"}, {"path": "d/photo.png", "reason": "binary"}]
    expected = {"added": 1, "updated": 0, "unchanged": 0, "removed": 0, "skipped": skipped, "failed": []}
    assert (result.status, {key: result.json[key] for key in expected}) == (0, expected)
    assert "Skipped: d/photo.png: binary" in result.err


def test_a_broken_line_is_reported_and_the_rest_added(docindex, index):
    write({"t.jsonl": jsonl({"1": "oak"}) + "{broken\n" + jsonl({"3": "elm"})})
    result = docindex("add", "t.jsonl")
    assert (result.status, len(index), "t.jsonl: line 2:" in result.err) == (1, 2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["typo"], "no file or folder typo"),
        (["t.csv"], '"key", "note"'),
        (["t.csv", "--text", "note", "--id", "nope"], 'no column "nope"'),
        (["d", "--encoding", "nope"], 'no encoding "nope"'),
        (["d", "--max-size", "big"], "--max-size"),
        (["d", "--field", "team"], "--field"),
        (["t.csv", "--text", "note", "--link", "https://wiki.example/{nope}"], "{nope}"),
        (["d", "--source", ""], "name"),
    ],
)
def test_a_mistake_names_its_cause_and_creates_no_index(command, arguments, cause):
    write({"t.csv": "key,note\n1,oak\n", "d/a.txt": "oak"})
    result = command("add", *arguments)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert cause in result.err
    assert not os.path.exists("docindex.db")


def test_a_dry_run_creates_no_index(command):
    write({"d/a.txt": "oak"})
    assert command("add", "d", "--dry-run").out.startswith("Would add 1 document")
    assert os.listdir() == ["d"]


def test_the_mapping_is_printed(command):
    write({"t.csv": "Review ID,Review Body,Stars\n1,oak,4\n"})
    assert 'id from "Review ID"; text from "Review Body"; fields "Stars"' in command("add", "t.csv").err


def test_notices_stay_short_and_json_has_the_whole_lists(command):
    write({f"d/{name}.txt": "Un café très fort, s’il vous plaît".encode("cp1252") for name in range(50)})
    write({f"d/{name}.bin": bytes(100) for name in range(50)})
    result = command("add", "d", "--json")
    assert max(map(len, result.err.splitlines())) < 160
    assert len(result.err.splitlines()) < 25
    assert (len(result.json["skipped"]), len(result.json["guessed_encodings"])) == (50, 50)


def test_another_language_is_pointed_out_unless_it_was_chosen(command):
    write({f"d/{name}.txt": GERMAN for name in range(20)})
    assert "reindex --language german" in command("add", "d").err
    command("--db", "de.db", "init", "--language", "german")
    assert command("--db", "de.db", "add", "d").err == ""


def test_export_writes_to_standard_output_and_not_over_the_index(command):
    write({"d/a.txt": "oak"})
    command("add", "d")
    assert command("export", "-o", "docindex.db").status == 2
    assert json.loads(command("export").out)["text"] == "oak"


def test_two_adds_and_a_query_at_once_on_a_new_index(location, open_index):
    write({"a.jsonl": jsonl(numbered("oak", 500)), "b.jsonl": jsonl(numbered("elm", 500))})
    start = [sys.executable, "-m", "docindex", "--db", location]
    commands = ["add", "a.jsonl"], ["add", "b.jsonl"], ["query", "oak"]
    first, second, query = (subprocess.Popen([*start, *own], stderr=subprocess.PIPE, text=True) for own in commands)
    errors = [process.communicate(timeout=120)[1] for process in (first, second, query)]
    assert (first.returncode, second.returncode) == (0, 0), errors
    assert query.returncode == 0 or "no index" in errors[2].lower()
    assert len(texts(open_index(location))) == 1000


def test_a_file_that_is_not_an_index_is_left_as_it_is(command):
    write({"docindex.db": "a shopping list", "d/a.txt": "oak"})
    result = command("add", "d")
    assert (result.status, "not" in result.err) == (2, True)
    assert open("docindex.db").read() == "a shopping list"  # noqa: SIM115
