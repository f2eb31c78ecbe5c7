"""An index that any release wrote can be upgraded, and then answers and lives on like a new one."""

import gzip

import pytest

from docindex import Document, Index, upgrade
from tests.reference import RANKS, Reference, assert_best
from tests.sql import execute
from tests.store.saved.freeze import FOLDER, OTHERS, REMOVED, REPLACEMENT, TEA, write_files

FORMATS = sorted(path.name.removesuffix(".db.gz") for path in FOLDER.glob("*.db.gz"))


@pytest.fixture(params=FORMATS)
def saved(request, backend, tmp_path):
    stem = request.param
    if backend == "sqlite":
        (location := tmp_path / "docindex.db").write_bytes(gzip.decompress((FOLDER / f"{stem}.db.gz").read_bytes()))
    else:
        location = request.getfixturevalue("postgres").create_database()
        execute(location, gzip.decompress((FOLDER / f"{stem}.sql.gz").read_bytes()).decode())
    upgrade(location)
    with Index(location) as index:
        yield index
        assert index.check().problems == []


def test_a_saved_index_answers_as_the_reference_does(saved):
    stored = [Document(d.id, d.text, d.title, d.fields, d.source, d.link) for d in saved.list(full=True)]
    reference = Reference(stored[:2] + TEA + OTHERS)
    reference.add([REPLACEMENT])
    reference.remove([REMOVED])
    assert stored == list(reference.documents.values())
    for rank in RANKS:
        for query in "green tea 299", "barn owls 바다 cafe", "to be":
            assert_best(saved.query(query, rank=rank), reference.scores(query, rank))
    assert [hit.id for hit in saved.query('"tea leaves"', where="day>2026-01-01")] == ["long"]


def test_a_saved_clustering_keeps_its_labels_and_places_new_documents(saved):
    saved.add([Document("new tea", "a pot of green tea"), Document("new owl", "barn owl")])
    clusters = {member.id: member.cluster for member in saved.cluster_members()}
    assert saved.cluster_list()[0].label == "Drinks"
    assert clusters["new tea"] == clusters["0"] == 0 and clusters["new owl"] == clusters["owl.md"] == 1


def test_a_saved_source_knows_its_unchanged_files(saved, tmp_path):
    report = saved.sync(write_files(tmp_path), source="birds")
    assert (report.added, report.updated, report.unchanged, report.removed) == (0, 0, 2, 0)
