"""Documents to a segment. This is the work that `--jobs` and `--scheduler` spread."""

from collections import defaultdict
from itertools import chain

import msgspec
import numpy as np

from docindex.analysis.analyzer import MAX_WORD_LENGTH, Analyzer
from docindex.arrays import Ints, run_starts, starts_of, to_gaps
from docindex.documents import Batch
from docindex.fields import field_terms
from docindex.inversion.blocks import to_blocks
from docindex.inversion.columns import describe, encode
from docindex.inversion.postings import Postings
from docindex.inversion.segment import NewSegment
from docindex.inversion.tokens import Tokens, tokenize


def invert(batch: Batch, analyzer: Analyzer) -> NewSegment:
    """The segment of a batch that is not empty."""
    has_titles = any(batch.titles)
    texts = batch.texts
    if has_titles:
        texts = list(chain.from_iterable(zip([title or "" for title in batch.titles], texts, strict=True)))
    tokens = tokenize(texts, analyzer)
    postings = _word_postings(tokens, texts_per_document=1 + has_titles)
    fields = [fields.decode() for fields in map(msgspec.json.Encoder().encode, batch.fields)]
    return NewSegment(
        blocks=to_blocks(_field_postings(fields)) + to_blocks(postings),
        columns={column: encode(column, values) for column, values in describe(batch.ids, postings).items()},
        terms=postings.terms,
        words=[word[:MAX_WORD_LENGTH] for word in tokens.words[1:]],
        fields=fields,
    )


def _word_postings(tokens: Tokens, texts_per_document: int) -> Postings:
    terms, places = _sort_by_term(tokens)
    text_count = int(terms.searchsorted(np.int32(1)))
    breaks, terms, places = places[:text_count], terms[text_count:], places[text_count:]
    document_starts = breaks[::texts_per_document]
    sizes = np.diff(document_starts, append=len(tokens.stream))
    documents = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes).take(places)

    # The break after a title keeps phrases from running on into the text. With no title, the text starts at 0.
    origins = document_starts + 1
    if texts_per_document == 2:
        origins += breaks[1::2] == origins
    positions = places - origins.take(documents)

    posting_starts = np.append(np.flatnonzero(run_starts(terms) | run_starts(documents)), len(terms))
    term_starts = terms.searchsorted(np.arange(1, len(tokens.terms) + 1, dtype=np.int32))
    return Postings(
        tokens.terms[1:],
        posting_starts.searchsorted(term_starts),
        documents.take(posting_starts[:-1]),
        np.diff(posting_starts).astype(np.int32),
        to_gaps(positions, posting_starts),
    )


def _sort_by_term(tokens: Tokens) -> tuple[Ints, Ints]:
    """Each token's term and place in the stream, by term and then by place. Both halves of one integer sort at once."""
    count = len(tokens.stream)
    halves = np.empty((count + len(tokens.extra_terms), 2), "<i4")
    halves[:count, 0], halves[count:, 0] = np.arange(count, dtype=np.int32), tokens.extra_places
    halves[:count, 1], halves[count:, 1] = tokens.stream, tokens.extra_terms
    halves.view("<i8").ravel().sort()
    return halves[:, 1].copy(), halves[:, 0].copy()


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
