"""The rows under the header in which survey tools repeat their questions."""

import re
from collections.abc import Sequence
from typing import Any

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_NUMBER = re.compile(r"-?\d[\d.,:/ T-]*")
_NOT_IN_WORDS = re.compile(r"[\W_]+")


def count_label_rows(header: Sequence[Any], rows: Sequence[Sequence[Any]]) -> int:
    """How many of the first rows describe the columns, and are no one's answers."""
    for count, cells in enumerate(rows[:2], 1):
        if any(_IMPORT_ID.match(str(cell)) for cell in cells):  # Qualtrics ends its header so in CSV.
            return count
    if not rows or any(map(_is_number, rows[0])):
        return 0
    is_surveymonkey = "Open-Ended Response" in rows[0]
    return int(is_surveymonkey or any(map(_spells_out, header, rows[0])) or _asks_for_numbers(rows[0], rows[1:]))


def _spells_out(name: object, label: object) -> bool:
    """Whether the label is the name with spaces, as `Start Date` is `StartDate`."""
    name, label = str(name).casefold(), str(label).casefold()
    return name.isalpha() and " " in label and name == _NOT_IN_WORDS.sub("", label)


def _asks_for_numbers(labels: Sequence[Any], rows: Sequence[Sequence[Any]]) -> bool:
    """Whether a question stands above a column of numbers."""
    for place, label in enumerate(labels):
        if "?" in str(label) and len(str(label).split()) > 2:
            answers = [cells[place] for cells in rows if place < len(cells) and cells[place] != ""]
            if len(answers) > 1 and all(map(_is_number, answers)):
                return True
    return False


def _is_number(cell: object) -> bool:
    """A date counts too."""
    return bool(_NUMBER.fullmatch(str(cell)))
