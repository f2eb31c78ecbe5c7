"""A list of clusters, with Other last, as text for a person and as rows for a program."""

import sys
from collections.abc import Iterator

from docindex.cli.hits import INDENT
from docindex.cli.output import ListOutput, Row, as_rows, table
from docindex.cli.terminal import notice, one_line, styled
from docindex.clusters.notices import shown_mean
from docindex.clusters.results import Cluster, Clusters, ClusterShare
from docindex.phrasing import plural


def show_clusters(clusters: Clusters, output: ListOutput, mean: str | None = None) -> None:
    """`mean` is the field of which the clusters have their means."""
    listed, unasked = clusters.with_other(), ["mean"] * (mean is None)
    is_split = any(one.by is not None for one in listed)
    value = as_rows(listed, without=unasked if is_split else [*unasked, "by"])
    rows: list[Row]
    if is_split:
        value = [row | {"by": as_rows(row["by"], without=unasked)} for row in value]
        rows = [
            {"cluster": one["cluster"], "label": one["label"], **by, "key": one["key"]}
            for one in value
            for by in one["by"]
        ]
    else:
        rows = [row | {"terms": ", ".join(term.term for term in row["terms"])} for row in value]
    if output.format == "ids":
        rows = [{"id": row["key"] if row["cluster"] is None else row["cluster"]} for row in rows]
    lines = _lines(listed, mean)
    output.show(rows, lines, columns=("cluster", "label"), value=value, if_none="No document passes the filters.")
    sys.stdout.flush()
    for warning in clusters.warnings:
        notice(warning)


def number_or_dash(cluster: int | None) -> str:
    return "-" if cluster is None else str(cluster)


def _lines(clusters: list[Cluster], mean: str | None) -> Iterator[str]:
    width = max((len(f"{one.size:,}") for one in clusters), default=0)
    for one in clusters:
        size = plural(one.size, "document").rjust(width + len(" documents") - (one.size == 1))
        average = "" if mean is None else f"  mean {one_line(mean)} {shown_mean(one.mean)}"
        yield f"{number_or_dash(one.cluster):>2}  {size}  {styled(one.label, bold=True)}{average}"
        if one.terms:
            yield INDENT + styled(", ".join(term.term for term in one.terms), dim=True)
        yield from (INDENT + line for line in table(map(_cells, one.by or ())))


def _cells(share: ClusterShare) -> tuple[object, ...]:
    mean = None if share.mean is None else shown_mean(share.mean)
    return "(none)" if share.value is None else str(share.value), share.count, f"{share.share:.0%}", mean
