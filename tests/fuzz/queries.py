"""Fuzzes the parsers of queries, filters and synonyms, on a small index. Any text gives hits or a `DocindexError`."""

from contextlib import suppress
from functools import cache

from docindex import DocindexError, Index
from docindex.search.synonyms import Synonyms, check_rules
from docindex.search.syntax import parse
from tests.fuzz.driver import Target, main

RECORDS = [
    {"title": "Red kettle", "text": "The max_wal_size of a kettle, 12,500", "n": 4, "day": "2026-01-31", "code": "007"},
    {"text": "黒猫が寝る café tea-pot", "n": 2.5, "day": "2026-02-01T10:00+02:00", "tags": ["a", True], "by": {"x": 1}},
]


@cache
def index():
    made = Index(":memory:", create=True)
    made.add_records(RECORDS)
    made.set_synonyms("kettle, tea pot\nred => scarlet")
    return made


def query(data):
    text, mode = data[1:].decode(errors="surrogateescape"), data[0] if data else 0
    with suppress(DocindexError):
        assert len(index().query(text, fuzzy=bool(mode & 1), match_all=bool(mode & 2))) <= len(RECORDS)


def where(data):
    with suppress(DocindexError):
        assert len(index().list(where=data.decode(errors="surrogateescape"))) <= len(RECORDS)


def synonyms(data):
    text, _, rules = data.decode(errors="surrogateescape").partition("\n")
    with suppress(DocindexError):
        lines = check_rules(rules, analyzer())
        "".join(lines).encode()  # They must be fit to store.
        parse(text, analyzer(), synonyms=Synonyms(lines, analyzer()))


@cache
def analyzer():
    with index()._access.reading() as snapshot:
        return snapshot.analyzer


TARGETS = {
    "query": Target(
        query, ['0+red -"tea pot" ket* (a OR b) AND NOT c', '1title:"red ketle" max_wal_size 12,500', "2黒猫 “café” -b"]
    ),
    "where": Target(where, ["n>=2.5e0", "day<2026-02-01T10:00+02:00", "day=2026-01", "'code'!=\"007\"", "by.x=1"]),
    "synonyms": Target(synonyms, ['+tv "a b" c\ntv, a b\n# note\nc => d\\,e, f', "猫 x\n猫, cat\nx\\=>y => z"]),
}

if __name__ == "__main__":
    main(TARGETS)
