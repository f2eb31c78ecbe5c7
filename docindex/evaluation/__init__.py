"""Measuring rankings, neighbours and clusters against known answers."""
