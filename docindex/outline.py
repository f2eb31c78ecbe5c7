"""The structure of a document's text: its pages, its headings, and the parts that only point elsewhere."""

import msgspec


class Heading(msgspec.Struct, array_like=True, frozen=True):
    start: int
    """The character offset in the document's text where the heading's own words begin."""
    end: int
    """Where they end. It equals `start` if the title does not occur in the text, as with some PDF bookmarks."""
    level: int
    """1 is the top."""
    title: str
    """On one line."""
    anchor: str | None = None
    """The URL fragment without `#`, where the format has one."""


class Outline(msgspec.Struct, omit_defaults=True):
    pages: list[int] = []
    """The offset at which each physical page or slide starts. An empty page repeats the next offset."""
    headings: list[Heading] = []
    """Ascending by start."""
    navigation: list[tuple[int, int]] = []
    """Ascending spans that only point elsewhere: a table of contents, a book's index, a list of links."""
    file_name: str | None = None


_decode = msgspec.json.Decoder(Outline).decode


def encode_outline(outline: Outline) -> str:
    return msgspec.json.encode(outline).decode()


def decode_outline(stored: str | None) -> Outline | None:
    return None if stored is None else _decode(stored)
