"""`--where`: which documents satisfy a comparison, given a field's values."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import numpy as np

from docindex.arrays import Mask
from docindex.errors import InputError, Step
from docindex.fields import SPELT_DATE, Value, shorten, values_of
from docindex.segments.postings import Postings

_COMPARISON = re.compile(r"([^<>=]*?)(!=|<>|<=|>=|==?|<|>)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:(\d{1,400})|(?:\d+\.\d*|\.\d+|\d+)(?:[eE][+-]?\d+)?)", re.ASCII)
_PERIOD = re.compile(r"\d{4}(?:-\d\d){0,2}", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:|$)|$)", re.ASCII)
_TRUTHS = {"true": True, "false": False}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class FieldValues(NamedTuple):
    """A field's distinct values, and in the same order the documents that have each."""

    values: list[Value]
    postings: Postings

    @classmethod
    def of(cls, postings: Postings) -> Self:
        """From the postings of all of one field's terms."""
        return cls(values_of(postings.terms), postings)

    def among(self, chosen: Mask) -> Self:
        """Only the marked documents, and their values."""
        return self.of(self.postings.where(chosen.take(self.postings.documents)))


@dataclass(frozen=True, slots=True)
class Comparison:
    field: str
    operator: str
    value: str
    negated: bool = False
    """For `!=`, which keeps the documents that `=` does not, those without the field among them."""

    def check(self, values: Sequence[Value]) -> None:
        """Refuse to compare with a field that has these values, if the answer would look right and not be."""
        self._refuse_spelt_dates(values)
        if self.operator != "=" and not (
            self._is_period() or moment_of(self.value) or number_of(self.value) is not None
        ):
            self._refuse_text_bound(values)

    def documents(self, field: FieldValues, count: int) -> Mask:
        """Which of so many documents satisfy it."""
        mask = np.full(count, self.negated)
        satisfied = self._matches(field.values).repeat(field.postings.document_frequencies)
        mask[field.postings.documents[satisfied]] = not self.negated
        return mask

    def _matches(self, values: Sequence[Value]) -> Mask:
        """Whether each value, taken alone, satisfies the operator."""
        on_number, on_text = self._number_test(), self._text_test()
        if self.operator == "=" and _is_code(self.value) and self.value in values:
            return np.array([value == self.value for value in values], np.bool_)
        truth = _TRUTHS.get(self.value.lower()) if self.operator == "=" else None
        verdicts = [
            on_text(value) if isinstance(value, str) else value is truth if type(value) is bool else on_number(value)
            for value in values
        ]
        return np.array(verdicts, np.bool_)

    def _is_period(self) -> bool:
        return bool(_PERIOD.fullmatch(self.value) and moment_of((self.value + "-01-01")[:10]))

    def _number_test(self) -> Callable[[float], bool]:
        compare, number = _OPERATORS[self.operator], number_of(self.value)
        return (lambda _: False) if number is None else (lambda value: compare(value, number))

    def _text_test(self) -> Callable[[str], bool]:
        compare, target = _OPERATORS[self.operator], self.value
        if self._is_period():
            # A year, month or day stands for all of it, by the calendar that the value was written in.
            otherwise, length = self._undated_test(), len(target)
            return lambda value: compare(value[:length], target) if _DATE.match(value) else otherwise(value)
        if moment := moment_of(target):
            return lambda value: (other := moment_of(value)) is not None and compare(other, moment)
        if self.operator == "=" or number_of(target) is not None:
            return self._undated_test()
        return lambda value: compare(value, target)

    def _undated_test(self) -> Callable[[str], bool]:
        """Text equals only the same text, so 007 is not 7; but a number kept as text is ordered as a number."""
        if self.operator == "=":
            return {self.value, shorten(self.value)}.__contains__  # A facet gives a long value already shortened.
        on_number = self._number_test()
        return lambda value: (number := number_of(value)) is not None and on_number(number)

    def _refuse_spelt_dates(self, values: Sequence[Value]) -> None:
        """Dates that were added without `--date` would be passed over, or put in the order of their spelling."""
        is_iso = _DATE.match(self.value)
        if is_iso or (self.operator != "=" and (_PERIOD.fullmatch(self.value) or SPELT_DATE.match(self.value))):
            refuse_spelt_dates(self.field, values)
            if is_iso and values and not any(isinstance(value, str) for value in values):
                raise not_a_date(self.field, values[0])

    def _refuse_text_bound(self, values: Sequence[Value]) -> None:
        """Ordering numbers or dates against other text would give an answer that looks right and is not."""
        if values and all(not isinstance(value, str) or _DATE.match(value) for value in values):
            raise InputError(
                f'"{self.value}" cannot be compared with the values of {self.field}, such as {values[0]}. '
                "Write a number like 1234.5 or a date like 2026-01-31."
            )


