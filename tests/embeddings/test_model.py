"""The default model itself, which the first run fetches from the hub."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from docindex import Document, Heading, Index, ModelError, Outline
from docindex.embeddings import embedders, hub
from docindex.search.wording import without_operators
from tests.web.site import serving

TEXTS = {
    "cancel": "To terminate a statement that runs too long, call pg_terminate_backend with its process id.",
    "plan": "EXPLAIN shows the plan that the database has chosen for a SQL statement.",
    "snail": "A slow snail crossed the garden path.",
    "cake": "Bake the sponge for forty minutes, and let it cool before icing.",
    "log": "The log says: could not open relation with OID 16384. Drop the stale temporary table.",
    "open": "A relation that you cannot open may be missing: the database could not find the table by its OID.",
}
DOCUMENTS = [Document(id_, text, fields={"kind": len(id_)}) for id_, text in TEXTS.items()]
QUESTION = "abort long-running SQL queries"


@pytest.fixture(scope="module")
def folder():
    return hub.fetch(hub.DEFAULT_MODEL, hub.DEFAULT_REVISION, print)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("embedded") / "docindex.db", create=True) as index:
        index.add(DOCUMENTS)
        index.embed()
        yield index


def ids(hits):
    return [hit.id for hit in hits]


def in_new_process(*arguments, **environment):
    command = [sys.executable, "-m", "docindex", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_commands_search_by_meaning_after_embed(docindex, index):
    index.add(DOCUMENTS)
    assert docindex("query", "cake recipe", "--json").json == []
    assert "Run `docindex embed`" in docindex("query", "dessert", "--rank", "meaning").err
    assert docindex("embed", "--json").json["embedded"] == len(TEXTS)
    assert docindex("query", "cake recipe", "--json").json[0]["id"] == "cake"
    assert docindex("query", "how to kill a slow query", "--rank", "meaning", "--json").json[0]["id"] == "cancel"
    assert docindex("similar", "log", "--rank", "meaning", "--json").json[0]["id"] == "open"
    Path("pets").mkdir()
    Path("pets/dog.txt").write_text("The puppy barked at the postman.")
    assert docindex("add", "pets").status == 0
    assert docindex("query", "noisy hound", "--passages", "--json").json[0]["passage"]["text"].startswith("The puppy")
    assert docindex("similar", "--file", "pets/dog.txt", "--rank", "meaning", "--json").json[0]["score"] > 0.99
    assert docindex("stats", "--json").json.items() >= {"model": hub.DEFAULT_MODEL, "unembedded": 0}.items()
    assert docindex("embed", "--drop").status == 0
    assert docindex("query", "cake recipe", "--json").json == []


@pytest.mark.parametrize("rank", ["meaning", "hybrid"])
def test_filters_and_operators_hold_before_the_top_n(embedded, rank):
    assert ids(embedded.query(QUESTION, 1, rank=rank)) == ["cancel"]
    assert ids(embedded.query(QUESTION, 1, rank=rank, where="kind=4")) == ["plan"]
    assert ids(embedded.query(f"{QUESTION} -terminate", 1, rank=rank)) == ["plan"]
    assert ids(embedded.query(f"{QUESTION} +explain", rank=rank)) == ["plan"]
    assert ids(embedded.query(f'{QUESTION} "SQL statement"', rank=rank)) == ["plan"]
    assert embedded.query("xqzv blorf", rank=rank) == embedded.query("-snail", rank=rank) == []
    assert embedded.query_many([QUESTION], rank=rank) == [embedded.query(QUESTION, rank=rank)]


def test_counts_go_by_words_and_explanations_add_up(embedded):
    assert (hits := embedded.query("cake recipe", count=True)) and hits.total == 0
    for hit in embedded.query(QUESTION, explain=True):
        assert sum(part.score for part in hit.explanation) == pytest.approx(hit.score, abs=1e-6)
        assert "(meaning)" in [part.term for part in hit.explanation]


def test_what_is_pasted_ranks_as_by_words(embedded):
    assert embedded.query("pg_terminate_backend") == embedded.query("pg_terminate_backend", rank="bm25")
    pasted = "The log says: could not open relation with OID 99"
    hits = embedded.query(pasted, 2, explain=True)
    assert ids(hits) == ids(embedded.query(pasted, 2, rank="bm25")) == ["log", "open"]
    assert all(part.score <= 0.0011 for hit in hits for part in hit.explanation if part.term == "(meaning)")


def test_fuzzy_corrects_slips_but_no_word_that_the_model_knows(embedded):
    assert embedded.query("oven spnoge", fuzzy=True).corrections == {"spnoge": "sponge"}
    assert embedded.query("oven", fuzzy=True, rank="bm25").corrections == {"oven": "open"}


def test_evaluate_ranks_as_query_does(embedded):
    judged = {"1": "cake recipe"}, {"1": {"cake": 1}}
    assert [embedded.evaluate_ranking(*judged, rank=rank)["mrr"] for rank in (None, "meaning", "bm25")] == [1, 1, 0]


def test_the_api_and_the_page_search_by_meaning(embedded):
    with serving(embedded.name) as site, httpx.Client(base_url=site.url) as client:
        assert client.get("/api/query?q=cake+recipe").json()[0]["id"] == "cake"
        assert client.get("/api/similar?id=log&rank=meaning").json()[0]["id"] == "open"
        page = client.get("/?q=cake+recipe").text
        assert "Results by meaning" in page and "Bake the sponge" in page
        assert "No results" in client.get("/?q=cupcake+frosting&rank=cosine").text


def test_a_passage_is_embedded_with_its_title_and_a_blank_one_finds_nothing():
    with Index(":memory:") as index:
        outline = Outline(headings=[Heading(0, 6, 1, "Dosage")])
        index.add([Document("a", "Dosage\nTwice a day.", "Aspirin", outline=outline), Document("blank", "")])
        assert index.embed().unembedded == 0
        assert ids(index.query("painkiller tablets")) == ["a"]
        assert index.similar("blank", rank="meaning") == []


@pytest.mark.parametrize(
    "text",
    [
        "Die Rechnung wurde versehentlich zweimal abgebucht, deshalb erstatten wir Ihnen den Betrag umgehend.",
        "Счёт был оплачен дважды, поэтому мы вернём деньги.",
        "ใบแจ้งหนี้ถูกเรียกเก็บเงินสองครั้ง เราจะคืนเงินให้",
        "这张发票被重复扣款，我们会尽快退还款项。",
    ],
)
def test_an_index_in_another_language_is_told_so_and_stays_on_words(text):
    with Index(":memory:") as index:
        index.add([Document("a", text), Document("b", text[5:]), DOCUMENTS[0]])
        before, notes = index.query(text[:12]), []
        index.embed(on_note=notes.append)
        assert "does not know" in notes[-1]
        assert index.query(text[:12]) == before


def test_the_language_is_judged_again_as_the_index_grows():
    with Index(":memory:") as index:
        index.embed()
        assert "does not know" in index.add(Document("a", "Die Rechnung wurde versehentlich abgebucht.")).notes[0]
        assert index.query("Rechnung") == index.query("Rechnung", rank="cosine")
        assert index.add(DOCUMENTS).notes == []
        assert ids(index.query("cake recipe")) == ["cake"]


def test_a_folder_is_known_by_its_files(folder, tmp_path, monkeypatch):
    own, moved = shutil.copytree(folder, tmp_path / "model"), tmp_path / "moved"
    with Index(":memory:") as index:
        index.add(DOCUMENTS)
        index.embed()
        assert (index.embed(own).embedded, index.stats().model) == (0, str(own))
        own.rename(moved)
        embedders._load.cache_clear()
        assert "not on this machine" in index.query("dessert").note
        monkeypatch.setenv("DOCINDEX_MODEL", str(moved))
        assert ids(index.query("cake recipe")) == ["cake"]
        (moved / "1_Pooling").mkdir()
        (moved / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
        embedders._load.cache_clear()
        with pytest.raises(ModelError, match="differs"):
            index.query("dessert", rank="meaning")
        by_mean = index.similar("log", rank="meaning")
        assert index.embed(moved).embedded == len(TEXTS)
        assert index.similar("log", rank="meaning")[0].score != pytest.approx(by_mean[0].score, abs=0.01)


def test_what_is_no_encoder_is_refused(embedded, folder, tmp_path):
    def refused(model, complaint):
        with pytest.raises(ModelError, match=complaint):
            embedded.embed(model)

    refused("no such model", "neither a folder nor")
    refused(tmp_path, "not an ONNX model")
    shutil.copy(folder / "tokenizer.json", tmp_path)
    (tmp_path / "model.onnx").write_text("not a graph")
    refused(tmp_path, "cannot be loaded")
    from onnxruntime.datasets import get_example  # Only now that docindex has turned its telemetry off.

    shutil.copy(get_example("sigmoid.onnx"), tmp_path / "model.onnx")
    refused(tmp_path, "not a sentence encoder")
    assert ids(embedded.query("cake recipe")) == ["cake"]


def test_a_machine_without_the_model_or_a_network_still_has_words(embedded, tmp_path):
    bare = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    query = in_new_process("--db", embedded.name, "query", "snail", "--ids", **bare)
    assert (query.returncode, "snail" in query.stdout, "Fetch it with `docindex embed`" in query.stderr) == (0, 1, 1)
    fetching, error = in_new_process("--db", embedded.name, "embed", **bare).stderr.splitlines()
    assert fetching.startswith("Fetching the model") and error.startswith("Error: Cannot fetch")


def test_an_index_without_vectors_imports_nothing_for_them(tmp_path):
    with Index(tmp_path / "docindex.db", create=True) as index:
        index.add(DOCUMENTS)
    imported = in_new_process("--db", index.name, "query", "snail", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "docindex.search.search" in imported
    assert [
        name for name in ("embeddings", "vector", "meaning", "onnx", "simsimd", "hugging") if name in imported
    ] == []


@pytest.mark.parametrize(
    ("query", "read"),
    [
        ('+"battery life" AND lapt* -old', "battery life lapt"),
        ('hotel NOT (noisy OR (very loud)) -"no wifi" e-mail', "hotel e-mail"),
        ("title:refund NOTICE C++", "refund NOTICE C++"),
    ],
)
def test_the_model_reads_no_operator_and_nothing_excluded(query, read):
    assert without_operators(query) == read
