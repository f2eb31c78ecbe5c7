"""Which columns hold a record's id, title and text."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from docindex.errors import InputError
from docindex.formats.options import Options
from docindex.formats.problems import NoTextError

_ID_NAMES = ("id", "_id")
_TITLE_NAMES = ("title",)
_TEXT_NAMES = ("text", "body", "content")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


class Columns(NamedTuple):
    id: str | None
    title: str | None
    text: list[str]
    id_is_guess: bool = False
    """Whether the id was chosen by its last word only, as `Product ID` would be although it names no review."""

    @property
    def id_is_of_text(self) -> bool:
        """Whether the id and text columns are named after the same thing, as `Review ID` and `Review Text` are."""
        return _WORD.findall(self.id or "")[:-1] == _WORD.findall(self.text[0])[:-1]

    def describe(self, names: Sequence[str]) -> str:
        parts = [f"id from {listed([self.id]) if self.id else 'a hash of the record'}"]
        parts += [f"title from {listed([self.title])}"] if self.title else []
        parts += [f"text from {listed(self.text)}"]
        fields = [name for name in names if name not in (self.id, self.title, *self.text)]
        return "; ".join(parts + ([f"fields {listed(fields)}"] if fields else []))


def choose_columns(names: Sequence[str], options: Options, others: Sequence[str] = ()) -> Columns:
    """`others` are the names that count only if an option gives them."""
    every = [*names, *others]
    text = list(dict.fromkeys(find_column(name, every, "--text") for name in options.text))
    id_ = find_column(options.id, every, "--id") if options.id else None
    title = find_column(options.title, every, "--title") if options.title else None
    free = [name for name in names if name not in (id_, title, *text)]
    if not text:
        if not (usual := _by_usual_name(_TEXT_NAMES, free)):
            raise NoTextError(
                f"no one column is clearly the text; name it with --text. The columns are {listed(every)}"
            )
        text = [usual]
    chosen = _by_usual_name(_ID_NAMES, free) if options.id is None else id_
    is_guess = chosen is not None and id_ is None and _key(chosen) not in _ID_NAMES
    return Columns(chosen, _by_usual_name(_TITLE_NAMES, free) if options.title is None else title, text, is_guess)


def could_be_header(cells: Sequence[object], options: Options) -> bool:
    """Whether one of the cells names a text column."""
    names = [cell for cell in cells if isinstance(cell, str)]
    if options.text:
        return _key(options.text[0]) in map(_key, names)
    return any(_last_word(name) in _TEXT_NAMES for name in names)


def find_column(wanted: str, names: Sequence[str], option: str) -> str:
    for name in [wanted] if wanted in names else names:
        if _key(name) == _key(wanted):
            return name
    error = NoTextError if option == "--text" else InputError
    raise error(f'there is no column "{wanted}" for {option}. The columns are {listed(names)}')


def listed(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name:.80}"' for name in names[:most]) + more


def _by_usual_name(usual: Sequence[str], names: Sequence[str]) -> str | None:
    exact = [name for wanted in usual for name in names if _key(name) == wanted]
    by_last_word = [name for name in names if _last_word(name) in usual]
    return exact[0] if exact else by_last_word[0] if len(by_last_word) == 1 else None


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words_of(name: str) -> list[str]:
    """`review` and `body`, for `Review Body`, `review_body` and `reviewBody` alike."""
    return [word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", name))]


def _last_word(name: str) -> str:
    return "".join(words_of(name[-40:])[-1:])
