"""Functions to embed with, for tests of what does not depend on the model."""

import zlib

import numpy as np

DIMENSIONS = 96


def bag_of_words(texts):
    """The sum of a fixed random vector for each word."""
    return [sum(_vector_of(word) for word in text.lower().split()) for text in texts]


def _vector_of(word):
    bits = np.unpackbits(
        np.array([zlib.crc32(f"{salt}{word}{salt * word}".encode()) for salt in (1, 2, 3)], "u4").view("u1")
    )
    return bits * 2.0 - 1


class Counting:
    """`bag_of_words`, which records its texts and calls `before` with each list of them."""

    def __init__(self, before=lambda texts: None):
        self.texts, self.before = [], before

    def encode(self, texts):
        self.before(texts)
        self.texts += texts
        return bag_of_words(texts)
