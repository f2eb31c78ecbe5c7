"""The tools' parameters. A model reads these descriptions, in each tool's schema."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

MAX_HITS = 100
MAX_AROUND = 10


def _text(description: str) -> Any:
    return Field(description=description, coerce_numbers_to_str=True)


def _as_list(value: object) -> object:
    if value and not isinstance(value, str | list):
        raise ValueError("give a list of strings")
    return [value] if value and isinstance(value, str) else value or []


_one_or_several = BeforeValidator(_as_list)

Query = Annotated[
    str,
    _text(
        'Words that the answer would contain. Any one is enough, and rarer ones count for more. Use "an exact phrase", '
        "+required, -excluded, prefix*, title:word, AND, OR and parentheses. + and - judge whole documents, so "
        "leave out the - of a command's option such as -name."
    ),
]
Document = Annotated[str | None, _text("Search only this document, named as source/id.")]
Fuzzy = Annotated[bool, Field(description="Also search the corrections of words that look misspelt.")]
Sort = Annotated[str | None, _text("A field to order by instead of relevance, such as date, or date:desc for newest.")]
Count = Annotated[int, Field(description=f"How many to return, at most {MAX_HITS}.", ge=1)]
Offset = Annotated[int, Field(description="How many to skip, to go on from an earlier answer.", ge=0)]

Id = Annotated[str, _text("The document's id, exactly as another tool gave it.")]
Source = Annotated[str | None, _text("The document's source, as given beside its id. Ids may repeat across sources.")]
Passage = Annotated[int | None, Field(description="A passage's number, as search gave it, to read in its context.")]
Around = Annotated[int, Field(description="With passage: how many to add on each side.", ge=0, le=MAX_AROUND)]
Page = Annotated[int | None, Field(description="A PDF's physical page or a slide, from 1. Not the printed number.")]
Start = Annotated[int | None, Field(description="The passage to read on from, for the next part of a long document.")]

Where = Annotated[
    Sequence[str],
    _one_or_several,
    Field(
        description="Comparisons that a document must all meet, with =, !=, <, <=, > or >=: "
        '["team=billing", "rating<=2", "date>=2026-03"]. Values are exact, also in case. Dates are ISO, and a year or '
        "month stands for all of it. describe lists the fields and their values."
    ),
]
AnyOf = Annotated[Sequence[str], _one_or_several, Field(description="Comparisons as in where, of which one is enough.")]
Sources = Annotated[Sequence[str], _one_or_several, Field(description="Only documents of these sources.")]
Theme = Annotated[str | None, _text('Only documents of this theme: its number as themes gave it, or "other".')]
FieldName = Annotated[
    str | None, _text("Count the documents by all values of this field, or by date:year, date:month or date:week.")
]
