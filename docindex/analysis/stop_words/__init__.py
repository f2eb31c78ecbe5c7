"""The function words of each language."""

from functools import cache
from pathlib import Path

from docindex.analysis import english

_OLDER_STEMMERS = {"porter": "english", "dutch_porter": "dutch"}


@cache
def stop_words_of(language: str) -> frozenset[str]:
    """Snowball's list, or no words if it has none: the lists found elsewhere hold words such as "work" and "life"."""
    language = _OLDER_STEMMERS.get(language, language)
    path = Path(__file__).with_name(f"{language}.txt")
    if language == "english":
        return english.STOP_WORDS
    return frozenset(path.read_text("utf-8").split() if path.exists() else ())
