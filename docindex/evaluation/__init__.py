"""Measuring a ranking against relevance judgements."""
