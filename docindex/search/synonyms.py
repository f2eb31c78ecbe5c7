"""Synonyms in Solr's format. They change a query's tokens, and nothing that is indexed.

`tv, television` makes each entry stand for all of them. `telly => tv, television` makes the left stand for the right.
"""

import re
from collections.abc import Iterable, Iterator
from operator import add
from typing import NamedTuple

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.errors import InputError
from docindex.search.lexer import Token, word_token
from docindex.search.query import All, AnyOf, Condition, Phrase, Synonym

MAX_CHARACTERS = 10_000_000
MAX_ENTRIES = 200
"""In one rule."""
MAX_ENTRY_LENGTH = 200
MAX_ADDED = 5_000
"""How many synonyms one query may gain."""

_PIECE = re.compile(r"\\(.)|(=>|,)|([^\\,=]+|.)", re.DOTALL)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

_Key = tuple[str, ...]
"""An entry's terms, in one of the index's languages, so that it is found in any of its forms."""


class _Rule(NamedTuple):
    written: list[str]
    meant: list[str]


class Synonyms:
    def __init__(self, rules: list[str], analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._meant: dict[_Key, list[str]] = {}
        for written, meant in (_parse(rule) for rule in rules if not _is_comment(rule)):
            for key in {key for entry in written for key in self._keys(entry) if key}:
                self._meant.setdefault(key, []).extend(meant)
        self._longest = max(map(len, self._meant), default=0)
        self._first_terms = {key[0] for key in self._meant}
        self.terms = {term for key in self._meant for term in key}
        """Those of the entries that stand for something. They are not misspelt, even if no document has them."""

    def may_apply(self, text: str) -> bool:
        return not all(map(self._first_terms.isdisjoint, self._keys(text)))

    def apply(self, tokens: list[Token], match_all: bool) -> list[Token]:
        """The tokens, with one in the place of each longest run of words that is an entry."""
        applied, start, added = [], 0, 0
        while start < len(tokens):
            end, key = max(self._entries_at(tokens, start), default=(start + 1, ()))
            if (added := added + len(self._meant.get(key, ()))) > MAX_ADDED:
                raise InputError(f"The query's words have more than {MAX_ADDED:,} synonyms. Use fewer.")
            applied.append(self._token_for(tokens[start:end], key, match_all) if key else tokens[start])
            start = end
        return applied

    def _keys(self, entry: str) -> list[_Key]:
        words = self._analyzer.words(entry.replace(BREAK, " "))
        return [tuple(one.terms(words)) for one in self._analyzer.variants]

    def _entries_at(self, tokens: list[Token], start: int) -> Iterator[tuple[int, _Key]]:
        """The end and key of each entry that starts there. A word that an operator binds is a run by itself."""
        keys: list[_Key] = [()] * len(self._analyzer.variants)
        for at in range(start, min(start + self._longest, len(tokens))):
            is_joined = at == start or (_is_free(tokens, start) and _is_free(tokens, at))
            if tokens[at].kind != "word" or tokens[at].prefixes or not is_joined:
                return
            keys = list(map(add, keys, self._keys(tokens[at].written)))
            yield from ((at + 1, key) for key in keys if key in self._meant)

    def _token_for(self, run: list[Token], key: _Key, match_all: bool) -> Token:
        meant = {entry: self._keys(entry) for entry in self._meant[key]}
        others = [word_token(entry, "", self._analyzer) for entry, own in meant.items() if own[0] and key not in own]
        options, terms = [_as_synonym(one.condition) for one in others], []
        if any(key in own for own in meant.values()):
            terms = [term for token in run for term in token.terms]
            words = [token for token in run if any(term[0] != STOP_MARK for term in token.terms)] or run
            options.append((All if match_all else AnyOf)(tuple(token.condition for token in words)))
        terms += dict.fromkeys(term for one in others for term in one.terms if term not in terms)
        return Token("word", run[0].sign, terms, AnyOf(tuple(options)), in_title=run[0].in_title)


def check_rules(given: str | Iterable[str], analyzer: Analyzer) -> list[str]:
    """The lines of a text, or the given lines, if each is a rule, a comment or blank."""
    text = given if isinstance(given, str) else "\n".join(map(_without_line_end, given))
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The synonyms have {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    lines = [line.strip() for line in text.removeprefix("\ufeff").splitlines()]
    for number, line in enumerate(lines, 1):
        try:
            _check(line, analyzer)
        except InputError as error:
            raise InputError(f"Line {number} of the synonyms {error}. Nothing was changed.") from None
    return list(filter(None, lines))


def count_rules(lines: list[str]) -> int:
    return sum(not _is_comment(line) for line in lines)


def _without_line_end(line: object) -> str:
    if not isinstance(line, str):
        raise InputError(f"A rule of synonyms is a str such as 'tv, television', not {type(line).__name__}.")
    return line.rstrip("\r\n")


def _check(line: str, analyzer: Analyzer) -> None:
    if _UNSTORABLE.search(line):
        raise InputError("is not text")
    if _is_comment(line):
        return
    written, meant = _parse(line)
    if written is meant and len(written) == 1:
        raise InputError("has one entry. Put commas between those that mean the same, as in: tv, television")
    if max(len(written), len(meant)) > MAX_ENTRIES:
        raise InputError(f"has more than {MAX_ENTRIES} entries")
    for entry in written + meant:
        if len(entry) > MAX_ENTRY_LENGTH:
            raise InputError(f"has an entry of more than {MAX_ENTRY_LENGTH} characters")
        if not analyzer.words(entry):
            raise InputError(f'has "{entry}", in which there is no word to search for')


def _is_comment(line: str) -> bool:
    return not line or line.startswith("#")


def _parse(rule: str) -> _Rule:
    """A backslash makes the next character part of the entry."""
    sides = [[""]]
    for escaped, separator, text in _PIECE.findall(rule):
        if separator == "=>":
            sides.append([""])
        elif separator:
            sides[-1].append("")
        else:
            sides[-1][-1] += escaped or text
    sides = [list(filter(None, map(str.strip, side))) for side in sides]
    if len(sides) > 2:
        raise InputError("has more than one =>")
    if not all(sides):
        raise InputError("needs an entry on each side of =>" if len(sides) == 2 else "has no entry")
    return _Rule(sides[0], sides[-1])


def _as_synonym(condition: Condition) -> Condition:
    if isinstance(condition, AnyOf):
        return AnyOf(tuple(map(_as_synonym, condition.options)))
    return Synonym(condition.terms, condition.offsets) if isinstance(condition, Phrase) else condition


def _is_free(tokens: list[Token], at: int) -> bool:
    before, after = tokens[at - 1].kind if at else "", tokens[at + 1].kind if at + 1 < len(tokens) else ""
    return not (tokens[at].sign or tokens[at].in_title or before in ("AND", "NOT") or after == "AND")
