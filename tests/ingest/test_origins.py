"""A document belongs to the origin that last gave it, and no other removes it or puts back an older version."""

import os
import shlex
import shutil

import pytest

from docindex import ConfirmationError, Document, InputError, NotFoundError
from docindex.engine import loads
from docindex.ingest import extraction
from tests.ingest.files import counts, found, jsonl, numbered, piped, rows, texts, write
from tests.sql import execute

OPEN = numbered("the printer jams, ticket", 6)
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + ("MIIEow" * 10 + "AAAA\n") * 20 + "-----END RSA PRIVATE KEY-----\n"


def test_only_what_that_very_file_gave_is_removed(index):
    write({"jan/e.jsonl": jsonl({"1": "oak"}), "feb/e.jsonl": jsonl({"2": "elm", "3": "ash"})})
    write({"other.jsonl": jsonl({"4": "fir"})})
    index.add_paths(["jan/e.jsonl", "feb/e.jsonl", "other.jsonl"], source="r")
    write({"feb/e.jsonl": jsonl({"2": "elm"}), "mar/other.jsonl": jsonl({"5": "yew"})})
    assert index.sync(["feb/e.jsonl", "mar/other.jsonl"], source="r").removed == 1
    assert set(texts(index)) == {"r/1", "r/2", "r/4", "r/5"}


def test_records_from_a_pipe_or_a_program_outlast_a_sync(index):
    write({"t.jsonl": jsonl({"1": "oak"}), "d/a.txt": "elm"})
    index.add_paths(["t.jsonl", "d"])
    for source in "t", "d":
        piped(index.add_paths, {"piped": "ash"}, source=source)
        index.add(Document("own", "fir", source=source))
    assert index.sync(["t.jsonl", "d"], confirm=True).removed == 0
    assert counts(piped(index.sync, {"later": "yew"}, source="t")) == (1, 0, 0, 1)


@pytest.mark.parametrize("in_one_call", [False, True])
def test_an_old_file_undoes_nothing_and_still_has_its_say(index, in_one_call):
    closed = {id_: OPEN[id_] + " closed" for id_ in "012"}
    write({"w1.jsonl": jsonl(OPEN), "w2.jsonl": jsonl(closed), "w3.jsonl": jsonl({"1": OPEN["1"]})})
    for paths in [["w1.jsonl", "w2.jsonl"]] if in_one_call else ["w1.jsonl", "w2.jsonl"]:
        index.add_paths(paths, source="r")
    write({"w1.jsonl": jsonl(OPEN | {"new": "oak"})})
    report = index.sync()
    assert (counts(report), "3 documents" in report.notes[-1]) == ((1, 0, 6, 0), True)
    write({"w1.jsonl": jsonl(OPEN | {"0": OPEN["0"] + " urgent"})})
    assert counts(index.add_paths(["w1.jsonl", "w3.jsonl", "w2.jsonl"], source="r")) == (0, 2, 8, 0)
    assert [index.show(id_).text for id_ in "012"] == [OPEN["0"] + " urgent", OPEN["1"], closed["2"]]


def test_new_options_do_not_make_an_old_record_news(index):
    write({"w1.jsonl": jsonl(OPEN), "w2.jsonl": jsonl({"0": OPEN["0"] + " closed"})})
    index.add_paths(["w1.jsonl", "w2.jsonl"], source="r")
    write({"w1.jsonl": jsonl(OPEN | {"new": "oak"})})
    assert counts(index.add_paths("w1.jsonl", fields={"team": "x"})) == (1, 5, 1, 0)
    index.add_paths("w1.jsonl")
    assert found(index, "closed") == ["r/0"]


def test_a_change_of_fields_alone_is_news(index):
    write({"w1.csv": "id,text,state\n1,oak,open\n", "w2.csv": "id,text,state\n1,oak,closed\n"})
    index.add_paths(["w1.csv", "w2.csv"], source="r")
    write({"w1.csv": "id,text,state\n1,oak,urgent\n"})
    index.sync()
    assert index.show("1").fields == {"state": "urgent"}


@pytest.mark.parametrize("confirm", [False, True])
def test_an_id_that_an_old_file_repeats_undoes_nothing(index, monkeypatch, confirm):
    monkeypatch.setattr(loads, "LOAD_BYTES", 1)
    write({"w1.jsonl": jsonl({"a": "oak", "long": "x " * 600_000} | OPEN) + jsonl({"a": "oak elm"})})
    write({"w2.jsonl": jsonl({"a": "oak elm ash"})})
    for path in "w1.jsonl", "w2.jsonl", "w1.jsonl":
        index.add_paths(path, source="r", confirm=confirm)
    with open("w1.jsonl", "a") as file:
        file.write(jsonl({"new": "fir"}))
    index.add_paths("w1.jsonl", confirm=confirm)
    assert (index.show("a").text, index.show("a").origin) == ("oak elm ash", "w2.jsonl#a")


