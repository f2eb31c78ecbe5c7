"""What a person can filter by: the fields of some documents, and the values that a comparison only just misses."""

from docindex.engine.caches import per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.results import Field
from docindex.search.facets import describe_fields, field_values
from docindex.search.filters import eligible
from docindex.search.request import Filters
from docindex.search.where import parse_where


@per_commit_bounded(size_of=lambda fields: 200 * len(fields))
def fields_passing(snapshot: Snapshot, filters: Filters) -> list[Field]:
    return describe_fields(snapshot, eligible(snapshot, filters))


def in_other_case(snapshot: Snapshot, text: str, filters: Filters) -> list[str]:
    """For `field=value`, the passing documents' values of that field that differ from it only in letter case."""
    comparison = parse_where(text)
    if comparison.operator != "=" or comparison.negated:
        return []
    values = field_values(snapshot, comparison.field).among(eligible(snapshot, filters)).values
    wanted = comparison.value.casefold()
    return [one for one in values if isinstance(one, str) and one != comparison.value and one.casefold() == wanted]