def parse_where(text: str) -> Comparison:
    """Read `field=value`, or the same with !=, <, <=, > or >=. Quotes around the name or the value are dropped."""
    match = _COMPARISON.fullmatch(text)
    if not match or not match[1].strip():
        cause = f'"{text}" is not a comparison. Write field=value, or use !=, <, <=, > or >=.'
        raise InputError(cause, Step.QUOTE_COMPARISON)
    field, sign, value = _unquoted(match[1]), match[2], _unquoted(match[3])
    if sign == "=" and match[3].startswith(("<", ">")):
        raise InputError(f'"{text}" is ambiguous. Write {match[3][0]}= to compare, or put the value in quotes.')
    if not value and sign in ("<", "<=", ">", ">="):
        raise InputError(f'"{text}" has nothing to compare with. Put a value after {sign}.')
    return Comparison(field, sign if sign in _OPERATORS else "=", value, negated=sign in ("!=", "<>"))


def equal_values(values: Sequence[Value]) -> list[tuple[int, ...]]:
    """For each value, the indices of all that `field=value` matches: 4 matches "4" too, and 2024 that year's dates."""
    having = defaultdict[Hashable, list[int]](list)
    for index, value in enumerate(values):
        for key in _answers_to(value):
            having[key].append(index)
    return [tuple(sorted({at for key in _asks_for(value) for at in having.get(key, ())})) for value in values]


def any_are_equal(values: Sequence[Value]) -> bool:
    """Whether `field=value` matches more than that value, for any of these distinct values."""
    kinds = set(map(type, values))
    if len(kinds) == 1 and not (str in kinds and any(map(_DATE.match, map(str, values)))):
        return False
    return any(len(group) > 1 for group in equal_values(values))


def _answers_to(value: Value) -> Iterator[Hashable]:
    yield type(value) is bool, value
    if isinstance(value, str) and _DATE.match(value):
        yield from {(False, value[:length]) for length in (4, 7, 10) if length < len(value)}
        yield moment_of(value)


def _asks_for(value: Value) -> Iterator[Hashable]:
    text = str(value).lower() if type(value) is bool else str(value)
    yield from [(False, text), (False, None if _is_code(text) else number_of(text)), (True, _TRUTHS.get(text.lower()))]
    if not _PERIOD.fullmatch(text) and (moment := moment_of(text)):
        yield moment


def _is_code(text: str) -> bool:
    """Whether it is spelt unlike the number it looks like, as 00501 and 1.10 are. A field that has it means it so."""
    return (number := number_of(text)) is not None and str(number) != text


def spelt_dates(values: Sequence[Value]) -> Iterator[str]:
    return (value for value in values if isinstance(value, str) and SPELT_DATE.match(value))


def refuse_spelt_dates(field: str, values: Sequence[Value]) -> None:
    """Front matter has many authors, and one's odd date must not stop all comparisons, as long as others are dates."""
    if (odd := next(spelt_dates(values), None)) and not (
        field.casefold().startswith("meta.") and any(_DATE.match(str(value)) for value in values)
    ):
        raise not_a_date(field, odd)


def not_a_date(field: str, value: Value) -> InputError:
    return InputError(f'"{value}" in {field} is not an ISO date, so it cannot be compared.', Step.ADD_AS_DATES, field)


def _unquoted(text: str) -> str:
    text = text.strip().encode(errors="replace").decode()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def number_of(text: str) -> float | None:
    """Whole numbers stay exact, however large."""
    match = _NUMBER.fullmatch(text)
    return None if not match else int(text) if match[1] else float(text)


def moment_of(text: str) -> datetime | None:
    """An ISO date or time. One without an offset is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text) if _DATE.match(text) else None
    except ValueError:
        return None
    return moment.replace(tzinfo=UTC) if moment and moment.tzinfo is None else moment
