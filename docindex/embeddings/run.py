"""Giving passages their vectors. The model runs outside the write lock, and commits come every few seconds."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, Mask, locate
from docindex.embeddings import embedders, hub
from docindex.embeddings.embedders import Embedder
from docindex.engine import vector_upkeep
from docindex.engine.access import Access
from docindex.engine.snapshot import Snapshot
from docindex.engine.vectors import directory_of, passages_of, texts_to_embed, unembedded
from docindex.errors import ConflictError, ModelError
from docindex.results import Embedded, Progress
from docindex.segments.vectors import BLOCK_VECTORS, Keys, Vectors, digests_of
from docindex.store import models, vectors
from docindex.store.models import Model
from docindex.workers import ordered_map

COMMIT_SECONDS = 10
_TASK_PASSAGES = 32
_LANGUAGE_SAMPLE = 200


class Workers(NamedTuple):
    jobs: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None


class _Part(NamedTuple):
    """Passages on their way to a block. Those that are not `new` have their vectors already."""

    keys: Keys
    vectors: Vectors
    new: Mask


def embed(
    access: Access,
    name: str | os.PathLike[str] | None,
    given: Embedder | None,
    workers: Workers,
    on_note: Callable[[str], None],
) -> Embedded:
    """Embed all passages that lack a vector. Another model's vectors stay in use until this one's are complete."""
    stored = access.read(Snapshot.models)
    embedder = embedders.named(name, on_note) if name is not None else given or _latest(stored, on_note)
    model = next((model for model in stored if embedder.made(model)), None) or embedder.new_model()
    model = model._replace(kind=embedder.kind, name=embedder.name, revision=embedder.revision)
    if model not in stored[-1:]:
        _store_model(access, model)
    run = _Run(access, embedder, model, workers)
    run.embed_from(0)
    if not model.is_finished:
        run.embed_from(0)  # What others added meanwhile has only the old model's vectors.
    knows_language = embedder.knows_language(access.read(_sample))
    if (finished := model._replace(is_finished=1, knows_language=int(knows_language))) != model:
        _store_model(access, finished, must_exist=True)
    if not knows_language:
        on_note(_unknown_language(model))
    return Embedded(model.name, run.embedded, run.reused, len(access.read(unembedded, finished)), model.min_similarity)


def embed_added(access: Access, first_number: int, given: Embedder | None, workers: Workers) -> list[str]:
    """Embed the documents from this number on, which are committed whatever happens here. Returns notes."""
    model = next((model for model in access.read(Snapshot.models) if model.is_finished), None)
    if model is None:
        return []
    try:
        if added := len(access.read(_lacking, model, first_number)[0].numbers):
            embedder = embedders.of_model(model, given)
            _Run(access, embedder, model, workers).embed_from(first_number)
            return _judge_language_again(access, embedder, model, added)
    except (ModelError, ConflictError) as error:
        return [f"New passages are found by words, and wait for `docindex embed`. {error}"]
    return []


def drop(access: Access) -> None:
    with access.writing() as transaction:
        for model in models.read_models(transaction.session):
            models.delete_model(transaction.session, model)


def _judge_language_again(access: Access, embedder: Embedder, model: Model, added: int) -> list[str]:
    """Each time the passages double in number, since `embed` may have seen few of them, or none. Returns notes."""
    total = access.read(lambda snapshot: snapshot.passages().total)
    if total.bit_length() == (total - added).bit_length():
        return []
    knows_language = embedder.knows_language(access.read(_sample))
    if knows_language != model.knows_language:
        with access.writing() as transaction:
            if model in models.read_models(transaction.session):
                models.write_model(transaction.session, model._replace(knows_language=int(knows_language)))
    return [] if knows_language else [_unknown_language(model)]


def _unknown_language(model: Model) -> str:
    return (
        f"Most of the text is in a language that {model.name} does not know, so queries go by words. "
        "For meaning, give `docindex embed --model` a multilingual model."
    )


def _latest(stored: tuple[Model, ...], on_note: Callable[[str], None]) -> Embedder:
    """The model that `embed` was last given, or else the default."""
    if not stored:
        return embedders.named(hub.DEFAULT_MODEL, on_note)
    if (model := stored[-1]).revision:
        with suppress(ModelError):
            return embedders.of_model(model, None)
        hub.download(model.name, model.revision, on_note)
    return embedders.of_model(model, None)


def _store_model(access: Access, model: Model, must_exist: bool = False) -> None:
    """A finished model replaces all others; an unfinished one, only another that is unfinished."""
    with access.writing() as transaction:
        stored = models.read_models(transaction.session)
        if (must_exist or model.is_finished) and model.id not in [one.id for one in stored]:
            raise _overtaken()
        for other in stored:
            if other.id != model.id and (model.is_finished or not other.is_finished):
                models.delete_model(transaction.session, other)
        models.write_model(transaction.session, model)


def _overtaken() -> ConflictError:
    return ConflictError("The index was rebuilt, or its vectors were dropped or replaced, meanwhile. Run it again.")


def _sample(snapshot: Snapshot) -> list[str]:
    live = np.flatnonzero(snapshot.live_passages())
    return texts_to_embed(snapshot, live[:: len(live) // _LANGUAGE_SAMPLE + 1].tolist())


def _lacking(snapshot: Snapshot, model: Model, first_number: int) -> tuple[Keys, int]:
    """The passages without a vector, with no digests yet, and the token of the settings that cut them."""
    passages = unembedded(snapshot, model)
    slots = snapshot.passages().documents_of(passages)
    keys = Keys(snapshot.numbers()[slots], passages - snapshot.passages().firsts[slots], np.zeros_like(passages))
    return keys.take(keys.numbers >= first_number), snapshot.analysis.token


@dataclass
class _Run:
    access: Access
    embedder: Embedder
    model: Model
    workers: Workers
    embedded: int = 0
    reused: int = 0

    def embed_from(self, first_number: int) -> None:
        lacking, settings_token = self.access.read(_lacking, self.model, first_number)
        if not len(lacking.numbers):
            return
        waiting: list[_Part] = []
        done, due = 0, time.monotonic() + COMMIT_SECONDS
        with closing(self._embedded(lacking)) as parts:
            for part in parts:
                waiting.append(part)
                done += len(part.new)
                if len(waiting) * _TASK_PASSAGES >= BLOCK_VECTORS or time.monotonic() > due:
                    self._commit(waiting, settings_token)
                    waiting, due = [], time.monotonic() + COMMIT_SECONDS
                if self.workers.progress:
                    self.workers.progress(done, len(lacking.numbers))
        if waiting:
            self._commit(waiting, settings_token)
        if self.access.read(vector_upkeep.due_merge, self.model):
            with self.access.writing() as transaction:
                snapshot = transaction.snapshot()
                vector_upkeep.rewrite(snapshot, self.model, vector_upkeep.due_merge(snapshot, self.model))

    def _embedded(self, lacking: Keys) -> Generator[_Part, None, None]:
        """A caller's function runs in one thread unless `jobs` says otherwise, since it may not be safe in several."""
        jobs, executor, _ = self.workers
        jobs = jobs or (1 if self.embedder.function and not executor else os.cpu_count() or 1)
        work, parts = partial(self.embedder.embed, dimensions=self.model.dimensions), deque[_Part]()

        def tasks() -> Iterator[list[str]]:
            for part, texts in self._parts(lacking):
                parts.append(part)
                yield texts

        with ExitStack() as stack:
            executor = executor or stack.enter_context(ThreadPoolExecutor(jobs))
            for _, new in stack.enter_context(closing(ordered_map(executor, work, tasks(), 2 * jobs))):
                parts[0].vectors.put(parts[0].new, new)
                yield parts.popleft()

    def _parts(self, lacking: Keys) -> Iterator[tuple[_Part, list[str]]]:
        """Each with the texts that the model must see. No snapshot is held while the model runs."""
        known = self.access.read(_known_digests, self.model)
        for first in range(0, len(lacking.numbers), BLOCK_VECTORS):
            block = lacking.take(slice(first, first + BLOCK_VECTORS))
            (keys, reused, new), texts = self.access.read(_prepare, self.model, block, known)
            for start in range(0, len(texts), _TASK_PASSAGES):
                own = slice(start, start + _TASK_PASSAGES)
                yield _Part(keys.take(own), reused.take(own), new[own]), list(compress(texts[own], new[own]))

    def _commit(self, parts: list[_Part], settings_token: int) -> None:
        """Documents that were removed meanwhile get no vector, which `optimize` might be too late to erase."""
        keys = Keys(*map(np.concatenate, zip(*(part.keys for part in parts), strict=True)))
        made = Vectors(*map(np.concatenate, zip(*(part.vectors for part in parts), strict=True)))
        with self.access.writing() as transaction:
            snapshot = transaction.snapshot()
            if snapshot.analysis.token != settings_token or self.model.id not in [one.id for one in snapshot.models()]:
                raise _overtaken()
            live = passages_of(snapshot, keys) >= 0
            vectors.append_vectors(transaction.session, self.model, keys.take(live), made.take(live))
        new = np.concatenate([part.new for part in parts])[live]
        self.embedded += int(new.sum())
        self.reused += int((~new).sum())


