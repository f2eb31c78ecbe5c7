"""The cluster commands, `duplicates` and the measures, as a person or a script runs them."""

import csv
import io
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import pytest
from distributed import get_task_stream

from docindex import Document
from docindex.clusters.algorithm import fit
from docindex.similarity import shards
from tests.clusters.topics import about, collection
from tests.test_workers import cluster  # noqa: F401

one_backend = pytest.mark.parametrize("backend", ["sqlite"])


def rows(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


def test_from_fit_to_drop(index, docindex):
    index.add(collection())
    fitted = docindex("cluster", "fit", "-k", 3, "--min-df", 2, "--max-df", 0.9, "--ngrams", 2, "--json")
    assert ([one["size"] for one in fitted.json], "Stored 3 clusters of 27" in fitted.err) == ([12, 9, 6], True)
    assert set(fitted.json[0]["terms"][0]) == {"term", "weight"}
    assert docindex("cluster", "list", "--json").json == fitted.json
    [run] = docindex("cluster", "runs", "--json").json
    assert [run[option] for option in ("name", "k", "min_df", "max_df", "ngrams")] == ["default", 3, 2, 0.9, 2]

    assert docindex("cluster", "rename", 2, "=Boats \u202e").status == 0
    assert "=Boats \\u202e" in docindex("cluster", "list").out
    assert docindex("cluster", "assign", "a", "mast", "--json").json["cluster"] == 2
    assert len(docindex("cluster", "show", 2, "-n", 2, "--json").json["documents"]) == 2
    members = rows(docindex("cluster", "members", "--cluster", 2, "--csv"))
    assert [(row["label"], row["topic"]) for row in members] == [("'=Boats \u202e", "sailing")] * 6
    assert docindex("evaluate", "clusters", "--label", "topic", "--json").json["nmi"] == 1
    assert docindex("evaluate", "neighbours", "--label", "topic", "-n", 5).out.split()[:2] == ["accuracy", "1.0000"]

    assert 'clearly continues "=Boats' in docindex("cluster", "fit", "-k", 1).err
    assert docindex("cluster", "drop").status == 0
    gone = docindex("cluster", "list")
    assert (gone.status, "Make one with `docindex cluster fit`" in gone.err) == (2, True)


@one_backend
def test_list_counts_by_a_field_and_says_what_came_since(fitted, docindex):
    fitted.add(about("birds", 3, "new") + about("chess", 2))
    listed = docindex("cluster", "list", "--by", "topic", "--csv")
    assert [rows(listed)[0][name] for name in ("cluster", "value", "count", "share")] == ["0", "birds", "15", "1.0"]
    assert "5 documents came since the fit, of which 2 fit poorly" in listed.err


@one_backend
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "-k", "3.5"], "Choose k from 1"),
        (["fit", "-k", "-3"], "Cannot make -3 clusters"),
        (["fit", "--min-df", "5%"], "share such as 0.05"),
        (["fit", "--min-df", ""], "share such as 0.05"),
        (["fit", "--source", "nope"], "There is no source"),
        (["show", "9"], "are 0 to 2"),
        (["members", "--name", "other"], "The clusterings are: default"),
        (["drop", "other"], "The clusterings are: default"),
        (["plot", "map.jpg"], ".png, .svg"),
    ],
)
def test_mistakes_are_named(fitted, docindex, arguments, message):
    outcome = docindex("cluster", *arguments)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)


@one_backend
def test_plot_says_when_no_font_has_a_letter(fitted, docindex, tmp_path):
    fitted.cluster_rename(0, "Birds \U00013000")
    assert 'No installed font has "\U00013000"' in docindex("cluster", "plot", tmp_path / "map.png").err


@one_backend
def test_duplicates_are_groups_in_json_and_rows_in_csv(index, docindex):
    index.add([*about("birds", 2), replace(about("birds")[0], source="copies"), Document("x", "y")])
    expected = [{"id": "birds0", "source": "default"}, {"id": "birds0", "source": "copies"}]
    assert docindex("duplicates", "--json").json == [{"size": 2, "documents": expected}]
    assert rows(docindex("duplicates", "--csv")) == [{"group": "1", **row} for row in expected]
    assert docindex("duplicates", "--source", "copies").err == "No duplicates.\n"


@pytest.fixture
def local(index, monkeypatch):
    """The members that a local fit gives, in a collection that counts as large and has several blocks."""
    for name, value in {"_WHOLE_DOCUMENTS": 100, "_SAMPLE_DOCUMENTS": 100}.items():
        monkeypatch.setattr(fit, name, value)
    monkeypatch.setattr(shards, "SHARD_WORDS", 2000)
    index.add(collection(25))
    index.cluster_fit(k=5)
    members = index.cluster_members()
    index.cluster_drop()
    return members


@pytest.mark.parametrize("backend", ["postgres"])
def test_dask_gives_the_same_clusters(index, docindex, local, cluster):  # noqa: F811
    with get_task_stream(cluster) as stream:
        assert docindex("cluster", "fit", "-k", 5, "--scheduler", cluster.scheduler.address).status == 0
    assert {task["key"].partition("-")[0] for task in stream.data} == {"_assign", "_sum_block"}
    assert (len({task["worker"] for task in stream.data}), index.cluster_members()) == (2, local)


@one_backend
def test_any_executor_will_do(index, local):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        index.cluster_fit(k=5, executor=executor)
    assert index.cluster_members() == local
