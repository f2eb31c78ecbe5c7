"""Merges, splits and moves, and the keys that name a cluster through them and through refits."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from docindex import ConflictError, Document, Index, InputError, NotFoundError
from tests.clusters.test_living import during_the_fit
from tests.clusters.topics import PHRASES, about, clusters_by_id, collection

one_backend = pytest.mark.parametrize("backend", ["sqlite"])


def sizes(found):
    return {one.cluster: one.size for one in found.with_other()}


def topics_of(index, cluster):
    """The topics whose phrases are among the cluster's top terms."""
    terms = {one.term for one in index.cluster_show(cluster, terms=50).terms}
    return [topic for topic, phrase in PHRASES.items() if phrase in terms]


def test_a_merge_takes_members_terms_keys_and_later_documents(fitted, open_index, location):
    teammate = open_index(location)
    birds, baking, sailing = (one.key for one in teammate.cluster_list())
    fitted.cluster_rename(baking, "Home")
    found = fitted.cluster_merge(birds, 1)
    assert (sizes(found), found[0].label, [one.key for one in found]) == ({0: 21, 2: 6}, "Home", [birds, sailing])
    assert (teammate.cluster_list(), topics_of(teammate, baking)) == (found, ["birds", "baking"])
    fitted.add(about("baking", 2, "new") + about("sailing", 1, "new") + about("chess"))
    assert [teammate.count(cluster=name).total for name in (0, birds, baking, "2", "other")] == [23, 23, 23, 7, 1]
    with pytest.raises(NotFoundError, match=r"no cluster 1\. The clusters are 0, 2"):
        teammate.count(cluster=1)


def test_a_split_takes_members_terms_and_later_documents(fitted):
    fitted.cluster_rename(1, "Both")
    key = fitted.cluster_merge([1, 2])[1].key
    found = fitted.cluster_split(key)
    assert (sizes(found), found.unplaced_labels) == ({0: 12, 1: 9, 2: 6}, ["Both"])
    assert [topics_of(fitted, n) for n in range(3)] == [["birds"], ["baking"], ["sailing"]]
    fitted.add(about("sailing", 1, "new"))
    assert clusters_by_id(fitted)["sailingnew0"] == 2
    with pytest.raises(NotFoundError, match="has gone"):
        fitted.query("today", cluster=key)


@one_backend
def test_the_part_that_is_most_of_a_cluster_keeps_its_key_and_label(fitted):
    fitted.cluster_rename(0, "Birds")
    key = fitted.cluster_merge(0, 2)[0].key
    assert [(one.size, one.key == key, one.label == "Birds") for one in fitted.cluster_split(0)][::2] == [
        (12, True, True),
        (6, False, False),
    ]


@one_backend
@pytest.mark.parametrize("how", ["split", "move"])
def test_documents_from_other_bring_their_words_with_them(fitted, how):
    fitted.add(chess := about("chess", 5))
    cluster = 3 if how == "split" else 2
    found = fitted.cluster_split("other", k=1) if how == "split" else fitted.cluster_move([d.id for d in chess], 2)
    assert (found.other, topics_of(fitted, cluster)[-1]) == (None, "chess")
    fitted.add(about("chess", 1, "new"))
    assert clusters_by_id(fitted)["chessnew0"] == cluster


@one_backend
def test_a_theme_that_is_made_of_other_leaves_the_strays_there(fitted):
    texts = ["tax forms are overdue", "a violin lesson today", "the printer jams on forms", "lesson plans for spring"]
    fitted.add(Document(f"stray{n}", text) for n, text in enumerate(texts))
    fitted.add(about("chess", 8))
    assert sizes(fitted.cluster_split("other", k=1)) == {0: 12, 1: 9, 2: 6, 3: 8, None: 4}
    fitted.remove(["stray2", "stray3"])
    with pytest.raises(InputError, match="too little in common"):
        fitted.cluster_split("other", k=1)


def test_corrections_outlast_everything_but_removal(fitted, new_location):
    fitted.cluster_split(0)
    fitted.cluster_merge(1, 2)
    fitted.cluster_move(["birds0", ("default", "birds1")], to=1)
    fitted.cluster_move("baking0", to="other")
    expected, keys = clusters_by_id(fitted), [one.key for one in fitted.cluster_list()]
    assert [expected[id_] for id_ in ("birds0", "birds1", "baking0", "sailing0")] == [1, 1, None, 1]
    fitted.add(replace(one, fields={"read": "again"}) for one in collection())
    for text in "owl nest egg", "":
        fitted.add([Document("birds0", text), Document("baking0", "flour oven dough")])
    for work in fitted.optimize, fitted.reindex, lambda: fitted.reindex(analyzer="plain"):
        work()
        assert (clusters_by_id(fitted), fitted.check().problems) == (expected, [])
    fitted.copy(location := new_location("sqlite"))
    with Index(location) as copy:
        copy.add(Document("birds1", "owl feather"))
        assert (clusters_by_id(copy), [one.key for one in copy.cluster_list()]) == (expected, keys)
    fitted.remove("baking0")
    fitted.add([about("baking")[0], replace(about("baking")[0], id="birds2")])
    assert fitted.cluster_of(["baking0", "birds2"]) == [1, 1]


