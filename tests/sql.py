"""Reaching into an index's tables as another program would."""

import sqlite3
from contextlib import closing

import psycopg


def execute(location, *statements):
    """Run and commit the statements, and return the rows of the last."""
    url, _, schema = location.partition("?schema=")
    is_postgres = url.startswith("postgresql://")
    with closing(psycopg.connect(url) if is_postgres else sqlite3.connect(location)) as connection:
        if schema:
            connection.execute(f'CREATE SCHEMA IF NOT EXISTS "{schema}"; SET search_path = "{schema}"')
        for statement in statements:
            cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
    return rows
