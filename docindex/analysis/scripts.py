"""The parts of analysis that depend on the writing system."""

import re
import unicodedata
from operator import add

import regex

from docindex.analysis.numbers import GROUP_SPACES

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ]&&[\p{L}\p{M}\p{Nl}]]"
"""A letter of a script in which spaces do not mark out words (in Korean, they leave particles attached)."""

EMOJI = r"\p{Regional_Indicator}{2} | [\p{Emoji}&&\p{So}&&\p{NFKC_QC=Y}&&[^\x00-\u22ff]]"
"""A flag or one picture. Skin tones are left out, and so are signs such as © and the arrows."""

INVISIBLE = r"[\p{Default_Ignorable_Code_Point}--\u200b]"
"""Joiners, soft hyphens, marks of direction and variation selectors. The zero-width space does part words."""

FIRST_CJK = "\u3000"
"""A pair of characters from here on has no marks to fold."""

_UNSPACED_RUN = regex.compile(rf"(?V1)({UNSPACED}+)")
_FIRST_UNSPACED = "\u0e00"
_INVISIBLE = regex.compile(rf"(?V1){INVISIBLE}+")
_GROUP_SPACE = re.compile(rf"[{GROUP_SPACES}](?<=\d.)(?=\d{{3}})")
_OPTIONAL_MARKS = regex.compile(
    r"""(?V1x) (?=\p{Mn}|\u0640) (?:
        (?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}\p{Syriac}\u0640]) \p{Mn}+    # accents and vowel points
      | (?<=е) \u0308 | (?<=[\p{Cyrillic}--[гк]]\u0308?) [\u0300\u0301]          # ё and stress; й and ѓ are letters
      | \p{ccc=Nukta}
      | \u0640                                                                   # stretches an Arabic word
    )"""
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_VARIANTS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
    | {"ٱ": "ا", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ە": "ه", "ہ": "ه", "ँ": "ं"}
)
"""Letters that people write for each other, and that Unicode does not decompose."""


def fold_case(text: str) -> str:
    """One spelling for every width, ligature, letter case and apostrophe."""
    if text.isascii():
        return text.lower()
    # NFKC would join "tm" to the name before it, and make a decimal comma of the comma that ends a Chinese clause.
    visible = _GROUP_SPACE.sub("'", _INVISIBLE.sub("", text)).replace("™", " ").replace("，", " ")
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).replace("’", "'")


def fold_marks(text: str) -> str:
    """The text without the marks that writers may leave out, and with one form of each digit and variant letter.

    The vowel signs of Indic scripts and of Thai, and the voicing marks of kana, are spelling, and stay.
    """
    if text.isascii():
        return text
    bare = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", text))) or text
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), bare).translate(_VARIANTS)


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
