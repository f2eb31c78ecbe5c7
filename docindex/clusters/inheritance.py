"""What a refit takes over from the fit before it: keys, labels that a person gave, and corrections."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, Mask, locate
from docindex.clusters.labels.current import current_label
from docindex.engine.membership import OTHER, clusters_of
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.phrasing import plural, some_of
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow


class Inheritance(NamedTuple):
    named: dict[int, ClusterRow]
    """The new clusters. Those that continue none have no key yet."""
    moved: Ints = NO_INTS
    """The numbers of the documents whose moves are kept."""
    moved_to: Ints = NO_INTS
    unplaced_labels: tuple[str, ...] = ()
    lost_corrections: tuple[str, ...] = ()
    """A sentence on each."""


def is_most(part: Ints, whole: Ints) -> Mask:
    """Whether so many documents are enough of a cluster to speak for it."""
    return 3 * part >= 2 * whole


def inherit(
    snapshot: Snapshot, old: ClusteringRow, new: dict[int, ClusterRow], assignments: Assignments
) -> Inheritance:
    """What the new clusters take over from the old clustering, which is still stored."""
    earlier, named = clusters_of(snapshot, old.name), dict(new)
    numbers, before, after = _in_both(clusters.read_assignments(snapshot.session, old.id), assignments)
    before = np.where(np.isin(before, list(earlier)), before, OTHER)  # A refit mends a clustering that lost a row.
    is_moved = np.isin(numbers, clusters.read_moves(snapshot.session, old.id))
    heirs = _heirs(before[~is_moved], after[~is_moved])
    whole = {cluster for cluster, heir in heirs.items() if _holds_parts(earlier[cluster], numbers, after == heir)}
    for cluster, heir in heirs.items():
        row = earlier[cluster] if cluster in whole else earlier[cluster]._replace(parts={})
        named[heir] = row if row.renamed else row._replace(label=new[heir].label)
    is_kept = is_moved & np.isin(before, [OTHER, *heirs])
    targets = np.array([heirs.get(cluster, OTHER) for cluster in before[is_kept].tolist()], np.intp)
    unplaced = tuple(row.label for cluster, row in earlier.items() if row.renamed and cluster not in heirs)
    lost_moves = numbers[is_moved & ~is_kept], before[is_moved & ~is_kept]
    lost = *_lost_merges_and_splits(snapshot, old.name, heirs, whole), *_lost_moves(snapshot, old.name, *lost_moves)
    return Inheritance(named, numbers[is_kept], targets, unplaced, lost)


def _in_both(old: Assignments, new: Assignments) -> tuple[Ints, Ints, Ints]:
    """The numbers of the documents that are in both fits, and their old and new clusters."""
    indices, found = locate(old.numbers, new.numbers)
    return new.numbers[found], old.clusters[indices[found]], new.clusters[found]


def _heirs(before: Ints, after: Ints) -> dict[int, int]:
    """The new cluster that clearly continues each old one, given both clusters of the documents that are in both fits.

    It holds two thirds of the old one's documents, and they are two thirds of its own, counting those from Other.
    """
    old, new = before[after != OTHER] - OTHER, after[after != OTHER]
    base = int(new.max(initial=0)) + 1
    pairs, shared = np.unique(old.astype(np.int64) * base + new, return_counts=True)
    olds, news = np.divmod(pairs, base)
    is_heir = is_most(shared, np.bincount(new)[news]) & is_most(shared, np.bincount(old)[olds]) & (olds > 0)
    return dict(zip((olds[is_heir] + OTHER).tolist(), news[is_heir].tolist(), strict=True))


def _holds_parts(row: ClusterRow, numbers: Ints, is_in_heir: Mask) -> bool:
    """Whether the heir has at least half of what is left of each cluster that the old one was merged from."""
    samples = (is_in_heir[np.isin(numbers, sample)] for sample in row.parts.values())
    return all(2 * sample.sum() >= len(sample) for sample in samples)


def _lost_merges_and_splits(snapshot: Snapshot, name: str, heirs: dict[int, int], whole: set[int]) -> Iterator[str]:
    for cluster, row in clusters_of(snapshot, name).items():
        if row.parts and cluster not in whole:
            label = current_label(snapshot, name, cluster)
            yield f'The merge that made "{label}" is not kept. To repeat it, run `docindex cluster merge`.'
        elif row.is_from_split and cluster not in heirs:
            label = current_label(snapshot, name, cluster)
            yield f'The split that made "{label}" is not kept. To repeat it, run `docindex cluster split`.'


def _lost_moves(snapshot: Snapshot, name: str, numbers: Ints, targets: Ints) -> Iterator[str]:
    for cluster in np.unique(targets).tolist():
        slots = snapshot.slots_of(numbers[targets == cluster])[0].tolist()
        documents = some_of(list(map("/".join, keys_of(snapshot, slots))), 20)
        moved = f'{plural(len(slots), "document")} to "{current_label(snapshot, name, cluster)}"'
        yield f"The move of {moved} is not kept, since no new cluster clearly continues that one: {documents}."
