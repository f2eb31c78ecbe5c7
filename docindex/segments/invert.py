"""Documents to a segment. This is the work that `--jobs` and `--scheduler` spread."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, lengths_of, parts_of, run_starts, starts_of, to_gaps
from docindex.documents import Batch, Fields
from docindex.fields import ALIAS_MARK, CONTEXT_MARK, field_terms
from docindex.segments.arrow import from_list, sorted_codes
from docindex.segments.blocks import merge_blocks, to_blocks
from docindex.segments.columns import Column, encode, id_columns
from docindex.segments.passages import PassageMap, Texts, cut_batch
from docindex.segments.postings import Postings, concatenate
from docindex.segments.segment import NewSegment
from docindex.segments.tokens import Aliases, Tokens, tokenize
from docindex.segments.weights import Sizes

_WINDOW_SIZE = 300_000

PART_CHARACTERS = 8_000_000
"""A batch with a longer document is inverted in parts of this size, since that takes ten times a part's memory."""


class _Inverted(NamedTuple):
    terms: list[str]
    """Ascending."""
    words: list[str]
    """A readable word for each term."""
    position_counts: Ints
    """How many positions each passage takes."""
    windows: Iterator[Postings]
    """The postings of successive runs of terms."""
    aliases: list[Aliases]
    """With passages in the place of texts."""


def invert(batch: Batch, analyzer: Analyzer) -> NewSegment:
    """The segment of a batch that is not empty."""
    cut = cut_batch(batch, analyzer)
    passages = PassageMap(cut.counts)
    blocks = to_blocks(_field_postings(batch.fields, passages))
    context, aliases = Postings.empty(), list[Aliases]()
    if cut.contexts.texts:
        *_, windows, aliases = _invert_texts(cut.contexts, analyzer)
        context = concatenate([context, *windows])
        blocks += to_blocks(context.with_terms([CONTEXT_MARK + term for term in context.terms]))
    is_huge = max(map(len, batch.texts)) > PART_CHARACTERS
    bodies = (_invert_in_parts if is_huge else _invert_texts)(cut.bodies, analyzer)
    blocks += to_blocks(_alias_postings(aliases + bodies.aliases))
    sizes = Sizes(passages, context)
    for postings in bodies.windows:
        blocks += to_blocks(postings)
        sizes.add(postings)
    positions = starts_of(bodies.position_counts)
    columns = id_columns(batch.ids) | sizes.columns()
    columns |= {
        Column.TITLE_LENGTHS: np.array([len(analyzer.words(title)) if title else 0 for title in batch.titles]),
        Column.PASSAGE_COUNTS: cut.counts,
        Column.PASSAGE_STARTS: cut.starts,
        Column.PASSAGE_POSITIONS: positions[:-1] - positions[passages.firsts[passages.owners]],
        Column.PASSAGE_IS_NAVIGATION: cut.is_navigation.view(np.uint8),
        Column.HAS_CONTEXT: np.array([int(bool(context.terms))]),
    }
    encoded = {column: encode(column, values) for column, values in columns.items()}
    fields = [fields.decode() for fields in map(msgspec.json.Encoder().encode, batch.fields)]
    return NewSegment(blocks, encoded, bodies.terms, bodies.words, fields)


def _invert_texts(texts: Texts, analyzer: Analyzer) -> _Inverted:
    tokens = tokenize(texts.texts, texts.languages, analyzer)
    occurrences = _sort_by_term(tokens)
    term_starts = occurrences.searchsorted(np.arange(len(tokens.terms) + 1) << 32)
    offsets = occurrences.view("<i4")[::2]

    # Term 0 is the break before each text. A passage's positions start after its first break, and count the others.
    is_first = run_starts(texts.passages)
    breaks, passages = offsets[: term_starts[1]][is_first], texts.passages[is_first]
    sizes = np.diff(breaks, append=len(tokens.stream))
    passage_at = np.repeat(passages.astype(np.int32), sizes)
    origins = np.zeros(passages[-1] + 1, np.int32)
    origins[passages] = breaks + 1
    terms, term_starts = tokens.terms[1:], term_starts[1:]

    def windows() -> Iterator[Postings]:
        """Each is small enough to stay in the processor's cache."""
        for first, end in parts_of(lengths_of(term_starts), _WINDOW_SIZE):
            own = offsets[term_starts[first] : term_starts[end]].astype(np.intp)
            starts = term_starts[first : end + 1] - term_starts[first]
            own_passages = passage_at.take(own)
            yield _group(terms[first:end], starts, own_passages, own - origins.take(own_passages))

    aliases = Aliases(tokens.aliases.terms, texts.passages[tokens.aliases.texts])
    return _Inverted(terms, tokens.words[1:], sizes - 1, windows(), [aliases])


