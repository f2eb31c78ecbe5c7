"""Running text to blocks, for the formats of word processors, in which a note or a box may stand within a sentence."""

import re
from typing import NamedTuple

from docindex.formats.files.content import CELL, LINE, PARAGRAPH, ContentBuilder, without_superscript_marks


class Look(NamedTuple):
    """What a paragraph's style says about it."""

    level: int = 0
    """Of a heading. Any other paragraph has 0."""
    is_navigation: bool = False
    series: str = ""
    """Consecutive paragraphs of one series, such as a list or code, are lines of one block."""


BODY, LIST_ITEM, CODE, CONTENTS = Look(), Look(series="list"), Look(series="code"), Look(is_navigation=True)

_RUBY_FIELD = re.compile(r"\s*EQ\b[^(]*\(\\s\\up ?\d*\(([^()]*)\)[,;]([^()]*)\)")


class Flow:
    """Asides, such as notes and boxes, wait for the end of their paragraph or row, so that they break no phrase."""

    def __init__(self) -> None:
        self._blocks: list[tuple[str, str, Look]] = []
        """Each is a separator, a text and its look."""
        self._parts: list[str] = []
        self.write = self._parts.append
        self._readings: list[str] = []
        self._asides: list[Flow] = []
        self._separator, self._series = PARAGRAPH, ""
        self._row_start: int | None = None
        """Within a row of a table, how many blocks came before the row."""

    def aside(self) -> "Flow":
        self._asides.append(Flow())
        return self._asides[-1]

    def add_reading(self, ruby: "Flow") -> None:
        """Ruby is the pronunciation that is printed above a word."""
        self._readings.append(ruby.text())

    def add_field(self, code: str) -> None:
        """Word has a field for ruby too. It has no result, and its code holds the pronunciation and the word."""
        if ruby := _RUBY_FIELD.match(code):
            self.write(ruby[2])
            self._readings.append(ruby[1])

    def end_paragraph(self, look: Look = BODY) -> None:
        text = without_superscript_marks("".join(self._parts))
        self._parts.clear()
        if text and not text.isspace():
            continues = look.series and look.series == self._series and self._separator == PARAGRAPH
            text = text if look is CODE else text.strip()
            self._blocks.append((LINE if continues else self._separator, text, look))
            self._separator, self._series = PARAGRAPH if self._row_start is None else LINE, look.series
        if self._row_start is None and (self._asides or self._readings):
            self._release_asides()

    def start_row(self) -> None:
        self._row_start = len(self._blocks) if self._row_start is None else self._row_start

    def end_cell(self) -> None:
        if self._parts:
            self.end_paragraph()
        if self._row_start is not None and len(self._blocks) > self._row_start:
            self._separator = CELL

    def end_row(self) -> None:
        self._separator = LINE if self._separator == CELL else self._separator
        self._row_start = None
        self.end_paragraph()

    def end_table(self) -> None:
        self._separator, self._series = PARAGRAPH, ""

    def text(self) -> str:
        self.end_row()
        return "".join(separator + text for separator, text, _ in self._blocks).strip()

    def add_to(self, builder: ContentBuilder) -> None:
        """Moves all that was written so far to the builder."""
        self.end_row()
        for separator, text, look in self._blocks:
            if look.level:
                builder.add_heading(text, look.level)
            else:
                builder.add(text, separator, is_navigation=look.is_navigation)
        self._blocks.clear()
        self.end_table()

    def _release_asides(self) -> None:
        count = len(self._blocks)
        if readings := " ".join(self._readings).strip():
            self._blocks.append((LINE, readings, BODY))
        for aside in self._asides:
            aside.end_row()
            self._blocks += aside._blocks
        self._readings, self._asides = [], []
        if len(self._blocks) > count:
            self.end_table()


def look_of_style(name: str) -> Look | None:
    """By the names of built-in styles, which files have in English whatever the program's language."""
    name = name.lower().replace("_20_", "").replace(" ", "")
    if name == "title" or (name[:-1] == "heading" and name[-1] in "123456789"):
        return Look(level=1 if name == "title" else int(name[-1]))
    if name[:-1] in ("toc", "contents", "index") or name == "tableoffigures":
        return CONTENTS
    if name in ("code", "codeblock", "sourcecode", "htmlpreformatted", "preformattedtext", "plaintext"):
        return CODE
    return LIST_ITEM if name.startswith("list") else None
