"""Aliases: what a text is found by besides its words, which are cut at every underscore, full stop and hyphen.

`max_wal_size` is three words, and its alias is the whole name. `loadInvoiceTotals` is one word, and its aliases are its
three parts. `bat-` and `tery` on two lines are two words, with the alias `battery`.
"""

import re
from functools import cache

import regex

from docindex.analysis.scripts import UNSPACED

Alias = tuple[int, int, str]
"""A start, an end, and the alias as it is written, but without any break of the line."""

_LINE_BREAK = r"[-\u2010\u00ad]\r?\n[ \t]*+"
_RUN = rf"{{letter}}++(?:(?:__?|\.|(?<!\d){_LINE_BREAK}(?!\d)){{letter}}++)*+"
_ASCII_RUN = re.compile(_RUN.format(letter="[A-Za-z0-9]"))
_BROKEN = re.compile(_LINE_BREAK)
_DOT = re.compile(r"\.(?!(?<=\d.)\d)")
"""A full stop between digits is inside a word."""
_HUMP = re.compile(r"(?=[A-Z\d])(?:(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d+\.\d))")
_HUMP_SIGN = re.compile(r"[A-Z.](?:(?<=[a-z][A-Z])|(?<=[A-Z0-9][A-Z])[a-z]|(?<=\d\.)\d)")
_VERSION = re.compile(r"\.(?<=\d.)\d")
_WORD = re.compile(r"(?:[^\s_.\u2010-]+|(?<=\d)\.(?=\d))+")


def aliases(text: str) -> list[Alias]:
    found = []
    for run in _runs(text).finditer(text):
        if not (run[0].isalpha() and run[0][1:].islower()):
            at = run.start()
            found += [(at + start, at + end, alias) for start, end, alias in _aliases_of_run(run[0])]
    return found


def aliases_of_each(texts: list[str]) -> list[str]:
    """The aliases of many texts, without their places. An empty one follows those of each text."""
    found = []
    for text in texts:
        for run in _runs(text).findall(text):
            for alias in _aliases_of_run(run):
                found.append(alias[2])
        found.append("")
    return found


def names(text: str) -> list[str]:
    """The names of several words, each as a whole."""
    return [run for run in _runs(text).findall(text) if is_name(run) and "\n" not in run]


def joined(name: str) -> str | None:
    """`Vue.js` is also written `vuejs`, and `U.S.A` is `USA`."""
    return None if "_" in name else _DOT.sub("", name)


def is_name(term: str) -> bool:
    """Whether this is a whole name of several words. Such a term is not stemmed, and is only ever an alias."""
    return "_" in term or ("." in term and _DOT.search(term) is not None)


def _runs(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    """Finds each word, together with those that are joined to it."""
    return _ASCII_RUN if text.isascii() else _any_run()


def _aliases_of_run(run: str) -> list[Alias]:
    if "\n" in run:
        found = [(0, len(run), _BROKEN.sub("", run))]
    elif "." in run and len(members := _DOT.split(run)) > 1:
        found = _dotted(run, members)
    else:
        found = [(0, len(run), run)] if "_" in run else []
    is_one_case = run.islower() or run.isupper()
    return found + _parts(run) if (_VERSION if is_one_case else _HUMP_SIGN).search(run) else found


def _dotted(name: str, members: list[str]) -> list[Alias]:
    """`self.max_size` has `max_size` in it, and `os.path.join` has `path.join`."""
    found = [(0, len(name), name)]
    start = previous = 0
    for member in members:
        end = start + len(member)
        if start and len(members) > 2:
            found.append((previous, end, name[previous:end]))
        if "_" in member:
            found.append((start, end, member))
        previous, start = start, end + 1
    return found if "_" in name else [*found, (0, len(name), "".join(members))]


def _parts(run: str) -> list[Alias]:
    """The parts of `camelCase`, `HTTPServer` and `python3.11`."""
    found = []
    for word in _WORD.finditer(run):
        if len(parts := _HUMP.split(word[0])) > 1:
            start = word.start()
            for part in parts:
                found.append((start, (start := start + len(part)), part))
    return found


@cache
def _any_run() -> regex.Pattern[str]:
    return regex.compile(_RUN.format(letter=rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"), regex.V1)
