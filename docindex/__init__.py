"""Search, similar documents and clusters in an ordinary SQLite or Postgres database."""

__version__ = "0.1.0"
