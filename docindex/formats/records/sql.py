"""Records from the rows of a query."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from docindex.errors import InputError
from docindex.formats.records.rows import Rows


def query_rows(parts: Iterable[tuple[list[str], list[tuple[Any, ...]]]], json_is_text: bool) -> Iterator[Rows]:
    """Each part has the columns' names and some rows. `json_is_text` is for a database that has no type for JSON."""
    number, holds_json = 1, dict[str, bool]()
    for names, rows in parts:
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f'several of its columns are named "{repeated[0]}"; name them apart with AS')
        columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
        for place, name in enumerate(names if json_is_text else ()):
            if name not in holds_json and (cells := list(filter(None, columns[place]))):
                holds_json[name] = all(_from_json(cell) is not cell for cell in cells)
            if holds_json.get(name):
                columns[place] = list(map(_from_json, columns[place]))
        records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        yield Rows(records, range(number, number + len(records)), "row", names)
        number += len(records)


def _from_json(cell: Any) -> Any:
    """The array or object that the cell spells, or else the cell itself."""
    if type(cell) is str and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(cell)
    return cell
