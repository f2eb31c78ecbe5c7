"""What a fit finds and stores, and what it refuses."""

import json
import random

import numpy as np
import pandas
import pytest

from docindex import Document, InputError, NotFoundError
from docindex.clusters.algorithm import fit
from docindex.similarity import shards, spool
from tests.clusters.topics import PHRASES, SIZES, WORDS, about, clusters_by_id, collection, right_clusters
from tests.sql import execute

one_backend = pytest.mark.parametrize("backend", ["sqlite"])


def test_clusters_are_the_topics_numbered_by_size(fitted):
    assert clusters_by_id(fitted) == right_clusters(collection())
    for cluster, (topic, size) in zip(fitted.cluster_list(), SIZES.items(), strict=True):
        terms, weights = [term.term for term in cluster.terms], [term.weight for term in cluster.terms]
        assert (cluster.size, weights) == (size, sorted(weights, reverse=True))
        assert set(terms) <= {*WORDS[topic], PHRASES[topic], *PHRASES[topic].split()}
        assert PHRASES[topic] in [term.term for term in fitted.cluster_show(cluster.cluster, terms=50).terms]


def test_fit_returns_what_list_does(index):
    index.add([*collection(), Document("empty", "")])
    found = index.cluster_fit(k=np.int64(3), terms=4)
    index.close()
    with type(index)(index.name) as reopened:
        listed = reopened.cluster_list(terms=4)
    assert (found, found.clustering) == (listed, listed.clustering)
    assert list(pandas.DataFrame(found)["size"]) == list(SIZES.values())


@one_backend
@pytest.mark.parametrize("topics", [2, 3, 4])
def test_auto_finds_how_many_topics_there_are(index, topics):
    index.add(document for topic in list(WORDS)[:topics] for document in about(topic, 15))
    assert [cluster.size for cluster in index.cluster_fit()] == [15] * topics


def test_the_same_documents_and_seed_give_the_same_clusters_whatever_their_history(index, memory):
    generator = random.Random(0)
    noise = [Document(str(n), " ".join(f"w{generator.randrange(40)}" for _ in range(8))) for n in range(120)]
    memory.add(noise)
    index.add(about("chess", 5))
    for first in range(0, 120, 40):
        index.add(noise[::-1][first : first + 40])
    index.remove([document.id for document in about("chess", 5)])
    assert index.cluster_fit(k=5, seed=7) == memory.cluster_fit(k=5, seed=7)
    assert clusters_by_id(index) == clusters_by_id(memory)
    memory.cluster_fit(k=5, seed=8)
    assert clusters_by_id(index) != clusters_by_id(memory)


@one_backend
@pytest.mark.parametrize("ngrams", [1, 3])
def test_a_fit_that_samples_and_streams_finds_the_same_topics(index, monkeypatch, ngrams):
    for name, value in {"_WHOLE_DOCUMENTS": 100, "_SAMPLE_DOCUMENTS": 100}.items():
        monkeypatch.setattr(fit, name, value)
    monkeypatch.setattr(spool, "MEMORY", 1)
    monkeypatch.setattr(shards, "SHARD_WORDS", 1000)
    index.add(collection(20))
    index.cluster_fit(k=3, ngrams=ngrams)
    assert clusters_by_id(index) == right_clusters(collection(20))


def test_the_tables_can_be_joined_and_centroids_have_unit_length(fitted, location):
    joined = """SELECT t.term FROM documents d JOIN cluster_assignments a ON a.document_number = d.number
        JOIN cluster_terms t ON (t.clustering_id, t.cluster) = (a.clustering_id, a.cluster)
        WHERE d.id = 'baking0' AND t.rank = 1"""
    assert execute(location, joined) == [(fitted.cluster_list()[1].terms[0].term,)]
    weights = [json.loads(text) for (text,) in execute(location, "SELECT CAST(weights AS TEXT) FROM cluster_centroids")]
    assert [sum(term.get(cluster, 0) ** 2 for term in weights) for cluster in "012"] == pytest.approx([1] * 3, 1e-5)