def _known_digests(snapshot: Snapshot, model: Model) -> Ints:
    """Ascending."""
    return np.sort(_digests(snapshot, model))


def _digests(snapshot: Snapshot, model: Model) -> Ints:
    return np.concatenate([NO_INTS, *(keys.digests for _, keys in directory_of(snapshot, model).keys(snapshot))])


def _prepare(snapshot: Snapshot, model: Model, keys: Keys, known: Ints) -> tuple[_Part, list[str]]:
    """The passages that are still alive, with the stored vectors of those whose text has been embedded before."""
    passages = passages_of(snapshot, keys)
    texts = texts_to_embed(snapshot, passages[passages >= 0].tolist())
    keys = keys.take(passages >= 0)._replace(digests=digests_of(texts))
    found, reused = locate(known, keys.digests)[1], Vectors.zeros(len(texts), model.dimensions)
    if found.any():  # Rows move when blocks are merged, so they are looked up in this snapshot.
        digests = _digests(snapshot, model)
        rows = np.flatnonzero(locate(np.sort(keys.digests), digests)[1])
        rows = rows[digests[rows].argsort()]
        indices, found = locate(digests[rows], keys.digests)
        reused.put(found, directory_of(snapshot, model).read(snapshot, rows[indices[found]]))
    return _Part(keys, reused, ~found), texts
