"""Small files with an item on each line: queries, stop words, judgements."""

import re

from docindex.errors import InputError
from docindex.formats.decoding import decode, encoding_of
from docindex.formats.values import clean_text

_LINE_END = re.compile(r"\r\n?|\n")


def read_lines(data: bytes, name: str) -> list[str]:
    """Every line, blank ones too, without its ending."""
    try:
        text = clean_text(decode(data, encoding_of(data, None))).removeprefix("\ufeff")
    except InputError as error:
        raise InputError(f"{name} cannot be read as text: {error}.") from None
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]
