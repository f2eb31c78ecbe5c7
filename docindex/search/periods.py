"""The days, weeks, months, quarters and years that a field's dates are counted by."""

from collections.abc import Callable
from datetime import date, timedelta

from docindex.fields import Value

PERIODS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "day": (lambda day: day, str),
    "week": (lambda day: day - timedelta(day.weekday()), str),
    "month": (lambda day: day.replace(day=1), lambda first: str(first)[:7]),
    "quarter": (
        lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        lambda first: f"{first.year}-Q{first.month // 3 + 1}",
    ),
    "year": (lambda day: date(day.year, 1, 1), lambda first: str(first)[:4]),
}
"""For each, the first day of the period that a day is in, and the name of the period that starts then."""

_DIGITS_NEEDED = {"year": len("2026"), "quarter": len("2026-01"), "month": len("2026-01")}


def date_of(value: Value) -> date | None:
    """The day that an ISO date or time names in its own time zone, as for filters. None for any other value."""
    try:
        return date.fromisoformat(f"{value}-01"[:10]) if isinstance(value, str) and value[4:5] == "-" else None
    except ValueError:
        return None


def date_or_year(value: Value) -> date | None:
    """Like `date_of`, but four digits stand for the first day of that year."""
    text = str(value).removesuffix(".0")
    return date_of(f"{text}-01" if len(text) == 4 else value)


def period_of(value: Value, period: str) -> str | None:
    """The name of the period that a date lies in. None for any other value, and for a year if months are asked for."""
    day, (first_day, name) = date_or_year(value), PERIODS[period]
    return name(first_day(day)) if day and len(str(value)) >= _DIGITS_NEEDED.get(period, len("2026-01-31")) else None
