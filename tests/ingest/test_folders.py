import gzip
import os
import shutil
from pathlib import Path

import pytest

from docindex import InputError
from docindex.ingest import extraction
from tests.ingest.files import counts, found, jsonl, texts, write


def test_a_folder_is_a_source_and_ids_are_relative_paths(index):
    write({"d/a.txt": "oak", "d/x/b.md": "# Trees\nelm"})
    assert counts(index.add_paths("d/")) == (2, 0, 0, 0)
    assert [(one.source, one.id, one.title) for one in index.list()] == [("d", "a.txt", None), ("d", "x/b.md", "Trees")]


def test_awkward_bytes_are_indexed(index):
    write({"d/nul": "red\0fox, asleep in a den", "d/wide": "lamp".encode("utf-16"), os.fsdecode(b"d/\xff.txt"): "plum"})
    assert index.add_paths("d").added == 3
    assert (found(index, "fox"), found(index, "lamp"), len(found(index, "plum"))) == (["d/nul"], ["d/wide"], 1)
    assert counts(index.sync()) == (0, 0, 3, 0)
    os.remove(b"d/\xff.txt")
    assert counts(index.sync()) == (0, 0, 2, 1)


def test_a_loop_of_links_and_a_pipe_end(index):
    write({"d/a.txt": "oak"})
    os.symlink(".", "d/back")
    os.mkfifo("d/pipe")
    assert index.add_paths("d").added == 1


def test_hidden_and_ignored_files_and_the_index_are_left_out(command):
    write({".env": "key", ".git/config": "core", ".gitignore": "*.log", "run.log": "trace", "a.txt": "oak"})
    report = command("add", ".", "--json").json
    assert (report["added"], report["skipped"]) == (1, [])


