"""Random adds and syncs against a plain model: nothing goes or changes unless its own origin says so."""

import os
import random
from functools import partial

import pandas as pd
import pytest

from docindex import ConfirmationError, Document
from tests.ingest.files import jsonl, piped, rows, write

FILES = "own.jsonl", "jan/export.jsonl", "feb/export.jsonl"
PAGES = "a.txt", "b.txt", "x/c.txt"
TEXTS = "oak tree", "old oak tree", "oak tree felled", "kettle", "printer", "ferry", "comet"


class Model:
    """One source."""

    def __init__(self):
        self.held = {}
        self.last_given = {}

    def give(self, origin, records, always=False):
        for id_, text in records.items():
            if always or self.held.get(id_, (origin,))[0] == origin or self.last_given.get((origin, id_)) != text:
                self.held[id_] = origin, text
            self.last_given[origin, id_] = text

    def keep(self, origin, ids):
        for id_ in [id_ for id_, (holder, _) in self.held.items() if holder == origin and id_ not in ids]:
            self.remove(id_)

    def remove(self, id_):
        del self.held[id_]
        self.last_given = {key: text for key, text in self.last_given.items() if key[1] != id_}


class Life:
    def __init__(self, index, seed):
        self.index, self.random, self.refusals = index, random.Random(seed), 0
        self.models = {"r": Model(), "d": Model()}
        self.files, self.pages, self.last_read = {path: self.records() for path in FILES}, {}, None
        write({path: jsonl(records) for path, records in self.files.items()} | {"d/kept.txt": "fir"})
        self.read_files(FILES, index.add_paths, confirm=True)
        index.add_paths("d")
        self.models["d"].give("kept.txt", {"kept.txt": "fir"})

    def records(self, ids="012345"):
        chosen = self.random.sample(ids, self.random.randint(1, len(ids)))
        return {id_: self.random.choice(TEXTS) for id_ in chosen}

    def attempt(self, call, confirm=False):
        """Whether the call went ahead. Half of those that are refused are then confirmed."""
        try:
            call(confirm=confirm)
        except ConfirmationError:
            self.refusals += 1
            self.check()
            return self.random.random() < 0.5 and self.attempt(call, confirm=True)
        return True

    def check(self):
        stored = {(one.source, one.id): (one.origin, one.text) for one in self.index.list(full=True)}
        assert stored == {
            (source, id_): (f"{origin}#{id_}" if origin in FILES else origin, text)
            for source, model in self.models.items()
            for id_, (origin, text) in model.held.items()
        }

    def edit_file(self):
        path = self.random.choice(FILES)
        kept = {id_: text for id_, text in self.files[path].items() if self.random.random() < 0.8}
        self.files[path] = kept | self.records(self.random.sample("012345", 2))
        write({path: jsonl(self.files[path])})

    def edit_page(self):
        path = self.random.choice(PAGES)
        if self.pages.pop(path, None) and self.random.random() < 0.5:
            return os.remove(f"d/{path}")
        self.pages[path] = self.random.choice(TEXTS)
        return write({f"d/{path}": self.pages[path]})

    def read_files(self, paths=None, call=None, confirm=False):
        paths = paths or self.random.sample(FILES, self.random.randint(1, 3))
        call = call or self.random.choice([self.index.add_paths, self.index.sync])
        if self.attempt(partial(call, paths, source="r"), confirm):
            for path in paths:
                self.models["r"].give(path, self.files[path])
            for path in paths if call == self.index.sync else ():
                self.models["r"].keep(path, {id_ for path in paths for id_ in self.files[path]})
            self.last_read = jsonl(self.files[FILES[0]]) if FILES[0] in paths else self.last_read

    def read_folder(self):
        call = self.random.choice([self.index.add_paths, self.index.sync])
        call("d")
        self.folder_was_read(removes=call == self.index.sync)

    def folder_was_read(self, removes):
        for path in PAGES:
            if path in self.pages:
                self.models["d"].give(path, {path: self.pages[path]})
            elif removes:
                self.models["d"].keep(path, ())

    def sync_all(self):
        if self.attempt(self.index.sync):
            self.folder_was_read(removes=True)
            if self.last_read != (content := jsonl(self.files[FILES[0]])):
                self.models["r"].give(FILES[0], self.files[FILES[0]])
                self.last_read = content

    def give_otherwise(self):
        source, way = self.random.choice("rrd"), self.random.choice(["pipe", "frame", "documents"])
        records = self.records() if source == "r" else self.records(PAGES)
        call = {
            "pipe": partial(piped, self.index.add_paths, records, source=source),
            "frame": partial(self.index.add_records, pd.DataFrame(rows(records)), source=source),
            "documents": lambda confirm: self.index.add(Document(*one, source=source) for one in records.items()),
        }[way]
        if self.attempt(call):
            self.models[source].give("pipe" if way == "pipe" else "program", records, always=way == "documents")

    def remove(self):
        source = self.random.choice("rd")
        if ids := sorted(self.models[source].held.keys() - {"kept.txt"}):
            self.index.remove((source, id_ := self.random.choice(ids)))
            self.models[source].remove(id_)


@pytest.mark.parametrize("seed", range(2))
def test_random_adds_and_syncs_do_what_the_model_does(index, seed):
    life = Life(index, seed)
    edits = life.edit_file, life.edit_page, life.remove
    reads = life.read_files, life.read_files, life.read_folder, life.sync_all, life.give_otherwise
    for _ in range(150):
        life.random.choice([*edits, *reads])()
        life.check()
    assert life.refusals
