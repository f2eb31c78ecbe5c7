"""What an extractor makes of a file, and the builder that keeps the outline's offsets true to the text."""

import re
from typing import NamedTuple

from docindex.documents import Fields
from docindex.formats.values import clean_text
from docindex.outline import Heading, Outline

PARAGRAPH, LINE, CELL = "\n\n", "\n", "\t"
"""What separates a block of text from the one before it."""

SUPERSCRIPT = "\x04"
"""Marks where raised text starts, until `without_superscript_marks` is called."""

_RAISED_NUMBER = re.compile(rf"{SUPERSCRIPT}(?=\d)(?:(?<=[^\W\d_]{{3}}.)|(?<=\d.))")
_MAX_TITLE_LENGTH = 500


class Content(NamedTuple):
    title: str | None
    text: str
    guessed_encoding: str | None = None
    notes: tuple[str, ...] = ()
    """What was left out of the text and why, in words for the user."""
    outline: Outline = Outline()
    """The default is shared, so change a copy, as `msgspec.structs.replace` makes."""
    fields: Fields | None = None
    """What the file says of itself. Each name starts with `meta.` or `mail.`, so that none is a user's."""


def clean_title(title: str) -> str:
    return " ".join(clean_text(title).split())[:_MAX_TITLE_LENGTH]


def without_superscript_marks(text: str) -> str:
    """A raised number after a word or a number is set apart, as a note or a power. Those of m2 and 1st are not."""
    return _RAISED_NUMBER.sub(" ", text).replace(SUPERSCRIPT, "") if SUPERSCRIPT in text else text


class ContentBuilder:
    """Joins blocks in reading order. Whatever changes the text afterwards must keep its length."""

    def __init__(self) -> None:
        self._outline = Outline()
        self._parts: list[str] = []
        self._length = 0
        self._page = 0
        self._in_navigation = False
        self.top_heading: str | None = None
        """The first of level 1."""

    def turn_to_page(self, number: int) -> None:
        """What is added next is on that page, counted from 1. Pages never go back."""
        self._page = max(self._page, number)

    def add(self, text: str, separator: str = PARAGRAPH, *, is_navigation: bool = False) -> int:
        """Adds the text without the blank lines around it, and returns its offset."""
        if not (text := text.rstrip().lstrip("\n")):
            return self._length
        starts_page = self._page and self._page > len(self._outline.pages)
        separator = "" if not self._length else PARAGRAPH if starts_page else separator
        start = self._length + len(separator)
        if starts_page:
            self._start_pages(start)
        self._parts += separator, text
        self._length = start + len(text)
        if is_navigation:
            spans = self._outline.navigation
            spans.append((spans.pop()[0] if self._in_navigation else start, self._length))
        self._in_navigation = is_navigation
        return start

    def add_heading(self, text: str, level: int, anchor: str | None = None) -> None:
        if text := " ".join(text.split()):
            start, title = self.add(text), clean_text(text[:_MAX_TITLE_LENGTH])
            self._outline.headings.append(Heading(start, self._length, level, title, clean_text(anchor or "") or None))
            if level == 1 and not self.top_heading:
                self.top_heading = title

    def build(self, title: str | None, notes: tuple[str, ...] = ()) -> Content:
        self._start_pages(self._length)
        return Content(title, "".join(self._parts), notes=notes, outline=self._outline)

    def _start_pages(self, offset: int) -> None:
        self._outline.pages += [offset] * (self._page - len(self._outline.pages))
