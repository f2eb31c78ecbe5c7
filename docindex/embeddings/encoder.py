"""A sentence encoder in a folder: an ONNX graph, its tokenizer, and the settings that its own files give."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import regex
import xxhash

from docindex.analysis.scripts import UNSPACED
from docindex.arrays import Floats
from docindex.errors import ModelError

GRAPHS = "onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"
"""Where the graph may be, in order of preference."""

WEIGHTS_SUFFIX = "_data"
"""A large graph has its weights beside it, in a file of its name with this added."""

SETTINGS = (
    "tokenizer.json",
    "config.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)

_USUAL_TOKENS = 256
"""How much of a text is read if the model's files do not say what length it was trained for."""

_MOST_CHARACTERS_A_TOKEN = 16
_INPUTS = {"input_ids", "attention_mask", "token_type_ids"}
_POOLINGS = {"mean_tokens": slice(None), "cls_token": slice(1), "lasttoken": slice(-1, None)}
"""The tokens whose vectors are averaged."""

_MULTILINGUAL_VOCABULARY = 100_000
_KNOWN_SHARE = 0.68
_WORD = regex.compile(rf"(?V1)[\p{{Han}}]|[{UNSPACED}--\p{{Han}}]{{1,4}}|[[\p{{L}}\p{{M}}]--{UNSPACED}]+")


def digest_of(folder: Path) -> str:
    """A hash of the files that decide the vectors."""
    digest, graph = xxhash.xxh3_128(), _graph_in(folder)
    for path in graph, graph.with_name(graph.name + WEIGHTS_SUFFIX), *(folder / name for name in SETTINGS):
        if path.is_file():
            with path.open("rb") as file:
                while part := file.read(1 << 20):
                    digest.update(part)
    return digest.hexdigest()


class Encoder:
    """Threads share it. Each text is a run of its own, since a quantised model's output depends on its whole batch."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._session = _session_of(_graph_in(folder))
            self._tokenizer = self._read_tokenizer()
            self._unknown = self._ids(" \N{EGYPTIAN HIEROGLYPH A001}")
            self._pooled = self._read_pooling()
            self._prompts = self._read("config_sentence_transformers.json").get("prompts") or {}
        except ModelError:
            raise
        except Exception as error:  # Both libraries raise classes that derive from Exception alone.
            raise ModelError(f"The model in {folder} cannot be loaded: {error}") from None
        self._inputs = {one.name for one in self._session.get_inputs()}
        outputs = [one.name for one in self._session.get_outputs()]
        wanted = [name for name in ("sentence_embedding", "last_hidden_state", "token_embeddings") if name in outputs]
        if not wanted or not self._inputs <= _INPUTS:
            raise ModelError(
                f"The model in {folder} is not a sentence encoder: it takes {', '.join(sorted(self._inputs)[:4])} "
                f"and gives {', '.join(outputs[:4])}. Choose one that was made for sentence similarity."
            )
        self._output = wanted[0]

    def passages(self, texts: Sequence[str]) -> Floats:
        prompt = self._prompts.get("document") or self._prompts.get("passage") or ""
        return np.array([self._encode(prompt + text) for text in texts])

    def queries(self, texts: Sequence[str]) -> Floats:
        return np.array([self._encode((self._prompts.get("query") or "") + text) for text in texts])

    def knows(self, text: str) -> bool:
        """Whether the text is in a language of the model's, judged by how many of its words are whole tokens."""
        if self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY:
            return True
        words = _WORD.findall(text.lower())[:_USUAL_TOKENS]
        return sum(map(self.has_word, words)) >= _KNOWN_SHARE * len(words)

    def has_word(self, word: str) -> bool:
        """Whether the word is one token, other than the one for what the vocabulary lacks."""
        return len(ids := self._ids(f" {word}")) == 1 and ids != self._unknown

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _encode(self, text: str) -> Floats:
        text = text[: self._tokens * _MOST_CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[output]] = self._session.run([self._output], {name: given[name] for name in self._inputs})
        vector: Floats = output if output.ndim == 1 else output[self._pooled].mean(axis=0)
        return vector

    def _read(self, name: str) -> Any:
        path = self._folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def _read_tokenizer(self) -> Any:
        import tokenizers

        self._tokens: int = self._read("sentence_bert_config.json").get("max_seq_length") or min(
            self._read("tokenizer_config.json").get("model_max_length", _USUAL_TOKENS),
            self._read("config.json").get("max_position_embeddings", _USUAL_TOKENS),
            _USUAL_TOKENS,
        )
        truncation = {"max_length": self._tokens, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
        settings = self._read("tokenizer.json") | {"padding": None, "truncation": truncation}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings))
        # From 1.0 only a compiled tokenizer encodes. sentence-transformers, which users may have too, needs 0.x.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def _read_pooling(self) -> slice:
        settings = self._read("1_Pooling/config.json")
        modes = [key.removeprefix("pooling_mode_") for key, on in settings.items() if "_mode_" in key and on]
        if named := settings.get("pooling_mode"):
            modes = [{"mean": "mean_tokens", "cls": "cls_token"}.get(named, named)]
        layers = {module["type"].rpartition(".")[2] for module in self._read("modules.json")}
        others = sorted(layers - {"Transformer", "Pooling", "Normalize"} | set(modes[1:]) | set(modes) - set(_POOLINGS))
        if others and "sentence_embedding" not in [one.name for one in self._session.get_outputs()]:
            raise ModelError(f"The model in {self._folder} needs {others[0]}, which its graph lacks. Choose another.")
        return _POOLINGS.get(modes[0] if modes else "", slice(None))


def _graph_in(folder: Path) -> Path:
    graphs = [folder / name for name in GRAPHS if (folder / name).is_file()]
    if not (graphs and (folder / "tokenizer.json").is_file()):
        raise ModelError(f"{folder} is not an ONNX model: it needs tokenizer.json, and model.onnx or onnx/model.onnx.")
    return graphs[0]


def _session_of(graph: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Otherwise onnxruntime reports its use to Microsoft.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
