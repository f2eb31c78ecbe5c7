"""How to read a source. An index remembers these for each source, so that `sync` reads it the same way."""

import codecs
from dataclasses import asdict, dataclass, field
from typing import Any

from docindex.documents import Fields
from docindex.errors import InputError
from docindex.formats.limits import DEFAULT_MAX_SIZE, LARGEST_MAX_SIZE


@dataclass(frozen=True)
class Options:
    id: str | None = None
    title: str | None = None
    text: list[str] = field(default_factory=list)
    """The columns to search, joined in this order."""
    fields: Fields = field(default_factory=dict)
    """Given to every document."""
    dates: dict[str, str | None] = field(default_factory=dict)
    """The columns that hold dates, each with its `strptime` format if one was given."""
    link: str | None = None
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    encoding: str | None = None
    max_size: int = DEFAULT_MAX_SIZE
    ocr: bool = False
    language: str = "english"
    """The index's languages, with commas between them, in which OCR reads. A source does not remember them."""

    def __post_init__(self) -> None:
        if not 0 < self.max_size <= LARGEST_MAX_SIZE:
            raise InputError(f"--max-size must be between 1 and {LARGEST_MAX_SIZE:,} bytes.")
        for name, form in self.dates.items():
            if form and "%" not in form:
                raise InputError(f'"{form}" is not a format of dates. Write it as in --date "{name}=%d/%m/%Y".')
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f'There is no encoding "{self.encoding}". Try utf-8, cp1252 or shift_jis.') from None

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults. `Options(**value)` reads it back."""
        defaults = asdict(Options())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}
