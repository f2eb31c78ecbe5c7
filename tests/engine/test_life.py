"""Whatever is done to an index, in whatever order, it answers as a naive index of the same documents would."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from docindex import Document, Index, InputError
from docindex.engine import transaction
from docindex.outline import Heading, Outline
from tests.reference import RANKS, Reference, assert_best
from tests.sql import execute

WORDS = ["fig", "figs", "jam", "tea", "pot", "owl", "tea pot", "the", "and", "바다"]
SETTINGS = settings(max_examples=int(os.environ.get("DOCINDEX_LIVES", "8")), stateful_step_count=20)
QUERIES = ["fig", "tea pot pot", "the owl and jam 바다", "the"]

FILLER = "\n\n" + "dull " * 300 + "\n\n"
"""Two of these make a text long enough to be cut into passages."""

texts = st.lists(st.sampled_from([*WORDS, FILLER, FILLER]), max_size=6).map(" ".join)
documents = st.builds(
    Document,
    id=st.integers(0, 14).map(str),
    text=texts,
    title=st.none() | st.sampled_from(["fig", "owl", "the"]),
    fields=st.fixed_dictionaries({}, optional={"size": st.integers(0, 2)}),
    source=st.sampled_from(["one", "two"]),
    outline=st.none() | st.sampled_from([Outline(file_name="jam.txt"), Outline(headings=[Heading(0, 0, 1, "owl")])]),
)
batches = st.lists(documents, min_size=1, max_size=8)


class Life(RuleBasedStateMachine):
    """One index is written to. Two others stay open, keep their caches and read: always, and now and then."""

    def __init__(self, new_location, monkeypatch):
        super().__init__()
        self.location, self.reference, self.is_fitted = new_location(), Reference(), False
        self.index = Index(self.location, create=True)
        self.teammate, self.visitor = Index(self.location), Index(self.location)
        self.new_location, self.monkeypatch, self.backup = new_location, monkeypatch, None
        self.placed, self.moved = {}, set()
        """The cluster that a document must be in, by its source and id, and the documents that were moved."""

    def teardown(self):
        with self.index, self.teammate, self.visitor:
            assert self.index.check().problems == []

    def some_keys(self, data):
        return data.draw(st.lists(st.sampled_from(list(self.reference.documents)), min_size=1, unique=True))

    def note_added(self, batch):
        for document in batch:
            old = self.reference.documents.get(key := (document.source, document.id))
            is_same = old and (old.title, old.text) == (document.title, document.text)
            if not (key in self.moved or (is_same and self.placed.get(key) is not None)):
                self.placed.pop(key, None)
        self.reference.add(batch)

    def note_removed(self, keys):
        self.placed = {key: cluster for key, cluster in self.placed.items() if key not in keys}
        self.moved -= set(keys)
        self.reference.remove(keys)

    def clusters(self):
        return {(member.source, member.id): member.cluster for member in self.teammate.cluster_members()}

    @initialize(batch=batches, merges_under_the_lock=st.booleans())
    def start(self, batch, merges_under_the_lock):
        self.monkeypatch.setattr(transaction, "_QUICK_MERGE_SIZE", 10**9 * merges_under_the_lock)
        self.add(batch)
        self.back_up()

    @rule(batch=batches)
    def add(self, batch):
        self.index.add(batch)
        self.note_added(batch)

    @rule(batch=batches)
    def add_one_by_one(self, batch):
        for document in batch:
            self.add([document])

    @precondition(lambda self: self.reference.documents)
    @rule(data=st.data())
    def remove(self, data):
        keys = self.some_keys(data)
        assert self.index.remove(keys, confirm=True).removed == len(keys)
        self.note_removed(keys)

    @precondition(lambda self: self.reference.documents)
    @rule(data=st.data())
    def remove_source(self, data):
        source, _ = self.some_keys(data)[0]
        self.index.remove(source=source)
        self.note_removed([key for key in self.reference.documents if key[0] == source])

    @precondition(lambda self: self.reference.documents)
    @rule(data=st.data(), batch=batches, commit=st.booleans())
    def transact(self, data, batch, commit):
        keys = self.some_keys(data)
        with suppress(InterruptedError), self.index.transaction() as writer:
            writer.remove(keys, confirm=True)
            writer.add(batch)
            writer.query("fig tea")
            if not commit:
                raise InterruptedError
            self.note_removed(keys)
            self.note_added(batch)

    @rule(work=st.sampled_from([Index.optimize, Index.reindex]))
    def maintain(self, work):
        work(self.index)

    @rule(k=st.integers(2, 3), data=st.data())
    def fit(self, k, data):
        try:
            self.index.cluster_fit(k=k)
        except InputError:  # Too few documents differ.
            return
        self.is_fitted, self.placed, self.moved = True, self.clusters(), set()
        self.correct(data)
        self.back_up()

    @precondition(lambda self: self.is_fitted and self.reference.documents)
    @rule(data=st.data())
    def correct(self, data):
        numbers = [cluster.cluster for cluster in self.index.cluster_list(terms=0)]
        first, second = data.draw(st.permutations([*numbers, None]))[:2]
        kind, name = data.draw(st.sampled_from(["merge", "split", "move"])), "other" if first is None else first
        if kind == "merge" and None not in (first, second):
            self.index.cluster_merge(first, second)
            self.placed |= {key: first for key, cluster in self.placed.items() if cluster == second}
        elif kind == "split":
            with suppress(InputError):  # Too few documents differ.
                self.index.cluster_split(name)
                parts = {key: cluster for key, cluster in self.clusters().items() if self.placed[key] == first}
                assert set(parts.values()) - {first} and set(parts.values()) & set(numbers) <= {first}
                self.placed |= parts
        else:
            self.index.cluster_move(keys := self.some_keys(data), name)
            self.placed |= dict.fromkeys(keys, first)
            self.moved |= set(keys)

    @rule(cache_bytes=st.sampled_from([0, 4000, 1 << 20]))
    def reopen(self, cache_bytes):
        self.index.close()
        self.index = Index(self.location, cache_bytes=cache_bytes)

    @rule()
    def back_up(self):
        self.index.copy(path := self.new_location("sqlite"))
        self.backup = path, dict(self.reference.documents), self.is_fitted, dict(self.placed), set(self.moved)

    @rule()
    def restore(self):
        """Numbers, ids and segments come again under readers that remember what followed them."""
        path, documents, self.is_fitted, placed, moved = self.backup
        self.placed, self.moved = dict(placed), set(moved)
        self.reference.documents = dict(documents)
        if schema := self.location.partition("?schema=")[2]:
            execute(self.location, f"DROP SCHEMA {schema} CASCADE")
        else:
            for file in Path(self.location).parent.iterdir():
                file.unlink()
        with Index(path) as backup:
            backup.copy(self.location)

    @rule(rank=st.sampled_from(RANKS))
    def visit(self, rank):
        for query in QUERIES:
            assert_best(self.visitor.query(query, rank=rank), self.reference.scores(query, rank))

    @invariant()
    def documents_are_the_references_in_order(self):
        stored = [Document(d.id, d.text, d.title, d.fields, d.source) for d in self.teammate.list(full=True)]
        assert stored == [replace(document, outline=None) for document in self.reference.documents.values()]

    @invariant()
    def scores_are_the_references(self):
        for rank in RANKS:
            expected = [self.reference.scores(query, rank) for query in QUERIES]
            for index, n in (self.index, 3), (self.teammate, 30):
                for hits, scores in zip(index.query_many(QUERIES, n=n, rank=rank), expected, strict=True):
                    assert_best(hits, scores, n)

    @invariant()
    def passages_are_the_references(self):
        hits = self.teammate.query("fig owl jam", 1000, passages=True)
        found = {((hit.source, hit.id), hit.passage.number): hit.score for hit in hits}
        assert found == pytest.approx(self.reference.passage_scores("fig owl jam"), rel=1e-5)

    @invariant()
    def phrases_and_filters_match_what_they_should(self):
        def found(query, **filters):
            return {(hit.source, hit.id) for hit in self.teammate.query(query, n=30, **filters)}

        stored = self.reference.documents
        assert found('"tea pot"') == {key for key, document in stored.items() if "tea pot" in document.text}
        if any(document.fields for document in stored.values()):
            large = {key for key, document in stored.items() if document.fields.get("size", 0) > 0}
            assert found("fig jam", where="size>0") == large & self.reference.scores("fig jam").keys()

    @precondition(lambda self: self.is_fitted)
    @invariant()
    def every_document_is_in_the_clustering_once_and_stays_where_it_was_put(self):
        members = [(member.source, member.id) for member in self.teammate.cluster_members()]
        assert sorted(members) == sorted(self.reference.documents)
        found = self.clusters()
        assert {key: found[key] for key in self.placed} == self.placed
        self.placed = found
        with Index(self.location) as newcomer:
            listed = newcomer.cluster_list(terms=3)
            assert self.teammate.cluster_list(terms=3).with_other() == listed.with_other()
            assert self.teammate.list(cluster=listed[0].cluster) == newcomer.list(cluster=listed[0].key)


def test_any_life_matches_the_reference(new_location, monkeypatch):
    run_state_machine_as_test(lambda: Life(new_location, monkeypatch), settings=SETTINGS)
