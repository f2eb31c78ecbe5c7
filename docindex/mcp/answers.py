"""What a tool answers with: one JSON object of a limited size, which says how to get what it left out."""

from collections.abc import Iterable
from typing import Any

import msgspec

from docindex.analysis.passages import SHORT
from docindex.documents import Fields
from docindex.results import Hit, Passage, StoredDocument

MAX_BYTES = 30_000
"""Of an answer, in UTF-8. That is some 8,000 tokens of English."""

_RESERVED_BYTES = 300
"""For the lists' names and for what an answer says last: how to go on."""

_NAME_LENGTH = 200
_FIELDS_BYTES = 1_000
_LINK_BYTES = 2_500

Entry = dict[str, Any]

_encode = msgspec.json.Encoder().encode


class Answer:
    """An object that takes entries into its lists until it is full."""

    def __init__(self, **values: object) -> None:
        self._values = present(**values)
        self._room = MAX_BYTES - _RESERVED_BYTES - len(_encode(self._values))
        self.taken = 0
        self.is_cut = False

    def fill(self, name: str, entries: Iterable[Entry]) -> None:
        """Add a list with as many of the entries as fit. The first is always taken, so that going on gets somewhere."""
        taken = self._values[name] = []
        for entry in () if self.is_cut else entries:
            self._room -= len(_encode(entry)) + 1
            if self._room < 0 and self.taken:
                self.is_cut = True
                return
            taken.append(entry)
            self.taken += 1

    def text(self, way_on: str | None = None) -> str:
        """The JSON, with `cut` if an entry did not fit, and with `more` if there is a way to further ones."""
        cut = f"This answer was cut at the limit of {MAX_BYTES:,} bytes." if self.is_cut else None
        return _encode(self._values | present(cut=cut, more=way_on)).decode()

    def paged(self, offset: int, has_more: bool = False) -> str:
        """The JSON of a list that began at this offset."""
        way_on = f"For more, repeat this call with offset={offset + self.taken}."
        return self.text(way_on if has_more or self.is_cut else None)


def present(**values: object) -> Entry:
    """The values without those that are None, which would only cost the model tokens."""
    return {name: value for name, value in values.items() if value is not None}


def citation(document: Hit | StoredDocument, origin: str | None) -> Entry:
    """What names a document and leads to its original. A very long link is left out, since a part is of no use."""
    return present(
        source=document.source,
        id=document.id,
        title=clip(document.title),
        link=_if_short(document.link),
        origin=_if_short(origin),
        **_fields(document.fields or {}),
    )


def passage_entry(passage: Passage) -> Entry:
    """A passage is long only if it has a run with nowhere to cut, such as encoded data. Its middle is left out."""
    if len(text := passage.text.strip()) > SHORT:
        text = f"{text[: SHORT // 2]}[… {len(text) - SHORT:,} characters left out …]{text[-SHORT // 2 :]}"
    return present(passage=passage.number, page=passage.page, heading=clip(passage.heading), text=text)


def clip(value: Any, length: int = _NAME_LENGTH) -> Any:
    """A long text's beginning, and any other value as it is."""
    return f"{value[:length]}…" if isinstance(value, str) and len(value) > length else value


def _if_short(text: str | None) -> str | None:
    return text if len(_encode(text)) <= _LINK_BYTES else None


def _fields(fields: Fields) -> Entry:
    """The fields that fit, and how many do not."""
    shown, room = {}, _FIELDS_BYTES
    for name, value in fields.items():
        if (size := len(_encode({name: clip(value)}))) <= room:
            shown[name], room = clip(value), room - size
    return {"fields": shown or None, "fields_left_out": len(fields) - len(shown) or None}
