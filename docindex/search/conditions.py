"""Which documents meet a query's condition."""

from functools import reduce

import numpy as np
from msgspec import Struct

from docindex.arrays import NO_INTS, Ints, locate, run_starts
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import TermList, term_lists
from docindex.search.query import All, Condition, Phrase, Prefix
from docindex.search.vocabulary import expand_prefix

_MERGE_RATIO = 40
"""If one list is longer than this many times the other, bisecting it is faster than merging the two."""


class Selection(Struct):
    """These ascending slots or, if `is_complement`, all others. That keeps an exclusion as cheap as its own list."""

    slots: Ints
    is_complement: bool = False

    def __invert__(self) -> "Selection":
        return Selection(self.slots, not self.is_complement)


def lists_for(snapshot: Snapshot, condition: Condition, ranking_terms: list[str]) -> dict[str, TermList]:
    """A query's lists, from at most two statements, where reading them as needed would take one each."""
    in_phrases: list[str] = []
    others = ranking_terms.copy()
    for phrase in _phrases(condition):
        (in_phrases if len(phrase.terms) > 1 else others).extend(phrase.terms)
    lists = term_lists(snapshot, in_phrases, positions=True) if in_phrases else {}
    others = [term for term in others if term not in lists]
    return lists | term_lists(snapshot, others) if others else lists


def select(snapshot: Snapshot, condition: Condition, lists: dict[str, TermList]) -> Selection:
    """The documents that meet the condition, given the term lists from `lists_for`."""
    if isinstance(condition, Phrase):
        return Selection(_having_phrase(condition, lists))
    if isinstance(condition, Prefix):
        expanded = term_lists(snapshot, expand_prefix(snapshot, condition)).values()
        return Selection(_union([postings.slots for postings in expanded]))
    if isinstance(condition, All):
        required = [select(snapshot, part, lists) for part in condition.required]
        return _all_of(required + [~select(snapshot, part, lists) for part in condition.excluded])
    return ~_all_of([~select(snapshot, part, lists) for part in condition.options])


def _phrases(condition: Condition) -> list[Phrase]:
    if isinstance(condition, Phrase):
        return [condition]
    if isinstance(condition, Prefix):
        return []
    parts = condition.required + condition.excluded if isinstance(condition, All) else condition.options
    return [phrase for part in parts for phrase in _phrases(part)]


def _all_of(parts: list[Selection]) -> Selection:
    included = sorted([part.slots for part in parts if not part.is_complement], key=len)
    excluded = [part.slots for part in parts if part.is_complement]
    if not included:
        return Selection(_union(excluded), is_complement=True)
    slots = reduce(_intersection, included)
    for others in excluded:
        slots = slots[~locate(others, slots)[1]]
    return Selection(slots)


def _having_phrase(phrase: Phrase, lists: dict[str, TermList]) -> Ints:
    if len(phrase.terms) == 1:
        return lists[phrase.terms[0]].slots
    parts = [(lists[term].occurrences, offset) for term, offset in zip(phrase.terms, phrase.offsets, strict=True)]
    (found, at), *others = sorted(parts, key=lambda part: len(part[0]))
    for occurrences, offset in others:
        found, at = _intersection(found + (offset - at), occurrences), offset
        if not len(found):
            return found
    slots = found >> 32
    return slots[run_starts(slots)] if len(slots) > 1 else slots


def _intersection(few: Ints, many: Ints) -> Ints:
    if len(many) > _MERGE_RATIO * len(few):
        return few[locate(many, few)[1]] if len(few) else few
    both: Ints = np.concatenate([few, many])
    both.sort(kind="stable")  # This kind of sort finds the two runs, and only merges them.
    twice: Ints = (both[1:] == both[:-1]).nonzero()[0]
    return both[twice]


def _union(lists: list[Ints]) -> Ints:
    if len(lists) <= 1:
        return lists[0] if lists else NO_INTS
    slots = np.concatenate(lists)
    slots.sort()
    return slots[run_starts(slots)]
