"""Text goes unasked only from a few files, and what a later origin or an owner took out stays out."""

import json
import shutil

import pytest

from docindex import ConfirmationError, Document
from tests.ingest.files import counts, found, jsonl, texts, write
from tests.ingest.test_origins import KEY


@pytest.fixture
def backend():
    return "sqlite"


@pytest.mark.parametrize(("count", "placeholder"), [(30, b""), (30, bytes(4096)), (4, b"")], ids=["0", "NUL", "few"])
def test_a_share_of_placeholders_keeps_its_text_until_that_is_confirmed(index, count, placeholder):
    write({f"d/{n}.txt": "oak" for n in range(count)})
    index.add_paths("d")
    write({f"d/{n}.txt": placeholder for n in range(count)})
    for call in index.sync, index.add_paths:
        with pytest.raises(ConfirmationError, match=f"{count} of the {count} documents"):
            call("d")
        assert len(found(index, "oak")) == count
    assert index.add_paths("d", confirm=True).updated == count
    assert index.add_paths("d").updated == 0
    assert index.sync().removed == count


def test_files_that_are_gone_and_files_without_text_are_counted_together(index):
    write({f"d/{n}.txt": "oak" for n in range(40)})
    index.add_paths("d")
    shutil.rmtree("d")
    write({f"d/{n}.txt": "oak" if n < 10 else " " for n in range(25)})
    with pytest.raises(ConfirmationError, match="remove 30 of the 40"):
        index.sync()
    assert index.sync(confirm=lambda question: True).removed == 30


@pytest.mark.parametrize("left", [".DS_Store", "sub/.keep", "0.txt"])
def test_a_mount_point_with_only_hidden_or_empty_files_counts_as_empty(index, left):
    write({f"d/{folder}/{n}.txt": "oak" for folder in ("local", "nas") for n in range(5)})
    index.add_paths("d")
    shutil.rmtree("d/nas")
    write({f"d/nas/{left}": ""})
    with pytest.raises(ConfirmationError, match="d/nas is there but empty"):
        index.sync()
    assert len(index) == 10


def test_a_bare_sync_removes_what_the_checkouts_owner_has_excluded(index):
    write({"d/.git/HEAD": "ref: refs/heads/main\n", "d/a.txt": "oak", "d/mine.txt": "elm", "d/diary/1.txt": "ash"})
    index.add_paths("d")
    write({"d/.git/info/exclude": "mine.txt\ndiary/\n"})
    index.sync()
    assert texts(index) == {"d/a.txt": "oak"}


def test_a_key_in_a_folders_records_is_left_out_unless_the_file_is_named(index):
    write({"d/r.jsonl": json.dumps({"id": 1, "text": f"oak {KEY}", "login": {"keys": [KEY]}, "stars": 4})})
    assert "a private key was left out" in str(index.add_paths("d").notes)
    document = index.show("r.jsonl#1")
    assert ("MIIEow" in repr(document), document.text.strip(), document.fields["stars"]) == (False, "oak", 4)
    index.add_paths("d", include=["r.jsonl"])
    assert KEY.strip() in index.show("r.jsonl#1").text


def test_a_new_column_in_an_old_file_undoes_no_update_or_redaction(index):
    write({"w1.csv": "id,text\n1,jams\n2,call Ann\n3,leaks\n", "w2.jsonl": jsonl({"1": "jams no more"})})
    index.add_paths("w1.csv", source="r")
    index.add_paths("w2.jsonl", source="r")
    index.add([Document("2", "[redacted]", source="r")])
    write({"w1.csv": "id,text,team\n1,jams,a\n2,call Ann,a\n3,leaks,a\n"})
    assert counts(index.sync()) == (0, 1, 2, 0)
    assert texts(index) == {"r/1": "jams no more", "r/2": "[redacted]", "r/3": "leaks"}
