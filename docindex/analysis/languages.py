"""Choosing an analyser from what the user asked for."""

from collections.abc import Iterable

import Stemmer

from docindex.analysis import english
from docindex.analysis.analyzer import ANALYZERS, Analyzer
from docindex.errors import InputError


def make_analyzer(
    name: str = "standard", language: str = "english", stop_words: Iterable[str] | None = None
) -> Analyzer:
    """The analyser of that name, with the language's own stop words unless others are given."""
    if name not in ANALYZERS:
        raise InputError(f'There is no analyzer "{name}". Choose {" or ".join(ANALYZERS)}.')
    if language not in Stemmer.algorithms():
        raise InputError(f'There is no stemmer for "{language}". Choose from {", ".join(Stemmer.algorithms())}.')
    kind = ANALYZERS[name]
    if stop_words is None:
        stop_words = english.STOP_WORDS if (name, language) == ("standard", "english") else ()
    return kind(language, frozenset(kind(language, frozenset()).words(" ".join(stop_words))))
