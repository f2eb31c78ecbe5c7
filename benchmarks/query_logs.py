"""The queries, prepared once so that every engine is asked the same thing."""

import random
import re
import string
from pathlib import Path
from typing import TypeVar

from benchmarks.records import read_records
from docindex.analysis.english import STOP_WORDS

T = TypeVar("T")


def plain_words(text: str) -> str:
    """The text without stop words, and without anything that an engine could take for an operator."""
    words = [word for word in re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower()) if word not in STOP_WORDS]
    return " ".join(word.removesuffix("'s").replace("'", " ") for word in words)


def plain_logs(data: Path) -> dict[str, list[str]]:
    """Three logs: web questions, short keyword queries and long sentences. Queries left with no word are dropped."""
    logs = {
        "MS MARCO": _lines(data / "queries/msmarco-dev.txt"),
        "benchmark game": _lines(data / "queries/benchmark-game.txt"),
        "Cranfield": [query["text"] for query in read_records(data / "ir/cranfield/queries.jsonl")],
    }
    return {name: list(filter(None, map(plain_words, queries))) for name, queries in logs.items()}


def operator_logs(data: Path) -> dict[str, list[str]]:
    """These keep their stop words, which decide what matches."""
    queries = _lines(data / "queries/benchmark-game-operators.txt")
    return {
        "phrases": [query for query in queries if '"' in query],
        "+words": [query for query in queries if "+" in query and '"' not in query],
    }


def misspelt(query: str) -> str:
    """The query with one slip in one of its words of six letters or more. The slip depends on the query alone."""
    rng, words = random.Random(query), list(re.finditer(r"\b[a-z]{6,}\b", query))
    if not words:
        return query
    word, letter = rng.choice(words), rng.choice(string.ascii_lowercase)
    at = rng.randrange(word.start(), word.end() - 1)
    first, second = query[at : at + 2]
    return query[:at] + rng.choice([second, letter + second, letter + first + second, second + first]) + query[at + 2 :]


def evenly(items: list[T], count: int) -> list[T]:
    """At most `count` items, from all over the list."""
    return items[:: max(1, len(items) // count)][:count]


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()
