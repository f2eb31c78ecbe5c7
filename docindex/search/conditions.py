"""Which documents meet a query's condition."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from msgspec import Struct

from docindex.arrays import NO_INTS, Ints, locate, run_starts
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import (
    DocumentList,
    TermList,
    keep,
    position_bases,
    query_marks,
    term_lists,
)
from docindex.fields import CONTEXT_MARK
from docindex.search.accumulate import intersection
from docindex.search.bundles import terms_of
from docindex.search.query import All, AnyOf, Condition, InTitle, Phrase, Prefix, Query
from docindex.search.vocabulary import expand_prefix
from docindex.search.weighting import Weighting
from docindex.segments.columns import Column


class Selection(Struct):
    """These ascending slots or, if `is_complement`, all others. That keeps an exclusion as cheap as its own list."""

    slots: Ints
    is_complement: bool = False

    def __invert__(self) -> "Selection":
        return Selection(self.slots, not self.is_complement)


class Conditions:
    """Evaluates one query's condition, on whole documents."""

    def __init__(self, snapshot: Snapshot, query: Query, weighting: Weighting, of_passages: bool) -> None:
        """If passages are scored, a file's name or an alias may meet the condition too.

        All lists are read here, in at most two statements, where reading them as needed would take one each.
        """
        self._snapshot, self._with_context = snapshot, of_passages and snapshot.has_context()
        self._weighting, self._of_passages = weighting, of_passages
        self._marks = query_marks(snapshot) if of_passages else ""
        in_phrases: list[str] = []
        others = query.terms.copy()
        for phrase in _phrases(query.condition) if query.condition else ():
            (in_phrases if len(phrase.terms) > 1 else others).extend(phrase.terms)
        self._lists = self._read(in_phrases, positions=True) if in_phrases else {}
        if others := [term for term in others if term not in self._lists]:
            self._lists |= self._read(others)

    def select(self, condition: Condition) -> Selection:
        if isinstance(condition, Phrase):
            if len(condition.terms) == 1:
                return Selection(self._having_term(condition.terms[0], self._lists[condition.terms[0]]))
            in_text = self._having(condition, "")
            return Selection(
                _union([in_text, self._having(condition, CONTEXT_MARK)]) if self._with_context else in_text
            )
        if isinstance(condition, Prefix):
            return Selection(self._documents(_union(self._passages_of(condition))))
        if isinstance(condition, InTitle):
            return self._select_by_title(condition.part)
        return _combined(condition, self.select)

    def passages_with(self, phrase: Phrase) -> Ints:
        """The passages in whose text the phrase starts."""
        found, offset = _phrase_words(phrase, [self._lists[term] for term in phrase.terms])
        passages = position_bases(self._snapshot).searchsorted(found - offset, "right") - 1
        return passages[run_starts(passages)]

    def _passages_of(self, prefix: Prefix) -> list[Ints]:
        snapshot, weighting = self._snapshot, self._weighting
        stems, bundles = terms_of(snapshot, Query([], (prefix,)), weighting, self._of_passages)
        apart = [mark + stem for mark in ("", *self._marks) for stem in stems if stem not in bundles]
        lists = term_lists(snapshot, apart).values()
        return [bundle.units for bundle in bundles.values()] + [postings.passages for postings in lists]

    def _select_by_title(self, condition: Condition) -> Selection:
        if isinstance(condition, Phrase):
            lists = term_lists(self._snapshot, condition.terms, positions=True)
            return self._titled(_phrase_words(condition, [lists[term] for term in condition.terms])[0])
        if isinstance(condition, Prefix):
            lists = term_lists(self._snapshot, expand_prefix(self._snapshot, condition, False), positions=True)
            return self._titled(_union([postings.occurrences for postings in lists.values()]))
        if isinstance(condition, InTitle):
            return self._select_by_title(condition.part)
        return _combined(condition, self._select_by_title)

    def _titled(self, positions: Ints) -> Selection:
        """The documents in whose title one of these positions lies. A title takes a document's first positions."""
        lengths = self._snapshot.column(Column.TITLE_LENGTHS).take(
            self._snapshot.passages().documents_of(positions >> 32)
        )
        return Selection(self._documents(positions[positions & 0xFFFFFFFF < lengths] >> 32))

    def _read(self, terms: list[str], positions: bool = False) -> dict[str, TermList]:
        marked = terms + [CONTEXT_MARK + term for term in terms] if self._with_context and positions else terms
        return term_lists(self._snapshot, marked, positions, "" if marked is not terms else self._marks)

    def _having_term(self, term: str, postings: TermList) -> Ints:
        """The slots that have the term in their text or under a mark. They are cached with the term's own list."""
        found: DocumentList | None = postings.derived.get(self._marks)
        if found is None:
            lists = postings, *term_lists(self._snapshot, [mark + term for mark in self._marks]).values()
            slots = self._documents(_union([one.passages for one in lists if len(one.passages)]))
            found = postings.derived[self._marks] = DocumentList(slots, NO_INTS)
            keep(self._snapshot, term, postings)
        return found.slots

    def _having(self, phrase: Phrase, mark: str) -> Ints:
        found, _ = _phrase_words(phrase, [self._lists[mark + term] for term in phrase.terms])
        return self._documents(found >> 32) if len(found) else found

    def _documents(self, passages: Ints) -> Ints:
        slots = self._snapshot.passages().documents_of(passages)
        return slots[run_starts(slots)] if len(slots) > 1 else slots


def _phrases(condition: Condition) -> list[Phrase]:
    if isinstance(condition, Phrase):
        return [condition]
    if isinstance(condition, Prefix):
        return []
    if isinstance(condition, InTitle):
        return _phrases(condition.part)
    parts = condition.required + condition.excluded if isinstance(condition, All) else condition.options
    return [phrase for part in parts for phrase in _phrases(part)]


def _combined(condition: All | AnyOf, select: Callable[[Condition], Selection]) -> Selection:
    if isinstance(condition, All):
        return _all_of([*map(select, condition.required), *(~select(part) for part in condition.excluded)])
    return ~_all_of([~select(part) for part in condition.options])


def _all_of(parts: list[Selection]) -> Selection:
    included = sorted([part.slots for part in parts if not part.is_complement], key=len)
    excluded = [part.slots for part in parts if part.is_complement]
    if not included:
        return Selection(_union(excluded), is_complement=True)
    slots = reduce(intersection, included)
    for others in excluded:
        slots = slots[~locate(others, slots)[1]]
    return Selection(slots)


def _phrase_words(phrase: Phrase, lists: list[TermList]) -> tuple[Ints, int]:
    """The positions of one of the phrase's words wherever the phrase occurs, and that word's offset in the phrase."""
    parts = [(postings.occurrences, offset) for postings, offset in zip(lists, phrase.offsets, strict=True)]
    (found, at), *others = sorted(parts, key=lambda part: len(part[0]))
    for occurrences, offset in others:
        found, at = intersection(found, occurrences, offset - at), offset
        if not len(found):
            break
    return found, at


def _union(lists: list[Ints]) -> Ints:
    if len(lists) <= 1:
        return lists[0] if lists else NO_INTS
    slots = np.concatenate(lists)
    slots.sort(kind="stable")
    return slots[run_starts(slots)]
