"""A number as one of Excel's number formats shows it. Dates, fractions and exponents are not among them."""

import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

BUILT_IN = {
    "1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "37": "#,##0;(#,##0)",
    "38": "#,##0;(#,##0)", "39": "#,##0.00;(#,##0.00)", "40": "#,##0.00;(#,##0.00)",
}  # fmt: skip
"""By id, the formats that a workbook uses without spelling them out."""

_LONGEST_CODE = 255
"""Excel's own limit."""
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt}
_DIGITS = "0", "#", "?"
_UNSUPPORTED = frozenset("dmyhse/")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(number: float) -> str:
    return str(int(number)) if abs(number) < 1e18 and number == int(number) else f"{number:.15g}"


class _Section:
    """The part of a format, between semicolons, for some of the numbers."""

    def __init__(self, tokens: list[str]) -> None:
        self.condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        self.is_for_negatives = bool(
            self.condition and self.condition[1] in ("<", "<=") and float(self.condition[2]) <= 0
        )
        places = [at for at, token in enumerate(tokens) if token in _DIGITS]
        point = tokens.index(".") if places and "." in tokens else len(tokens)
        commas = [at for at, token in enumerate(tokens) if token == "," and places and at > places[0]]
        self._texts = ["" if at in commas or token in _DIGITS else _literal(token) for at, token in enumerate(tokens)]
        self._whole, self._decimals = [at for at in places if at < point], [at for at in places if at > point]
        self._general = [at for at, token in enumerate(tokens) if token.lower() == "general"]
        self._point, self._is_grouped = point, bool(self._whole) and any(at < self._whole[-1] for at in commas)
        self._power = 2 * tokens.count("%") - 3 * sum(at > max(self._whole, default=0) for at in commas)
        self._fewest_whole = len("".join(tokens[at] for at in self._whole).lstrip("#?"))
        self._fewest_decimals = len("".join(tokens[at] for at in self._decimals).rstrip("#?"))
        self._unit = Decimal(1).scaleb(-len(self._decimals))
        self._is_split = any(self._texts[self._whole[0] : self._whole[-1]]) if self._whole else False
        is_amount = self._decimals or self._is_grouped or self._power
        self.is_code = not is_amount and (self._fewest_whole > 1 or self._is_split)

    def holds_for(self, number: float) -> bool:
        one = self.condition
        return not one or bool(_COMPARISONS.get(one[1], operator.eq)(number, float(one[2])))

    def show(self, size: float, sign: str) -> str:
        rounded = _ROUNDING.quantize(Decimal(f"{size:.15g}").scaleb(self._power), self._unit)
        whole, _, decimals = f"{rounded:f}".partition(".")
        texts = self._texts.copy()
        self._place_whole(whole.lstrip("0").zfill(self._fewest_whole), texts)
        for at, digit in zip(self._decimals, decimals.rstrip("0").ljust(self._fewest_decimals, "0"), strict=False):
            texts[at] = digit
        for at in self._general:
            texts[at] = general(size)
        return (sign if rounded or self._general else "") + "".join(texts).strip()

    def _place_whole(self, digits: str, texts: list[str]) -> None:
        """The first place takes the digits that the others have no room for."""
        if self._is_split:
            for at in self._whole[:0:-1]:
                texts[at], digits = digits[-1:], digits[:-1]
        elif self._is_grouped and digits:
            digits = f"{int(digits):0{len(digits) + (len(digits) - 1) // 3},}"
        if self._whole or self._decimals:
            at = self._whole[0] if self._whole else self._point
            texts[at] = digits + texts[at]


def _literal(token: str) -> str:
    """What a token prints as it stands. In brackets are a colour, a condition, or a currency with its locale."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":  # The last two only make room.
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]


class NumberFormat:
    def __init__(self, sections: list[list[str]]) -> None:
        self._sections = [_Section(tokens) for tokens in sections]
        self._has_conditions = any(section.condition for section in self._sections)
        self.is_code = self._sections[0].is_code
        """Whether it is for codes and not amounts, as `00000` and `000-00-0000` are."""

    def show(self, number: float) -> str:
        if not math.isfinite(number):
            return general(number)
        sections, sign = self._sections, "-" if number < 0 else ""
        if self._has_conditions:
            section = next((one for one in sections if one.holds_for(number)), None)
            has_own_sign = section and section.is_for_negatives
            return section.show(abs(number), "" if has_own_sign else sign) if section else general(number)
        place = 1 if number < 0 else 2 if number == 0 else 0
        return (
            sections[place].show(abs(number), "") if 0 < place < len(sections) else sections[0].show(abs(number), sign)
        )


@lru_cache(1024)
def number_format(code: str) -> NumberFormat | None:
    """None for the general format, and for one that is not supported."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        sections.append([]) if token == ";" else sections[-1].append(token)
    sections = [tokens for tokens in sections[:3] if "@" not in tokens]  # The last may be for text.
    is_supported = all(token.lower() not in _UNSUPPORTED for tokens in sections for token in tokens)
    return NumberFormat(sections) if sections and is_supported and code.lower() not in ("", "general") else None
