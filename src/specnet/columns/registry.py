"""Finding a column type by its name, or by a column's cells."""

import importlib
from functools import cache

from specnet.columns.number import is_blank
from specnet.columns.protocol import ColumnType, FirstCells, Reader
from specnet.parsing.numbers import Decimal
from specnet.records.plan import ColumnPlan
from specnet.spec.column_types import COLUMN_TYPES


@cache
def type_named(name: str) -> ColumnType:
    found: ColumnType = importlib.import_module(f"specnet.columns.{name}").TYPE
    return found


def recognised(first: FirstCells) -> ColumnType | None:
    """None if the cells are all gaps."""
    types = (type_named(name) for name in COLUMN_TYPES)
    return None if is_blank(first) else next(one for one in types if one.recognises(first))


def reader_for(column: ColumnPlan, decimal: Decimal | None = None) -> Reader:
    return type_named(column.type).reader(column, decimal)
