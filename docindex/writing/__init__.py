"""Changing an index: slow work is done without the lock, and its premises are checked again under it."""
