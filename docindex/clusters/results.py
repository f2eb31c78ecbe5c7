"""What questions about clusters are answered with: plain values that go straight into `pandas.DataFrame`."""

from collections.abc import Sequence
from dataclasses import dataclass

from docindex.documents import Fields
from docindex.fields import Value
from docindex.results import Hit, WeightedTerm


@dataclass(frozen=True, slots=True)
class ClusterShare:
    value: Value | None
    """None stands for the documents without the field."""
    count: int
    share: float
    """The cluster's part of all the clustering's documents that have this value, those in Other among them."""
    mean: float | None = None


@dataclass(slots=True)
class Cluster:
    cluster: int | None
    """None for Other."""
    size: int
    label: str
    terms: list[WeightedTerm]
    added: int = 0
    """Members that came since the fit."""
    poor: int = 0
    """Those of them that are much further from the centroid than the fitted documents were."""
    by: list[ClusterShare] | None = None
    key: str = ""
    """It names the cluster wherever its number does, and passes to the one that continues it in a refit or a merge."""
    mean: float | None = None
    """Of the field that was asked for, if a member has a number in it."""


@dataclass(frozen=True, slots=True)
class Clustering:
    name: str
    clusters: int
    documents: int
    """How many are in a cluster now."""
    unassigned: int
    """How many are in Other."""
    added: int
    """Documents that came since the fit."""
    poor: int
    """Those of them that fit their cluster poorly, or none at all."""
    fitted_at: str
    open: bool
    """Whether new documents join. They do not once the clustering that `cluster` refers to has changed."""
    k: int | str
    seed: int
    ngrams: int
    min_df: int | float | None
    max_df: int | float
    where: list[str]
    source: list[str]
    cluster: int | str | None = None
    clustering: str | None = None
    any_of: list[str] | None = None
    ignore: list[str] | None = None
    """The words that were left out of the fit and the labels on request."""


class Clusters(list[Cluster]):
    """The clusters of one clustering, in the order of their numbers. Other is not among them."""

    clustering: Clustering
    other: Cluster | None = None
    """The documents that are in no cluster, if there are any."""
    warnings: Sequence[str] = ()
    """Sentences on what a reader should know: documents that fit poorly, or what a refit could not keep."""
    unplaced_labels: Sequence[str] = ()
    """After a refit, merge or split: the labels given by `cluster_rename` that no cluster has any more."""

    def with_other(self) -> list[Cluster]:
        """The clusters and then Other, whose sizes add up to all the documents."""
        return [*self, self.other] if self.other else [*self]


@dataclass(slots=True)
class Member:
    id: str
    source: str
    cluster: int | None
    """None if the document is in Other."""
    label: str
    score: float
    """The cosine between the document and its cluster's centroid. 0 in Other."""
    title: str | None
    link: str | None
    fields: Fields
    text: str | None = None


@dataclass(slots=True)
class ClusterDetails:
    cluster: int | None
    size: int
    label: str
    terms: list[WeightedTerm]
    documents: list[Hit]
    """The most typical first, with the cluster's terms marked in their snippets."""
    key: str


@dataclass(frozen=True, slots=True)
class NearestCluster:
    """The cluster that a text would join. It is None, with the label "Other", if the text resembles none."""

    cluster: int | None
    label: str
    score: float
    poor: bool


@dataclass(frozen=True, slots=True)
class MapPoint:
    id: str
    source: str
    title: str | None
    opening: str
    """How its text begins."""
    cluster: int | None
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Island:
    cluster: int | None
    size: int
    label: str
    x: float
    y: float
    radius: float
    clearing: float
    """The radius of the middle that is free of dots, for the label."""
    key: str


@dataclass(frozen=True, slots=True)
class ClusterMap:
    """x runs from 0 to 1 and y from 0 to `height`. Dots of `dot_radius` do not overlap."""

    points: list[MapPoint]
    islands: list[Island]
    dot_radius: float
    height: float
