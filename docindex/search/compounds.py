"""A query's words that are made of smaller ones. Where the index has the whole, the parts count for less."""

import math
from collections.abc import Iterable, Mapping

from docindex.analysis.analyzer import Analyzer
from docindex.analysis.scripts import pairs_of

PARTS_SHARE = 0.05
"""What the parts of a name weigh together, beside the whole. So even a long passage with the whole ranks first."""

_FIRST_HANGUL, _LAST_HANGUL = "\uac00", "\ud7a4"


def favour_names(
    weights: Mapping[str, float], terms: list[str], names: Iterable[str], analyzer: Analyzer
) -> dict[str, float]:
    """The weights, with less for the parts of each name that has one. A part that is also a word of the query stays."""
    alone, lowered = terms.copy(), dict[str, float]()
    for name in filter(weights.__contains__, names):
        parts = [part for part in analyzer.parts_of_name(name) if part in weights]
        total = sum(weights[part] for part in parts)
        for part in parts:
            lowered[part] = weights[part] * min(PARTS_SHARE * weights[name] / total, 1)
            if part in alone:
                alone.remove(part)
    return {term: weight if term in alone else lowered.get(term, weight) for term, weight in weights.items()}


def at_unit_length(weights: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def implied_terms(found: Mapping[str, float], runs: Iterable[str]) -> set[str]:
    """The terms that stand only in runs of an unspaced script which have more telling terms among those found."""
    implied: set[str] = set()
    telling: set[str] = set()
    for run in runs:
        pairs = pairs_of(run)[:-1]
        is_short_word = len(run) == 3 and _FIRST_HANGUL <= run <= _LAST_HANGUL and pairs[0] in found
        # The last two of three Korean syllables are the end of a name, or half a word and its particle.
        own = pairs[:1] if is_short_word else [pair for pair in pairs if pair in found] or run
        telling.update(own)
        implied.update(run, pairs)
    return implied - telling
