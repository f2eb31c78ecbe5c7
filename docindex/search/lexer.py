"""Query text to tokens that are sure to parse: an operator that lacks an operand becomes a word."""

import re
from collections import Counter
from functools import reduce
from operator import or_

from msgspec import Struct

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.analysis.identifiers import joined
from docindex.analysis.scripts import is_unspaced
from docindex.errors import InputError
from docindex.search.query import All, Condition, Forms, Phrase, Prefix

MAX_DEPTH = 32
MAX_PREFIXES = 64
KEYWORDS = frozenset({"AND", "OR", "NOT"})
TITLE = "title:"

_TOKEN = re.compile(
    r"""(?x)
    ( (?<![^\s(]) [+-] (?=[\w"“„(]) )?               # a sign stands at the start of a word
    ( (?<![^\s(+-]) title: (?=[\w"“„(]) )?
    (?: ["“„] ([^"“”„]*+) ["”“]
      | ( [()] | (?:AND|OR|NOT) (?![^\s("“„]) )
      | ( [^\s()"“„]++ (?: (?: \( [^\s()]*+ \) | (?<=[0-9A-Za-z])" ) [^\s()"“„]*+ )*+ )   # f(x) and 5" are words
    )"""
)
_PREFIX = re.compile(r"[^*]*[^*\s.,;:!?-]\*[.,;:!?]*")
_OPTION = re.compile(r"[A-Za-z0-9]{1,2}(?:=.*|[.,;:!?'`\]]*)")
"""What follows `-` in a pasted command, such as `git checkout -b`."""
_ANYTHING = All(())


class Token(Struct):
    kind: str
    """A keyword, a parenthesis, `word` or `phrase`."""
    sign: str = ""
    terms: list[str] | tuple[()] = ()
    """What a word or phrase is ranked by, with `prefixes`."""
    condition: Condition = _ANYTHING
    """What it takes for a word or phrase to occur whole."""
    prefixes: tuple[Prefix, ...] = ()
    written: str = ""
    """A word or phrase as it was typed, without its operators."""
    in_title: bool = False


END = Token(")")


def tokenize(text: str, analyzer: Analyzer) -> list[Token]:
    found = _TOKEN.findall(text.replace(BREAK, " "))
    # One call of the analyser for all tokens costs much less than one for each.
    words = analyzer.words(f" {BREAK} ".join([quoted or bare for _, _, quoted, _, bare in found]) + f" {BREAK}")
    terms = analyzer.terms(words)
    tokens, start, has_operators = [], 0, False
    for sign, title, quoted, operator, bare in found:
        end = words.index(BREAK, start)
        if operator:
            has_operators = True
            token = (
                word_token(operator, sign, analyzer) if (sign or title) and operator != "(" else Token(operator, sign)
            )
        elif end == start:
            start += 1
            continue
        elif "*" in bare and _PREFIX.fullmatch(bare):
            token = _prefix(sign, words[start:end], terms[start:end], analyzer)
        else:
            sign = "" if sign == "-" and not title and _OPTION.fullmatch(bare) else sign
            token = _whole("phrase" if quoted else "word", sign, words[start:end], terms[start:end], analyzer)
            token = _with_names(token, quoted or bare, analyzer) if end > start + 1 else token
            token.written = quoted or bare
        if title:
            token.in_title = True
        tokens.append(token)
        start = end + 1
    if len(tokens) > MAX_PREFIXES and sum(len(token.prefixes) for token in tokens) > MAX_PREFIXES:
        raise InputError(f"The query has more than {MAX_PREFIXES} words that end in *. Use fewer.")
    return _with_operands(_balanced(tokens), analyzer) if has_operators else tokens


def plain_tokens(text: str, analyzer: Analyzer) -> list[Token]:
    tokens = [word_token(piece, "", analyzer) for piece in text.replace(BREAK, " ").split()]
    return [token for token in tokens if token.terms]


def word_token(written: str, sign: str, analyzer: Analyzer) -> Token:
    words = analyzer.words(written)
    token = _with_names(_whole("word", sign, words, analyzer.terms(words), analyzer), written, analyzer)
    token.written = written
    return token


