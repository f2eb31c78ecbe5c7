"""Documents' known classes, from a field or from a CSV file of ids and labels."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from docindex.arrays import Ints
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.evaluation.files import File, cells_of, numbered_lines
from docindex.search.facets import field_values, unknown_field

UNLABELLED = -1


def classes_by_slot(snapshot: Snapshot, field: str | None, file: File | None) -> Ints:
    """A number for each slot's label. At least one slot has a label."""
    if field is not None and file is None:
        return _from_field(snapshot, field)
    if file is not None and field is None:
        return _from_file(snapshot, file)
    raise InputError("Give either the field that holds the labels (--label) or a file of them (--label-file).")


def _from_field(snapshot: Snapshot, field: str) -> Ints:
    values, postings = field_values(snapshot, field)
    if not values:
        if field.lower() == "source" and snapshot.layout.count:
            return np.where(snapshot.live(), snapshot.source_ids().astype(np.intp), UNLABELLED)
        raise unknown_field(snapshot, field)
    if (counts := np.bincount(postings.documents)).max() > 1:
        [key] = keys_of(snapshot, [int(counts.argmax())])
        raise InputError(f'{"/".join(key)} has several values of "{field}". Each document needs one label.')
    classes = np.full(snapshot.layout.slots, UNLABELLED)
    classes[postings.documents] = np.arange(len(values)).repeat(postings.document_frequencies)
    return classes


def _from_file(snapshot: Snapshot, file: File) -> Ints:
    slots_named = _slots_by_name(snapshot)
    classes, numbers = np.full(snapshot.layout.slots, UNLABELLED), dict[str, int]()
    for line, name, label in _labelled_names(file):
        if not (slots := slots_named.get(_spelt_alike(name))):
            raise InputError(f'Line {line} of {file} names "{name}", but there is no such document.')
        if len(slots) > 1:
            raise InputError(f'Line {line} of {file} names "{name}", which several sources have. Write source/id.')
        number = numbers.setdefault(label, len(numbers))
        if classes[slots[0]] not in (UNLABELLED, number):
            raise InputError(f'Line {line} of {file} gives "{name}" a second label.')
        classes[slots[0]] = number
    if not numbers:
        raise InputError(f"{file} has no labels.")
    return classes


def _slots_by_name(snapshot: Snapshot) -> dict[str, list[int]]:
    slots = np.flatnonzero(snapshot.live()).tolist()
    by_id, by_path = defaultdict[str, list[int]](list), {}
    for slot, (source, id_) in zip(slots, keys_of(snapshot, slots), strict=True):
        by_id[_spelt_alike(id_)].append(slot)
        by_path[_spelt_alike(f"{source}/{id_}")] = [slot]
    return by_id | by_path


def _spelt_alike(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _labelled_names(file: File) -> Iterator[tuple[int, str, str]]:
    """Each line's number, document and label. A header names the columns; without one there must be just those two."""
    lines = numbered_lines(file)
    separator = max(",;\t", key=lambda mark: sum(len(cells_of(line, mark)) > 1 for _, line in lines[:20]))
    rows = [(number, cells_of(line, separator)) for number, line in lines]
    headers = (n for n, (_, cells) in enumerate(rows[:20]) if {"id", "label"} <= {cell.lower() for cell in cells})
    if (top := next(headers, None)) is not None:
        header, rows = [cell.lower() for cell in rows[top][1]], rows[top + 1 :]
    elif len(rows[0][1]) == 2:
        header, rows = ["id", "label"], rows[rows[0][1][0].lower() == "id" :]
    else:
        raise InputError(f'{file} needs columns named "id" and "label", or only those two in that order.')
    for number, cells in rows:
        row = dict(zip(header, cells, strict=False))
        if row.get("label"):
            yield number, "/".join(filter(None, [row.get("source"), row.get("id")])), row["label"]
