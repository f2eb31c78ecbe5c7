"""Text to words, and words to terms."""