def _with_names(token: Token, written: str, analyzer: Analyzer) -> Token:
    """A name ranks as a whole too. One such as `vue.js`, unless it is quoted, is also met by `vuejs`."""
    if not (names := analyzer.names(written)):
        return token
    token.terms = [*token.terms, *names]
    if token.kind == "word" and analyzer.words(written) == analyzer.words(names[0]) and (word := joined(names[0])):
        as_one = word_token(word, "", analyzer)
        if not any(term[0] == STOP_MARK for term in as_one.terms):
            return _in_any_form([token, as_one])
    return token


def _in_any_form(tokens: list[Token]) -> Token:
    conditions = tuple(dict.fromkeys(token.condition for token in tokens))
    terms = list(reduce(or_, [Counter(token.terms) for token in tokens]).elements())
    return Token(tokens[0].kind, tokens[0].sign, terms, Forms(conditions) if len(conditions) > 1 else conditions[0])


def _whole(kind: str, sign: str, words: list[str], terms: list[str], analyzer: Analyzer) -> Token:
    if len(analyzer.variants) > 1:
        return _in_any_form([_whole(kind, sign, words, one.terms(words), one) for one in analyzer.variants])
    if len(terms) == 1:
        return Token(kind, sign, terms, Phrase((terms[0],), (0,)))
    pairs = [] if "".join(words).isascii() else [at for at, word in enumerate(words) if analyzer.is_pair(word)]
    if not pairs:
        return Token(kind, sign, terms, Phrase(tuple(terms), tuple(range(len(terms)))))
    # The last character of a run is implied by the pair before it.
    implied = {at + 1 for at in pairs}.difference(pairs)
    offsets = tuple(at for at in range(len(terms)) if at not in implied)
    characters = analyzer.terms([words[at][0] for at in pairs])
    return Token(kind, sign, terms + characters, Phrase(tuple(terms[at] for at in offsets), offsets))


def _prefix(sign: str, words: list[str], terms: list[str], analyzer: Analyzer) -> Token:
    if is_unspaced(words[-1]):  # These are found inside longer words as it is.
        return _whole("word", sign, words, terms, analyzer)
    prefix = Prefix(analyzer.fold(words[-1]))
    if len(words) == 1:
        return Token("word", sign, (), prefix, (prefix,))
    start = _whole("word", sign, words[:-1], terms[:-1], analyzer)
    return Token("word", sign, start.terms, All((start.condition, prefix)), (prefix,))


def _balanced(tokens: list[Token]) -> list[Token]:
    """The tokens without the parentheses that have no partner or hold nothing."""
    kept: list[Token] = []
    opened: list[tuple[int, int]] = []  # Where each is in `kept`, and the depth of the deepest group closed in it.
    for token in tokens:
        if token.kind != ")":
            if token.kind == "(":
                opened.append((len(kept), 0))
            kept.append(token)
        elif opened and kept[-1].kind == "(":
            opened.pop()
            kept.pop()
        elif opened:
            depth = opened.pop()[1] + 1
            if depth > MAX_DEPTH:
                raise InputError(f"The query has parentheses more than {MAX_DEPTH} deep. Use fewer.")
            if opened:
                opened[-1] = opened[-1][0], max(opened[-1][1], depth)
            kept.append(token)
    unclosed = {at for at, _ in opened}
    return [token for at, token in enumerate(kept) if at not in unclosed]


def _with_operands(tokens: list[Token], analyzer: Analyzer) -> list[Token]:
    """Turn each keyword that lacks an operand into a word. Going from the right settles what follows it first."""
    following = END
    for at in reversed(range(len(tokens))):
        kind = tokens[at].kind
        if kind in KEYWORDS:
            has_left = at > 0 and tokens[at - 1].kind != "("
            if following.kind in (")", "AND", "OR") or not (has_left or kind == "NOT"):
                tokens[at] = word_token(kind, "", analyzer)
        following = tokens[at]
    return tokens
