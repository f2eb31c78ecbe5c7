"""A clustering while documents come and go, and through refits, rebuilds and damage."""

from dataclasses import replace

import pytest

from docindex import ConflictError, Document, InputError, NotFoundError
from docindex.store import clusters
from tests.clusters.topics import about, clusters_by_id, collection, right_clusters
from tests.sql import execute


def during_the_fit(change):
    """A `progress` that makes the change once the fit has its snapshot."""
    return lambda done, total: done == 1 and change()


def test_documents_join_in_their_commit_and_leave_with_it(fitted, open_index, location):
    teammate = open_index(location)
    assert len(teammate.query("today", n=99, cluster=2)) == 6
    with fitted.transaction() as writer:
        writer.add([*about("sailing", 2, "new"), replace(about("sailing")[0], id="birds0")])
        writer.remove(["baking0"])
        assert [cluster.size for cluster in writer.cluster_list()] == [11, 8, 9]
        assert [cluster.size for cluster in teammate.cluster_list()] == [12, 9, 6]
    assert [(cluster.size, cluster.added) for cluster in teammate.cluster_list()] == [(11, 0), (8, 0), (9, 3)]
    assert len(teammate.query("today", n=99, cluster=2)) == 9


@pytest.mark.parametrize("ngrams", [1, 2, 3])
def test_a_copy_of_a_member_gets_its_cluster_and_score(index, ngrams):
    documents = [replace(one, title="Rye bread 黒猫が寝る" * (n % 2)) for n, one in enumerate(collection(5))]
    index.add(documents)
    index.cluster_fit(k=3, ngrams=ngrams, max_df=0.9)
    index.add(replace(one, source="copies") for one in documents)
    originals, copies = index.cluster_members(source="default"), index.cluster_members(source="copies")
    assert [one.cluster for one in copies] == [one.cluster for one in originals]
    assert [one.score for one in copies] == pytest.approx([one.score for one in originals], abs=1e-5)


def test_an_add_reads_the_centroids_of_its_own_terms_alone(fitted, monkeypatch):
    read, rows = clusters.read_centroids, []
    monkeypatch.setattr(clusters, "read_centroids", lambda *arguments: rows.extend(read(*arguments)) or rows)
    fitted.add(Document("new", "The owl's nest, in Zanzibar"))
    monkeypatch.undo()
    assert (sorted(term for term, _, _ in rows), clusters_by_id(fitted)["new"]) == (["nest", "owl"], 0)


def test_newcomers_on_another_subject_fit_poorly(fitted):
    fitted.add([*about("birds", 3, "new"), *about("chess", 2), Document("strange", "zzz")])
    run = fitted.cluster_list().clustering
    assert (run.documents, run.unassigned, run.added, run.poor) == (30, 3, 6, 3)
    placements = map(fitted.cluster_assign, [about("baking", 1, "new")[0].text, "pawn rook owl nest egg", "zzz\x00"])
    assert [(one.cluster, one.poor) for one in placements] == [(1, False), (0, True), (None, True)]


def test_only_newcomers_that_pass_the_filters_join(index):
    index.add(document for topic in ("birds", "baking") for document in about(topic, 5, year=2026))
    index.cluster_fit(k=2, where="year>=2025", source="default")
    index.add(about("birds", 1, "draft", state="draft"))
    index.cluster_fit(k=2, name="final", where="state!=draft")
    index.add(about("birds", 1, "old", year=2020) + about("birds", 1, "far", "other", year=2026))
    index.add(about("birds", 1, "new", year=2027, state="draft"))
    index.add(about("birds", 1, "bare"))
    assert list(clusters_by_id(index))[10:] == ["birdsnew0"]
    assert list(clusters_by_id(index, "final"))[10:] == ["birdsold0", "birdsfar0", "birdsbare0"]


def test_a_clustering_of_one_cluster_takes_its_newcomers_until_that_is_refitted(fitted):
    fitted.cluster_fit(k=2, name="birds", cluster=0)
    fitted.add(about("birds", 1, "new") + about("baking", 1, "new"))
    assert list(clusters_by_id(fitted, "birds"))[12:] == ["birdsnew0"]
    fitted.cluster_fit(k=3)
    fitted.add(about("birds", 1, "late"))
    assert [(run.name, run.documents, run.open) for run in fitted.cluster_runs()] == [
        ("birds", 13, False),
        ("default", 30, True),
    ]


def test_a_fit_that_races_with_a_writer_ends_consistent(fitted, open_index, location):
    teammate, moved = open_index(location), replace(about("sailing")[0], id="birds1")

    def write():
        teammate.add([*about("baking", 2, "new"), moved])
        teammate.remove(["birds0", "bakingnew1"])
        teammate.optimize()
        teammate.cluster_rename(2, "Boats")

    found = fitted.cluster_fit(k=3, progress=during_the_fit(write))
    assert clusters_by_id(teammate) == right_clusters([*collection()[2:], *about("baking", 1, "new"), moved])
    assert ([(one.size, one.added) for one in found], found[2].label) == ([(10, 0), (10, 1), (7, 1)], "Boats")


