"""Nothing is lost by surprise."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from docindex import ConfirmationError, Document, InputError, NotFoundError
from docindex.ingest import places
from tests.ingest.files import counts, jsonl, numbered, texts, write

COUNT_DOCUMENTS = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
print(connection.execute("SELECT count(*) FROM documents").fetchone()[0])
connection.close()
"""


@pytest.fixture
def notes(index, monkeypatch):
    monkeypatch.setattr(places, "machine_id", lambda: "mine")
    write(
        {"mine/notes/a.txt": "oak", "mine/notes/b.txt": "elm", "yours/notes/a.txt": "ash", "yours/notes/c.txt": "fir"}
    )
    index.add_paths("mine/notes")
    return texts(index)


def test_the_same_name_from_another_place_is_refused(index, notes):
    with pytest.raises(InputError, match=r"mine/notes.*--source.*--take-over"):
        index.add_paths("yours/notes")
    assert texts(index) == notes


@pytest.mark.parametrize("differs", ["host name and folder", "system id"])
def test_another_machine_is_another_place(index, notes, monkeypatch, differs):
    if differs == "system id":
        monkeypatch.setattr(places, "machine_id", lambda: "another")
    else:
        monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
        shutil.copytree(shutil.move("mine", "original"), "mine")
    os.remove("mine/notes/b.txt")
    with pytest.raises(InputError, match="--take-over"):
        index.add_paths("mine/notes")
    assert "left alone" in index.sync().notes[0]
    assert texts(index) == notes


@pytest.mark.parametrize("system_id", ["mine", None])
def test_a_machine_with_a_new_host_name_still_syncs(index, notes, monkeypatch, system_id):
    monkeypatch.setattr(places, "machine_id", lambda: system_id)
    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    os.remove("mine/notes/b.txt")
    assert counts(index.sync()) == (0, 0, 1, 1)
    assert index.sources()[0].place["machine"] == "renamed"


@pytest.mark.parametrize("paths", [None, "share", "share/nas"])
def test_an_emptied_mount_point_asks_first(index, paths):
    write(
        {f"share/{folder}/{n}.txt": "oak" for folder, count in (("local", 60), ("nas/deep", 5)) for n in range(count)}
    )
    index.add_paths("share")
    shutil.rmtree("share/nas/deep")
    with pytest.raises(ConfirmationError, match=r"remove 5 of the 65.*nas is there but empty"):
        index.sync(paths)
    os.rmdir("share/nas")
    assert index.sync(paths).removed == 5


@pytest.mark.parametrize("take_over", [False, True])
@pytest.mark.parametrize("size", [1, 20])
def test_syncing_the_wrong_folder_asks_first(index, size, take_over):
    write({f"d/{n}.txt": "oak" for n in range(size)} | {"wrong/other.txt": "elm"})
    index.add_paths("d")
    with pytest.raises(ConfirmationError, match="wrong folder"):
        index.sync("wrong", source="d", take_over=take_over)
    assert len(index) == size
    assert index.sync("wrong", source="d", confirm=True).removed == size


def test_a_named_source_is_updated_from_anywhere_for_that_run_only(index, notes):
    before = index.sources()
    assert counts(index.sync("yours/notes", source="notes", exclude="*.tmp")) == (1, 1, 0, 1)
    assert index.sources() == before


def test_a_file_from_another_checkout_keeps_its_id(index, notes):
    write({"yours/notes/x/d.txt": "yew"})
    index.add_paths(["yours/notes/x/d.txt", "yours/notes/a.txt"], source="notes")
    assert texts(index) == notes | {"notes/x/d.txt": "yew", "notes/a.txt": "ash"}


def test_a_bare_sync_keeps_what_a_teammate_added(index, notes):
    index.add_paths("yours/notes", source="notes")
    assert index.sync().removed == 0


def test_taking_over_moves_the_place(index, notes):
    shutil.move("mine", "moved")
    assert counts(index.add_paths("moved/notes", take_over=True)) == (0, 0, 2, 0)
    os.remove("moved/notes/b.txt")
    assert counts(index.sync()) == (0, 0, 1, 1)


def test_sync_wants_a_known_source(index, notes):
    write({"other/a.txt": "oak"})
    with pytest.raises(NotFoundError, match="no source yet"):
        index.sync("other")


@pytest.mark.parametrize(("total", "gone", "stops"), [(21, 20, False), (42, 21, False), (41, 21, True)])
def test_removing_over_twenty_and_over_half_needs_confirmation(index, total, gone, stops):
    write({f"d/{name}": text for name, text in numbered("oak", total).items()})
    index.add_paths("d")
    for name in range(gone):
        os.remove(f"d/{name}")
    if stops:
        with pytest.raises(ConfirmationError, match=f"remove {gone} of the {total}"):
            index.sync()
        assert len(index) == total
    assert index.sync(confirm=stops).removed == gone


def test_overwriting_most_of_a_source_stops_before_any_change(docindex, index):
    write({"t.jsonl": jsonl(numbered("oak", 30))})
    docindex("add", "t.jsonl")
    before = texts(index)
    write({"t.jsonl": jsonl(numbered("elm", 40))})
    refused = docindex("add", "t.jsonl")
    assert (refused.status, "overwrite 30 of the 30" in refused.err, "--yes" in refused.err) == (2, True, True)
    assert "Would add 10 documents" in docindex("add", "t.jsonl", "--dry-run").out
    assert texts(index) == before
    assert docindex("add", "t.jsonl", "--yes", "--json").json["updated"] == 30


