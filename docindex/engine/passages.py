"""Reading passages and pages of stored documents."""

from dataclasses import fields
from typing import NamedTuple
from urllib.parse import quote

from docindex.analysis.passages import surroundings
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, NotFoundError
from docindex.outline import Outline, decode_outline
from docindex.phrasing import plural
from docindex.results import DocumentPart, Passage, StoredDocument
from docindex.segments.columns import Column
from docindex.store.documents import DocumentRow

_NO_OUTLINE = Outline()


class Located(NamedTuple):
    row: DocumentRow
    passage: Passage
    link: str | None
    """The document's link, leading to the passage's page or heading."""


def read_passages(snapshot: Snapshot, wanted: list[int]) -> list[Located]:
    """Each of these live passages, with its document."""
    passages, starts = snapshot.passages(), snapshot.column(Column.PASSAGE_STARTS)
    slots = passages.owners[wanted].tolist()
    documents, found = _documents(snapshot, slots), []
    for passage, slot in zip(wanted, slots, strict=True):
        (row, outline), number = documents[slot], passage - passages.firsts.item(slot) + 1
        end = starts.item(passage + 1) if number < passages.counts.item(slot) else len(row.text)
        found.append(_locate(row, outline, number, starts.item(passage), end))
    return found


def read_part(
    snapshot: Snapshot, slot: int, whole: StoredDocument, passage: int | None, around: int, page: int | None
) -> DocumentPart:
    """A document's passage with so many on either side, or one of its pages. Both count from 1."""
    [(row, outline)], first = _documents(snapshot, [slot]).values(), snapshot.passages().firsts.item(slot)
    count = snapshot.passages().counts.item(slot)
    if passage is not None and page is None:
        _require(row, "passage", passage, count)
        numbers = range(max(passage - 1 - around, 0), min(passage + around, count))
        located = read_passages(snapshot, [first + number for number in numbers])
        start, end, link = located[0].passage.start, located[-1].passage.end, located[passage - 1 - numbers[0]].link
    elif page is not None and passage is None and not around:
        _require(row, "page", page, len(outline.pages))
        start, end = [*outline.pages, len(row.text)][page - 1 : page + 1]
        starts = snapshot.column(Column.PASSAGE_STARTS)[first : first + count]
        after_start, after_end = starts.searchsorted([start, end], "right").tolist()
        overlapping = [*range(first + after_start - 1, first + after_end)]
        located = [one for one in read_passages(snapshot, overlapping) if one.passage.page == page]
        link = _with_fragment(row.link, f"page={page}")
    else:
        raise InputError("Give either a passage, perhaps with those around it, or a page.")
    details = {field.name: getattr(whole, field.name) for field in fields(whole)}
    details.update(text=row.text[start:end], link=link, passage_count=count, page_count=len(outline.pages))
    return DocumentPart(**details, start=start, end=end, passages=[one.passage for one in located])


def _documents(snapshot: Snapshot, slots: list[int]) -> dict[int, tuple[DocumentRow, Outline]]:
    """Each slot's row and outline. Those of long documents are cached, so a hit costs no more than its passage does."""
    cache, counts = snapshot.caches.lasting, snapshot.passages().counts
    keys = {slot: (Located, *snapshot.layout.identity_of(slot)) for slot in slots if counts.item(slot) > 1}
    found = {slot: held for slot, key in keys.items() if (held := cache.get(key))}
    missing = [slot for slot in dict.fromkeys(slots) if slot not in found]
    for slot, row in zip(missing, snapshot.rows(missing, text=True), strict=True):
        found[slot] = row, decode_outline(row.outline) or _NO_OUTLINE
        if slot in keys:
            cache.put(keys[slot], found[slot], row.text.__sizeof__() + 5 * len(row.outline or "") + len(row.fields))
    return found


def _locate(row: DocumentRow, outline: Outline, number: int, start: int, end: int) -> Located:
    page, heading, _ = (
        surroundings(row.text, outline, start, end) if outline.pages or outline.headings else (None, None, ())
    )
    anchor = quote(heading.anchor, "%/:@!$&'()*+,;=?") if heading and heading.anchor else None
    fragment = f"page={page}" if page else anchor
    passage = Passage(number, start, end, row.text[start:end], heading.title if heading else None, page)
    return Located(row, passage, _with_fragment(row.link, fragment))


def _with_fragment(link: str | None, fragment: str | None) -> str | None:
    """A link that has a fragment of its own may need it, as the routes of a web application do."""
    return f"{link}#{fragment}" if link and fragment and "#" not in link else link


def _require(row: DocumentRow, what: str, number: int, count: int) -> None:
    if number not in range(1, count + 1):
        has = f"{plural(count, what)}, counted from 1" if count else "no pages. Ask for a passage instead"
        raise NotFoundError(f"There is no {what} {number!r}: {row.source}/{row.id} has {has}.")
