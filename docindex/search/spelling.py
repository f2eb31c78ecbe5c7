"""Did you mean: the nearest word that the index has, and the query rewritten with it."""

from collections.abc import Iterator, Mapping, Sequence

from docindex.analysis.analyzer import MAX_WORD_LENGTH, Analyzer
from docindex.analysis.scripts import is_unspaced
from docindex.search.lexer import KEYWORDS

MAX_CORRECTIONS = 8
"""A query with more unknown words than this is not misspelt, but about something else."""


def correctable_words(text: str, analyzer: Analyzer) -> list[str]:
    """The distinct words of a query that could be misspelt: no operator, prefix, number or word under three letters."""
    return list(dict.fromkeys(word for _, _, word in _correctable(text, analyzer)))


def max_edits(word: str) -> int:
    """How many slips to allow. A candidate whose length differs by more need not be fetched."""
    return 1 if len(word) < 6 else 2


def nearest(word: str, candidates: Sequence[str], frequencies: Sequence[int]) -> str | None:
    """The candidate that is fewest slips away, then the commonest. A swap of neighbours is one slip."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=max_edits(word), limit=None)
    ranked = [(edits, -frequencies[place], other) for other, edits, place in near if edits and frequencies[place]]
    return min(ranked)[2] if ranked else None


def rewrite(text: str, analyzer: Analyzer, replacements: Mapping[str, str]) -> str:
    """The query with some of its `correctable_words` replaced, and all else as it was typed."""
    parts, done = [], 0
    for start, end, word in _correctable(text, analyzer):
        if word in replacements:
            parts += [text[done:start], replacements[word]]
            done = end
    return "".join([*parts, text[done:]])


def _correctable(text: str, analyzer: Analyzer) -> Iterator[tuple[int, int, str]]:
    for start, end in analyzer.spans(text):
        start, end = _trimmed(text, start, end)
        words = analyzer.words(text[start:end])
        if len(words) != 1 or text[start:end] in KEYWORDS or text.startswith("*", end):
            continue
        word = words[0]
        if 3 <= len(word) <= MAX_WORD_LENGTH and not (word[0].isdigit() or is_unspaced(word)):
            yield start, end, word


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The plain analyser's spans take in the operators around a word."""
    written = text[start:end].lstrip('+-("“„')
    return end - len(written), end - len(written) + len(written.rstrip('*)"”“'))
