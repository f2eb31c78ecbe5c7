"""Documents beside each other, all at once: weighted matrices, nearest neighbours and duplicates."""
