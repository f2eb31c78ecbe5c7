"""Finding signatures, disclaimers and templates in a sample of texts.

Repetition alone does not make boilerplate, since many people may write the same sentence about one subject. A run of
words that many texts repeat is boilerplate if it is long and they have text of their own besides, or if the texts
that have it are otherwise no more alike than any others.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from docindex.arrays import Ints, Mask, ranges, run_starts
from docindex.segments.weights import smooth_idf
from docindex.similarity.sparse import Hashes, Matrix, fingerprints, row_sums, scramble, with_values

_SHORT, _LONG = 5, 8
"""The lengths of shingles. Breaks count toward a short one, and only words toward a long one."""
_FEWEST_TEXTS = 5
_FEWEST_TEXTS_OF_A_FORMULA = 3
"""Words in a run that so many texts have are no text's own."""
_OWN_WORDS, _OWN_SHARE = 2, 0.05
"""A text with less than this besides a run is a copy or a revision of the run."""
_ALIKE = 1.5
"""Texts on one subject share at least so many times more with each other than with the rest."""
_MAX_BLOCKS = 300
_ROUNDS = 3


class Tokens(NamedTuple):
    """Texts as one stream. Each array has an item for each position."""

    stems: Ints
    """0 is a break, with which each text ends."""
    texts: Ints
    """Ascending."""
    is_content: Mask

    def where(self, kept: Mask) -> "Tokens":
        return Tokens(*(column[kept] for column in self))  # type: ignore[arg-type]

    def count_by_text(self, counted: Mask) -> Ints:
        return np.bincount(self.texts[counted], minlength=self.texts[-1] + 1)


class _Runs(NamedTuple):
    """Occurrences of runs of tokens. Equal runs have the same number."""

    starts: Ints
    lengths: Ints
    numbers: Ints
    spread: Ints
    """How many texts have the run."""

    def where(self, kept: Mask) -> "_Runs":
        return _Runs(*(column[kept] for column in self))

    def cover(self, positions: int) -> Mask:
        covered = np.zeros(positions, np.bool_)
        covered[ranges(self.starts, self.lengths)] = True
        return covered


def find_boilerplate(tokens: Tokens) -> Mask:
    """Which positions are in boilerplate. A text that would have nothing left has none."""
    found = np.zeros(len(tokens.stems), np.bool_)
    kept = (tokens.stems > 0) | run_starts(tokens.stems)  # Breaks in a row count as one.
    if (tokens.count_by_text(tokens.is_content) > 0).sum() >= _FEWEST_TEXTS:
        found[kept] = _boilerplate(tokens.where(kept))
    has_more: Mask = tokens.count_by_text(tokens.is_content & ~found) > 0
    return found & has_more[tokens.texts]


def _boilerplate(tokens: Tokens) -> Mask:
    many = max(_FEWEST_TEXTS, np.sqrt(tokens.texts[-1] + 1) / 3)
    short = _short_runs(tokens)
    found = _long_beside_own_text(tokens, short.cover(len(tokens.stems)), many)
    short = short.where(short.spread >= many)
    for _ in range(_ROUNDS):  # Texts with one disclaimer look alike until their signatures have been found.
        more = _unrelated_to_the_rest(tokens, short, tokens.is_content & ~found) & ~found
        found |= more
        if not more.any():
            break
    return found


def _short_runs(tokens: Tokens) -> _Runs:
    """The short shingles and the whole clauses that several texts have."""
    ends = np.flatnonzero(tokens.stems == 0)
    starts = np.append(0, ends[:-1] + 1)
    brief = (starts < ends) & (ends - starts < _SHORT)
    shingles = _shingle_starts(tokens, _SHORT)
    lengths = np.append(np.full(len(shingles), _SHORT), (ends - starts)[brief])
    return _repeated(tokens, np.append(shingles, starts[brief]), lengths, _FEWEST_TEXTS_OF_A_FORMULA)


def _long_beside_own_text(tokens: Tokens, is_formula: Mask, many: float) -> Mask:
    """The positions in long runs that many texts have, most of them beside text of their own."""
    is_word, found = tokens.stems > 0, np.zeros(len(tokens.stems), np.bool_)
    words = tokens.where(is_word)
    starts = _shingle_starts(words, _LONG)
    runs = _repeated(words, starts, np.full(len(starts), _LONG), many)
    has_own = _is_enough(tokens.count_by_text(tokens.is_content & ~is_formula), tokens.count_by_text(tokens.is_content))
    votes = np.bincount(runs.numbers, has_own[words.texts[runs.starts]] - 0.5)
    found[is_word] = runs.where(votes[runs.numbers] > 0).cover(len(words.stems))
    return found


