"""Query text to a query. What does not parse as an operator is searched as words, so only size can be an error.

sequence    = alternative*
alternative = chain ("OR" chain)*
chain       = operand ("AND" operand | "NOT" operand)*
operand     = "NOT"* ["+" | "-"] ["title:"] (word | prefix | phrase | "(" sequence ")")
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.errors import InputError
from docindex.search.lexer import END, Token, plain_tokens, tokenize
from docindex.search.query import All, AnyOf, Condition, Forms, InTitle, Phrase, Prefix, Query, Synonym

if TYPE_CHECKING:
    from docindex.search.synonyms import Synonyms

MAX_QUERY_LENGTH = 32_000

_MAY_HAVE_OPERATOR = re.compile(r'["“„(*]|\+(?<!\S.)|-(?<!\S.)|:(?<=title:)|AND|OR|NOT')

OPTIONAL, REQUIRED, EXCLUDED = "", "+", "-"

Clause = tuple[str, Condition, bool]
"""A role, a condition, and whether the clause is loose: mere words, which rank without having to occur whole."""


def parse(
    text: str, analyzer: Analyzer, match_all: bool = False, plain: bool = False, synonyms: "Synonyms | None" = None
) -> Query:
    """What the text asks for. If `plain`, it is only words, whatever operators it seems to have.

    With `match_all`, each word but a stop word is required unless OR offers another.
    """
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(
            f"The query has {len(text):,} characters, and the limit is {MAX_QUERY_LENGTH:,}. "
            "To search with a whole document, use similar."
        )
    names, synonyms = analyzer.names(text), synonyms if synonyms and synonyms.may_apply(text) else None
    is_simple = not (match_all or names or synonyms) and len(analyzer.variants) == 1
    if is_simple and (plain or not _MAY_HAVE_OPERATOR.search(text)):
        query = Query(analyzer.weighted_terms(text))
    else:
        tokens = plain_tokens(text, analyzer) if plain else tokenize(text, analyzer)
        query = _Parser(synonyms.apply(tokens, match_all) if synonyms else tokens, match_all).query(bool(synonyms))
        if idle := analyzer.idle_terms(text):
            query.terms = [term for term in query.terms if term not in idle] or query.terms
    if names or not text.isascii():
        query.names, query.runs = names, analyzer.runs(text)
    return query


def loose_words(text: str, analyzer: Analyzer, plain: bool) -> str:
    """The words of a query that are not quoted and have no sign."""
    if plain or not _MAY_HAVE_OPERATOR.search(text):
        return text.replace(BREAK, " ")
    tokens = tokenize(text, analyzer)
    exact = {term for token in tokens if token.sign or token.kind == "phrase" for term in token.terms}
    return " ".join([token.written for token in tokens if exact.isdisjoint(token.terms)])


def without_exclusions(condition: Condition) -> Condition:
    if isinstance(condition, All):
        return All(tuple(map(without_exclusions, condition.required)))
    if isinstance(condition, AnyOf):
        return type(condition)(tuple(map(without_exclusions, condition.options)))
    return InTitle(without_exclusions(condition.part)) if isinstance(condition, InTitle) else condition


def wanted_phrases(condition: Condition | None) -> Iterator[Phrase]:
    """The phrases that count for a document and not against it."""
    if isinstance(condition, Phrase):
        yield condition
    elif isinstance(condition, InTitle):
        yield from wanted_phrases(condition.part)
    elif isinstance(condition, All | AnyOf):
        for part in condition.required if isinstance(condition, All) else condition.options:
            yield from wanted_phrases(part)


class _Parser:
    """Recursive descent over tokens in which every operator has its operands and every parenthesis its partner."""

    __slots__ = ("_match_all", "_prefixes", "_rest", "_terms", "_token")

    def __init__(self, tokens: list[Token], match_all: bool) -> None:
        self._rest = iter(tokens)
        self._token = next(self._rest, END)
        self._match_all = match_all
        self._terms: list[str] = []
        self._prefixes: list[Prefix] = []

    def query(self, has_synonyms: bool = False) -> Query:
        condition = _whole_query(self._sequence(ranks=True), has_synonyms)
        terms = [term for term in self._terms if term[0] != STOP_MARK]
        return Query(terms if terms or self._prefixes else self._terms, tuple(self._prefixes), condition)

    def _take(self) -> Token:
        token, self._token = self._token, next(self._rest, END)
        return token

    def _sequence(self, ranks: bool) -> list[Clause]:
        clauses: list[Clause] = []
        while self._token.kind != ")":
            chain = self._chain(ranks)
            clauses += self._alternative(chain, ranks) if self._token.kind == "OR" else chain
        if len(clauses) > 1:
            clauses = _without_idle_stop_words(clauses)
        if self._match_all:
            return [(role or REQUIRED, condition, False) for role, condition, _ in clauses]
        return clauses

    def _alternative(self, first: list[Clause], ranks: bool) -> list[Clause]:
        chains = [first]
        while self._token.kind == "OR":
            self._take()
            chains.append(self._chain(ranks))
        # A choice between things that would each be required, such as two phrases, is itself required.
        required = all(len(chain) == 1 and chain[0][0] == REQUIRED for chain in chains)
        loose = all(is_loose for chain in chains for _, _, is_loose in chain)
        return [(REQUIRED if required else OPTIONAL, AnyOf(tuple(map(_combine, chains))), loose)]

    def _chain(self, ranks: bool) -> list[Clause]:
        clauses = [self._operand(ranks)]
        has_and = False
        while self._token.kind in ("AND", "NOT"):
            if self._token.kind == "AND":
                has_and = True
                self._take()
            clauses.append(self._operand(ranks))
        return [(role or REQUIRED, condition, False) for role, condition, _ in clauses] if has_and else clauses

    def _operand(self, ranks: bool) -> Clause:
        token, negations = self._take(), 0
        while token.kind == "NOT":
            token, negations = self._take(), negations + 1
        negations += token.sign == EXCLUDED
        role = EXCLUDED if negations % 2 else REQUIRED if negations else token.sign
        ranks = ranks and role != EXCLUDED
        if token.in_title:
            role = role or REQUIRED
        if token.kind == "(":
            group = self._group(role, ranks)
            return (role, InTitle(group[1]), False) if token.in_title else group
        if ranks:
            self._terms += token.terms
            self._prefixes += token.prefixes
        role = role or (REQUIRED if token.kind == "phrase" else OPTIONAL)
        return role, InTitle(token.condition) if token.in_title else token.condition, not role

    def _group(self, role: str, ranks: bool) -> Clause:
        clauses = self._sequence(ranks)
        self._take()
        if role:
            return role, _combine(clauses), False
        if len(clauses) == 1:
            return clauses[0]
        if all(inner == EXCLUDED for inner, _, _ in clauses):
            return REQUIRED, _combine(clauses), False
        return OPTIONAL, _combine(clauses), all(loose for _, _, loose in clauses)


def _without_idle_stop_words(clauses: list[Clause]) -> list[Clause]:
    """A stop word with no operator is left out, unless nothing else is asked for."""
    kept = [clause for clause in clauses if clause[0] or not _is_stop_word(clause[1])]
    return kept if len(kept) == len(clauses) or any(role != EXCLUDED for role, _, _ in kept) else clauses


def _is_stop_word(condition: Condition) -> bool:
    if isinstance(condition, Forms):
        return any(map(_is_stop_word, condition.options))
    return isinstance(condition, Phrase) and all(term[0] == STOP_MARK for term in condition.terms)


def _whole_query(clauses: list[Clause], has_synonyms: bool) -> Condition | None:
    """A hit has some ranking term, so loose clauses need no condition unless a stricter one stands beside them.

    One word of a longer synonym ranks too, but is not enough for a hit.
    """
    strict = [clause for clause in clauses if not clause[2]]
    if all(role for role, _, _ in strict) and not (has_synonyms and any(map(_has_long_synonym, clauses))):
        return _combine(strict) if strict else None
    return _combine([(role, _any_part(condition) if loose else condition, loose) for role, condition, loose in clauses])


def _has_long_synonym(clause: Clause) -> bool:
    return any(isinstance(phrase, Synonym) and len(phrase.terms) > 1 for phrase in wanted_phrases(clause[1]))


def _any_part(condition: Condition) -> Condition:
    if isinstance(condition, Prefix | Synonym | InTitle):
        return condition
    if isinstance(condition, Phrase):
        return _any_of([Phrase((term,), (0,)) for term in condition.terms])
    return _any_of(list(map(_any_part, condition.required if isinstance(condition, All) else condition.options)))


def _combine(clauses: list[Clause]) -> Condition:
    """All that is required, or else any that is optional; and nothing that is excluded."""
    by_role: dict[str, list[Condition]] = {OPTIONAL: [], REQUIRED: [], EXCLUDED: []}
    for role, condition, _ in clauses:
        by_role[role].append(condition)
    optional, required, excluded = by_role.values()
    if optional and not required:
        required = [_any_of(optional)]
    return required[0] if len(required) == 1 and not excluded else All(tuple(required), tuple(excluded))


def _any_of(options: list[Condition]) -> Condition:
    return options[0] if len(options) == 1 else AnyOf(tuple(options))
