"""Statements are written in SQLAlchemy Core, compiled once for each database, and run on the driver's own cursor."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Select, bindparam, select
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

Statement = Callable[[], ClauseElement]
"""A module-level function that builds a statement. It is called when first needed, which keeps imports quick."""


class Each(FunctionElement[Any]):
    """A list parameter as rows, with no limit on their number. Each database says how this is compiled."""

    inherit_cache = True

    def __init__(self, name: str, item_type: type[TypeEngine[Any]]) -> None:
        super().__init__(bindparam(name))
        self.item_type = item_type()


def each(name: str, item_type: type[TypeEngine[Any]]) -> ColumnElement[Any]:
    """Each item of the list parameter `name`, as a column to join."""
    return Each(name, item_type).table_valued("value").c.value


def listed(name: str, item_type: type[TypeEngine[Any]]) -> Select[Any]:
    """The list parameter `name`, for `column.in_`."""
    return select(each(name, item_type))
