"""The languages that can be stemmed: choosing an analyser for one, and telling which one texts are in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import Stemmer

from docindex.analysis.analyzer import ANALYZERS, Analyzer
from docindex.analysis.mixed import analyzer_of
from docindex.analysis.stop_words import stop_words_of
from docindex.errors import InputError

_BY_CODE = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish",
    "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip

_SAMPLES, _SAMPLE_LENGTH = 15, 1500
_FEWEST_WORDS = 15
_PLAINLY_ENGLISH = 0.2
"""Prose is a third to a half stop words. In another language, few words happen to be English ones."""


def make_analyzer(
    name: str = "standard", language: str = "english", stop_words: Iterable[str] | None = None
) -> Analyzer:
    """The analyser of that name, with the languages' own stop words unless others are given.

    `language` may name several, with commas between them.
    """
    if name not in ANALYZERS:
        raise InputError(f'There is no analyzer "{name}". Choose {" or ".join(ANALYZERS)}.')
    languages = _stemmers_for(language)
    bare = analyzer_of(name, ",".join(languages), frozenset())
    if stop_words is not None:
        return with_stop_words(bare, stop_words)
    if name != "standard":
        return bare
    # English words turn up in the texts of every language, so an index that has English takes none for content.
    shared = "english" if "english" in languages or len(languages) > 1 else languages[0]
    own = [(one, word) for one in languages for word in bare.words(" ".join(stop_words_of(one)))]
    return replace(bare, stop_words=frozenset(word if one == shared else f"{one}:{word}" for one, word in own))


def with_stop_words(analyzer: Analyzer, words: Iterable[str]) -> Analyzer:
    """The analyser with these stop words beside its own."""
    return replace(analyzer, stop_words=analyzer.stop_words.union(analyzer.words(" ".join(words))))


def _stemmers_for(language: str) -> list[str]:
    if not isinstance(language, str):
        raise InputError('language takes a name, or several with commas between them, as in "english,german".')
    names = [name.strip() for name in language.split(",")]
    stemmers = [_BY_CODE.get(name.lower(), name.lower()) for name in names]
    for name, stemmer in zip(names, stemmers, strict=True):
        if stemmer not in Stemmer.algorithms():
            raise InputError(
                f'There is no stemmer for "{name}". Choose from {", ".join(Stemmer.algorithms())}. '
                "Korean, Chinese, Japanese and Thai need no setting."
            )
    stemmers = list(dict.fromkeys(stemmers))
    for first, second in combinations(stemmers, 2):
        if stop_words_of(first) == stop_words_of(second):
            raise InputError(
                f"Documents in {first} and in {second} cannot be told apart, since that goes by lists of stop words "
                f"and {'they have the same' if stop_words_of(first) else 'neither has one'}. Choose one of the two."
            )
    return stemmers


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
