"""Postings to clusters, neighbours and duplicates. Nothing here knows a database."""
