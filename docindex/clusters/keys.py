"""Each cluster's lasting key. Numbers change at a refit, and a key stays with its theme."""

from collections.abc import Mapping
from itertools import count

import xxhash

from docindex.engine.membership import key_from
from docindex.store.clusters import ClusterRow, Terms


def with_keys(named: Mapping[int, ClusterRow], terms: Terms, before: Mapping[int, ClusterRow]) -> dict[int, ClusterRow]:
    """The clusters in order, with a new key for each that has none. No cluster from `before` had that key.

    A key is a hash of the top terms, so the same fit gives the same keys on any database.
    """
    taken = {key for row in (*before.values(), *named.values()) for key in (row.key, *row.parts)}
    keyed = {}
    for number, row in sorted(named.items()):
        words = "\n".join(one.term for one in terms.get(number, ())).encode()
        candidates = (key_from(xxhash.xxh3_64_intdigest(words, seed)) for seed in count())
        keyed[number] = row if row.key else row._replace(key=next(key for key in candidates if key not in taken))
        taken.add(keyed[number].key)
    return keyed