def test_a_file_is_unchanged_if_its_content_is(index, monkeypatch):
    write({"d/same.txt": "oak", "d/other.txt": "elm"})
    index.add_paths("d")
    before = os.stat("d/other.txt")
    write({"d/same.txt": "oak", "d/other.txt": "ash"})
    os.utime("d/other.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    read, read_content = [], extraction.read_content
    monkeypatch.setattr(extraction, "read_content", lambda *a, **k: read.append(a[0]) or read_content(*a, **k))
    assert counts(index.add_paths("d")) == (0, 1, 1, 0)
    assert read == ["other.txt"]


def test_an_emptied_file_is_found_no_more(index):
    write({"d/a.txt": "oak"})
    index.add_paths("d")
    write({"d/a.txt": ""})
    index.add_paths("d")
    assert found(index, "oak") == []


@pytest.mark.parametrize(
    "calls",
    [
        [["d/x"], ["d"]],
        [["d"], ["d/x"]],
        [["d/x/b.txt"], ["d"], ["d/x"]],
        [["d/a.txt"], ["d/x/b.txt"], ["d/x"], ["d"]],
        [["d/x/b.txt", "d/x", "d", "d/../d"]],
        [["d", "d/x", "d/a.txt"]],
        [["link"], ["d"]],
    ],
)
def test_no_order_of_adds_indexes_a_file_twice(open_index, calls):
    index = open_index(":memory:")
    write({"d/a.txt": "oak", "d/x/b.txt": "elm", "d/x/c.txt": "ash"})
    os.symlink("d/x", "link")
    for paths in calls:
        index.add_paths(paths)
    assert sorted(texts(index).values()) == ["ash", "elm", "oak"]
    assert counts(index.sync()) == (0, 0, 3, 0)


def test_a_folder_inside_another_keeps_its_source(index):
    write({"d/a.txt": "oak", "d/x/b.txt": "elm"})
    index.add_paths("d/x")
    index.add_paths("d")
    assert texts(index) == {"x/b.txt": "elm", "d/a.txt": "oak"}


def test_loose_files_make_a_source_of_just_those(index):
    write({"d/a.txt": "oak", "d/b.txt": "elm", "d/c.txt": "ash"})
    index.add_paths("d/a.txt")
    index.add_paths("d/c.txt")
    index.sync()
    assert texts(index) == {"d/a.txt": "oak", "d/c.txt": "ash"}


def test_a_loose_file_under_another_name_does_not_name_its_folder(index):
    write({"d/a.txt": "oak", "d/b.txt": "elm"})
    index.add_paths("d/a.txt", source="mine")
    index.add_paths("d")
    assert texts(index) == {"mine/a.txt": "oak", "d/b.txt": "elm"}


def test_a_path_inside_a_source_follows_its_rules(index):
    write({"d/a.md": "oak"})
    index.add_paths("d", exclude="*.tmp", fields={"team": "x"}, link="https://wiki.example/{id}")
    write({"d/b c.md": "elm", "d/c.tmp": "ash"})
    report = index.add_paths(["d/b c.md", "d/c.tmp"])
    assert [(problem.path, problem.reason) for problem in report.skipped] == [("d/c.tmp", "matches --exclude")]
    document = index.show("b c.md")
    fields = {"team": "x", "file.type": "md", "file.folder": "."}
    assert (document.source, document.fields, document.link) == ("d", fields, "https://wiki.example/b%20c.md")


def test_a_link_may_use_a_column_only_where_there_are_records(index):
    write({"d/a.txt": "oak"})
    with pytest.raises(InputError, match="--link has no value"):
        index.add_paths("d", link="{url}")
    write({"d/log.jsonl": '{"id": 1, "text": "elm", "url": "https://wiki.example/elm"}'})
    index.add_paths("d", link="{url}")
    assert [one.link for one in index.list()] == [None, "https://wiki.example/elm"]


def test_options_given_with_one_file_stay_with_that_file(index):
    write({"d/a.txt": "oak", "d/b.txt": "elm"})
    index.add_paths("d")
    index.add_paths("d/b.txt", fields={"draft": True})
    assert counts(index.sync()) == (0, 0, 2, 0)
    own = {"file.type": "txt", "file.folder": "."}
    assert {one.id: one.fields for one in index.list()} == {"a.txt": own, "b.txt": own | {"draft": True}}


def test_tables_in_a_folder(index):
    write({"d/log.jsonl": jsonl({"1": "oak"}), "d/t.csv": "id,note\n7,elm\n"})
    assert any("--text" in note and "t.csv" in note for note in index.add_paths("d").notes)
    assert texts(index) == {"d/log.jsonl#1": "oak", "d/t.csv": "id,note\n7,elm\n"}
    index.sync("d/t.csv", text="note")
    assert texts(index) == {"d/log.jsonl#1": "oak", "d/t.csv#7": "elm"}


def test_an_encoding_that_is_given_does_not_garble_the_unicode_files_beside_it(index):
    write({"d/old": "café".encode("cp1252"), "d/new": "café", "d/wide": "café".encode("utf-16")})
    index.add_paths("d", encoding="cp1252")
    assert set(texts(index).values()) == {"café"}


def test_a_renamed_folder_is_found_at_its_new_path(index):
    write({"d/x/a.txt": "oak"})
    index.add_paths("d")
    os.rename("d/x", "d/y")
    assert counts(index.sync()) == (1, 0, 0, 1)
    assert found(index, "oak") == ["d/y/a.txt"]


def test_add_never_removes(index):
    write({"d/a.txt": "oak", "d/b.txt": "elm"})
    index.add_paths("d")
    os.remove("d/b.txt")
    assert counts(index.add_paths("d")) == (0, 0, 1, 0)


@pytest.mark.parametrize("paths", [None, "d"])
@pytest.mark.parametrize("is_missing", [True, False])
def test_a_missing_or_empty_folder_removes_nothing(index, paths, is_missing):
    write({"d/a.txt": "oak"})
    index.add_paths("d")
    shutil.rmtree("d") if is_missing else os.remove("d/a.txt")
    report = index.sync(paths)
    assert report.failed if is_missing else "empty" in report.notes[0]
    assert len(index) == 1


def test_what_cannot_be_read_stays(index):
    write({"d/a.html.gz": "oak", "d/log.jsonl": jsonl({"1": "elm", "2": "ash"})})
    index.add_paths("d")
    write({"d/a.html.gz": b"\x1f\x8b\x08 cut", "d/log.jsonl": jsonl({"1": "elm"}) + '{"id": "2", "te'})
    assert sorted(problem.path for problem in index.sync("d").failed) == ["d/a.html.gz", "d/log.jsonl"]
    assert len(index) == 3


def test_only_a_named_sync_removes_what_is_now_ignored(index):
    write({"d/a.txt": "oak", "d/b.log": "elm"})
    index.add_paths("d")
    write({"d/.gitignore": "*.log"})
    assert "docindex sync d" in index.sync().notes[0]
    assert len(index) == 2
    assert index.sync("d").removed == 1


def test_a_sync_of_one_path_removes_nothing_else(index):
    write({"d/a.txt": "oak", "d/x/b.txt": "elm", "d/c.txt": "ash"})
    index.add_paths("d")
    os.remove("d/a.txt")
    shutil.rmtree("d/x")
    index.sync("d/x")
    assert set(texts(index)) == {"d/a.txt", "d/c.txt"}


def test_a_missing_path_stops_before_anything_is_added(index):
    write({"d/a.txt": "oak"})
    with pytest.raises(InputError, match="no file or folder typo"):
        index.add_paths([Path("d"), "typo"])
    assert len(index) == 0


def test_a_transaction_that_fails_forgets_the_source_too(index):
    write({"d/a.txt": "oak"})
    with pytest.raises(ZeroDivisionError), index.transaction() as writer:
        raise ZeroDivisionError(writer.add_paths("d"))
    assert index.sources() == []


def test_every_format_is_found_by_its_words_or_skipped(index, data):
    report = index.add_paths(data / "formats", exclude="expected.tsv")
    skipped = {Path(problem.path).name: problem.reason for problem in report.skipped}
    assert report.failed == []
    for line in (data / "formats" / "expected.tsv").read_text().splitlines():
        name, words, why = line.split("\t")
        if words == "-":
            assert ("encrypted" if "encrypted" in why else "no text") in skipped[name]
        else:
            assert f"formats/{name}" in found(index, " ".join(f"+{word}" for word in words.split()))


@pytest.mark.parametrize("read", ["add_paths", "sync"])
def test_a_file_past_the_size_limit_keeps_what_was_stored(index, read):
    write({"d/a.txt": "oak " * 50, "d/b.txt.gz": gzip.compress(b"oak " * 50), "d/c.txt": "elm"})
    index.add_paths("d")
    write({"d/b.txt.gz": gzip.compress(b"oak " * 60)})
    report = getattr(index, read)("d", max_size=100)
    assert (len(report.skipped), counts(report)) == (2, (0, 0, 1, 0))
    assert sorted(found(index, "oak")) == ["d/a.txt", "d/b.txt.gz"]