def test_a_fit_whose_premises_have_gone_is_not_stored(fitted):
    with pytest.raises(ConflictError, match="was replaced"):
        fitted.cluster_fit(k=2, name="birds", cluster=0, progress=during_the_fit(lambda: fitted.cluster_fit(k=2)))
    with pytest.raises(ConflictError, match="was rebuilt"):
        fitted.cluster_fit(k=3, progress=during_the_fit(lambda: fitted.reindex(analyzer="plain")))
    assert [(run.name, run.clusters) for run in fitted.cluster_runs()] == [("default", 2)]


def test_a_refit_hands_labels_on_and_reports_the_rest(fitted):
    fitted.cluster_rename(0, "Birds")
    fitted.cluster_rename(2, "Boats")
    fitted.add(about("sailing", 20, "new"))
    found = fitted.cluster_fit(k=3)
    assert ([one.label for one in found][:2], found.unplaced_labels) == (["Boats", "Birds"], [])
    fitted.remove([f"birds{n}" for n in range(12)])
    found = fitted.cluster_fit(k=2)
    assert (found[0].label, found.unplaced_labels) == ("Boats", ["Birds"])
    fitted.remove([f"sailingnew{n}" for n in range(17)])
    assert fitted.cluster_fit(k=1).unplaced_labels == ["Boats"]


def test_a_rename_is_checked(fitted):
    with pytest.raises(NotFoundError, match="are 0 to 2"):
        fitted.cluster_rename(3, "More")
    for label in " ", "a\x00b", "x" * 201, "\ud800", None:
        with pytest.raises(InputError, match="one line of text"):
            fitted.cluster_rename(0, label)


def test_clusters_outlast_a_change_of_analyser(fitted):
    fitted.cluster_rename(1, "Baking")
    before = fitted.cluster_list()
    assert fitted.cluster_assign("anchors feathers").cluster is not None
    fitted.reindex(analyzer="plain")
    assert fitted.cluster_list() == before
    assert [fitted.cluster_assign(text).cluster for text in ("anchors feathers", "rudder", "winds")] == [None, 2, 2]


def test_a_clustering_whose_documents_have_all_gone_still_answers(fitted, tmp_path):
    fitted.remove(source="default", confirm=True)
    assert ([one.size for one in fitted.cluster_list()], fitted.cluster_members()) == ([0, 0, 0], [])
    assert (fitted.cluster_show(0).documents, fitted.cluster_map().points) == ([], [])
    with pytest.raises(InputError, match="no documents left"):
        fitted.cluster_plot(tmp_path / "map.png")
    fitted.reindex(analyzer="plain")
    fitted.add(about("birds"))
    assert fitted.cluster_list().clustering.unassigned == 1


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("DELETE FROM cluster_assignments WHERE document_number = 3", "without an assignment"),
        ("UPDATE cluster_assignments SET cluster = 1 WHERE document_number = 3", "wrong cluster or score"),
        ("UPDATE cluster_assignments SET score = 0.99 WHERE document_number = 3", "wrong cluster or score"),
        ("INSERT INTO cluster_assignments VALUES (1, 999, 0, 0.5)", "not in the index"),
        ("INSERT INTO cluster_assignments VALUES (1, 27, 0, 0.5)", "do not pass its filters"),
    ],
)
def test_check_finds_wrong_assignments_and_reindex_repairs_them(index, location, damage, problem):
    index.add(collection())
    index.cluster_fit(k=2, where="topic!=sailing")
    before = clusters_by_id(index)
    execute(location, damage)
    [found] = index.check().problems
    index.reindex()
    assert (problem in found, clusters_by_id(index)) == (True, before)


def test_check_finds_damaged_clusters_and_stray_rows(fitted, location):
    execute(location, "DELETE FROM clusters WHERE cluster = 1", "INSERT INTO cluster_terms VALUES (9, 0, 1, 'owl', 1)")
    assert fitted.check().problems == [
        'The table "cluster_terms" has 1 rows that belong to no clustering.',
        'The clustering "default" does not have its 3 clusters. Fit it again.',
    ]
    execute(location, "DELETE FROM cluster_terms WHERE clustering_id = 9")
    fitted.cluster_fit(k=3)


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize(("where", "odd"), [("day>=2026-01-01", "1/2/2026"), ("day>=2026-1", "soon")])
def test_whether_a_document_joins_does_not_depend_on_those_added_with_it(memory, where, odd):
    def dated(documents, day, source="default"):
        return [replace(one, fields={"day": day}, source=source) for one in documents]

    birds = about("birds", 1)
    memory.add(dated(collection(), "2026-12-01") + dated(birds, "0", "first"))
    memory.cluster_fit(k=3, where=where)
    memory.add(dated(birds, "2026-12-02", "alone"))
    memory.add(dated(birds, "2026-12-02", "together") + dated(birds, odd, "odd"))
    assert [len(memory.cluster_members(source=source)) for source in ("alone", "together")] == [1, 1]
    assert memory.check().problems == []
