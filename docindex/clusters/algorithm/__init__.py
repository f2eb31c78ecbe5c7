"""Postings to clusters. Nothing here knows a database."""
