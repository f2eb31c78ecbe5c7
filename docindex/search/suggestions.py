"""Did you mean, from the index's own words."""

from docindex.analysis.analyzer import BREAK, STOP_MARK
from docindex.reading.lists import term_lists
from docindex.reading.snapshot import Snapshot
from docindex.search.spelling import MAX_CORRECTIONS, correctable_words, max_edits, nearest, rewrite
from docindex.store import terms


def suggest(snapshot: Snapshot, text: str) -> str | None:
    """The query with each word that no document has replaced by the nearest that some do, if any is near."""
    analyzer = snapshot.view.analysis.analyzer
    text = text.replace(BREAK, " ")
    words = correctable_words(text, analyzer)
    term_of = {word: term for word, term in zip(words, analyzer.terms(words), strict=True) if term[0] != STOP_MARK}
    lists = term_lists(snapshot, term_of.values())
    unknown = [word for word, term in term_of.items() if not len(lists[term].slots)]
    if not unknown or len(unknown) > MAX_CORRECTIONS:
        return None
    candidates = _candidates(snapshot, unknown)
    lists = term_lists(snapshot, candidates)
    known, frequencies = list(candidates.values()), [len(lists[term].slots) for term in candidates]
    replacements = {word: better for word in unknown if (better := nearest(word, known, frequencies))}
    return rewrite(text, analyzer, replacements) if replacements else None


def _candidates(snapshot: Snapshot, unknown: list[str]) -> dict[str, str]:
    """Terms, with their words, that are a few slips from an unknown word."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    known, near = _words_starting_like(snapshot, unknown), {}
    for word in unknown:
        matches = process.extract(word, known, scorer=OSA.distance, score_cutoff=max_edits(word), limit=None)
        near |= {term: other for other, _, term in matches}
    return near


def _words_starting_like(snapshot: Snapshot, unknown: list[str]) -> dict[str, str]:
    """A small index offers all its words, and a large one those that start with one of a word's first two letters."""
    fold = snapshot.view.analysis.analyzer.fold
    is_small = sum(segment.size for segment in snapshot.layout.segments) < 200_000
    starts = [""] if is_small else sorted({fold(letter) for word in unknown for letter in word[:2]})
    shortest = min(len(word) - max_edits(word) for word in unknown)
    longest = max(len(word) + max_edits(word) for word in unknown)
    return terms.words_starting(snapshot.session, starts, shortest, longest)
