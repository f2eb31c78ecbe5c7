"""What a model should read of a query, and when the query's exact words matter more than its meaning."""

import re

from docindex.documents import full_text
from docindex.engine.passages import read_passages
from docindex.engine.snapshot import Snapshot

_EXCLUSION = re.compile(
    r"""(?x) (?<![^\s(]) (?: - | NOT \b \s* ) (?:title:)?
    (?: ["“„] [^"“”„]* ["”“] | \( (?: [^()] | \( [^()]* \) )*+ \) | \w [^\s()]* )"""
)
_OPERATOR = re.compile(r"""(?<![^\s(])(?:\+?title:|\+|(?:AND|OR)(?![^\s(]))|["“”„*]""")
_IDENTIFIER = re.compile(r"[^\W_]_|_[^\W_]|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]|\w(?:::|->|\.|/)\w|\w\(\)|^--\w|^\d+$")
_WORD = re.compile(r"\w+")

_RUN = 3
_MOST_WORDS = 200


def without_operators(text: str) -> str:
    """The query without what it excludes, which a model would take for its topic, and without signs."""
    return " ".join(_OPERATOR.sub("", _EXCLUSION.sub(" ", text)).split())


def is_identifiers(text: str) -> bool:
    """Whether it has only such words as `max_wal_size`, `ORA-00942` and `os.path.join`."""
    return all(map(_IDENTIFIER.search, text.split()))


def is_quotation(snapshot: Snapshot, text: str, passages: list[int]) -> bool:
    """Whether a passage has a third of the query's runs of three words, as it has those of a pasted error message."""
    wanted = _runs(_WORD.findall(text.lower())[:_MOST_WORDS])
    if not wanted:
        return False
    texts = (full_text(row.title, passage.text).lower() for row, passage, _ in read_passages(snapshot, passages))
    return any(3 * len(wanted & _runs(_WORD.findall(text))) >= len(wanted) for text in texts)


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[first:] for first in range(_RUN)), strict=False))
