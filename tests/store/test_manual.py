"""The SQL in the manual works, and what it says of the tables is complete."""

import re
from pathlib import Path

import pytest

from docindex import Document, Index, StorageError
from docindex.segments.columns import Column
from docindex.store.tables import metadata
from tests.servers import Postgres
from tests.sql import execute

CHECKOUT = Path(__file__).parents[2]


def sql_in(page):
    return re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


def test_the_example_queries_agree_with_the_api(index, location):
    index.add_paths([CHECKOUT / "examples/reviews", CHECKOUT / "examples/feedback.csv"])
    clusters = index.cluster_fit(k=3)
    sources, themes, terms = (execute(location, query) for query in sql_in("tables.md"))
    assert dict(sources) == {source.name: source.documents for source in index.sources()}
    assert {label: size for label, size, _ in themes} == {cluster.label: cluster.size for cluster in clusters}
    assert all(1 <= rating <= 5 for _, _, rating in themes)
    assert [term for _, term, _ in terms] == [each.term for cluster in clusters for each in cluster.terms[:3]]


def test_every_table_and_column_is_described():
    named = set(re.findall(r"`(\w+)`", (CHECKOUT / "docs/tables.md").read_text()))
    columns = {column.name for table in metadata.tables.values() for column in table.c}
    assert {*metadata.tables, *columns, *Column} - named == set()


def test_the_roles_can_do_what_is_said():
    with Postgres() as server:
        execute(server.url, *sql_in("teams.md"), *(f"ALTER ROLE docs_{n} PASSWORD 'p'" for n in ("writer", "reader")))
        url = server.url.replace("postgres@", "docs_{}:p@") + "?schema=docs"
        with Index(url.format("writer"), create=True) as writer, Index(url.format("reader")) as reader:
            writer.add(Document("a", "fig"))
            assert reader.query("fig")[0].id == "a"
            with pytest.raises(StorageError, match="permission denied"):
                reader.remove("a")