@one_backend
def test_a_move_outlasts_a_sync_of_the_edited_file(index, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for one in collection():
        (folder / f"{one.id}.txt").write_text(one.text)
    index.add_paths(folder)
    index.cluster_fit(k=3)
    index.cluster_move("birds0.txt", to=2)
    for name in "birds0.txt", "birds1.txt":
        (folder / name).write_text(about("baking")[0].text)
    assert (index.sync().updated, index.cluster_of(["birds0.txt", "birds1.txt"])) == (2, [2, 1])


@one_backend
def test_keys_are_the_same_for_the_same_fit_and_follow_their_themes(fitted, memory):
    birds, baking, sailing = keys = [one.key for one in fitted.cluster_list()]
    memory.add(collection()[::-1])
    assert [one.key for one in memory.cluster_fit(k=3)] == keys
    fitted.add(about("sailing", 20, "new") + about("chess", 10))
    fitted.remove([f"baking{n}" for n in range(9)])
    found = fitted.cluster_fit(k=3)
    assert [one.key for one in found[:2]] == [sailing, birds]
    assert (found[2].key in keys, fitted.count(cluster=sailing).total) == (False, 26)
    with pytest.raises(NotFoundError, match="has gone"):
        fitted.cluster_show(baking)


@one_backend
def test_a_cluster_that_is_mostly_from_other_continues_none(fitted):
    fitted.remove([one.id for one in collection()[:21]], confirm=True)
    fitted.cluster_rename(2, "Boats")
    fitted.add(about("chess", 10))
    assert fitted.cluster_fit(k=1).unplaced_labels == ["Boats"]


def test_a_refit_keeps_the_moves_that_it_can_and_names_the_rest(fitted):
    fitted.cluster_rename(2, "Boats")
    fitted.cluster_move("birds0", to=2)
    fitted.cluster_move("birds1", to="other")
    fitted.add(about("sailing", 20, "new"))
    edit = during_the_fit(lambda: fitted.add(Document("birds0", "owl nest")))
    found = fitted.cluster_fit(k=3, progress=edit)
    assert (found[0].label, fitted.cluster_of(["birds0", "birds1"])) == ("Boats", [0, None])
    assert (fitted.check().problems, [text for text in found.warnings if "not kept" in text]) == ([], [])
    fitted.remove([one.id for one in fitted.list(99, where="topic=sailing")], confirm=True)
    assert 'move of 1 document to "Boats" is not kept' in fitted.cluster_fit(k=2).warnings[-1]
    assert fitted.cluster_of(["birds0", "birds1"]) == [0, None]


@one_backend
def test_a_refit_names_the_merges_and_splits_that_it_undoes(index):
    index.add(about("birds", 30) + about("baking", 20) + about("sailing", 6))
    birds, _, sailing = (one.key for one in index.cluster_fit(k=3))
    index.cluster_rename(0, "Outdoors")
    index.cluster_merge(0, 2)
    [warning] = index.cluster_fit(k=3).warnings
    assert ('merge that made "Outdoors" is not kept' in warning, index.count(cluster=birds).total) == (True, 30)
    with pytest.raises(NotFoundError, match="has gone"):
        index.count(cluster=sailing)

    baking = index.cluster_list()[1].key
    index.cluster_merge(0, 1, 2)
    assert (index.cluster_fit(k=1).warnings, index.count(cluster=baking).total) == ([], 56)
    index.cluster_split(0, k=3)
    assert index.cluster_fit(k=3).warnings == []
    assert sum("The split that made" in text for text in index.cluster_fit(k=1).warnings) == 3


def test_a_correction_that_is_refused_changes_nothing(fitted):
    fitted.add(Document(f"copy{n}", "pawn rook", source="copies") for n in range(3))
    fitted.cluster_fit(k=2, name="part", where="topic!=birds")
    before = fitted.cluster_list(), fitted.cluster_members()
    with fitted.transaction() as writer:
        for error, message, correct in [
            (NotFoundError, "no cluster 3. The clusters are 0 to 2", lambda: writer.cluster_merge(0, 3)),
            (InputError, "two or more different", lambda: writer.cluster_merge(0, "0")),
            (InputError, "Other is no cluster", lambda: writer.cluster_merge(0, "other")),
            (NotFoundError, "no cluster 'birds'", lambda: writer.cluster_split("birds")),
            (InputError, "split cluster 2 in 7: it has only 6 documents", lambda: writer.cluster_split(2, k=7)),
            (InputError, "two or more clusters", lambda: writer.cluster_split(2, k=1)),
            (InputError, "identical", lambda: writer.cluster_split("other")),
            (NotFoundError, "no cluster -1", lambda: writer.cluster_move("birds0", to=-1)),
            (NotFoundError, 'no document "nope"', lambda: writer.cluster_move(["birds0", "nope"], to=1)),
            (InputError, "Name the documents", lambda: writer.cluster_move([], to=1)),
            (InputError, "filters leave it out", lambda: writer.cluster_move("birds0", to=1, name="part")),
        ]:
            with pytest.raises(error, match=message):
                correct()
    assert (fitted.cluster_list(), fitted.cluster_members()) == before


def test_corrections_and_adds_may_run_at_once(fitted, open_index, location):
    teammate = open_index(location)
    with ThreadPoolExecutor(1) as pool:
        adding = pool.map(teammate.add, about("sailing", 12, "new"))
        fitted.cluster_merge(1, 2)
        fitted.cluster_split(0)
        fitted.cluster_move("baking0", to=0)
        list(adding)
    assert {one.cluster for one in teammate.cluster_members(where="topic=sailing")} == {1}
    assert (len(teammate.cluster_members()), teammate.check().problems) == (39, [])


@one_backend
def test_a_clustering_of_a_corrected_cluster_keeps_its_members_and_takes_no_more(fitted):
    for name, cluster in ("birds", 0), ("baking", fitted.cluster_list()[1].key):
        fitted.cluster_fit(k=2, name=name, cluster=cluster)
    with pytest.raises(ConflictError, match="or corrected"):
        fitted.cluster_fit(k=2, name="late", cluster=2, progress=during_the_fit(lambda: fitted.cluster_merge(0, 2)))
    before = clusters_by_id(fitted, "birds")
    fitted.add([*about("birds", 1, "new"), *about("baking", 1, "new"), *about("birds", 2, read="again")])
    assert (clusters_by_id(fitted, "birds"), len(clusters_by_id(fitted, "baking"))) == (before, 10)
    assert "no longer join" in fitted.cluster_list(name="birds").warnings[-1]


@one_backend
def test_no_word_that_only_removed_documents_had_outlives_them(fitted, new_location):
    fitted.add(about("chess", 6, source="secret"))
    fitted.cluster_split("other", k=1)
    fitted.cluster_merge(2, 3)
    fitted.remove(source="secret")
    assert topics_of(fitted, 2) == ["sailing"]
    fitted.copy(path := new_location("sqlite"))
    with open(path, "rb") as file:
        copied = file.read()
    assert [word in copied for word in (b"control", b"gambit", b"chess", b"rudder")] == [False, False, False, True]


@one_backend
def test_a_cluster_may_be_emptied_and_filled_again(fitted):
    sailing = [one.id for one in about("sailing", 6)]
    emptied = fitted.cluster_move(sailing, to=0)[2]
    assert (emptied.size, emptied.label, emptied.terms) == (0, "cluster 2", [])
    assert sizes(fitted.cluster_move([one.id for one in collection()], to="other"))[None] == 27
    fitted.cluster_move(sailing, to=2)
    assert fitted.cluster_assign(about("sailing", 1, "new")[0].text).cluster == 2


@one_backend
def test_the_commands(fitted, docindex, monkeypatch):
    def run(*arguments):
        return {one["cluster"]: one["size"] for one in docindex("cluster", *arguments, "--json").json}

    assert run("merge", 2, 1) == {0: 12, 2: 15}
    assert run("split", 2, "-k", 2) == {0: 12, 2: 9, 3: 6}
    monkeypatch.setattr("sys.stdin", io.StringIO("birds0\nbirds1\n"))
    assert run("move", "-", "--to", "other") == {0: 10, 2: 9, 3: 6, None: 2}
    assert run("move", "birds0", "--to", fitted.cluster_list()[2].key) == {0: 10, 2: 9, 3: 7, None: 1}
    assert "is not kept" in docindex("cluster", "fit", "-k", 1).err
