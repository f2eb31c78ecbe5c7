"""Embedders: an ONNX model or a caller's function behind one interface, and how a stored model is found again."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from docindex.arrays import Floats
from docindex.embeddings import hub
from docindex.embeddings.encoder import Encoder, digest_of
from docindex.errors import InputError, ModelError, Step
from docindex.segments.vectors import Vectors
from docindex.store.models import Model
from docindex.store.state import new_token

_UNRELATED = (
    "The ferry leaves the harbour at dawn.",
    "Interest on the loan is due every quarter.",
    "Whisk two eggs with a little sugar.",
    "The compiler rejects an unused variable.",
    "Her knee healed slowly after the operation.",
    "Glaciers carved this valley long ago.",
    "He tuned the violin before the concert.",
    "Parliament passed the bill without debate.",
)
"""Their cosines show what a model gives to texts that have nothing in common. Stored probes depend on the first."""

_SAME_PROBE = 0.98
_loading = threading.Lock()


@dataclass(frozen=True)
class Embedder:
    """It can be pickled for a worker, which finds an ONNX model on its own machine."""

    kind: str
    name: str
    revision: str | None = None
    digest: str | None = None
    function: Callable[[list[str]], Any] | None = field(default=None, compare=False)
    recognised: set[bytes] = field(default_factory=set, compare=False)
    """The probes of the stored models that the function has been found to agree with."""

    def embed(self, texts: Sequence[str], dimensions: int | None = None, are_queries: bool = False) -> Vectors:
        """Blank texts get the vector 0 without being sent, since hosted services refuse them."""
        has_text = np.array([bool(text.strip()) for text in texts], np.bool_)
        if not has_text.any():
            return Vectors.zeros(len(texts), dimensions or 1)
        raw = self._checked([text for text in texts if text.strip()], dimensions, are_queries)
        found = Vectors.zeros(len(texts), raw.shape[1])
        found.put(has_text, Vectors.quantise(raw))
        return found

    def new_model(self) -> Model:
        samples = self.embed(_UNRELATED)
        units = samples.floats()
        baseline = float(np.median((units @ units.T)[np.triu_indices(len(units), 1)]))
        self.recognised.add(probe := samples.codes[0].tobytes())
        identity = self.kind, self.name, self.revision, self.digest
        return Model(new_token(), *identity, units.shape[1], probe, baseline, 1, 0)

    def made(self, model: Model) -> bool:
        """Whether the stored model is this one: by its files, or for a function by its name and a vector."""
        if self.function is None or model.kind != "function":
            return self.digest == model.digest
        if self.name == model.name and model.probe not in self.recognised:
            own, stored = self.embed(_UNRELATED[:1]).codes[0].astype(float), np.frombuffer(model.probe, np.int8) * 1.0
            if len(own) == len(stored) and own @ stored >= _SAME_PROBE * np.sqrt((own @ own) * (stored @ stored)):
                self.recognised.add(model.probe)
        return self.name == model.name and model.probe in self.recognised

    def knows_language(self, texts: Sequence[str]) -> bool:
        """Whether it knows the language of most of the texts. A function is taken at its caller's word."""
        return self.function is not None or 2 * sum(map(self.encoder().knows, texts)) >= len(texts)

    def encoder(self) -> Encoder:
        with _loading:
            return _load(self)

    def _checked(self, texts: list[str], dimensions: int | None, are_queries: bool) -> Floats:
        run = self.function or (self.encoder().queries if are_queries else self.encoder().passages)
        try:
            raw = np.asarray(run(texts), np.float64)
        except Exception as error:
            raise ModelError(f"The model {self.name} gave no vectors: {type(error).__name__}: {error}") from error
        if raw.ndim != 2 or not raw.size or raw.shape != (len(texts), dimensions or raw.shape[1]):
            wanted = f"({len(texts)}, {dimensions or 'dimensions'})"
            raise ModelError(f"The model {self.name} gave an array of shape {raw.shape}, where {wanted} is needed.")
        if not np.isfinite(raw).all():
            raise ModelError(f"The model {self.name} gave a vector with NaN or infinity in it.")
        return raw


def of_function(given: Any) -> Embedder:
    """From a function with a name, an object with `encode`, or a pair of a name and either."""
    name, given = given if isinstance(given, tuple) and len(given) == 2 else (None, given)
    function = given if isinstance(given, str) else getattr(given, "encode", given)
    name = name or getattr(given, "__name__", type(given).__name__)
    if not callable(function) or not isinstance(name, str) or name == "<lambda>":
        raise InputError('embedder takes a named function from texts to vectors, or a pair such as ("name", function).')
    return Embedder("function", name, function=function)


def named(model: str | os.PathLike[str], on_note: Callable[[str], None]) -> Embedder:
    """The model in a folder, or else that of the hub, which is fetched if need be."""
    name = os.fspath(model)
    if os.path.isdir(name):
        return Embedder("folder", os.path.abspath(name), None, digest_of(Path(name)))
    if not (match := hub.NAME.fullmatch(name)):
        raise ModelError(f'"{name}" is neither a folder nor a model\'s name, such as {hub.DEFAULT_MODEL}.')
    name, revision = match[1], match[2] or (hub.DEFAULT_REVISION if match[1] == hub.DEFAULT_MODEL else None)
    folder = hub.fetch(name, revision, on_note)
    return Embedder("hub", name, folder.name, digest_of(folder))


def of_model(model: Model, given: Embedder | None) -> Embedder:
    """What made the stored model's vectors, ready for use. It never fetches."""
    if given is not None and given.made(model):
        return given
    if model.kind == "function":
        other = f", which {given.name} here does not agree with" if given else ""
        cause = f"The vectors were made by the Python function {model.name}{other}."
        raise ModelError(cause, Step.GIVE_EMBEDDER, hub.DEFAULT_MODEL)
    embedder = Embedder(model.kind, model.name, model.revision, model.digest)
    embedder.encoder()
    return embedder


@lru_cache(maxsize=2)
def _load(embedder: Embedder) -> Encoder:
    """DOCINDEX_MODEL names a folder with a copy of the model, for a machine that keeps it elsewhere."""
    name, copy = embedder.name, os.environ.get("DOCINDEX_MODEL")
    own = hub.cached_folder(name, embedder.revision) if embedder.revision else Path(name)
    folders = [folder for folder in (own, Path(copy) if copy else None) if folder and folder.is_dir()]
    for folder in folders:
        if digest_of(folder) == embedder.digest:
            return Encoder(folder)
    if folders:
        cause = f"The model in {folders[-1]} differs from the one that made the vectors."
        raise ModelError(cause, Step.RESTORE_MODEL, str(folders[-1]))
    step = Step.FETCH_MODEL if embedder.kind == "hub" else Step.COPY_MODEL
    raise ModelError(f"The model {name} is not on this machine.", step)
