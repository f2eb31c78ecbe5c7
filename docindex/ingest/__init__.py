"""Paths and records to committed documents: which source they join, what has changed, and what has gone."""
