"""Documents to a segment. This is the work that `--jobs` and `--scheduler` spread."""

from dataclasses import dataclass

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, lengths_of, run_starts
from docindex.documents import Batch, Fields
from docindex.fields import ALIAS_MARK, CONTEXT_MARK, field_terms
from docindex.segments import pieces
from docindex.segments.blocks import Block, to_blocks
from docindex.segments.columns import Column, Columns, encode, id_columns
from docindex.segments.kernels import Int32s, Int64s
from docindex.segments.lexicon import AliasLexicon, Lexicon, Tokens, WordLexicon
from docindex.segments.occurrences import term_counts, windows, without_positions
from docindex.segments.passages import PassageMap, Texts, cut_batch
from docindex.segments.pieces import Pieces
from docindex.segments.postings import Postings, concatenate
from docindex.segments.segment import NewSegment
from docindex.segments.sizes import Sizes
from docindex.segments.strings import StringTable
from docindex.segments.weights import stop_words_among

PIECE_BYTES = 16 << 20
"""Lexicons start afresh once their tables of pieces are so large. In all they take about four times as much."""

_Compounds = list[tuple[Int32s, Texts]]


def invert(batch: Batch, analyzer: Analyzer) -> NewSegment:
    """The segment of a batch that is not empty."""
    return Inverter(analyzer).draft(batch).finish()


@dataclass
class Draft:
    """A segment that lacks only the postings of its passages' own words, and what follows from those."""

    blocks: list[Block]
    columns: Columns
    passages: PassageMap
    context: Postings
    bodies: Texts
    pieces: list[Pieces]
    """Those of the bodies. They are large, so they are taken out once they have been used."""
    lexicon: Lexicon

    def finish(self) -> NewSegment:
        starts_series = self.lexicon.is_empty
        tokens, passages = self.lexicon.tokens(self.pieces.pop(), self.bodies.languages), self.passages
        counts, (origins, positions) = term_counts(tokens), _lay_out(tokens, self.bodies.passages)
        sizes = Sizes(passages, self.context, int(counts.max(initial=0)))
        for postings in windows(tokens, counts, origins):
            self.blocks += to_blocks(postings)
            sizes.add(postings)
        columns = self.columns | sizes.columns()
        columns[Column.TITLE_LENGTHS] = _title_lengths(tokens, self.bodies.passages, passages)
        columns[Column.PASSAGE_POSITIONS] = positions - positions[passages.firsts[passages.owners]]
        encoded = {column: encode(column, values) for column, values in columns.items()}
        return NewSegment(self.blocks, encoded, *self.lexicon.spellings(tokens), starts_series)


class Inverter:
    """Inverts one batch after another, and analyses no piece twice.

    One thread may make the drafts while another finishes them, each in the same order.
    """

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._start_afresh()

    def draft(self, batch: Batch) -> Draft:
        if sum(one.pieces.nbytes for one in (self._bodies, self._contexts, self._aliases)) > PIECE_BYTES:
            self._start_afresh()
        cut, compounds = cut_batch(batch, self._analyzer), _Compounds()
        passages, context = PassageMap(cut.counts), self._context_postings(cut.contexts, compounds)
        bodies = self._cut(cut.bodies, self._bodies, compounds)
        blocks = to_blocks(_field_postings(batch.fields, passages))
        blocks += to_blocks(context.with_terms([CONTEXT_MARK + term for term in context.terms]))
        blocks += to_blocks(self._alias_postings(compounds))
        columns = id_columns(batch.ids) | {
            Column.PASSAGE_COUNTS: cut.counts,
            Column.PASSAGE_STARTS: cut.starts,
            Column.PASSAGE_IS_NAVIGATION: cut.is_navigation.view(np.uint8),
            Column.HAS_CONTEXT: np.array([int(bool(context.terms))]),
        }
        return Draft(blocks, columns, passages, context, cut.bodies, [bodies], self._bodies)

    def _start_afresh(self) -> None:
        self._bodies, self._contexts = WordLexicon(self._analyzer), WordLexicon(self._analyzer)
        self._aliases = AliasLexicon(self._analyzer)

    def _cut(self, texts: Texts, lexicon: Lexicon, compounds: _Compounds) -> Pieces:
        """The texts are used up, and their compounds are added to the list, if they have any."""
        own_pieces, own_compounds = pieces.cut(texts.texts, self._analyzer, lexicon.pieces, self._aliases.pieces)
        texts.texts.clear()
        if own_compounds.any():
            compounds.append((own_compounds, texts))
        return own_pieces

    def _context_postings(self, texts: Texts, compounds: _Compounds) -> Postings:
        if not texts.texts:
            return Postings.empty()
        tokens = self._contexts.tokens(self._cut(texts, self._contexts, compounds), texts.languages)
        origins, _ = _lay_out(tokens, texts.passages)
        return concatenate([Postings.empty(), *windows(tokens, term_counts(tokens), origins)])

    def _alias_postings(self, compounds: _Compounds) -> Postings:
        """An alias has no position, so it is in no phrase. No stop word is an alias."""
        if not compounds:
            return Postings.empty()
        parts = [(own, texts.passages, texts.languages) for own, texts in compounds]
        numbers, passages, languages = map(np.concatenate, zip(*parts, strict=True))
        tokens = self._aliases.tokens(Pieces(numbers, self._aliases.pieces), languages)
        ranks, passages = tokens.term_of.take(tokens.stream), passages.repeat(lengths_of(tokens.text_starts))
        postings = without_positions([ALIAS_MARK + term for term in tokens.terms], ranks, passages)
        first, end = stop_words_among(tokens.terms)
        if first == end:
            return postings
        is_content = np.ones(len(postings.documents), np.bool_)
        is_content[postings.starts[first] : postings.starts[end]] = False
        return postings.where(is_content)


def _lay_out(tokens: Tokens, passages: Ints) -> tuple[Int64s, Ints]:
    """The occurrence at which each text starts; and each passage's first position, if passages lay end to end.

    One position is left empty between two texts of a passage, so that no phrase runs from one into the other.
    """
    is_first = run_starts(passages)
    positions = tokens.text_starts[:-1] + (~is_first).cumsum()
    of_passages = positions[is_first]
    return passages << 32 | positions - of_passages.take(is_first.cumsum() - 1), of_passages


def _title_lengths(tokens: Tokens, of_texts: Ints, passages: PassageMap) -> Ints:
    """A document has a title if its first passage has two texts, and the title is the first of them."""
    titles = (of_texts[1:] == of_texts[:-1]).nonzero()[0]
    lengths = np.zeros(len(passages.counts), np.int64)
    lengths[passages.documents_of(of_texts.take(titles))] = lengths_of(tokens.text_starts).take(titles)
    return lengths


def _field_postings(fields: list[Fields], passages: PassageMap) -> Postings:
    """A document's fields are posted on its first passage."""
    names, counts = field_terms(fields)
    if not names:
        return Postings.empty()
    table = StringTable()
    numbers = table.add(names)
    in_order = table.in_order(np.arange(len(table)))
    ranks = in_order.argsort().take(numbers)
    postings = without_positions(table.strings(in_order), ranks, passages.firsts[:-1].repeat(counts))
    postings.frequencies[:] = 1  # A list may hold one value twice.
    postings.position_gaps = np.zeros_like(postings.frequencies)
    return postings