def test_a_program_always_updates_and_a_file_overrules_it_only_when_edited(index):
    write({"d/a.txt": "oak"})
    index.add_paths("d")
    for edit in "ash", "fir":
        assert index.add(Document("a.txt", "elm", source="d")).updated == 1
        assert counts(index.sync("d")) == (0, 0, 1, 0)
        write({"d/a.txt": edit})
        index.sync()
        assert texts(index) == {"d/a.txt": edit}


def test_a_source_of_one_file_follows_the_file_it_is_synced_with(index):
    write({"first.jsonl": jsonl(OPEN)})
    index.add_paths("first.jsonl", source="r")
    index.add_records(rows({"own": "oak"}), source="r")
    for week in 1, 2:
        write({f"{week}.jsonl": jsonl(dict(list(OPEN.items())[week:]))})
        assert counts(index.sync(f"{week}.jsonl", source="r")) == (0, 0, 6 - week, 1)
        assert counts(index.sync()) == (0, 0, 6, 0)
    assert index.show("5").origin == "2.jsonl#5"
    write({"wrong.jsonl": jsonl({"x": "elm"})})
    with pytest.raises(ConfirmationError, match=r"remove 4 of.*2\.jsonl.*use add"):
        index.sync("wrong.jsonl", source="r")


def test_files_that_have_moved_are_known_by_their_names(index):
    write({"old/a.jsonl": jsonl(OPEN), "old/b.jsonl": jsonl({"b": "oak"})})
    index.add_paths(["old/a.jsonl", "old/b.jsonl"], source="r")
    shutil.move("old", "new")
    write({"new/a.jsonl": jsonl(dict(list(OPEN.items())[1:]))})
    assert counts(index.sync("new/a.jsonl", source="r")) == (0, 0, 5, 1)


@pytest.mark.parametrize("second", ["w2.csv", "w1.csv"])
def test_a_row_that_two_weeks_share_is_kept_for_each(index, second):
    weeks = {1: ("w1.csv", "id,text\n1,Great\n2,oak\n"), 2: (second, "id,text\n1,Great\n2,elm\n")}
    for added in 2, 0:
        for week, (path, content) in weeks.items():
            write({path: content})
            assert index.add_paths(path, source="r", id="", fields={"week": week}).added == added
    assert sorted(one.fields["week"] for one in index.list(full=True) if one.text == "Great") == [1, 2]
    assert index.sync(second, source="r", id="", fields={"week": 2}).removed == (2 if second == "w1.csv" else 0)


def test_other_fields_for_the_very_same_file_double_nothing(index):
    write({"t.csv": "text\noak\nelm\n"})
    index.add_paths("t.csv")
    for team in "ab":
        assert counts(index.add_paths("t.csv", fields={"team": team})) == (0, 2, 0, 0)


def test_restored_documents_are_claimed_and_until_then_go_only_on_confirmation(index, open_index):
    write({"d/a.txt": "oak", "d/b.txt": "elm", "d/c.txt": "ash"})
    index.add_paths("d")
    index.export("all.jsonl")
    (restored := open_index()).add_paths("all.jsonl")
    os.remove("d/a.txt")
    report = restored.sync("d", source="d", take_over=True)
    assert (counts(report), "1 document of unknown origin" in report.notes[0]) == ((0, 0, 2, 0), True)
    assert [one.origin for one in restored.list()] == [None, "b.txt", "c.txt"]
    os.remove("d/b.txt")
    assert restored.sync("d", confirm=lambda question: False).removed == 1
    assert restored.sync("d", confirm=lambda question: "unknown origin" in question).removed == 1


def test_each_document_shows_its_origin(docindex, index):
    write({"d/x/a.txt": "oak", "d/log.jsonl": jsonl({"1": "elm"})})
    write({"jan/e.jsonl": jsonl({"2": "ash"}), "feb/e.jsonl": jsonl({"3": "fir"})})
    index.add_paths("d")
    index.add_paths(["jan/e.jsonl", "feb/e.jsonl"], source="r")
    piped(index.add_paths, {"4": "yew"}, source="r")
    index.add(Document("5", "box"))
    expected = ["x/a.txt", "log.jsonl#1", "e.jsonl#2", "../feb/e.jsonl#3", "pipe", "program"]
    assert [one["origin"] for one in docindex("list", "--json").json] == expected
    assert "e.jsonl#2" in docindex("show", "r/2").out


