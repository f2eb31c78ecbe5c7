"""Which cluster of a refit continues which of the fit before it."""

import numpy as np

from docindex.arrays import Ints


def successors(old: Ints, new: Ints) -> dict[int, int]:
    """The new cluster that clearly continues each old one, given both clusters of the documents that are in both fits.

    It holds over half of the old one's documents, and they are over half of its own. So no two share a successor.
    """
    if not len(old):
        return {}
    base = int(new.max()) + 1
    pairs, shared = np.unique(old.astype(np.int64) * base + new, return_counts=True)
    olds, news = np.divmod(pairs, base)
    clear = (2 * shared > np.bincount(old)[olds]) & (2 * shared > np.bincount(new)[news])
    return dict(zip(olds[clear].tolist(), news[clear].tolist(), strict=True))
