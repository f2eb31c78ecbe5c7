"""What statements need beyond SQLAlchemy Core: list parameters, and a quicker way to run those that run most."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Select, bindparam, select
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine


class Prepared:
    """Decorates a function that builds a statement, which is then compiled once and runs on the driver's own cursor.

    Building and running a statement through SQLAlchemy takes about as long as a whole warm query. So those that each
    query or one-document commit runs are prepared, and no others. Their values pass to and from the driver as they are.
    """

    def __init__(self, build: Callable[[], ClauseElement]) -> None:
        self.build = build


class Each(FunctionElement[Any]):
    """A list parameter as rows, with no limit on their number. Each database says how this is compiled."""

    inherit_cache = True  # The item type is not in the cache key, so a parameter's name must always have one type.

    def __init__(self, name: str, item_type: type[TypeEngine[Any]]) -> None:
        super().__init__(bindparam(name))
        self.item_type = item_type()


def each(name: str, item_type: type[TypeEngine[Any]]) -> ColumnElement[Any]:
    """Each item of the list parameter `name`, as a column to join."""
    return Each(name, item_type).table_valued("value").c.value


def listed(name: str, item_type: type[TypeEngine[Any]]) -> Select[Any]:
    """The list parameter `name`, for `column.in_`."""
    return select(each(name, item_type))