def _unrelated_to_the_rest(tokens: Tokens, runs: _Runs, counted: Mask) -> Mask:
    """The positions in runs whose texts have other counted words, which are no more alike than those of any texts."""
    runs = runs.where(_sums(counted, runs.starts, runs.lengths) > 0)
    if not len(runs.starts):
        return np.zeros_like(counted)
    shape = tokens.texts[-1] + 1, tokens.stems.max() + 1
    runs = _as_blocks(runs, tokens.texts, shape[0])
    blocks = runs.numbers.max() + 1
    holders = _incidence(runs.numbers, tokens.texts[runs.starts], (blocks, shape[0]))
    inside = tokens.stems[ranges(runs.starts, runs.lengths)]
    block_stems = _incidence(runs.numbers.repeat(runs.lengths), inside, (blocks, shape[1]))
    # The parts of one template come together, and must not make its texts look alike.
    companions = (holders @ holders.T).toarray() >= holders.sum(axis=1)[:, None] / 2
    excluded = (sparse.csr_array(companions, dtype=np.float64) @ block_stems).sign()
    stems = _incidence(tokens.texts[counted], tokens.stems[counted], shape)
    unrelated = _mostly_have_more(holders, stems, excluded) & ~_are_alike(holders, stems, excluded)
    # One word that every text has is no signature, and idf already discounts it.
    unrelated &= (holders.sum(axis=1) < shape[0]) | (block_stems.sum(axis=1) > 1)
    return runs.where(unrelated[runs.numbers]).cover(len(counted))


def _as_blocks(runs: _Runs, texts: Ints, text_count: int) -> _Runs:
    """The runs with one number for all that are in just the same texts. Only the commonest such blocks are kept."""
    holders = _incidence(runs.numbers, texts[runs.starts], (runs.numbers.max() + 1, text_count))
    _, firsts, blocks = np.unique(fingerprints(holders)[runs.numbers], return_index=True, return_inverse=True)
    ranks = np.argsort(np.argsort(-runs.spread[firsts], kind="stable"))[blocks]
    return runs._replace(numbers=ranks).where(ranks < _MAX_BLOCKS)


def _mostly_have_more(holders: Matrix, stems: Matrix, excluded: Matrix) -> Mask:
    """For each block, whether three in four of its texts have enough stems besides its excluded ones."""
    blocks, texts = holders.nonzero()
    held = stems[texts]
    sizes = np.diff(held.indptr)
    is_excluded = excluded.astype(np.bool_).toarray()[blocks.repeat(sizes), held.indices]
    has_more = _is_enough(sizes - row_sums(held, is_excluded, np.int64), sizes)
    return np.bincount(blocks, has_more - 0.75) >= 0


def _are_alike(holders: Matrix, stems: Matrix, excluded: Matrix) -> Mask:
    """For each block, whether its texts share clearly more of their other stems with each other than with the rest.

    Both sides are the chance that a stem of one text is a given stem of another, with rare stems counting for more.
    """
    frequencies = stems.sum(axis=0)
    idf = smooth_idf(frequencies, stems.shape[0])
    counts = holders @ stems
    counts -= counts * excluded
    inside, own_pairs = counts.sum(axis=1), counts @ idf
    outside = frequencies.sum() - excluded @ frequencies - inside
    pairs = (counts * counts) @ idf
    within = (pairs - own_pairs) / (inside**2 * (1 - 1 / holders.sum(axis=1))).clip(min=1)
    between = (counts @ (idf * frequencies) - pairs) / (inside * outside).clip(min=1)
    alike: Mask = (within > _ALIKE * between) & (outside > 0)
    return alike


def _is_enough(own: Ints, sizes: Ints) -> Mask:
    enough: Mask = own >= np.maximum(_OWN_WORDS, _OWN_SHARE * sizes)
    return enough


def _shingle_starts(tokens: Tokens, length: int) -> Ints:
    """Where a run of this length can start and stay within one text."""
    return np.flatnonzero(tokens.texts[: 1 - length] == tokens.texts[length - 1 :])


def _repeated(tokens: Tokens, starts: Ints, lengths: Ints, fewest_texts: float) -> _Runs:
    """Those of these runs that so many texts have."""
    hashes, stems = np.zeros(len(starts), np.uint64), tokens.stems.astype(np.uint64) + np.uint64(1)
    for offset in range(lengths.max(initial=0)):
        hashes = np.where(offset < lengths, scramble(hashes + stems.take(starts + offset, mode="clip")), hashes)
    numbers, spread = _number_and_count_texts(hashes, tokens.texts[starts])
    return _Runs(starts, lengths, numbers, spread).where(spread >= fewest_texts)


def _number_and_count_texts(hashes: Hashes, texts: Ints) -> tuple[Ints, Ints]:
    """For each hash, its number among the distinct ones, and how many texts have it."""
    numbers = np.unique(hashes, return_inverse=True)[1]
    pairs = np.sort(numbers << 32 | texts)
    return numbers, np.bincount(pairs[run_starts(pairs)] >> 32)[numbers]


def _sums(values: Mask, starts: Ints, lengths: Ints) -> Ints:
    before = np.append(0, np.cumsum(values))
    sums: Ints = before[starts + lengths] - before[starts]
    return sums


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """A matrix with a 1 in each of these cells, however often it is named."""
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
    return with_values(counts, np.ones(counts.nnz))
