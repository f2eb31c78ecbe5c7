"""Vectors share the life of the postings. Every index is also checked when its test ends."""

import random

import numpy as np
import pytest

from docindex import ConflictError, Document, Index, InputError, ModelError
from docindex.analysis import passages
from docindex.embeddings import run
from docindex.segments.vectors import Vectors
from tests.embeddings.models import DIMENSIONS, Counting, bag_of_words
from tests.sql import execute


def notes(count, first=0):
    return [Document(str(number), f"note n{number} m{number}") for number in range(first, first + count)]


def paragraphs(*names):
    return "\n\n".join(f"{name} " * 150 for name in names)


def stored_vectors(location):
    return execute(location, "SELECT coalesce(sum(size), 0) FROM vectors")[0][0]


def nearest(index, text, **options):
    return [hit.id for hit in index.query(text, rank="meaning", **options)]


def test_random_changes_leave_what_exhaustive_search_of_the_texts_finds(open_index, new_location):
    index, generator, texts = open_index(embedder=bag_of_words), random.Random(0), {}
    index.embed()
    for step in range(40):
        ids = [str(id_) for id_ in generator.sample(range(60), generator.choice([1, 1, 15]))]
        if step % 13 == 12:
            generator.choice([index.optimize, index.reindex])()
        elif generator.random() < 0.3 and (gone := [id_ for id_ in ids if texts.pop(id_, None)]):
            index.remove(gone, confirm=True)
        else:
            new = {id_: " ".join(generator.choices(["ash", "birch", "cedar", "elm", "fir", "oak"], k=4)) for id_ in ids}
            index.add(Document(id_, text) for id_, text in new.items())
            texts |= new
        units = np.array(bag_of_words(["oak elm", *texts.values()]))
        units /= np.linalg.norm(units, axis=1, keepdims=True)
        expected = {id_: cosine for id_, cosine in zip(texts, units[1:] @ units[0], strict=True) if cosine > 0.6}
        found = {hit.id: hit.score for hit in index.query("oak elm", 100, rank="meaning")}
        assert found.keys() <= texts.keys()
        assert {id_: found[id_] for id_ in expected} == pytest.approx(expected, abs=0.01)
    index.copy(copied := new_location())
    assert open_index(copied, embedder=bag_of_words).query("oak elm", 100) == index.query("oak elm", 100)


def test_only_changed_passages_are_embedded_again(index):
    index.add(Document("a", paragraphs("alder", "birch", "cedar", "dates")))
    index.embed(embedder=(model := Counting()))
    model.texts.clear()
    index.add(Document("a", paragraphs("hazel", "alder", "birch", "dates"), fields={"year": 2020}))
    assert [text[:5] for text in model.texts] == ["hazel"]
    assert [hit.passage.number for hit in index.query("birch", rank="meaning", passages=True)] == [3]


def test_sync_embeds_what_it_adds_or_changes_and_forgets_what_it_removes(index, tmp_path):
    for name in "ash", "birch", "cedar":
        (tmp_path / f"{name}.txt").write_text(name)
    index.add_paths(tmp_path)
    index.embed(embedder=(model := Counting()))
    model.texts.clear()
    (tmp_path / "ash.txt").unlink()
    (tmp_path / "birch.txt").write_text("hazel")
    (tmp_path / "elm.txt").write_text("elm")
    index.sync()
    assert {"hazel", "elm"} == {text.split()[-1] for text in model.texts} & {"ash", "cedar", "hazel", "elm"}
    assert (nearest(index, "hazel")[0], index.stats().unembedded) == ("birch.txt", 0)
    assert "ash.txt" not in nearest(index, "ash")


def test_a_removed_document_leaves_no_vector_in_a_copy_or_after_optimize(index, location, new_location):
    index.add([*notes(5), Document("secret", "nightingale")])
    index.embed(embedder=bag_of_words)
    codes = Vectors.quantise(np.array(bag_of_words(["nightingale"]))).codes.tobytes()

    def has_it(place):
        return any(codes in bytes(row[0]) for row in execute(place, "SELECT codes FROM vectors"))

    index.remove("secret")
    assert nearest(index, "nightingale") == []
    assert has_it(location)
    index.copy(copied := new_location())
    index.optimize()
    assert [(has_it(place), stored_vectors(place)) for place in (location, copied)] == [(False, 5)] * 2


def test_small_blocks_are_merged(index, location):
    index.embed(embedder=bag_of_words)
    for note in notes(20):
        index.add(note)
    assert execute(location, "SELECT count(*), sum(size) FROM vectors") == [(4, 20)]
    assert nearest(index, "n3 m3", n=1) == ["3"]


