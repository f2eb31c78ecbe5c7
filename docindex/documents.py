"""Documents on their way into an index."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from docindex.outline import Outline

DEFAULT_SOURCE = "default"

Fields = dict[str, Any]
"""Values as JSON has them. Dates are ISO 8601 strings; each item of a list can be filtered on."""


@dataclass(slots=True)
class Document:
    """A text to search, known by its source and id. The title is searched with it; fields are filtered and shown."""

    id: str
    text: str
    title: str | None = None
    fields: Fields = field(default_factory=dict)
    source: str = DEFAULT_SOURCE
    link: str | None = None
    outline: Outline | None = None
    """Its pages and headings, at which it is cut into passages, and the name of its file."""


OriginKind = Literal["file", "parts", "container", "records", "pipe", "program", "query", "unknown"]
"""`file` is a folder's file that is one document, or a member of a `container`, which is an archive or a mailbox and
has no document of its own. `parts` is a folder's file of records, and `records` one that was named by itself.
`unknown` stands for the record files of one name whose documents were stored in format 1."""


class Origin(NamedTuple):
    """What gave a document. Only its origin's `sync` removes a document."""

    name: str
    """Unique in its source: the id of a folder's file or member, or else a short key that starts with `/`."""
    kind: OriginKind
    digest: str | None = None
    """A hash of the file as it was last read; for a `file`, of the way it was read too. For `unknown`, of its name."""
    options_digest: str | None = None
    path: str | None = None
    machine: str | None = None
    """For `records`: how and where the file was last read. See also `file`, and `ingest/containers.py`."""
    from_elsewhere: int = 0
    """1 for a file that came from another copy of the source's folder, and that the source's own has never had."""
    reason: str | None = None
    """Why the file was skipped, if it was."""

    @property
    def file(self) -> str:
        """The path in its folder. A member has that of its container, and a Maildir's message that of its file."""
        return self.path or self.name

    @property
    def is_member(self) -> bool:
        return self.path is not None and self.name.startswith(f"{self.path}#")

    @property
    def is_in_folder(self) -> bool:
        return self.kind in ("file", "parts")


PIPE, PROGRAM, QUERY = Origin("/in", "pipe"), Origin("/py", "program"), Origin("/sql", "query")


@dataclass(slots=True)
class Batch:
    """Documents of one source, a list for each attribute, so that bulk work makes no object per document.

    The lists are equally long, and ready to store: no string holds NUL or a lone surrogate, and fields are JSON values.
    """

    source: str
    ids: list[str]
    texts: list[str]
    titles: list[str | None]
    fields: list[Fields]
    links: list[str | None]
    origins: list[Origin | None]
    """None where the origin is unknown, as it is for a document from an export."""
    outlines: list[Outline | None] = field(default_factory=list)
    """It may be left out if no document has one."""

    def __post_init__(self) -> None:
        self.outlines = self.outlines or [None] * len(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def columns(self) -> tuple[list[Any], ...]:
        return self.ids, self.texts, self.titles, self.fields, self.links, self.origins, self.outlines

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(self.source, *([column[row] for row in rows] for column in self.columns))

    def extend(self, other: Self) -> None:
        for column, more in zip(self.columns, other.columns, strict=True):
            column.extend(more)


class HashedBatch(Batch):
    """Records that had no ids, and whose ids are hashes of their content."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A file or record that was not added, and why."""

    path: str
    reason: str


@dataclass(slots=True)
class Report:
    """What `add`, `sync` or `remove` did, or in a dry run would do."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[Problem] = field(default_factory=list)
    """Files with no text to index. The run is complete without them."""
    failed: list[Problem] = field(default_factory=list)
    """Files and records that could not be read. The run is only partly done."""
    sources: list[str] = field(default_factory=list)
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    """For each file that is not in Unicode, the encoding it was taken to be in."""
    notes: list[str] = field(default_factory=list)
    """What the user should know: columns chosen, ids repeated."""


def full_text(title: str | None, text: str) -> str:
    """A document's title and text as one text, in which no phrase runs from the one into the other."""
    return f"{title}\n\n{text}" if title else text
