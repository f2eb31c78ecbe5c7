"""What a page's URL says."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import ConfigDict, Field

from docindex.clusters.results import Cluster
from docindex.index import Reader
from docindex.results import Hit, StoredDocument
from docindex.search.request import QueryRank
from docindex.web.parameters import Filtered, InClustering, Natural
from docindex.web.responses import url

Page = Annotated[Natural, Field(ge=1)]


class PageState(InClustering):
    """Pages ignore unknown parameters, which links pick up in mail and chat. A page shows the filters it applied."""

    model_config = ConfigDict(extra="ignore")

    def clusters(self, reader: Reader) -> dict[int, Cluster]:
        """The clusters of `clustering`, which is set to the oldest if the URL names none and there is no default."""
        names = [run.name for run in reader.cluster_runs()]
        if self.clustering not in names and "clustering" not in self.model_fields_set:
            if not names:
                return {}
            self.clustering = names[0]
        return {one.cluster: one for one in reader.cluster_list(name=self.clustering) if one.cluster is not None}

    def themes_of(self, reader: Reader, documents: Sequence[Hit | StoredDocument]) -> list[Cluster | None]:
        if not (clusters := self.clusters(reader)):
            return [None] * len(documents)
        numbers = reader.cluster_of([(each.source, each.id) for each in documents], self.clustering)
        return [None if number is None else clusters[number] for number in numbers]


class SearchState(PageState, Filtered):
    q: str = ""
    rank: QueryRank | None = None
    page: Page = 1

    def labelled(self, reader: Reader, clusters: dict[int, Cluster], shown: Iterable[int | None]) -> dict[int, Cluster]:
        """The clusters that the page shows, labelled in the words of the documents that pass the filters."""
        numbers = [number for number in {*shown, self.cluster} if number in clusters]
        if not (numbers and (self.where or self.any or self.source)):
            return {number: clusters[number] for number in numbers}
        labels = reader.cluster_labels(
            numbers, name=self.clustering, where=self.where, any_of=self.any or None, source=self.source
        )
        return {number: replace(clusters[number], label=labels[number]) for number in numbers}

    def url(self, **changes: object) -> str:
        """The URL of this search with some parameters changed. It leads to the first page unless `page` is one."""
        kept = {name: getattr(self, name) for name in ("q", "rank", "source", "cluster", "where", "any", "clustering")}
        return url("/", **kept | changes)
