"""Records to documents, whatever format they came from: their ids, titles, texts, fields and links."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from operator import contains
from typing import Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from docindex.documents import Batch, HashedBatch
from docindex.errors import InputError
from docindex.formats.exports import MARK, Restored, exported_document
from docindex.formats.limits import MAX_ID_BYTES, too_large
from docindex.formats.objects import clean_document, gather
from docindex.formats.options import Options
from docindex.formats.problems import Log, NoTextError
from docindex.formats.records.cells import CellTypes, typed
from docindex.formats.records.columns import choose_columns, could_be_header, find_column, listed
from docindex.formats.records.dates import DateColumn, looks_like_date
from docindex.formats.records.links import PLACEHOLDER, check_template, fill_links
from docindex.formats.records.markup import TextColumn
from docindex.formats.records.nested import lift, nested_names
from docindex.formats.records.rows import Record, Rows
from docindex.formats.values import as_text, clean_fields, clean_id

_RECORDS_TO_LOOK_AT = 50

_canonical = msgspec.json.Encoder(order="sorted").encode


def to_batches(all_rows: Iterable[Rows], source: str, options: Options, log: Log, within: str = "") -> Iterator[Batch]:
    """A bad record is logged and left out. What makes the whole input unusable raises `InputError`.

    `within` is the input's path in a folder, which then starts each id.
    """
    non_empty = (rows for rows in all_rows if rows.records)
    if (first := next(non_empty, None)) is None:
        return
    if MARK in first.records[0]:
        if within:
            raise NoTextError("an export of an index; to restore it, name it by itself")
        log.note("an export; its documents keep their own sources, ids and fields")
        for rows in chain([first], non_empty):
            yield from _restore(rows, options.max_size, log)
        return
    mapping = _Mapping(first, source, options, log, within)
    yield from filter(None, map(mapping.to_batch, chain([first], non_empty)))
    mapping.finish()


def _restore(rows: Rows, max_size: int, log: Log) -> Iterator[Batch]:
    documents = []
    for record, number in zip(rows.records, rows.numbers, strict=True):
        try:
            documents.append(clean_document(exported_document(record), max_size))
        except InputError as error:
            log.fail(f"{rows.unit} {number}: {error}")
    return (Restored(batch.source, *batch.columns) for batch in gather(documents))


class _Mapping:
    """Turns the rows of one input into batches. Its first records decide which column is used for what."""

    def __init__(self, first: Rows, source: str, options: Options, log: Log, within: str) -> None:
        self._source, self._options, self._log, self._within = source, options, log, within
        names = self._choose_columns(first)
        self._cells = CellTypes(log)
        self._hashed_ids = _HashedIds([date.name for date in self._dates if first.untyped])
        self._textless = 0
        self._text_columns: dict[str, TextColumn] = {}
        self._prepare(first)
        self._drop_repeating_id(first)
        log.note_once(self._columns.describe(names))
        self._note_dates(first.records[:_RECORDS_TO_LOOK_AT])
        self._note_decimal_ids(first)

    def _choose_columns(self, first: Rows) -> list[str]:
        """Settles what each column is for. Returns their names, with a repeated one once."""
        options, later = self._options, dict.fromkeys(chain.from_iterable(first.repeated.values()))
        names = [
            name for name in first.columns or dict.fromkeys(chain.from_iterable(first.records)) if name not in later
        ]
        linked = PLACEHOLDER.findall(options.link or "")
        given = [*options.text, options.id or "", options.title or "", *options.dates, *linked]
        needs_nested = any("." in name for name in given) or not could_be_header(names, options)
        own = set(names)
        nested = [name for name in nested_names(first.records) if name not in own] if needs_nested else []
        every = [*names, *later, *nested]
        self._columns = columns = choose_columns(names, options, [*later, *nested])
        dates = {find_column(name, every, "--date"): form for name, form in options.dates.items()}
        check_template(options.link or "", [*every, *options.fields])
        used = {columns.id, columns.title, *columns.text, *dates}
        used |= {name for name in nested if name.casefold() in map(str.casefold, linked)}
        self._nested = [name for name in reversed(nested) if name in used]  # What is inside comes before what holds it.
        self._repeated = {
            name: [name, *(other for other in others if other not in used)]
            for name, others in first.repeated.items()
            if name not in (columns.id, columns.title)
        }
        self._texts = [one for name in columns.text for one in self._repeated.pop(name, [name])]
        self._dates = [DateColumn(name, form) for name, form in dates.items()]
        return names

    def _prepare(self, rows: Rows) -> None:
        """Makes the records fit to store, with the nested values that options name as columns."""
        if not rows.clean:
            rows.apply(clean_fields, self._log)
            rows.clean = True
        for name in self._nested:
            for record in rows.records:
                lift(record, name)

    def to_batch(self, rows: Rows) -> Batch:
        self._find_late_title(rows)
        columns = self._columns
        self._prepare(rows)
        if rows.untyped:
            self._cells.apply(rows, [name for name in rows.columns if name not in self._kept_as_text])
        ids = self._take_ids(rows) if columns.id else self._hashed_ids.of(rows.records)
        titles = self._take_texts(rows, [columns.title]) if columns.title else None
        texts = self._take_texts(rows, self._texts)
        missing: list[Any] = [None] * len(ids)
        kind = Batch if columns.id or self._within else HashedBatch
        batch = kind(self._source, ids, texts, missing.copy(), rows.records, missing.copy(), missing)
        if titles:
            batch.titles = [title or None for title in titles]
        for name, members in self._repeated.items():
            _gather_lists(batch.fields, name, members)
        batch = self._read_dates_and_check(batch, rows)
        self._textless += batch.texts.count("")
        apply_options(batch, self._options, columns.id, columns.title, self._within)
        if self._within:
            batch.ids = [f"{self._within}#{id_}" for id_ in batch.ids]
        return batch

    def finish(self) -> None:
        if self._textless:
            self._log.note(f"{self._textless:,} {'record has' if self._textless == 1 else 'records have'} no text")
        if html := [name for name, column in self._text_columns.items() if column.is_html]:
            self._log.note_once(f"the HTML in {listed(html)} was read without its markup")

    @property
    def _kept_as_text(self) -> set[str | None]:
        return {self._columns.id, self._columns.title, *self._texts, *(date.name for date in self._dates)}

    def _find_late_title(self, rows: Rows) -> None:
        """JSON has no header, and its first records may all lack a title."""
        is_open = self._columns.title is None and self._options.title is None and "title" not in self._kept_as_text
        if is_open and any(map(contains, rows.records, repeat("title"))):
            self._columns = self._columns._replace(title="title")

    def _take_ids(self, rows: Rows) -> list[str]:
        name = self._columns.id or ""
        ids: list[Any] = list(map(dict.get, rows.records, repeat(name)))
        types = set(map(type, ids))
        ids = list(map(str, ids)) if types == {int} else ids
        if not (types in ({str}, {int}) and all(ids) and max(map(len, ids)) <= MAX_ID_BYTES // 4):
            rows.apply(lambda record: record | {name: clean_id(record.get(name))}, self._log)
            ids = [record[name] for record in rows.records]
        if name != self._columns.title and name not in self._columns.text:
            _take(rows.records, name)
        return ids

    def _take_texts(self, rows: Rows, names: list[str]) -> list[str]:
        columns = [self._visible(_take(rows.records, name), name) for name in names]
        return (
            columns[0] if len(columns) == 1 else ["\n\n".join(filter(None, row)) for row in zip(*columns, strict=True)]
        )

    def _visible(self, cells: list[Any], name: str) -> list[str]:
        """What a reader sees in these cells of a column."""
        texts = cells if set(map(type, cells)) <= {str} else list(map(as_text, cells))
        if name not in self._text_columns and any(texts):
            self._text_columns[name] = TextColumn(texts)
        return self._text_columns[name].read(texts) if name in self._text_columns else texts

    def _read_dates_and_check(self, batch: Batch, rows: Rows) -> Batch:
        """Reads the dates, and leaves out records with a bad one or with too long a text."""
        reasons, max_size = {}, self._options.max_size
        if max(map(len, batch.texts), default=0) > max_size:
            reasons = {
                row: f"it is {too_large(max_size)}" for row, text in enumerate(batch.texts) if len(text) > max_size
            }
        if self._within:
            room = MAX_ID_BYTES - len(self._within.encode())
            reasons |= {row: "its id is too long" for row, id_ in enumerate(batch.ids) if len(id_.encode()) >= room}
        for date in self._dates:
            dated = [(row, fields) for row, fields in enumerate(batch.fields) if fields.get(date.name, "") != ""]
            date.settle_order(fields[date.name] for _, fields in dated)
            for row, fields in dated:
                try:
                    fields[date.name] = date.read(fields[date.name])
                except InputError as error:
                    reasons[row] = str(error)
        for row in sorted(reasons):
            self._log.fail(f"{rows.unit} {rows.numbers[row]}: {reasons[row]}")
        return batch.take([row for row in range(len(batch)) if row not in reasons]) if reasons else batch

    def _drop_repeating_id(self, first: Rows) -> None:
        """A column such as `Product ID` is a field if it repeats: as the id, it would keep one review of each."""
        columns = self._columns
        if columns.id_is_guess:
            ids = [str(record.get(columns.id or "", "")) for record in first.records]
            texts = [str(record.get(columns.text[0])) for record in first.records]
            share = 0.9 if columns.id_is_of_text else 1  # A review may have been edited.
            if len(set(ids)) < share * len(set(zip(ids, texts, strict=True))) or len(set(ids)) < 0.9 * len(ids):
                self._columns = columns._replace(id=None)

    def _note_dates(self, records: list[Record]) -> None:
        dated = (name for record in records for name, value in record.items() if looks_like_date(name, value))
        for name in dict.fromkeys(dated):
            if name not in self._kept_as_text:
                way_out = f'to filter or count by it as dates, give --date "{name}"'
                self._log.note_once(f'"{name}" is kept as it is written; {way_out}')

    def _note_decimal_ids(self, first: Rows) -> None:
        """pandas saves the id 7 as 7.0 if its column has a gap. That is not undone, because 7.0 may be a version."""
        ids = (record.get(self._columns.id or "") for record in first.records)
        if first.records and all(isinstance(id_, str) and id_.endswith(".0") for id_ in ids):
            self._log.note_once('every id ends in ".0" and is kept so; id 7.0 does not replace id 7')


def apply_options(
    batch: Batch, options: Options, id_column: str | None = None, title_column: str | None = None, path: str = ""
) -> None:
    """Apply `--field` and `--link`."""
    if options.fields:
        for fields in batch.fields:
            fields.update(options.fields)
    if options.link:
        fill_links(batch, options.link, id_column, title_column, path)


def _take(records: list[Record], name: str) -> list[Any]:
    return list(map(dict.pop, records, repeat(name), repeat("")))


def _gather_lists(records: list[Record], name: str, members: list[str]) -> None:
    """Make one list of the columns that have the same name."""
    for record in records:
        if values := [record.pop(member) for member in members if member in record]:
            record[name] = values


class _HashedIds:
    """Ids for one input's records that have none. Equal records are all kept: the second's id ends in `-2`."""

    def __init__(self, date_cells: list[str]) -> None:
        self._date_cells = date_cells
        """The columns that `--date` kept from being typed, which must not change an id."""
        self._runs: list[NDArray[np.uint64]] = []
        """Eight bytes of each hash so far, in sorted runs that at least halve in length."""

    def of(self, records: list[Record]) -> list[str]:
        ids = list(map(_hash, map(self._with_typed_dates, records) if self._date_cells else records))
        keys = np.array([int(id_[:16], 16) for id_ in ids], np.uint64)
        distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        earlier = self._count(distinct)
        copies: Counter[str] = Counter()
        for row in np.flatnonzero((earlier + counts > 1)[places]).tolist():
            copies[ids[row]] += 1
            if (copy := earlier[places[row]] + copies[ids[row]]) > 1:
                ids[row] += f"-{copy}"
        self._remember(keys)
        return ids

    def _with_typed_dates(self, record: Record) -> Record:
        return record | {name: typed(record[name]) for name in self._date_cells if type(record.get(name)) is str}

    def _count(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        counts = np.zeros(len(keys), np.int64)
        for run in self._runs:
            counts += run.searchsorted(keys, "right") - run.searchsorted(keys, "left")
        return counts

    def _remember(self, keys: NDArray[np.uint64]) -> None:
        while self._runs and len(self._runs[-1]) <= 2 * len(keys):
            keys = np.concatenate([self._runs.pop(), keys])
        self._runs.append(np.sort(keys))


def _hash(record: Record) -> str:
    """A hash that is the same for any order and letter case of the columns, and for 4 and 4.0."""
    plain = {name.casefold(): int(v) if type(v) is float and v.is_integer() else v for name, v in record.items()}
    return xxhash.xxh3_128_hexdigest(_canonical(plain))[:20]
