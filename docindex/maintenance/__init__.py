"""Work on a whole index: checking, rebuilding and copying it."""
