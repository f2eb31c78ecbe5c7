"""Numbers and versions as people write them: `12,500` is `12500`, `7,45` is `7.45`, and `v3.1` is `3.1`."""

import re

GROUP_SPACES = "\u00a0\u2009\u202f"
"""The spaces that typesetters put between groups of digits. An ordinary space parts two numbers."""

_GROUPED = r"""[1-9]\d{{0,2}} (?:
      (?: (?:,\d\d)+ ,\d{{3}} | (?:,\d{{3}})+ ) (?:\.\d+)?    # 1,250,000.5 and the Indian 12,50,000
    | (?:{gap}\d{{3}})+ (?:[.,]\d+)?                          # 12'500, or with a narrow space
    | (?:\.\d{{3}})+ ,\d+                                     # 12.500,75
)"""
_DECIMAL = r"\d{{1,3}},\d+ | \d+,\d\d?"

NUMBER = rf"(?=\d+(?:[,.]|{{gap}})\d) (?<!\d[,.]) (?: {_GROUPED} | {_DECIMAL} ) (?![,.]?\d)"
"""The verbose pattern of a number that has more in it than digits and full stops. A list such as `1,2,3` is none."""

_ENGLISH_GROUPS = re.compile(r"[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}(?!\d)")
_VERSION = re.compile(r"v\d+\.\d")


def plain_number(word: str) -> str:
    """The number with no grouping and with a decimal point, or the version with no `v`. Other words stay."""
    if word[0] == "v":
        return word[1:] if _VERSION.match(word) else word
    if not word[0].isdigit():
        return word
    if "," not in word or _ENGLISH_GROUPS.match(word):
        return word.replace(",", "").replace("'", "")
    return word.replace(".", "").replace("'", "").replace(",", ".")
