"""What an extractor makes of a file."""

from typing import NamedTuple


class Content(NamedTuple):
    title: str | None
    text: str
    guessed_encoding: str | None = None
    notes: tuple[str, ...] = ()
    """What was left out of the text and why, in words for the user."""
