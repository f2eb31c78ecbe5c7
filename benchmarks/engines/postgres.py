"""Postgres full-text search: a stored tsvector under a GIN index."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import psycopg

from benchmarks.engines.base import TOP, Engine
from benchmarks.records import Record, read_records

TABLE = """
CREATE TABLE documents (
    id text, source text, text text, words tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED
)"""
INDEXES = ["ALTER TABLE documents ADD PRIMARY KEY (id)", "CREATE INDEX ON documents USING gin (words)"]
SEARCH = f"""
SELECT id FROM documents, to_tsquery('english', %s) AS query
WHERE words @@ query ORDER BY ts_rank(words, query) DESC LIMIT {TOP}"""


class PostgresSearch(Engine):
    name = "Postgres full-text"
    on_postgres = True

    def load(self, corpus: str) -> None:
        """A connection for each core copies its share, since the server analyses text on one core a connection."""
        records, cores = list(read_records(Path(corpus))), os.cpu_count() or 1
        with self, ThreadPoolExecutor(cores) as pool:
            self.connection.execute(TABLE)
            list(pool.map(self._copy, [records[core::cores] for core in range(cores)]))
            for statement in [*INDEXES, "ANALYZE documents"]:
                self.connection.execute(statement)

    def _copy(self, records: list[Record]) -> None:
        with psycopg.connect(str(self.place)) as connection, connection.cursor() as cursor:
            with cursor.copy("COPY documents (id, source, text) FROM STDIN") as copy:
                for record in records:
                    copy.write_row((record["id"], record["source"], record["text"].replace("\0", " ")))
            connection.commit()

    def __enter__(self) -> Self:
        options = "-c max_parallel_workers_per_gather=0 -c jit=off -c work_mem=64MB"
        self.connection = psycopg.connect(str(self.place), autocommit=True, options=options)
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def count(self) -> int:
        return self.connection.execute("SELECT count(*) FROM documents").fetchone()[0]

    def search(self, query: str) -> list[str]:
        return [document_id for (document_id,) in self.connection.execute(SEARCH, [" | ".join(query.split())])]
