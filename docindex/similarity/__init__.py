"""Comparing all documents at once: the document-term matrix, nearest neighbours and duplicates."""
