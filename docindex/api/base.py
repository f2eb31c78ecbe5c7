"""What every area of the API shares."""

import operator
from typing import TypedDict

from docindex.engine.access import Access
from docindex.errors import InputError
from docindex.search.filters import Names


class FilterOptions(TypedDict, total=False):
    where: Names
    source: Names
    cluster: int | None
    clustering: str


class Area:
    _access: Access


def check_count(name: str, value: int) -> int:
    try:
        if operator.index(value) >= 0:
            return operator.index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number of 0 or more, not {value!r}.")


def check_jobs(jobs: int | None) -> int | None:
    if jobs is not None and not check_count("jobs", jobs):
        raise InputError("jobs must be 1 or more.")
    return jobs