def test_what_is_added_is_what_was_confirmed(index):
    def confirm(question):
        write({"t.jsonl": jsonl(numbered("ash", 30))})
        return True

    write({"t.jsonl": jsonl(numbered("oak", 30))})
    index.add_paths("t.jsonl")
    write({"t.jsonl": jsonl(numbered("oak", 30) | numbered("elm", 25))})
    assert counts(index.add_paths("t.jsonl", confirm=confirm)) == (0, 25, 5, 0)
    assert index.show("0").text == "elm 0"


def test_fields_that_await_confirmation_keep_their_types(index):
    fields = {"big": 2**70, "whole": 1.0, "list": [True, None, {"a": "\n"}]}
    write({"t.jsonl": jsonl(numbered("oak", 30))})
    index.add_paths("t.jsonl")
    index.add_paths("t.jsonl", fields=fields)
    assert repr(index.show("0").fields) == repr(fields)


def test_an_old_export_cannot_overwrite_by_surprise(index):
    index.add_records([{"id": id_, "text": "oak"} for id_ in range(30)])
    index.export("old.jsonl")
    index.add_records([{"id": id_, "text": "elm"} for id_ in range(30)], confirm=True)
    questions = []
    with pytest.raises(ConfirmationError):
        index.add_paths("old.jsonl", confirm=questions.append)
    assert questions == ['This would overwrite 30 of the 30 documents in source "default".']


def test_new_fields_and_edited_files_need_no_confirmation(index):
    write({"t.jsonl": jsonl(numbered("oak", 30))} | {f"d/{name}": "oak" for name in range(30)})
    index.add_paths(["t.jsonl", "d"])
    write({f"d/{name}": "elm" for name in range(30)})
    assert index.add_paths(["t.jsonl", "d"], fields={"year": 2026}).updated == 60


def test_a_dry_run_foretells_the_run_and_changes_nothing(index):
    write({"d/a": "oak", "d/b": "elm", "d/c": "ash", "t.jsonl": jsonl({"1": "oak", "2": "elm"})})
    index.add_paths(["d", "t.jsonl"])
    os.remove("d/a")
    write({"d/b": "fir", "d/e": "yew", "t.jsonl": jsonl({"2": "fir", "3": "yew"})})
    before = texts(index), index.sources()
    foretold = index.sync(["d", "t.jsonl"], exclude="*.tmp", dry_run=True)
    assert (texts(index), index.sources()) == before
    assert foretold == index.sync(["d", "t.jsonl"], exclude="*.tmp")
    assert counts(foretold) == (2, 2, 1, 2)


def test_a_folder_inside_another_checkout_keeps_its_ids_and_spares_the_rest(index):
    write({"a/docs/top.txt": "oak", "a/docs/api/x.txt": "elm", "a/docs/api/y.txt": "ash", "b/docs/api/x.txt": "fir"})
    index.add_paths("a/docs")
    index.sync("b/docs/api", source="docs")
    assert texts(index) == {"docs/top.txt": "oak", "docs/api/x.txt": "fir"}


def test_a_checkout_under_a_folder_of_the_sources_name_is_the_whole_source(index):
    write({"a/docs/top.txt": "oak", "docs/checkout/top.txt": "elm"})
    index.add_paths("a/docs")
    index.sync("docs/checkout", source="docs")
    assert texts(index) == {"docs/top.txt": "elm"}


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize("named", [["all/a.txt", "all/own.db", "all/own.db-shm"], ["all"]])
def test_no_open_index_is_read_as_a_file_which_would_drop_its_locks(open_index, named):
    write({"all/a.txt": "oak"})
    indexes = {path: open_index(os.path.abspath(path)) for path in ("all/own.db", "all/other.db")}
    for index in indexes.values():
        index.add(Document("first", "ash"))
    assert indexes["all/own.db"].add_paths(named).added == 1
    for path, index in indexes.items():
        count = [sys.executable, "-c", COUNT_DOCUMENTS, path]
        before = int(subprocess.check_output(count))  # Finding no locks, it would delete the log as it closes.
        index.add(Document("later", "elm"))
        assert int(subprocess.check_output(count)) == before + 1


def test_a_misspelt_source_is_not_started_by_sync(index, notes):
    with pytest.raises(NotFoundError, match='Did you mean "notes"'):
        index.sync("yours/notes", source="note")
    assert index.sync("yours/notes", source="yours").added == 2


def test_an_export_does_not_replace_a_backup(index):
    index.copy("backup.db")
    with pytest.raises(InputError, match="docindex copy"):
        index.export("backup.db")


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_export_is_as_private_as_its_index_and_as_the_file_it_replaces(index, location):
    index.export("old.jsonl")
    os.chmod("old.jsonl", 0o600)
    index.export("old.jsonl")
    os.chmod(location, 0o600)
    index.export("new.jsonl.gz")
    assert [os.stat(name).st_mode & 0o777 for name in ("old.jsonl", "new.jsonl.gz")] == [0o600, 0o600]
