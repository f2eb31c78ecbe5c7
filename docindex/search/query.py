"""What a query asks for, in terms: which rank a document, and what it must hold to be ranked at all."""

from collections.abc import Sequence

from msgspec import Struct  # Several times faster to make than a frozen dataclass.


class Phrase(Struct, frozen=True):
    """These terms at successive positions. A single term is a phrase of one."""

    terms: tuple[str, ...]
    offsets: tuple[int, ...]
    """Each term's position less the first one's."""


class Synonym(Phrase, frozen=True):
    """An entry that the synonyms add. It must occur whole, even where it stands for words that need not."""


class Prefix(Struct, frozen=True):
    """Any word that starts with these letters, which are folded but not stemmed."""

    letters: str


class All(Struct, frozen=True):
    """Every one of `required`, and none of `excluded`. With nothing required, any document that is not excluded."""

    required: tuple["Condition", ...]
    excluded: tuple["Condition", ...] = ()


class AnyOf(Struct, frozen=True):
    options: tuple["Condition", ...]


class Forms(AnyOf, frozen=True):
    """One word or phrase of a query, as each language stems it or as it may also be spelt."""


class InTitle(Struct, frozen=True):
    """The title by itself meets this."""

    part: "Condition"


Condition = Phrase | Prefix | All | AnyOf | InTitle


class Query(Struct):
    """A hit meets the condition and has a score above 0."""

    terms: list[str]
    """The terms that rank, as often as they were written: none that is excluded, and stop words only if all are."""
    prefixes: tuple[Prefix, ...] = ()
    """Each term that one of these stands for ranks as if it had been written once."""
    condition: Condition | None = None
    """None if having any ranking term is enough."""
    names: Sequence[str] = ()
    """Those of the terms that are whole names, such as `max_wal_size`. Their parts are among the terms too."""
    runs: Sequence[str] = ()
    """What was written in scripts without spaces, whose characters and pairs are among the terms."""
