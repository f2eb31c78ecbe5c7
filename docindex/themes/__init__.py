"""Clusterings in an index: storing a fit, and placing later documents in it."""