def _invert_in_parts(texts: Texts, analyzer: Analyzer) -> _Inverted:
    """Each part waits as packed blocks, which take a fifth of the room of its text. The texts are used up."""
    words: dict[str, str] = {}
    counts, packed, aliases = [], [], []
    lengths = np.bincount(texts.passages, list(map(len, texts.texts))).astype(np.int64)
    for passages in parts_of(lengths, PART_CHARACTERS):
        own = slice(*texts.passages.searchsorted(passages))
        part = _invert_texts(Texts(texts.texts[own], texts.passages[own], texts.languages[own]), analyzer)
        texts.texts[own] = [""] * (own.stop - own.start)
        words = dict(zip(part.terms, part.words, strict=True)) | words
        aliases += part.aliases
        counts.append(part.position_counts)
        packed.append([block for postings in part.windows for block in to_blocks(postings)])
    terms = sorted(words)
    return _Inverted(terms, [words[term] for term in terms], np.concatenate(counts), merge_blocks(packed), aliases)


def _sort_by_term(tokens: Tokens) -> Ints:
    """For each token, `term << 32 | offset`, with its offset in the stream. One integer sort is the whole inversion."""
    count = len(tokens.stream)
    halves = np.empty((count + len(tokens.extra_terms), 2), "<i4")
    halves[:count, 0], halves[count:, 0] = np.arange(count, dtype=np.int32), tokens.extra_offsets
    halves[:count, 1], halves[count:, 1] = tokens.stream, tokens.extra_terms
    occurrences = halves.view("<i8").ravel()
    occurrences.sort()
    return occurrences


def _group(terms: list[str], term_starts: Ints, passages: Ints, positions: Ints) -> Postings:
    """A posting for each run of one term's occurrences in one passage."""
    is_first = np.append(run_starts(passages), True)
    is_first[term_starts] = True
    starts = np.flatnonzero(is_first)
    gaps = to_gaps(positions, starts)
    return Postings(terms, starts.searchsorted(term_starts), passages.take(starts[:-1]), lengths_of(starts), gaps)


def _alias_postings(parts: list[Aliases]) -> Postings:
    """An alias has no position, so it is in no phrase."""
    codes, terms = sorted_codes([part.terms for part in parts])
    if not len(codes):
        return Postings.empty()
    pairs = np.sort(codes.astype(np.int64) << 32 | np.concatenate([part.texts for part in parts]))
    starts = pairs.searchsorted(np.arange(len(terms) + 1) << 32)
    marked = [ALIAS_MARK + term for term in terms.to_pylist()]
    return _group(marked, starts, pairs & 0xFFFFFFFF, np.zeros(len(pairs), np.int32))


def _field_postings(fields: list[Fields], passages: PassageMap) -> Postings:
    """A document's fields are posted on its first passage."""
    names, counts = field_terms(fields)
    if not names:
        return Postings.empty()
    codes, terms = sorted_codes([from_list(names)])
    pairs = np.sort(codes.astype(np.int64) << 32 | np.repeat(passages.firsts[:-1], counts))
    pairs = pairs[run_starts(pairs)]  # A list may hold one value twice.
    starts, firsts = pairs.searchsorted(np.arange(len(terms) + 1) << 32), pairs & 0xFFFFFFFF
    return Postings(terms.to_pylist(), starts, firsts, np.ones_like(firsts), np.zeros_like(firsts))
