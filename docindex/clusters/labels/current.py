"""Labels and top terms as they are shown: only words and phrases that the cluster's documents still have.

They are stored at the fit, and a removal leaves them alone, so that its commit stays small. Readers instead look for
each term in the postings and then in the text. The document that had it is remembered, and serves while it is there.
"""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import chain, islice

import numpy as np

from docindex.arrays import NO_INTS, Ints, Mask
from docindex.clusters.assignment import filters_of
from docindex.clusters.labels.wording import is_written_in, label_of
from docindex.documents import full_text
from docindex.engine.caches import per_commit
from docindex.engine.membership import OUTSIDE, clusters_of, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, term_lists
from docindex.results import WeightedTerm
from docindex.search.request import Filters
from docindex.segments.columns import Column
from docindex.store import clusters
from docindex.store.documents import texts_of


@per_commit
def has_lost_documents(snapshot: Snapshot, name: str) -> bool:
    """False only if every document that the clustering's words came from is still there, unchanged."""
    if (row := find_clustering(snapshot, name)).is_altered:
        return True
    is_member = snapshot.live() if filters_of(row) == Filters() else membership(snapshot, name).clusters != OUTSIDE
    fitted = snapshot.numbers().searchsorted(row.last_number, "right")
    return bool(np.count_nonzero(is_member[:fitted]) != row.fitted_documents)


@per_commit
def current_terms(snapshot: Snapshot, name: str, cluster: int, n: int) -> list[WeightedTerm]:
    """The best n of the cluster's top terms that one of its members has."""
    if not has_lost_documents(snapshot, name):
        return _stored_terms(snapshot, name).get(cluster, [])[:n]
    return list(islice(terms_among(snapshot, name, cluster, snapshot.live()), n))


@per_commit
def current_label(snapshot: Snapshot, name: str, cluster: int) -> str:
    if not has_lost_documents(snapshot, name):
        return clusters_of(snapshot, name)[cluster].label
    return label_among(snapshot, name, cluster, snapshot.live())


def label_among(snapshot: Snapshot, name: str, cluster: int, wanted: Mask) -> str:
    """The cluster's label in the words of its members in the wanted slots. A label that a person gave always stays."""
    label, renamed, *_ = clusters_of(snapshot, name)[cluster]
    if renamed or all(_is_written(snapshot, name, cluster, wanted, term) for term in label.split(", ")):
        return label
    return label_of(cluster, list(terms_among(snapshot, name, cluster, wanted)))


@per_commit
def _stored_terms(snapshot: Snapshot, name: str) -> dict[int, list[WeightedTerm]]:
    return clusters.read_terms(snapshot.session, find_clustering(snapshot, name).id)


def terms_among(snapshot: Snapshot, name: str, cluster: int, wanted: Mask) -> Iterator[WeightedTerm]:
    stored = _stored_terms(snapshot, name).get(cluster, [])
    return (one for one in stored if _is_written(snapshot, name, cluster, wanted, one.term))


def _is_written(snapshot: Snapshot, name: str, cluster: int, wanted: Mask, term: str) -> bool:
    """Whether a member of the cluster in a wanted slot has this word or phrase, spelt this way."""
    numbers, cluster_of = snapshot.numbers(), membership(snapshot, name).clusters
    key = _is_written, snapshot.analysis.token, name, cluster, term
    if (number := snapshot.caches.lasting.get(key)) is not None:
        slot = numbers.searchsorted(number)
        if slot < len(numbers) and numbers[slot] == number and cluster_of[slot] == cluster and wanted[slot]:
            return True
    slots = slots_with_stems(snapshot, term)
    slots = slots[(cluster_of[slots] == cluster) & wanted[slots]]
    slots = slots[snapshot.column(Column.LENGTHS)[slots].argsort(kind="stable")]
    for part in filter(len, np.split(slots, [1, 16])):  # The shortest document nearly always settles it.
        batches = (texts_of(snapshot.session, numbers[some].tolist()) for some in snapshot.batches(part))
        for number, title, text in chain.from_iterable(batches):
            if is_written_in(full_text(title, text), term, snapshot.analyzer):
                snapshot.caches.lasting.put(key, number, len(term))
                return True
    return False


def slots_with_stems(snapshot: Snapshot, term: str) -> Ints:
    """The live slots that have some form of each word of the term."""
    return reduce(np.union1d, [_slots_with(snapshot, one.all_terms(term)) for one in snapshot.analyzer.variants])


def _slots_with(snapshot: Snapshot, terms: list[str]) -> Ints:
    lists = [by_document(snapshot, *one).slots for one in term_lists(snapshot, terms).items()]
    return reduce(partial(np.intersect1d, assume_unique=True), lists or [NO_INTS])
