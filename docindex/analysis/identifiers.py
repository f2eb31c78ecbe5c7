"""Aliases: what a text is found by besides its words, which are cut at every underscore, full stop and hyphen.

`max_wal_size` is three words, and its alias is the whole name. `loadInvoiceTotals` is one word, and its aliases are its
three parts. `bat-` and `tery` on two lines are two words, with the alias `battery`.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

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
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d+\.\d)")
_HUMP_SIGN = re.compile(r"[a-z][A-Z]|[A-Z0-9][A-Z][a-z]|\d\.\d")
_WORD = re.compile(r"(?:[^\s_.\u2010-]+|(?<=\d)\.(?=\d))+")


def aliases(text: str) -> list[Alias]:
    found = []
    for run in _runs(text).finditer(text):
        if not (run[0].isalpha() and run[0][1:].islower()):
            at = run.start()
            found += [(at + start, at + end, alias) for start, end, alias in _aliases_of_run(run[0])]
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


def _aliases_of_run(run: str) -> Iterator[Alias]:
    if "\n" in run:
        yield 0, len(run), _BROKEN.sub("", run)
    elif "." in run and (dots := [dot.start() for dot in _DOT.finditer(run)]):
        yield from _dotted(run, dots)
    elif "_" in run:
        yield 0, len(run), run
    if _HUMP_SIGN.search(run):
        yield from _parts(run)


def _dotted(name: str, dots: list[int]) -> Iterator[Alias]:
    """`self.max_size` has `max_size` in it, and `os.path.join` has `path.join`."""
    yield 0, len(name), name
    members = [(before + 1, after) for before, after in pairwise([-1, *dots, len(name)])]
    if len(dots) > 1:
        yield from ((start, end, name[start:end]) for (start, _), (_, end) in pairwise(members))
    if word := joined(name):
        yield 0, len(name), word
    else:
        yield from ((start, end, name[start:end]) for start, end in members if "_" in name[start:end])


def _parts(run: str) -> Iterator[Alias]:
    """The parts of `camelCase`, `HTTPServer` and `python3.11`."""
    for word in _WORD.finditer(run):
        if len(parts := _HUMP.split(word[0])) > 1:
            start = word.start()
            for part in parts:
                yield start, (start := start + len(part)), part


@cache
def _any_run() -> regex.Pattern[str]:
    return regex.compile(_RUN.format(letter=rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"), regex.V1)
