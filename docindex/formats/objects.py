"""`Document` objects to batches."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby

import msgspec
from msgspec.structs import replace

from docindex.documents import Batch, Document, Origin
from docindex.errors import InputError
from docindex.formats.limits import DEFAULT_MAX_SIZE, batched, too_large
from docindex.formats.values import clean_fields, clean_id, clean_text, escape
from docindex.outline import Outline

MAX_SOURCE_LENGTH = 255


def batches_of(documents: Iterable[Document], max_size: int = DEFAULT_MAX_SIZE) -> Iterator[Batch]:
    """The documents in order, checked and cleaned. A new batch starts wherever the source changes."""
    return gather(_checked(document, max_size) for document in documents)


def gather(documents: Iterable[Document]) -> Iterator[Batch]:
    """Batches of documents that are clean already."""
    for source, of_source in groupby(documents, lambda document: document.source):
        for group in batched(of_source, lambda document: len(document.text)):
            batch = empty_batch(source)
            for document in group:
                append(batch, document)
            yield batch


def empty_batch(source: str) -> Batch:
    return Batch(source, [], [], [], [], [], [])


def append(batch: Batch, document: Document, origin: Origin | None = None) -> None:
    batch.ids.append(document.id)
    batch.texts.append(document.text)
    batch.titles.append(document.title)
    batch.fields.append(document.fields)
    batch.links.append(document.link)
    batch.origins.append(origin)
    batch.outlines.append(document.outline)


def clean_source(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_SOURCE_LENGTH:
        raise InputError(f"A source's name must be a string of 1 to {MAX_SOURCE_LENGTH} characters")
    return escape(name)


def clean_document(document: Document, max_size: int) -> Document:
    """A copy that is fit to store."""
    if not isinstance(document.text, str):
        raise InputError(f"its text is {type(document.text).__name__}, not str")
    if len(document.text) > max_size:
        raise InputError(f"it is {too_large(max_size)}")
    if not isinstance(document.fields, Mapping | None):
        raise InputError(f"its fields are {type(document.fields).__name__}, not dict")
    return Document(
        clean_id(document.id),
        clean_text(document.text),
        _optional_text(document.title, "title"),
        clean_fields(document.fields) if document.fields else {},
        clean_source(document.source),
        _optional_text(document.link, "link"),
        None if document.outline is None else _clean_outline(document.outline, len(document.text)),
    )


def _clean_outline(given: object, length: int) -> Outline:
    """From an `Outline`, or from the JSON of one as an export has it."""
    try:
        outline = msgspec.json.decode(msgspec.json.encode(given), type=Outline)
    except (TypeError, UnicodeError, msgspec.MsgspecError) as error:
        raise InputError(f"its outline is not an Outline ({error})") from None
    starts = [heading.start for heading in outline.headings]
    for offsets in outline.pages, starts, list(chain.from_iterable(outline.navigation)):
        if offsets != sorted(offsets) or not all(0 <= offset <= length for offset in offsets):
            raise InputError("the offsets in its outline are out of order, or outside its text")
    headings = [replace(heading, title=clean_text(heading.title)) for heading in outline.headings]
    return replace(outline, headings=headings, file_name=outline.file_name and clean_text(outline.file_name))


def _optional_text(value: object, name: str) -> str | None:
    if not isinstance(value, str | None):
        raise InputError(f"its {name} is {type(value).__name__}, not str")
    return clean_text(value) if value else None


def _checked(document: object, max_size: int) -> Document:
    if not isinstance(document, Document):
        way_out = "Use add_records for a data frame, dicts or texts, and add_paths for files."
        raise InputError(f"Expected a Document, not {type(document).__name__}. {way_out}")
    try:
        return clean_document(document, max_size)
    except InputError as error:
        raise InputError(f"Cannot add document {document.id!r:.80}: {error}.") from None