@pytest.mark.parametrize("content", ["pdf-scanned.pdf", "pdf-encrypted-password.pdf", b"", bytes(2_000_000)], ids=len)
def test_a_file_that_no_longer_has_text_loses_its_old_text(index, data, content):
    write({"d/a.pdf": (data / "formats/pdf-plain.pdf").read_bytes(), "d/b.txt": "oak", "d/c.txt": "elm"})
    index.add_paths("d")
    name = "a.pdf" if isinstance(content, str) else "b.txt"
    write({f"d/{name}": (data / "formats" / content).read_bytes() if isinstance(content, str) else content})
    assert (len(index.add_paths("d").skipped), index.show(name).text) == (1, "")
    assert counts(index.sync()) == (0, 0, 2, 1)


@pytest.mark.parametrize(
    ("include", "secrets"),
    [
        (["*"], set()),
        (["*", "*.txt", "keys/", "id_*", "other/id_rsa"], set()),
        (["*", "id_rsa", "*.env"], {"keys/id_rsa", "prod.env"}),
        (["*", "/keys/key.txt"], {"keys/key.txt"}),
    ],
)
def test_a_secret_is_indexed_only_while_a_pattern_names_it(index, include, secrets):
    write({"d/a.txt": "oak", "d/keys/id_rsa": KEY, "d/keys/key.txt": KEY, "d/prod.env": "TOKEN=elm"})
    report = index.add_paths("d", include=include)
    assert ({one.id for one in index.list()}, len(report.skipped)) == ({"a.txt", *secrets}, 3 - len(secrets))
    assert index.sync(include=[]).removed == len(secrets)


def test_a_new_extractor_reads_each_file_once_more(index, monkeypatch):
    write({"d/a.txt": "café très fort, s’il vous plaît".encode("cp1252")})
    index.add_paths("d")
    monkeypatch.setattr(extraction, "EXTRACTOR_VERSION", -1)
    reports = index.sync(), index.sync()
    assert [(counts(one), len(one.guessed_encodings)) for one in reports] == [((0, 0, 1, 0), 1), ((0, 0, 1, 0), 0)]


def test_a_pair_names_one_document_to_remove(index):
    index.add([Document("7", "oak", source="notes"), Document("a", "elm"), Document("b", "ash")])
    index.add(Document("notes", "fir"))
    with pytest.raises(InputError, match="one document, and also two"):
        index.remove(("notes", "7"))
    index.remove("notes")
    with pytest.raises(NotFoundError, match='"8"'):
        index.remove(("notes", "8"))
    assert (index.remove(("notes", "7")).removed, index.remove(("a", "b")).removed) == (1, 2)


def test_removing_a_files_document_says_how_to_keep_it_out(docindex, index):
    write({"d/a [1].txt": "oak", "d/b.txt": "elm", "d/c.tmp": "ash"})
    index.add_paths("d", exclude="*.tmp")
    index.remove("a [1].txt")
    assert index.sync().added == 1
    (note,) = index.remove("a [1].txt").notes
    assert "will return" in note
    assert docindex(*shlex.split(note.partition("docindex ")[2])).status == 0
    index.sync()
    assert texts(index) == {"d/b.txt": "elm"}


def test_nothing_is_remembered_of_what_was_removed(index, location):
    write({"d/a.txt": "oak", "d/b.txt": "elm", "d/log.jsonl": jsonl({"1": "ash"}), "t.jsonl": jsonl({"1": "fir"})})
    index.add_paths(["d", "t.jsonl"])
    index.add([Document("a.txt", "yew", source="d"), Document("1", "yew", source="t")])
    index.remove("a.txt")
    index.remove(source="t")
    os.remove("d/a.txt")
    os.remove("d/log.jsonl")
    index.sync()
    assert execute(location, "SELECT name FROM origins UNION ALL SELECT id FROM superseded") == [("b.txt",)]


def test_no_output_replaces_any_record_file_of_a_source(index):
    write({"w1.jsonl": jsonl({"1": "oak"}), "w2.jsonl": jsonl({"2": "elm"})})
    index.add_paths(["w1.jsonl", "w2.jsonl"], source="r")
    with pytest.raises(InputError, match='a file of the source "r"'):
        index.export("w2.jsonl")
