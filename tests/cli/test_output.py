"""What `-o`, `export` and `cluster plot` may write to, and what they leave when they cannot."""

import csv
import io
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from docindex import Document, Index, InputError
from docindex.cli.spreadsheet import as_csv
from docindex.ingest import exporting
from tests.ingest.test_walk import make

LISTS = ["query tea", "similar a.txt", "duplicates", "list", "sources", "terms"]
LISTS += ["cluster fit -k 2", "cluster list", "cluster show 0", "cluster members", "cluster runs"]


@pytest.fixture
def filled(command):
    texts = {"a.txt": "green tea", "b.txt": "black tea", "c.txt": "dark coffee", "d.txt": "mild coffee"}
    make(Path("notes"), texts | {"rows.jsonl": '{"id": "1#2", "text": "tea"}', "e.svg": "<svg><text>tea</text></svg>"})
    make(Path(), {"w1.csv": "id,text,week\n1,iced tea,1\n", "queries.txt": "tea\n"})
    assert command("add", "notes", "w1.csv").status == 0
    return command


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_no_command_writes_over_a_file_of_a_source(filled):
    filled("cluster", "fit", "-k", "2")
    before = contents()
    for line in [*(f"{line} -o notes/a.txt" for line in [*LISTS, "export"]), "cluster plot notes/e.svg"]:
        status, _, err = filled(*line.split())
        assert (status, 'a file of the source "notes"' in err) == (2, True), line
    assert contents() == before


@pytest.mark.parametrize("line", ["query --batch queries.txt", "similar --file queries.txt"])
def test_inputs_indexes_and_logs_are_refused_by_any_name(filled, line):
    filled("copy", "other")
    for link, target in {"soft.txt": "notes/b.txt", "folder": "notes", "log.txt": "other-wal"}.items():
        os.symlink(target, link)
    os.link("w1.csv", "hard.csv")
    before = contents()
    inputs = ["queries.txt", "w1.csv", "notes/rows.jsonl", "soft.txt", "folder/../notes/c.txt", "hard.csv"]
    for name in *inputs, "docindex.db", "docindex.db-wal", "docindex.db-shm", "other", "other-wal", "log.txt":
        status, _, err = filled(*line.split(), "-o", name)
        assert (status, "would overwrite" in err) == (2, True), name
    assert contents() == before


def test_every_record_file_of_a_source_is_refused(filled):
    make(Path(), {"jan/export.csv": "id,text\n1,tea\n", "feb/export.csv": "id,text\n2,coffee\n"})
    assert filled("add", "jan/export.csv", "feb/export.csv", "--source", "months").status == 0
    for name in "jan/export.csv", "feb/export.csv":
        assert 'a file of the source "months"' in filled("list", "-o", name).err


def test_a_copy_is_not_given_the_name_of_a_log(filled):
    filled("copy", "other")
    assert (filled("copy", "other-wal").status, os.path.exists("other-wal")) == (2, False)


def test_a_file_that_gave_no_document_is_replaced(filled):
    for _ in range(2):
        assert filled("list", "--ids", "-n", "1", "--source", "w1", "-o", "notes/a").status == 0
    assert Path("notes/a").read_text() == "1\n"


def test_an_export_of_nothing_keeps_the_backup(filled):
    filled("export", "-o", "backup.jsonl.gz")
    before = contents()
    refused = filled("export", "--where", "week=2", "-o", "backup.jsonl.gz")
    with Index(":memory:") as empty, pytest.raises(InputError, match="no document to export"):
        empty.export("backup.jsonl.gz")
    assert (refused.status, contents()) == (2, before)


def test_a_write_that_fails_leaves_the_old_file(filled, monkeypatch):
    make(Path(), {"old.txt": "old", "old.svg": "old"})
    filled("cluster", "fit", "-k", "2")
    before = contents()

    def disk_is_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_is_full)
    for line in "list -o old.txt", "export -o old.txt", "cluster plot old.svg":
        assert "No space left" in filled(*line.split()).err
    monkeypatch.setattr(exporting, "export_line", lambda _: sys.exit(9))
    assert (filled("export", "-o", "old.txt").status, contents()) == (9, before)


def test_output_is_no_more_readable_than_the_index(filled):
    filled("cluster", "fit", "-k", "2")
    os.chmod("docindex.db", 0o600)
    make(Path(), {"old.csv": "old"})
    for line in "list -o old.csv", "query tea -o new.json", "export -o new.jsonl", "cluster plot new.svg":
        assert filled(*line.split()).status == 0
        assert os.stat(line.split()[-1]).st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to(filled):
    done = subprocess.run([sys.executable, "-m", "docindex", "export", "-o", "/dev/stdout"], capture_output=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 7)


def test_refusing_an_open_index_leaves_its_log_alone(filled):
    with Index("docindex.db") as index, Index("other", create=True) as other:
        other.add(Document("first", "tea"))
        with pytest.raises(InputError, match="a database"):
            index.export("other")
        subprocess.run([sys.executable, "-m", "docindex", "--db", "other", "stats"], check=True, capture_output=True)
        assert os.path.exists("other-wal")
        other.add(Document("second", "tea"))
    with Index("other") as other:
        assert len(other) == 2


def test_csv_with_a_field_name_for_each_row_is_not_held_whole():
    rows = [{"id": n, "fields": {f"f{n}": "x"}} for n in range(3_000)]
    tracemalloc.start()
    commas = sum(chunk.count(",") for chunk in as_csv(rows, ["id"], for_excel=False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert commas == 3_000 * 3_001 > peak


def test_no_two_columns_have_one_heading():
    rows = [{"id": "a", "fields": {"id": 1, "fields.id": 2}}]
    [read] = csv.DictReader(io.StringIO("".join(as_csv(rows, ["id"], for_excel=False))))
    assert read == {"id": "a", "fields.fields.id": "1", "fields.id": "2"}
