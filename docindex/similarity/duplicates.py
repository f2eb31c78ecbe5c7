"""Groups of near-identical documents, exactly, without comparing all pairs.

Order each unit row's terms from the rarest, and call the length of what lies from a term onward its tail. If that
term is the first that two rows share, their cosine is at most the product of their tails. So a pair is compared
only if it shares a term at which that product reaches the threshold. Those are rare terms, which few pairs share.
A very long document shares some with nearly every other, so a short sketch of it is compared with theirs instead.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from docindex.arrays import NO_INTS, Ints, Mask, parts_of, ranges, run_starts
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.search.weighting import weighting_of
from docindex.similarity.bounds import ROUNDING, Signatures, sketched_pairs
from docindex.similarity.counts import TermCounts, Weights, has_only_stop_words
from docindex.similarity.prefixes import Prefixes, PrefixLists
from docindex.similarity.results import Duplicate, DuplicateGroup
from docindex.similarity.sparse import Hashes, fingerprints, row_sums
from docindex.similarity.spool import Blocks, Spool

_LONG = 100
_LISTING_COST = 16
"""About how many pairs of sketches are multiplied in the time that one pair takes to list."""
_BATCH = 1 << 20
"""About how many weights are compared at once."""
_HELD_WEIGHTS = 1 << 22


def duplicates_among(snapshot: Snapshot, chosen: Mask, threshold: float) -> list[DuplicateGroup]:
    if not (isinstance(threshold, int | float) and 0 < threshold <= 1):
        raise InputError(
            f"The threshold is {threshold!r}. It is a cosine: choose one above 0 and up to 1, such as 0.9."
        )
    groups, bare = _duplicate_slots(snapshot, TermCounts.of_content, chosen, threshold - ROUNDING)
    if bare.sum() > 1:
        groups += _duplicate_slots(snapshot, TermCounts.of_stop_words, bare, threshold - ROUNDING)[0]
    groups.sort(key=lambda group: (-len(group), group[0]))
    keys = (Duplicate(id_, source) for source, id_ in keys_of(snapshot, np.concatenate([NO_INTS, *groups]).tolist()))
    return [DuplicateGroup(len(group), list(islice(keys, len(group)))) for group in groups]


def _duplicate_slots(
    snapshot: Snapshot, count: Callable[[Snapshot, Spool], TermCounts], chosen: Mask, threshold: float
) -> tuple[list[Ints], Mask]:
    """The groups of slots, each ascending, and the chosen slots that have words but none of the counted terms."""
    slots, bare = np.flatnonzero(chosen), np.zeros_like(chosen)
    if not len(slots):
        return [], bare
    with Spool() as spool:
        rows, prints, sizes = Blocks(spool), [], []
        with Spool() as passing:
            counts = count(snapshot, passing)
            frequencies = counts.document_frequencies
            weights = Weights(snapshot, weighting_of("tfidf"), frequencies)
            for _, block in counts.blocks(chosen):
                rows.append(block := weights.as_queries(block))
                prints.append(fingerprints(block))
                sizes.append(np.diff(block.indptr))
            del counts
        groups = _Groups(rows, np.concatenate(sizes), np.concatenate(prints), threshold)
        _link(groups, PrefixLists(rows, groups.is_compared, frequencies, threshold, spool))
    bare[slots] = has_only_stop_words(snapshot, slots, groups.sizes)
    return [slots[group] for group in groups.of_several()], bare


class _Groups:
    """Unit rows in groups, which are joined by the pairs that reach the threshold. Equal rows start in one group."""

    def __init__(self, rows: Blocks, sizes: Ints, prints: Hashes, threshold: float) -> None:
        self.rows, self.sizes, self.threshold = rows, sizes, threshold
        _, firsts, copy_of = np.unique(prints, return_index=True, return_inverse=True)
        self.labels: Ints = np.where(sizes > 0, firsts[copy_of], np.arange(len(sizes)))
        self.is_compared = (self.labels == np.arange(len(sizes))) & (sizes > 0)
        """The first of each set of equal rows, which stands for the others."""
        self._waiting: list[tuple[Ints, Ints]] = []
        self._waiting_weights = 0

    def propose(self, left: Ints, right: Ints) -> None:
        """Pairs wait until they are worth reading the rows for, or until `compare`."""
        self._waiting.append((left, right))
        self._waiting_weights += int(self.sizes[left].sum() + self.sizes[right].sum())
        if self._waiting_weights >= _HELD_WEIGHTS:
            self.compare()

    def compare(self) -> None:
        left, right = _distinct(*map(np.concatenate, zip((NO_INTS, NO_INTS), *self._waiting, strict=True)))
        self._waiting, self._waiting_weights = [], 0
        self._read_and_compare(left, right)

    def _read_and_compare(self, left: Ints, right: Ints) -> None:
        """Pairs whose rows are too much to hold at once are halved. A pair in one group already is not compared."""
        apart = self.labels[left] != self.labels[right]
        left, right = left[apart], right[apart]
        needed, places = np.unique(np.stack([left, right]), return_inverse=True)
        if self.sizes[needed].sum() > _HELD_WEIGHTS and (half := len(left) // 2):
            self._read_and_compare(left[:half], right[:half])
            self._read_and_compare(left[half:], right[half:])
        elif len(needed):
            rows = self.rows.take(needed)
            for batch in _batches(self.sizes[left] + self.sizes[right], _BATCH):
                pairs = batch.start + np.flatnonzero(self.labels[left[batch]] != self.labels[right[batch]])
                products = rows[places[0, pairs]] * rows[places[1, pairs]]
                similar = pairs[row_sums(products, products.data) >= self.threshold]
                self._join(left[similar], right[similar])

    def of_several(self) -> list[Ints]:
        shared = np.flatnonzero(np.bincount(self.labels)[self.labels] > 1)
        shared = shared[np.argsort(self.labels[shared], kind="stable")]
        return [*np.split(shared, np.flatnonzero(run_starts(self.labels[shared])))[1:]]

    def _join(self, left: Ints, right: Ints) -> None:
        """Groups that these pairs connect take the lowest of their labels."""
        if len(left):
            labels, cells = np.unique(self.labels[np.stack([left, right])], return_inverse=True)
            links = sparse.coo_array((np.ones(len(left), np.bool_), tuple(cells)), (len(labels),) * 2)
            components, renamed = connected_components(links, directed=False)[1], np.arange(len(self.labels))
            renamed[labels] = labels[np.unique(components, return_index=True)[1]][components]
            self.labels = renamed.take(self.labels)


def _link(groups: _Groups, lists: PrefixLists) -> None:
    crowded, signatures = groups.is_compared & (groups.sizes > _LONG), Signatures(groups.rows)
    if crowded.any():
        listed = sum(np.bincount(part.rows, part.partners.clip(min=0), len(crowded)) for part in lists.parts())
        crowded &= listed > groups.is_compared.sum() / _LISTING_COST
    for prefixes in lists.parts(without=crowded):
        _link_listed(groups, prefixes, signatures)
    for left, right in sketched_pairs(groups.rows, crowded, groups.is_compared, groups.threshold):
        groups.propose(left, right)
    groups.compare()


def _link_listed(groups: _Groups, prefixes: Prefixes, signatures: Signatures) -> None:
    """Try the pairs that share a prefix term. Those closest in its list are tried first."""
    tried = 0
    while len(active := _unsettled(prefixes, groups.labels, tried)):
        counts = (prefixes.partners[active] - tried).clip(max=tried + 1)
        for batch in _batches(counts, _BATCH // 4):
            left = np.repeat(prefixes.rows[active[batch]], counts[batch])
            right = prefixes.rows[ranges(active[batch] + tried + 1, counts[batch])]
            apart = groups.labels[left] != groups.labels[right]
            groups.propose(*signatures.may_reach(left[apart], right[apart], groups.threshold))
        tried += tried + 1


def _unsettled(prefixes: Prefixes, groups: Ints, tried: int) -> Ints:
    """The postings with untried partners, not all of which are in their group. A large group thus costs little."""
    active = np.flatnonzero(prefixes.partners > tried)
    changes = np.cumsum(run_starts(groups[prefixes.rows]))
    unsettled: Ints = active[changes[active] != changes[active + prefixes.partners[active]]]
    return unsettled


def _distinct(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Each pair once, since a pair is listed under every rare term that it shares."""
    pairs = np.sort(np.minimum(left, right) << 32 | np.maximum(left, right))
    pairs = pairs[run_starts(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _batches(costs: Ints, cost: int) -> Iterator[slice]:
    return (slice(start, end) for start, end in parts_of(costs, cost))
