"""The languages that can be stemmed: choosing an analyser for one, and telling which one texts are in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import Stemmer

from docindex.analysis import english
from docindex.analysis.analyzer import ANALYZERS, Analyzer
from docindex.errors import InputError

_BY_CODE = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish",
    "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
_OLDER_STEMMERS = {"porter": "english", "dutch_porter": "dutch"}

_SAMPLES, _SAMPLE_LENGTH = 15, 1500
_FEWEST_WORDS = 15
_PLAINLY_ENGLISH = 0.2
"""Prose is a third to a half stop words. In another language, few words happen to be English ones."""


def make_analyzer(
    name: str = "standard", language: str = "english", stop_words: Iterable[str] | None = None
) -> Analyzer:
    """The analyser of that name, with the language's own stop words unless others are given."""
    if name not in ANALYZERS:
        raise InputError(f'There is no analyzer "{name}". Choose {" or ".join(ANALYZERS)}.')
    stemmer = _BY_CODE.get(language.lower(), language.lower())
    if stemmer not in Stemmer.algorithms():
        raise InputError(
            f'There is no stemmer for "{language}". Choose from {", ".join(Stemmer.algorithms())}. '
            "Korean, Chinese, Japanese and Thai need no setting."
        )
    kind = ANALYZERS[name]
    if stop_words is None:
        stop_words = stop_words_of(stemmer) if name == "standard" else ()
    return kind(stemmer, frozenset(kind(stemmer, frozenset()).words(" ".join(stop_words))))


@cache
def stop_words_of(language: str) -> frozenset[str]:
    """Snowball's list, or no words if it has none: the lists found elsewhere hold words such as "work" and "life"."""
    language = _OLDER_STEMMERS.get(language, language)
    path = Path(__file__).with_name("stop_words") / f"{language}.txt"
    if language == "english":
        return english.STOP_WORDS
    return frozenset(path.read_text("utf-8").split() if path.exists() else ())


def other_language(texts: Sequence[str]) -> str | None:
    """The language that most of the texts are in, if that is not English and can be stemmed."""
    groups = [texts[start::_SAMPLES] for start in range(min(len(texts), _SAMPLES))]
    samples = [" ".join([text[:_SAMPLE_LENGTH] for text in group[:40]])[:_SAMPLE_LENGTH] for group in groups]
    foreign = [sample for sample in samples if _stop_word_share(sample, "english") < _PLAINLY_ENGLISH]
    if 2 * len(foreign) <= len(samples) or len(" ".join(foreign).split()) < _FEWEST_WORDS:
        return None
    language, votes = Counter(map(_language_of, foreign)).most_common(1)[0]
    return language if 2 * votes > len(samples) and language != "english" else None


def _language_of(sample: str) -> str | None:
    """chardet names a language even for code and lists of names, so its answer needs a second sign."""
    import chardet

    language = _BY_CODE.get(chardet.detect(sample.encode())["language"] or "")
    if language is None:
        return None
    if stop_words_of(language):
        return language if _stop_word_share(sample, language) > 0.05 + _stop_word_share(sample, "english") else None
    return language if not sample.isascii() or " yang " in sample else None  # Indonesian has no letters of its own.


def _stop_word_share(sample: str, language: str) -> float:
    words = sample.lower().split()
    return sum(map(stop_words_of(language).__contains__, words)) / max(len(words), 1)
