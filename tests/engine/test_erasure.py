"""What was removed, or lies outside a call's filters, is never shown, and `optimize` and `copy` leave none of it."""

from pathlib import Path

import pytest

from docindex import DocindexError, Document
from docindex.engine import words
from docindex.store.tables import metadata
from tests.sql import execute

SECRETS = "nightingales", "zeppelin", "heist", "vault-7"
PRIVATE = Document(
    "vault-7", "Nightingales guard the zeppelin", fields={"owner": "bob", "heist": "1/2/2026", "day": "3/4/2026"}
)
PUBLIC = [
    Document(f"note {n}", f"A nightingale sang song {n}", fields={"owner": "ann", "day": "2026-01-05"})
    for n in range(9)
]


def leaks(shown):
    return [secret for secret in SECRETS if secret in str(shown).lower()]


def answers(index, **filters):
    """Each kind of call that shows words, and the errors that list names."""
    calls = [
        lambda: index.query("nightingal3 zeppelim nightingle", suggest=True, **filters).suggestion,
        lambda: index.query("nightingale zep*", explain=True, details=True, **filters),
        lambda: index.query("sang", expand=True, **filters).expansion,
        lambda: index.query("sang", facets="colour", **filters),
        lambda: index.count(facets=["day", "source"], **filters),
        lambda: index.list(where=[*filters.get("where", ()), "colour=red"]),
        lambda: index.similar("vault", **filters),
        lambda: index.to_matrix(**filters)[2],
    ]
    for call in calls:
        try:
            yield call()
        except DocindexError as error:
            yield str(error)


@pytest.fixture
def mixed(index):
    index.add(PRIVATE)
    index.add(PUBLIC)
    assert leaks(list(answers(index))) == list(SECRETS)
    return index


@pytest.mark.parametrize("few_terms", [0, 2_000])
def test_a_filtered_call_shows_nothing_from_outside_its_filters(mixed, few_terms, monkeypatch):
    monkeypatch.setattr(words, "_FEW_TERMS", few_terms)
    assert leaks(list(answers(mixed, where=["owner=ann"]))) == []
    assert mixed.query("nightingle", where="owner=ann", suggest=True).suggestion == "nightingale"


def test_another_owners_unreadable_date_is_neither_shown_nor_in_the_way(mixed):
    assert mixed.count(where=["owner=ann", "day>2026-01-01"]).total == len(PUBLIC)
    with pytest.raises(DocindexError, match="3/4/2026"):
        mixed.count(where=["owner=bob", "day>2026-01-01"])


@pytest.mark.parametrize("filters", [{"where": "owner=ann"}, {"source": "notes"}, {"cluster": 0}])
def test_a_filter_on_an_empty_index_gives_no_hits(index, filters):
    assert index.query("owl", facets="owner", **filters) == index.list(**filters) == []


@pytest.mark.parametrize("change", ["remove", "redact"])
def test_removed_words_are_gone_from_answers_copies_and_the_optimized_file(mixed, location, new_location, change):
    def stored(place):
        if "://" in place:
            return [execute(place, f"SELECT * FROM {table}") for table in metadata.tables]
        return [file.read_bytes() for file in Path(place).parent.iterdir()]

    if change == "redact":
        mixed.add(Document(PRIVATE.id, "Redacted"))
    else:
        mixed.remove([PRIVATE.id])
    kept = [PRIVATE.id] * (change == "redact")
    assert leaks([*answers(mixed), mixed.terms(), mixed.terms(prefix="night"), mixed.stats()]) == kept
    assert leaks(stored(location)) != kept
    mixed.copy(copied := new_location())
    mixed.optimize()
    assert leaks(stored(copied)) == leaks(stored(location)) == kept
