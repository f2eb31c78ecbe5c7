"""Options that several commands share, each defined once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from docindex.search import request


def _given_anywhere(context: typer.Context, db: str | None) -> str | None:
    return context.find_root().params.get("db") if db is None else db


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="PATH|URL",
        help="The index. Default: DOCINDEX_DB, else the nearest docindex.db here or above.",
        callback=_given_anywhere,
    ),
]
Count = Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many to show.")]
Limit = Annotated[int | None, typer.Option("-n", metavar="N", min=0, help="How many to show. Default: all.")]
Offset = Annotated[int, typer.Option("--offset", metavar="N", min=0, help="How many to skip.")]
Rank = Annotated[request.Rank, typer.Option("--rank", help="How to score.")]
Expand = Annotated[bool, typer.Option("--expand", help="Add words from the best hits, and ask again.")]
Full = Annotated[bool, typer.Option("--full", help="Add the documents' text.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before removing or overwriting much.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


@dataclass(frozen=True)
class Filters:
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="FIELD=VALUE", help="Filter by a field; also != < <= > >=. Repeats."),
    ] = None
    source: Annotated[list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source. Repeats.")] = (
        None
    )
    cluster: Annotated[int | None, typer.Option("--cluster", metavar="N", help="Only this cluster.")] = None
    clustering: Annotated[
        str, typer.Option("--clustering", metavar="NAME", help="The clustering that --cluster refers to.")
    ] = "default"

    @property
    def arguments(self) -> dict[str, Any]:
        """As the API takes them."""
        return {**vars(self), "where": self.where or (), "source": self.source or None}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options, such as `Filters`, as one parameter. Typer sees its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in parameters if is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    spread = [
        member.replace(kind=member.KEYWORD_ONLY)
        for parameter in parameters
        for member in (members[parameter.name].values() if parameter.name in groups else [parameter])
    ]

    @wraps(command)
    def gather(**values: Any) -> None:
        built = {name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()}
        command(**built, **values)

    gather.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gather
