"""The word that is shown for a term.

The `terms` table has one from whichever document brought the term first. That document may since have been removed, or
lie outside a call's filters, and its spelling must then not be shown. So the word is looked for in some that may be.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from docindex.analysis import identifiers
from docindex.analysis.analyzer import MAX_WORD_LENGTH, STOP_MARK, Analyzer
from docindex.arrays import Ints, Mask
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, query_marks, term_lists
from docindex.store import terms as stored_terms
from docindex.store.documents import DocumentRow

_WITNESSES = 4
"""So many documents are searched for the stored word, before one of their own spellings takes its turn."""

_FEW_TERMS = 2_000
"""For more, one pass over the index is quicker than reading each term's list."""


def words_for(snapshot: Snapshot, terms: list[str], among: Mask | None = None) -> list[str]:
    """For each term, a word as a live document writes it, or one of those in the slots that `among` marks."""
    stored = stored_terms.words_of(snapshot.session, terms) if terms else {}
    words = {term: stored.get(term, "") for term in terms}
    is_trusted = among is None and not snapshot.has_removals
    words |= respelt(snapshot, {term: word for term, word in words.items() if not (is_trusted and word)}, among)
    return [words[term] or term for term in terms]


def respelt(snapshot: Snapshot, words: dict[str, str], among: Mask | None = None) -> dict[str, str]:
    """Another word for each of these terms whose own word is not found in the documents that have the term."""
    doubtful = {term: word for term, word in words.items() if word != term.removeprefix(STOP_MARK)}
    witnesses, better = dict(_witnesses(snapshot, doubtful, among)), dict[str, str]()
    for turn in range(_WITNESSES):
        for row, terms in _read(
            snapshot, {term: slots[turn] for term, slots in witnesses.items() if turn < len(slots)}
        ):
            text, spellings = _text_of(row).lower(), None
            for term in terms:
                if doubtful[term] and doubtful[term] in text:
                    del witnesses[term]
                elif turn + 1 == len(witnesses[term]):
                    spellings = spellings or _spellings(row, snapshot.analyzer)
                    better[term] = spellings.get(term, term)
    return better


def _witnesses(snapshot: Snapshot, terms: dict[str, str], among: Mask | None) -> Iterator[tuple[str, list[int]]]:
    """Each term with the first slots that have it."""

    def first(slots: Ints) -> list[int]:
        chosen: list[int] = (slots if among is None else slots[among.take(slots)])[:_WITNESSES].tolist()
        return chosen

    if len(terms) > _FEW_TERMS:
        for postings in snapshot.scan():
            for term, start, end in zip(postings.terms, postings.starts, postings.starts[1:], strict=False):
                if term in terms:
                    yield term, first(postings.documents[start:end])
        return
    for term, own in term_lists(snapshot, terms).items():
        slots = first(by_document(snapshot, term, own).slots)
        for marked in term_lists(snapshot, [mark + term for mark in query_marks(snapshot) if not slots]).items():
            slots = slots or first(by_document(snapshot, *marked).slots)
        yield term, slots


def _read(snapshot: Snapshot, slot_of: dict[str, int]) -> Iterator[tuple[DocumentRow, list[str]]]:
    """Each of the documents once, with the terms that it was asked for."""
    terms_of = defaultdict[int, list[str]](list)
    for term, slot in slot_of.items():
        terms_of[slot].append(term)
    slots = sorted(terms_of)
    rows = (
        (row for batch in snapshot.row_batches(np.array(slots, np.intp), text=True) for row in batch) if slots else ()
    )
    return zip(rows, map(terms_of.__getitem__, slots), strict=True)


def _text_of(row: DocumentRow) -> str:
    return f"{full_text(row.title, row.text)}\n{row.outline or ''}"


def _spellings(row: DocumentRow, analyzer: Analyzer) -> dict[str, str]:
    text, analyzer = _text_of(row), analyzer.for_text(full_text(row.title, row.text))
    aliases = " ".join([alias for _, _, alias in identifiers.aliases(text)]) if analyzer.has_aliases else ""
    words = list(dict.fromkeys(analyzer.words(f"{aliases} {text}")))
    return {term: word[:MAX_WORD_LENGTH] for term, word in zip(analyzer.terms(words), words, strict=True)}
