"""One snapshot of an index, as arrays, and what of it can be kept in memory for the next."""
