"""How clusters are laid out for a person."""

import sys
from collections.abc import Iterator

from docindex.cli.hits import INDENT
from docindex.cli.output import ListOutput, as_rows, table
from docindex.cli.terminal import notice, styled
from docindex.clusters.results import Clustering, Clusters
from docindex.phrasing import plural


def show_clusters(clusters: Clusters, output: ListOutput) -> None:
    is_split = clusters[0].by is not None
    value = as_rows(clusters, without=[] if is_split else ["by"])
    if is_split:
        rows = [
            {"cluster": one.cluster, "label": one.label, **row} for one in clusters for row in as_rows(one.by or ())
        ]
    else:
        rows = [row | {"terms": ", ".join(term.term for term in row["terms"])} for row in value]
    output.show(rows, _cluster_lines(clusters), columns=("cluster", "label"), value=value)
    sys.stdout.flush()
    for note in _notes(clusters.clustering):
        notice(note)


def _cluster_lines(clusters: Clusters) -> Iterator[str]:
    width = max(len(f"{one.size:,}") for one in clusters)
    for one in clusters:
        size = plural(one.size, "document").rjust(width + len(" documents") - (one.size == 1))
        yield f"{one.cluster:2}  {size}  {styled(one.label, bold=True)}"
        if one.terms:
            yield INDENT + styled(", ".join(term.term for term in one.terms), dim=True)
        shares = [("(none)" if s.value is None else str(s.value), s.count, f"{s.share:.0%}") for s in one.by or ()]
        yield from (INDENT + line for line in table(shares))


def _notes(run: Clustering) -> Iterator[str]:
    if run.added:
        advice = " Run `docindex cluster fit` again to find new themes." * (4 * run.poor > run.added)
        yield f"{plural(run.added, 'document')} came since the fit, of which {run.poor:,} fit poorly.{advice}"
    if run.unassigned:
        yield f"In no cluster, for want of a term in common with one: {plural(run.unassigned, 'document')}."
    if not run.open:
        yield f'New documents no longer join, because "{run.clustering}" was refitted or dropped. Fit this one again.'


def filters_of(run: Clustering) -> str:
    within = [] if run.cluster is None else [f"cluster {run.cluster} of {run.clustering}"]
    return ", ".join([*run.where, *(f"source {source}" for source in run.source), *within])
