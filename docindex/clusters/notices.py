"""What the reader of a list of clusters is told, in words that any front end can show."""

from collections.abc import Iterator, Sequence

from docindex.clusters.results import Clusters
from docindex.phrasing import plural
from docindex.search.request import Filters


def warnings_of(found: Clusters) -> Iterator[str]:
    run, strays = found.clustering, found.other.added if found.other else 0
    if run.added:
        other = f" Of those, {strays:,} {'is' if strays == 1 else 'are'} in Other." * bool(strays)
        split = ", or `docindex cluster split other` to add to these" * (2 * strays > run.poor)
        advice = f" Run `docindex cluster fit` again to find new themes{split}." * (4 * run.poor > run.added)
        yield f"{plural(run.added, 'document')} came since the fit, of which {run.poor:,} fit poorly.{other}{advice}"
    if not run.open:
        cause = f'"{run.clustering}" was refitted, corrected or dropped'
        yield f"New documents no longer join, because {cause}. Fit this one again."


def add_losses(found: Clusters, labels: Sequence[str], corrections: Sequence[str] = ()) -> Clusters:
    """The clusters, with the labels and the corrections that a change could not keep."""
    advice = "Give the label again with `docindex cluster rename`."
    unplaced = [f'No new cluster clearly continues "{label}". {advice}' for label in labels]
    found.unplaced_labels, found.warnings = list(labels), [*found.warnings, *unplaced, *corrections]
    return found


def shown_mean(mean: float | None) -> str:
    """Two decimals, or three digits of a number too small or too large for those."""
    if mean is None:
        return "none"
    return f"{mean:,.2f}" if mean == 0 or 0.1 <= abs(mean) < 1e12 else f"{mean:.3g}"


def shown_filters(filters: Filters) -> str:
    alternatives = [" or ".join(filters.any_of)] if filters.any_of else []
    within = [] if filters.cluster is None else [f"cluster {filters.cluster} of {filters.clustering}"]
    return ", ".join([*filters.where, *alternatives, *(f"source {source}" for source in filters.source), *within])
