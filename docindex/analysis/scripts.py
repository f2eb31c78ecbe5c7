"""The parts of analysis that depend on the writing system."""

import unicodedata
from operator import add

import regex

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ]&&[\p{L}\p{M}\p{Nl}]]"
"""A letter of a script in which spaces do not mark out words (in Korean, they leave particles attached)."""

_UNSPACED_RUN = regex.compile(rf"(?V1)({UNSPACED}+)")
_FIRST_UNSPACED = "\u0e00"
_FIRST_CJK = "\u3000"
_INVISIBLE = regex.compile(r"[\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]+")
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def fold_case(text: str) -> str:
    """One spelling for every width, ligature, letter case and apostrophe."""
    if text.isascii():
        return text.lower()
    visible = _INVISIBLE.sub("", text).replace("™", " ")  # NFKC would join "tm" to the name before it.
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).replace("’", "'")


def fold_accents(text: str) -> str:
    """Latin letters without their accents. Marks in other scripts are spelling, and stay."""
    if text.isascii() or (len(text) <= 2 and min(text) >= _FIRST_CJK):
        return text
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_UNDECOMPOSED)


def is_unspaced(word: str) -> bool:
    return word >= _FIRST_UNSPACED and _UNSPACED_RUN.match(word) is not None


def split_at_unspaced(text: str) -> list[str]:
    """The text before the first unspaced run, then each run and the text after it."""
    return _UNSPACED_RUN.split(text)


def pairs_of(run: str) -> list[str]:
    """A word for each character, made of it and the next: 黒猫が gives 黒猫, 猫が and が."""
    return [*map(add, run, run[1:]), run[-1]]


def unspaced_share(text: str) -> float:
    """About how much of the text is in scripts without spaces, going by a thousand of its characters."""
    if text.isascii():
        return 0
    sample = text[:: len(text) // 1000 + 1]
    return sum(map(len, _UNSPACED_RUN.findall(sample))) / len(sample)
