"""Readable words for labels, above all in Chinese, Japanese and Korean, where terms are pairs of characters."""

from collections import Counter

import regex

from docindex.analysis.analyzer import BREAK, Analyzer
from docindex.analysis.scripts import fold_case, is_unspaced

_PUNCTUATION = regex.compile(r"""[.,;:!?](?=[\s"')\]]|$)|[()\[\]{}"|=<>“”…·—。、，]|\n\s*\n""")
_HANGUL = regex.compile(r"(\p{Hangul}+)")
_PARTICLE = regex.compile(r"(\p{Hangul}{2,}?)(?:에서|에게|으로|까지|부터|보다|[이가은는을를의에로와과도만])")
_UNTELLING = regex.compile(r"[\d.]+|\p{Hiragana}+|.")
_LONGEST_WORD = 12


def readable_words(text: str, analyzer: Analyzer) -> list[str]:
    """The analyser's words, but Korean ones whole, and a BREAK at each mark that no phrase runs across."""
    text = _PUNCTUATION.sub(f" {BREAK} ", text)
    if text.isascii() or not analyzer.is_pair("한글"):
        return analyzer.words(text)
    words: list[str] = []
    for index, part in enumerate(_HANGUL.split(fold_case(text))):
        words += [part] if index % 2 else analyzer.words(part)
    return words


def without_particles(words: list[str]) -> list[str]:
    """Each Korean word without its particle, if what is left is also among these words."""
    known = set(words)
    matches = (None if word.isascii() else _PARTICLE.fullmatch(word) for word in words)
    return [match[1] if match and match[1] in known else word for word, match in zip(words, matches, strict=True)]


def is_fragment(word: str, analyzer: Analyzer) -> bool:
    """Whether this is a pair of characters from a script that has no spaces, and so perhaps only part of a word."""
    return analyzer.is_pair(word) and not _HANGUL.match(word)


def says_little(word: str) -> bool:
    """Numbers, lone characters and Japanese endings make poor names for a cluster."""
    return _UNTELLING.fullmatch(word) is not None


def complete(fragment: str, text: str) -> str:
    """The fragment with the characters that nearly always stand before and after it in the text."""
    starts = [match.start() for match in regex.finditer(regex.escape(fragment), text)]
    before, after = 0, len(fragment)
    while before + after < _LONGEST_WORD and len(starts) > 2:
        if agreeing := _agreeing(text, starts, after):
            after += 1
        elif agreeing := _agreeing(text, starts, -before - 1):
            before += 1
        else:
            break
        starts = agreeing
    return text[starts[0] - before : starts[0] + after] if starts else fragment


def _agreeing(text: str, starts: list[int], offset: int) -> list[int]:
    """The starts that have the same letter at this offset, if three in four do."""
    letters = [text[start + offset] if 0 <= start + offset < len(text) else " " for start in starts]
    ((letter, count),) = Counter(letters).most_common(1)
    if count < 0.75 * len(starts) or not is_unspaced(letter):
        return []
    return [start for start, own in zip(starts, letters, strict=True) if own == letter]
