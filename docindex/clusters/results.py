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
    """The cluster's part of all clustered documents that have this value."""


@dataclass(slots=True)
class Cluster:
    cluster: int
    size: int
    label: str
    terms: list[WeightedTerm]
    added: int = 0
    """Members that came since the fit."""
    poor: int = 0
    """Those of them that are much further from the centroid than the fitted documents were."""
    by: list[ClusterShare] | None = None


@dataclass(frozen=True, slots=True)
class Clustering:
    name: str
    clusters: int
    documents: int
    """How many are in a cluster now."""
    unassigned: int
    """Documents that match the filters but share no term with any cluster."""
    added: int
    """Documents that came since the fit."""
    poor: int
    """Those of them that fit their cluster poorly, or none at all."""
    fitted_at: str
    open: bool
    """Whether new documents join. They do not once the clustering that `cluster` refers to has been replaced."""
    k: int | str
    seed: int
    ngrams: int
    min_df: int | float | None
    max_df: int | float
    where: list[str]
    source: list[str]
    cluster: int | None = None
    clustering: str | None = None
    any_of: list[str] | None = None
    ignore: list[str] | None = None
    """The words that were left out of the fit and the labels on request."""


class Clusters(list[Cluster]):
    """The clusters of one clustering, in order of their size when they were fitted."""

    clustering: Clustering
    unplaced_labels: Sequence[str] = ()
    """After a refit: labels given by `cluster_rename` for which no new cluster clearly continues the old one."""


@dataclass(slots=True)
class Member:
    id: str
    source: str
    cluster: int | None
    """None if the document shares no term with any."""
    label: str | None
    score: float
    """The cosine between the document and its cluster's centroid."""
    title: str | None
    link: str | None
    fields: Fields
    text: str | None = None


@dataclass(slots=True)
class ClusterDetails:
    cluster: int
    size: int
    label: str
    terms: list[WeightedTerm]
    documents: list[Hit]
    """The most typical first, with the cluster's terms marked in their snippets."""


@dataclass(frozen=True, slots=True)
class NearestCluster:
    """A text's nearest cluster. Cluster and label are None if it shares no term with any."""

    cluster: int | None
    label: str | None
    score: float
    poor: bool


@dataclass(frozen=True, slots=True)
class MapPoint:
    id: str
    source: str
    title: str | None
    opening: str
    """How its text begins."""
    cluster: int
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Island:
    cluster: int
    size: int
    label: str
    x: float
    y: float
    radius: float
    clearing: float
    """The radius of the middle that is free of dots, for the label."""


@dataclass(frozen=True, slots=True)
class ClusterMap:
    """x runs from 0 to 1 and y from 0 to `height`. Dots of `dot_radius` do not overlap."""

    points: list[MapPoint]
    islands: list[Island]
    dot_radius: float
    height: float
