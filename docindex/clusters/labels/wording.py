"""Choosing a label from top terms, and words as a reader sees them where the index has only pairs of characters."""

from collections import Counter

import regex

from docindex.analysis.analyzer import BREAK, Analyzer
from docindex.analysis.scripts import fold_case, is_unspaced
from docindex.results import WeightedTerm

TOP_TERMS = 50
"""How many are stored for each cluster."""
_LABEL_TERMS = 3
_PUNCTUATION = regex.compile(r"""[.,;:!?](?=[\s"')\]]|$)|[()\[\]{}"|=<>“”…·—。、，]|\n\s*\n""")
_HANGUL = regex.compile(r"(\p{Hangul}+)")
_PARTICLES = "에서|에게|으로|까지|부터|보다|[이가은는을를의에로와과도만]"
_PARTICLE = regex.compile(rf"(\p{{Hangul}}{{2,}}?)(?:{_PARTICLES})")
_ENDING = regex.compile(rf"(?:'s|(?<=\p{{Hangul}}{{2}})(?:{_PARTICLES}))(?= )")
_UNTELLING = regex.compile(r"[\d.]+|\p{Hiragana}+|.")
_LONGEST_WORD = 12


def label_of(cluster: int, terms: list[WeightedTerm]) -> str:
    """The best terms that share no word. A word gives way to a phrase that accounts for most of its weight."""
    chosen: list[str] = []
    for term in sorted(terms[:10], key=lambda term: term.term.isascii() and len(term.term) < 3 and term.term.isalpha()):
        phrases = (other.term for other in terms if other.weight > 0.5 * term.weight and " " in other.term)
        best = next((phrase for phrase in phrases if term.term in phrase.split()), term.term)
        if set(best.split()).isdisjoint(" ".join(chosen).split()):
            chosen.append(best)
    return ", ".join(chosen[:_LABEL_TERMS]) or f"cluster {cluster}"


def readable_words(text: str, analyzer: Analyzer) -> list[str]:
    """The analyser's words, but Korean ones whole, and a BREAK at each mark that no phrase runs across."""
    text = _PUNCTUATION.sub(f" {BREAK} ", text)
    if text.isascii() or not analyzer.is_pair("한글"):
        return analyzer.words(text)
    words: list[str] = []
    for index, part in enumerate(_HANGUL.split(fold_case(text))):
        words += [part] if index % 2 else analyzer.words(part)
    return words


def is_written_in(text: str, term: str, analyzer: Analyzer) -> bool:
    """Whether the text has this word or phrase, spelt this way but for case, a possessive or a Korean particle."""
    if is_unspaced(term) and term in fold_case(text):
        return True
    return _without_endings(term.split(" ")) in _without_endings(readable_words(text, analyzer))


def _without_endings(words: list[str]) -> str:
    """The words as one text, with a space on both sides of each."""
    return _ENDING.sub("", f" {' '.join(words)} ")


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
