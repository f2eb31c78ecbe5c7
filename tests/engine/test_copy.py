from pathlib import Path

import pytest

from docindex import Document, IncompatibleIndexError, Index, InputError, NoIndexError
from tests.reference import RANKS
from tests.sql import execute


def everything(index):
    hits = [index.query("red owl fox", rank=rank, details=True) for rank in RANKS]
    return hits, index.list(full=True), index.sources(), index.terms(), index.cluster_list(), index.cluster_members()


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_copy_answers_alike_and_lives_on_alike(index, fill, open_index, new_location, kind):
    destination = new_location(kind)
    fill(index).copy(destination)
    copy = open_index(destination)
    assert everything(copy) == everything(index)
    for each in index, copy:
        each.add(Document("late", "owl eggs", source="another"))
    assert everything(copy) == everything(index)


def test_a_copy_keeps_the_settings(open_index, new_location):
    destination = new_location()
    open_index(language="german", stop_words=["haus"]).copy(destination)
    assert len(open_index(destination, language="german", stop_words=["haus"])) == 0


def test_a_copy_is_of_one_moment(index, open_index, new_location):
    index.add(Document(str(n), f"word{n}") for n in range(100))
    before, destination = index.list(full=True), new_location()
    index.copy(destination, progress=lambda done, _: index.add(Document("7", f"changed {done}")))
    assert open_index(destination).list(full=True) == before != index.list(full=True)


def test_an_interrupted_copy_leaves_nothing(index, fill, new_location, backend):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    destination = new_location()
    with pytest.raises(KeyboardInterrupt):
        fill(index).copy(destination, progress=interrupt)
    with pytest.raises(NoIndexError):
        Index(destination)
    assert backend == "postgres" or list(Path(destination).parent.iterdir()) == []
    index.copy(destination)


def test_an_index_is_never_copied_over(index, open_index, location):
    index.add(Document("kept", "fig"))
    for source in open_index(), index:
        with pytest.raises(InputError, match="already"):
            source.copy(location)
    assert [hit.id for hit in index.query("fig")] == ["kept"]


def test_a_copy_that_would_vanish_is_refused(index):
    with pytest.raises(InputError, match="in memory"):
        index.copy(":memory:")


def test_another_programs_database_is_never_copied_over(index, new_location):
    destination = new_location()
    execute(destination, "CREATE TABLE documents AS SELECT 7 AS n")
    with pytest.raises(IncompatibleIndexError, match="another program"):
        index.copy(destination)
    assert execute(destination, "SELECT * FROM documents") == [(7,)]


def test_a_copy_in_a_file_is_that_one_file(index, fill, tmp_path):
    fill(index).copy(tmp_path / "backup.db")
    assert [path.name for path in tmp_path.iterdir()] == ["backup.db"]


def test_an_open_reader_sees_a_document_that_a_restore_brings_back(fill, tmp_path):
    path, backup = tmp_path / "docindex.db", tmp_path / "backup.db"
    with Index(path, create=True) as index:
        index.add(Document(f"more {n}", "owl nest" if n % 2 else "fox den") for n in range(20))
        members, hits = fill(index).cluster_members(), index.query("fox den", n=100)
        index.copy(backup)
        index.remove("more 0")
    with Index(path) as reader:
        assert len(reader.cluster_members()) == len(members) - 1
        assert len(reader.query("fox den", n=100)) == len(hits) - 1
        backup.replace(path)
        assert reader.cluster_members() == members and reader.query("fox den", n=100) == hits
