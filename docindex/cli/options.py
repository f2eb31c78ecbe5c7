"""Options that several commands share, each defined once, and the index that `--db` stands for."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from docindex.cli.terminal import notice
from docindex.errors import InputError, NoIndexError
from docindex.index import Index
from docindex.search import request

DEFAULT_NAME = "docindex.db"


def option(name: str, metavar: str, help: str, **settings: Any) -> Any:
    return typer.Option(*name.split(), metavar=metavar, help=help, **settings)


def _given_anywhere(context: typer.Context, db: str | None) -> str | None:
    return context.find_root().params.get("db") if db is None else db


Db = Annotated[
    str | None,
    option(
        "--db",
        "PATH|URL",
        "The index. Default: DOCINDEX_DB, else the nearest docindex.db here or above.",
        callback=_given_anywhere,
    ),
]
Count = Annotated[int, option("-n", "N", "How many to show.", min=0)]
Limit = Annotated[int | None, option("-n", "N", "How many to show. Default: all.", min=0)]
Offset = Annotated[int, option("--offset", "N", "How many to skip.", min=0)]
Rank = Annotated[request.Rank, typer.Option("--rank", help="How to score.")]
QueryRank = Annotated[
    request.QueryRank | None, typer.Option("--rank", help="How to score. Default: hybrid after embed, else cosine.")
]
SimilarRank = Annotated[request.SimilarRank, typer.Option("--rank", help="How to score.")]
Expand = Annotated[bool, typer.Option("--expand", help="Add words from the best hits, and ask again.")]
Fuzzy = Annotated[bool, typer.Option("--fuzzy", help="Also search the corrections of misspelt words.")]
Sort = Annotated[str | None, option("--sort", "FIELD[:desc]", "Order by a field. Documents without it come last.")]
Full = Annotated[bool, typer.Option("--full", help="Add the documents' text.")]
Name = Annotated[str, option("--name", "NAME", "Which clustering.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before removing or overwriting much.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


@dataclass(frozen=True)
class Filters:
    where: Annotated[
        list[str] | None, option("--where", "FIELD=VALUE", "Filter by a field; also != < <= > >=. Repeats.")
    ] = None
    any_of: Annotated[
        list[str] | None, option("--any", "FIELD=VALUE", "Like --where, but one of these is enough. Repeats.")
    ] = None
    source: Annotated[list[str] | None, option("--source", "NAME", "Only this source. Repeats.")] = None
    cluster: Annotated[str | None, option("--cluster", "N", "Only this cluster: its number or key, or other.")] = None
    clustering: Annotated[str, option("--clustering", "NAME", "The clustering that --cluster refers to.")] = "default"

    @property
    def arguments(self) -> dict[str, Any]:
        """These options as keywords of `Index` methods."""
        return {**vars(self), "where": self.where or (), "any_of": self.any_of or None, "source": self.source or None}


class Commands(typer.Typer):
    """Commands that may take a dataclass of options, such as `Filters`, as one parameter."""

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, **settings)
        return lambda function: register(_spread(function))


def _spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the fields of each dataclass parameter as parameters of their own, for Typer to see."""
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


def open_index(db: str | None, *, create: bool = False, **settings: Any) -> Index:
    return Index(locate(db, create=create), create=create, on_wait=notice, **settings)


def locate(db: str | None, *, create: bool = False) -> str:
    """The index that was named, else the nearest in this folder or above, else with `create` a new one here."""
    if (named := named_location(db)) is not None:
        return named
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.lexists(folder / DEFAULT_NAME):
            return os.path.relpath(folder / DEFAULT_NAME)
    if create:
        return DEFAULT_NAME
    raise NoIndexError(
        f"There is no {DEFAULT_NAME} in this folder or above. Make one with `docindex add PATH`, or name one with --db."
    )


def named_location(db: str | None) -> str | None:
    """`--db`, else DOCINDEX_DB. An empty one is refused: it is usually an unset secret, not a wish for the default."""
    named = os.environ.get("DOCINDEX_DB") if db is None else db
    if named is not None and not named.strip():
        what = "DOCINDEX_DB is set but empty. Unset it, or give" if db is None else "--db is empty. Give"
        raise InputError(f"{what} it a path or a URL.")
    return named
