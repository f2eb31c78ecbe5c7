"""SQLite's FTS5 over a table of documents, laid out as sqlite-utils and Datasette expect."""

import sqlite3
from pathlib import Path
from typing import Self

from benchmarks.engines.base import TOP, UpdatableEngine
from benchmarks.records import Record, read_records

SETTINGS = """
PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA cache_size = -500000; PRAGMA mmap_size = 4000000000;
"""
TABLES = """
CREATE TABLE documents (id TEXT UNIQUE, source TEXT, text TEXT);
CREATE VIRTUAL TABLE documents_fts USING fts5(text, content="documents", tokenize='porter unicode61');
"""
# Indexing a first load in one go is faster than by trigger, and a new file fills faster without a WAL.
INDEX_AND_KEEP_CURRENT = """
INSERT INTO documents_fts (documents_fts) VALUES ('rebuild');
CREATE TRIGGER added AFTER INSERT ON documents BEGIN
    INSERT INTO documents_fts (rowid, text) VALUES (new.rowid, new.text);
END;
CREATE TRIGGER replaced AFTER UPDATE ON documents BEGIN
    INSERT INTO documents_fts (documents_fts, rowid, text) VALUES ('delete', old.rowid, old.text);
    INSERT INTO documents_fts (rowid, text) VALUES (new.rowid, new.text);
END;
PRAGMA journal_mode = WAL;
"""
UPSERT = """
INSERT INTO documents VALUES (:id, :source, :text)
ON CONFLICT (id) DO UPDATE SET source = excluded.source, text = excluded.text
"""
# Ordering by bm25() is faster than by `rank`, which sorts every match before the limit applies.
BEST = f"SELECT rowid, bm25(documents_fts) AS score FROM documents_fts(:query) ORDER BY score LIMIT {TOP}"
SEARCH = f"SELECT id FROM ({BEST}) AS best JOIN documents ON documents.rowid = best.rowid ORDER BY score"


def any_word(query: str) -> str:
    return " OR ".join(query.split())


class Fts5(UpdatableEngine):
    name = "FTS5"

    @property
    def file(self) -> Path:
        return self.folder / "fts5.db"

    def load(self, corpus: str) -> None:
        with self:
            self.connection.executescript(TABLES)
            self.connection.executemany(UPSERT, read_records(Path(corpus)))
            self.connection.executescript(INDEX_AND_KEEP_CURRENT)

    def __enter__(self) -> Self:
        self.connection = sqlite3.connect(self.file)
        self.connection.executescript(SETTINGS)
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def count(self) -> int:
        return int(self.connection.execute("SELECT count(*) FROM documents_fts_docsize").fetchone()[0])

    def search(self, query: str) -> list[str]:
        return [document_id for (document_id,) in self.connection.execute(SEARCH, {"query": any_word(query)})]

    def add(self, record: Record) -> None:
        with self.connection:
            self.connection.execute(UPSERT, record)
