"""Documents to a segment. This is the work that `--jobs` and `--scheduler` spread."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

import msgspec
import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, lengths_of, run_starts, starts_of, to_gaps
from docindex.documents import Batch
from docindex.fields import field_terms
from docindex.inversion.blocks import to_blocks
from docindex.inversion.columns import DocumentSizes, encode, id_columns
from docindex.inversion.postings import Postings
from docindex.inversion.segment import NewSegment
from docindex.inversion.tokens import Tokens, tokenize

_WINDOW_SIZE = 300_000


def invert(batch: Batch, analyzer: Analyzer) -> NewSegment:
    """The segment of a batch that is not empty."""
    has_titles = any(batch.titles)
    texts = batch.texts
    if has_titles:
        texts = list(chain.from_iterable(zip([title or "" for title in batch.titles], texts, strict=True)))
    tokens = tokenize(texts, analyzer)
    fields = [fields.decode() for fields in map(msgspec.json.Encoder().encode, batch.fields)]
    blocks, sizes = to_blocks(_field_postings(fields)), DocumentSizes(len(batch))
    for postings in _word_postings(tokens, texts_per_document=1 + has_titles):
        blocks += to_blocks(postings)
        sizes.add(postings)
    columns = {column: encode(column, values) for column, values in (id_columns(batch.ids) | sizes.columns()).items()}
    return NewSegment(blocks, columns, tokens.terms[1:], tokens.words[1:], fields)


def _word_postings(tokens: Tokens, texts_per_document: int) -> Iterator[Postings]:
    """In the order of their terms, in windows that are small enough to stay in the processor's cache."""
    occurrences = _sort_by_term(tokens)
    term_starts = occurrences.searchsorted(np.arange(len(tokens.terms) + 1) << 32)
    places = occurrences.view("<i4")[::2]
    breaks = places[: term_starts[1]]
    document_starts = breaks[::texts_per_document]
    sizes = np.diff(document_starts, append=len(tokens.stream))
    document_at = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    # The break after a title keeps phrases from running on into the text. With no title, the text starts at 0.
    origins = document_starts + 1
    if texts_per_document == 2:
        origins += breaks[1::2] == origins

    firsts = 1 + np.flatnonzero(run_starts(term_starts[1:-1] // _WINDOW_SIZE))
    for first, end in pairwise([*firsts.tolist(), len(tokens.terms)]):
        own = places[term_starts[first] : term_starts[end]].astype(np.intp)
        starts = term_starts[first : end + 1] - term_starts[first]
        documents = document_at.take(own)
        yield _group(tokens.terms[first:end], starts, documents, own - origins.take(documents))


def _sort_by_term(tokens: Tokens) -> Ints:
    """For each token, `term << 32 | place`, ascending: one integer sort orders them by term and then by place."""
    count = len(tokens.stream)
    halves = np.empty((count + len(tokens.extra_terms), 2), "<i4")
    halves[:count, 0], halves[count:, 0] = np.arange(count, dtype=np.int32), tokens.extra_places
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


def _field_postings(fields: list[str]) -> Postings:
    alike: defaultdict[str, list[int]] = defaultdict(list)
    for document, encoded in enumerate(fields):
        alike[encoded].append(document)
    lists: defaultdict[str, list[int]] = defaultdict(list)
    for encoded, documents in alike.items():
        for term in field_terms(msgspec.json.decode(encoded)):
            lists[term] += documents
    terms = sorted(lists)
    starts = starts_of([len(lists[term]) for term in terms])
    postings = np.fromiter(chain.from_iterable(sorted(lists[term]) for term in terms), np.int32, starts[-1])
    return Postings(terms, starts, postings, np.ones_like(postings), np.zeros_like(postings))