@one_backend
def test_limits_on_document_frequency_are_counts_or_shares(fitted, location):
    def vocabulary(**limits):
        fitted.cluster_fit(k=2, **limits)
        return {term for (term,) in execute(location, "SELECT term FROM cluster_centroids")}

    assert {"today", "xbirds0", "dawn"} <= vocabulary()
    assert vocabulary(min_df=9, max_df=26) == vocabulary(min_df=0.33, max_df=0.99) >= {"dawn", "rye"}
    assert vocabulary(min_df=9, max_df=26, ngrams=2) & {"today", "trade", "rye bread"} == {"rye bread"}


def test_named_clusterings_coexist(fitted):
    fitted.cluster_fit(k=2, name="land", where="topic!=sailing")
    assert [(run.name, run.documents, run.where) for run in fitted.cluster_runs()] == [
        ("default", 27, []),
        ("land", 21, ["topic!=sailing"]),
    ]
    assert len(fitted.query("today", n=99, cluster=1, clustering="land")) == 9
    fitted.cluster_drop()
    with pytest.raises(NotFoundError, match="The clusterings are: land"):
        fitted.cluster_list()
    assert (len(fitted.cluster_members(name="land")), len(fitted)) == (21, 27)


def test_a_document_of_stop_words_is_unassigned_and_no_label_is_blank(index):
    index.add([Document("a", "and the"), Document("b", "owl nest"), Document("c", "owl egg")])
    found = index.cluster_fit(k=2)
    assert (sorted(cluster.label for cluster in found), found.clustering.unassigned) == (["egg", "nest"], 1)
    assert [member.cluster is None for member in index.cluster_members()] == [True, False, False]


@pytest.mark.parametrize(
    ("texts", "k", "message"),
    [
        ([], 2, "index is empty"),
        (["owl", "egg"], 5, "5 clusters of 2 documents"),
        (["owl"], "auto", "of 1 document"),
        (["", "", "the"], 2, "empty or have only stop words"),
        (["owl egg"] * 4, 2, "All 4 documents are identical"),
        (["owl egg"] * 4, "auto", "All 4 documents are identical"),
        (["owl", "owl", "egg", "egg"], 3, "only 2 of the 4 documents differ"),
    ],
)
def test_what_cannot_be_clustered_is_explained(index, texts, k, message):
    index.add(Document(str(n), text) for n, text in enumerate(texts))
    with pytest.raises(InputError, match=message):
        index.cluster_fit(k=k)
    assert index.cluster_runs() == []


def test_a_refused_fit_leaves_the_stored_clustering(fitted):
    before = fitted.cluster_list(), fitted.cluster_members()
    for message, options in [
        ("28 clusters of 27 documents", {"k": 28}),
        ("Choose k from 1", {"k": 0}),
        ("Choose k from 1", {"k": 2.5}),
        ("Choose k from 1", {"k": "many"}),
        ("seed", {"seed": -1}),
        ("ngrams", {"ngrams": 4}),
        ("count such as 5", {"min_df": 1.5}),
        ("count such as 5", {"max_df": float("nan")}),
        ("at least 9 and at most 2", {"min_df": 9, "max_df": 2}),
        ("within the limits", {"min_df": 20, "max_df": 21}),
        ("No document passes", {"where": "topic=chess"}),
        ("another --name", {"cluster": 0}),
        ("one line of text", {"name": "a\x00"}),
    ]:
        with pytest.raises(InputError, match=message):
            fitted.cluster_fit(**options)
    assert (fitted.cluster_list(), fitted.cluster_members()) == before


@one_backend
def test_any_small_collection_gets_k_clusters_or_a_reason(index):
    generator, words = random.Random(1), ["owl", "egg", "the", "7", "c", "黒猫", "猫", "배터리가", "fig jam"]
    fits = 0
    for round_ in range(40):
        texts = [" ".join(generator.choices(words, k=generator.randrange(5))) for _ in range(generator.randint(2, 9))]
        index.add(Document(str(n), text, source=str(round_)) for n, text in enumerate(texts))
        k, name = generator.randint(1, 4), str(round_)
        try:
            found = index.cluster_fit(k=k, name=name, source=name, ngrams=generator.randint(1, 3))
        except InputError:
            continue
        fits += 1
        assert len(found) == k, texts
        assert all(cluster.size and cluster.label.strip() for cluster in found)
        assert len(index.cluster_map(name=name).points) == found.clustering.documents + found.clustering.unassigned
    assert fits > 25
