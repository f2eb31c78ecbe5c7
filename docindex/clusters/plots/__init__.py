"""The map of a clustering, and pictures of it and of its shares. Start at `plot.py`."""
