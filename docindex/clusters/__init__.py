"""Stored clusterings: fitting one, assigning new documents, reading and maintaining it."""
