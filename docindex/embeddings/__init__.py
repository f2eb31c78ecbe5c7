"""Models that turn texts into vectors, the run that stores a vector for each passage, and the search among them."""
