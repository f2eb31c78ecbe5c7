"""Clusters as people see them: terms, labels, a map and pictures. Nothing here knows a database."""
