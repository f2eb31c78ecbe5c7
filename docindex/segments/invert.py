"""Documents to a segment. This is the work that `--jobs` and `--scheduler` spread."""

from collections.abc import Iterator
from itertools import chain

import msgspec
import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, lengths_of, parts_of, run_starts, to_gaps
from docindex.documents import Batch, Fields
from docindex.fields import field_terms
from docindex.segments.arrow import from_list, sorted_codes
from docindex.segments.blocks import to_blocks
from docindex.segments.columns import DocumentSizes, encode, id_columns
from docindex.segments.postings import Postings
from docindex.segments.segment import NewSegment
from docindex.segments.tokens import Tokens, tokenize

_WINDOW_SIZE = 300_000


def invert(batch: Batch, analyzer: Analyzer) -> NewSegment:
    """The segment of a batch that is not empty."""
    has_titles = any(batch.titles)
    texts = batch.texts
    if has_titles:
        texts = list(chain.from_iterable(zip([title or "" for title in batch.titles], texts, strict=True)))
    tokens = tokenize(texts, analyzer)
    fields = [fields.decode() for fields in map(msgspec.json.Encoder().encode, batch.fields)]
    blocks, sizes = to_blocks(_field_postings(batch.fields)), DocumentSizes(len(batch))
    for postings in _word_postings(tokens, texts_per_document=1 + has_titles):
        blocks += to_blocks(postings)
        sizes.add(postings)
    columns = {column: encode(column, values) for column, values in (id_columns(batch.ids) | sizes.columns()).items()}
    return NewSegment(blocks, columns, tokens.terms[1:], tokens.words[1:], fields)


def _word_postings(tokens: Tokens, texts_per_document: int) -> Iterator[Postings]:
    """The postings in the order of their terms, in windows small enough to stay in the processor's cache."""
    occurrences = _sort_by_term(tokens)
    term_starts = occurrences.searchsorted(np.arange(len(tokens.terms) + 1) << 32)
    offsets = occurrences.view("<i4")[::2]
    breaks = offsets[: term_starts[1]]
    document_starts = breaks[::texts_per_document]
    sizes = np.diff(document_starts, append=len(tokens.stream))
    document_at = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    # The break after a title keeps phrases from running on into the text. With no title, the text starts at 0.
    origins = document_starts + 1
    if texts_per_document == 2:
        origins += breaks[1::2] == origins

    terms, term_starts = tokens.terms[1:], term_starts[1:]
    for first, end in parts_of(lengths_of(term_starts), _WINDOW_SIZE):
        own = offsets[term_starts[first] : term_starts[end]].astype(np.intp)
        starts = term_starts[first : end + 1] - term_starts[first]
        documents = document_at.take(own)
        yield _group(terms[first:end], starts, documents, own - origins.take(documents))


def _sort_by_term(tokens: Tokens) -> Ints:
    """For each token, `term << 32 | offset`, with its offset in the stream. One integer sort is the whole inversion."""
    count = len(tokens.stream)
    halves = np.empty((count + len(tokens.extra_terms), 2), "<i4")
    halves[:count, 0], halves[count:, 0] = np.arange(count, dtype=np.int32), tokens.extra_offsets
    halves[:count, 1], halves[count:, 1] = tokens.stream, tokens.extra_terms
    occurrences = halves.view("<i8").ravel()
    occurrences.sort()
    return occurrences


def _group(terms: list[str], term_starts: Ints, documents: Ints, positions: Ints) -> Postings:
    """A posting for each run of one term's occurrences in one document."""
    is_first = np.append(run_starts(documents), True)
    is_first[term_starts] = True
    starts = np.flatnonzero(is_first)
    gaps = to_gaps(positions, starts)
    return Postings(terms, starts.searchsorted(term_starts), documents.take(starts[:-1]), lengths_of(starts), gaps)


def _field_postings(fields: list[Fields]) -> Postings:
    names, counts = field_terms(fields)
    if not names:
        return Postings.empty()
    codes, terms = sorted_codes([from_list(names)])
    pairs = np.sort(codes.astype(np.int64) << 32 | np.repeat(np.arange(len(counts)), counts))
    pairs = pairs[run_starts(pairs)]  # A list may hold one value twice.
    starts, documents = pairs.searchsorted(np.arange(len(terms) + 1) << 32), pairs & 0xFFFFFFFF
    return Postings(terms.to_pylist(), starts, documents, np.ones_like(documents), np.zeros_like(documents))