def test_others_write_while_the_model_runs_and_what_they_remove_gets_no_vector(index, open_index, location):
    other = open_index(location)

    def meddle(texts):
        if "note n1 m1" in texts:
            other.remove("1")
            other.optimize()
            other.add(Document("late", "latecomer"))

    index.add(notes(3))
    done = index.embed(embedder=Counting(meddle))
    assert (done.embedded, done.unembedded, stored_vectors(location)) == (3, 0, 3)


def test_a_transaction_is_embedded_after_its_commit(index, open_index, location):
    other, seen = open_index(location), []
    index.embed(embedder=Counting(lambda texts: seen.append(len(other))))
    seen.clear()
    with index.transaction() as writer:
        writer.add(notes(2))
    assert (seen, index.stats().unembedded) == ([2], 0)


def test_a_new_model_takes_over_whole_and_goes_on_where_it_stopped(index, open_index, location, monkeypatch):
    def stop(texts):
        if "note n70 m70" in texts:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "COMMIT_SECONDS", 0)
    index.add(notes(100))
    index.embed(embedder=bag_of_words)
    before = index.query("n5 note")
    with pytest.raises(KeyboardInterrupt):
        index.embed(embedder=("new", Counting(stop)))
    assert (index.stats().model, index.query("n5 note")) == ("bag_of_words", before)
    with index.snapshot() as earlier:
        assert open_index(location).embed(embedder=("new", Counting())).embedded == 100 - 64
        assert earlier.query("n5 note") == before
    assert (index.stats().model, stored_vectors(location)) == ("new", 100)


def test_a_run_whose_model_was_dropped_stores_nothing(index, open_index, location):
    index.add(notes(2))
    with pytest.raises(ConflictError):
        index.embed(embedder=Counting(lambda texts: len(texts) == 2 and open_index(location).embed_drop()))
    assert (index.stats().model, stored_vectors(location)) == (None, 0)


def test_a_teammate_without_the_model_gets_words_and_leaves_passages(index, open_index, location):
    index.add(notes(3))
    index.embed(embedder=bag_of_words)
    teammate = open_index(location)
    assert "wait for `docindex embed`" in teammate.add(notes(2, first=3)).notes[0]
    hits = teammate.query("n4")
    assert hits == teammate.query("n4", rank="cosine") and "bag_of_words" in hits.note
    with pytest.raises(ModelError, match="embedder="):
        teammate.query("n4", rank="hybrid")
    index.add(notes(1, first=5))
    assert (index.stats().unembedded, index.query("note n4")[0].id) == (2, "4")
    assert index.embed().embedded == 2


def test_another_function_of_the_same_name_is_refused(index, open_index, location):
    index.embed(embedder=bag_of_words)
    impostor = open_index(location, embedder=("bag_of_words", lambda texts: np.flip(bag_of_words(texts), 1)))
    with pytest.raises(ModelError, match="does not agree"):
        impostor.query("note", rank="meaning")


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda count: np.full((count, DIMENSIONS), np.nan), "NaN"),
        (lambda count: np.ones((count + 1, DIMENSIONS)), "shape"),
        (lambda count: np.ones((count, 5)), "shape"),
        (lambda count: np.ones(count), "shape"),
        (lambda count: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_embedder_loses_nothing(answer, complaint):
    def faulty(texts):
        return answer(len(texts)) if "poison" in texts else bag_of_words(texts)

    with Index(":memory:") as index:
        index.add(notes(3))
        index.embed(embedder=faulty)
        assert complaint in index.add(Document("new", "poison")).notes[0]
        with pytest.raises(ModelError, match=complaint):
            index.embed()
        assert (len(index), index.stats().unembedded, nearest(index, "n1 m1", n=1)) == (4, 1, ["1"])


@pytest.mark.parametrize("embedder", [lambda texts: texts, "a/name", 3])
def test_an_embedder_is_a_named_function(embedder):
    with pytest.raises(InputError, match="named function"):
        Index(":memory:", embedder=embedder)


@pytest.mark.parametrize(
    "damage", ["UPDATE vectors SET codes = scales", "UPDATE vectors SET size = 2", "DELETE FROM models"]
)
def test_check_finds_damaged_vectors_and_reindex_drops_them(index, location, damage):
    index.add(notes(3))
    index.embed(embedder=bag_of_words)
    execute(location, damage)
    assert "vectors" in " ".join(index.check().problems)
    index.reindex()
    assert index.embed().embedded == 3


def test_reindex_keeps_the_vectors_of_passages_that_are_cut_as_before(index, monkeypatch):
    index.add([*notes(2), Document("long", paragraphs("alder", "birch", "cedar", "dates"))])
    index.embed(embedder=bag_of_words)
    index.reindex(language="german")
    assert index.stats().unembedded == 0
    monkeypatch.setattr(passages, "SHORT", 100_000)
    index.reindex()
    assert index.embed().embedded == 1
    monkeypatch.undo()
    index.reindex()
