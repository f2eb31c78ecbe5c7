"""Random queries as trees that can spell themselves and judge a document, with no help from the parser."""

from dataclasses import dataclass

from docindex.analysis.analyzer import STOP_MARK

WORDS = [f"w{number}" for number in range(40)]
STOP_WORDS = ["the", "of"]
ABSENT = "zzz"


def random_words(rng, count):
    common_first = [*WORDS[:2], *STOP_WORDS, *WORDS[2:]]
    return rng.choices(common_first, [1 / (place + 2) for place in range(len(common_first))], k=count)


@dataclass
class Leaf:
    """A word, or in quotes a phrase."""

    words: list
    is_required: bool

    def __str__(self):
        return f'"{" ".join(self.words)}"' if self.is_required else self.words[0]

    def matches(self, parts):
        return any(f" {' '.join(self.words)} " in f" {part} " for part in parts)

    def ranking_words(self):
        return self.words


@dataclass
class Prefix:
    letters: str
    is_required = False

    def __str__(self):
        return f"{self.letters}*"

    def matches(self, parts):
        return any(word.startswith(self.letters) for part in parts for word in part.split())

    def ranking_words(self):
        return [str(self)]


@dataclass
class Titled:
    node: object
    is_required = True

    def __str__(self):
        return f"title:{self.node}"

    def matches(self, parts):
        return self.node.matches(parts[:1])

    def ranking_words(self):
        return self.node.ranking_words()


@dataclass
class Either:
    options: list

    def __str__(self):
        return f"({' OR '.join(map(str, self.options))})"

    @property
    def is_required(self):
        return all(option.is_required for option in self.options)

    def matches(self, parts):
        return any(option.matches(parts) for option in self.options)

    def ranking_words(self):
        return [word for option in self.options for word in option.ranking_words()]


@dataclass
class Sequence:
    """Two or more clauses, each after its operator: none, `+`, `-`, `NOT `, `AND ` or `AND NOT `."""

    clauses: list
    is_required = False

    def __str__(self):
        return f"({self.bare()})"

    def bare(self):
        """`-w1` would be taken for a command's option."""
        pairs = ((operator, str(node)) for operator, node in self.clauses)
        return " ".join(f"-({text})" if sign == "-" and len(text) < 3 else sign + text for sign, text in pairs)

    def matches(self, parts, match_all=False):
        match_all = match_all or any("AND" in operator for operator, _ in self.clauses)
        wanted = self._wanted()
        required = [node for operator, node in wanted if operator or node.is_required or match_all]
        if any(node.matches(parts) for operator, node in self.clauses if _excludes(operator)):
            return False
        return all(node.matches(parts) for node in required) if required else any(n.matches(parts) for _, n in wanted)

    def ranking_words(self):
        return [word for _, node in self._wanted() for word in node.ranking_words()]

    def _wanted(self):
        return [(operator, node) for operator, node in self.clauses if not _excludes(operator)]


def random_sequence(rng, depth, nests=True):
    """Its first clause excludes nothing. Unless it `nests`, it holds no other sequence."""
    first, later = (
        ([""], ["AND ", "AND ", "AND NOT "]) if rng.random() < 0.25 else (["", "+"], ["", "", "+", "-", "NOT "])
    )
    operators = [rng.choice(first), *rng.choices(later, k=rng.randint(1, 3))]
    return Sequence([(operator, random_node(rng, depth - 1, nests)) for operator in operators])


def random_node(rng, depth, nests=True):
    node = _random_node(rng, depth, nests)
    return Titled(node) if rng.random() < 0.04 else node


def _random_node(rng, depth, nests):
    kind = rng.random()
    if depth > 0 and kind < 0.15:
        return Either([random_node(rng, depth - 1, nests) for _ in range(rng.randint(2, 3))])
    if depth > 0 and kind < 0.3 and nests:
        return random_sequence(rng, depth)
    if kind > 0.92:
        return Prefix(rng.choice(["w1", "w3", "w25", ABSENT]))
    if kind > 0.77:
        return Leaf(random_words(rng, rng.choice([1, 2, 2, 2, 3])), is_required=True)
    word = rng.choice([ABSENT, *WORDS, *(word for word in random_words(rng, 80) if word not in STOP_WORDS)])
    return Leaf([word], is_required=False)


def ranking_terms(node, analyzer):
    """Each distinct prefix stands for all its words once. Stop words rank only if nothing else does."""
    words = node.ranking_words()
    prefixes = {word[:-1] for word in words if word.endswith("*")}
    terms = analyzer.terms([word for word in words if not word.endswith("*")])
    content = [term for term in terms if term[0] != STOP_MARK]
    content += [word for prefix in prefixes for word in WORDS if word.startswith(prefix)]
    return content if content or prefixes else terms


def _excludes(operator):
    return operator == "-" or "NOT" in operator
