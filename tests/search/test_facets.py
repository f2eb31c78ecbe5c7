import random

import pytest

from docindex import Document, InputError

MIXED = [4, "4", 4.0, "4.0", "04", 1, 0, True, "true", "True", False, 2024, "2024", "2024-03", "2024-03-05", "x" * 300]
MIXED += [
    "2024-03-05T10:00:00Z",
    "2024-03-05T12:00:00+02:00",
    "2024-03-05 10:00:00Z",
    "2024-11-30",
    "2025-01-01",
    "tea",
]


def counts(index, name, **filters):
    return [(one.value, one.count) for one in index.count(facets=name, **filters).facets[name]]


def test_each_count_is_what_its_filter_keeps(index):
    rng = random.Random(0)
    pools = [MIXED, *(rng.sample(MIXED, rng.randint(2, 6)) for _ in range(40))]
    for n in range(30):
        fields = {f"f{at}": rng.sample(pool, rng.randint(1, 2)) for at, pool in enumerate(pools)}
        index.add(Document(str(n), "tea", fields=fields | {"half": n % 2}))
    for name in (f"f{at}" for at in range(len(pools))):
        for where in [], ["half=1"]:
            found = [
                (str(value).lower() if type(value) is bool else str(value), n)
                for value, n in counts(index, name, where=where)
            ]
            assert found == [(text, index.count(where=[*where, f"{name}={text}"]).total) for text, _ in found]
            assert len(dict(found)) == len(found)
            listed = index.count(where=where, any_of=[f"{name}={text}" for text, _ in found])
            assert listed.total == index.count(where=where).total


def test_dates_are_counted_by_period(index):
    days = [2024, "2024-03", ["2024-03-05", "2024-03-10T23:00-05:00"], "2024-11-30", "2023-12-31", "unknown"]
    index.add(Document(str(n), "tea", fields={"day": day}) for n, day in enumerate(days))
    assert counts(index, "day:year") == [("2023", 1), ("2024", 4)]
    assert counts(index, "day:quarter") == [("2023-Q4", 1), ("2024-Q1", 2), ("2024-Q4", 1)]
    assert counts(index, "day:month") == [("2023-12", 1), ("2024-03", 2), ("2024-11", 1)]
    assert counts(index, "day:week") == [("2023-12-25", 1), ("2024-03-04", 1), ("2024-11-25", 1)]
    for period in "year", "month", "day":
        found = counts(index, f"day:{period}")
        assert found == [(value, index.count(where=f"day={value}").total) for value, _ in found]


def test_a_bad_period_is_an_error_that_names_the_cause(index):
    assert counts(index, "day:month") == []
    index.add(Document("a", "tea", fields={"day": ["2026-01-01", "3 May 2026"], "place": "shop"}))
    for name, message in [
        ("day:decade", "Choose from day, week"),
        ("month", "--facet date:month"),
        ("date:month", 'field "date"'),
        ("day:month", "3 May 2026.*--date"),
        ("place:year", "shop.*not an ISO date"),
    ]:
        with pytest.raises(InputError, match=message):
            counts(index, name)
