"""What the column types share about cells: gap markers, and cells that do not fit."""

import datetime
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.table import Column
from specnet.diagnostics import DataError, Diagnostic, errors
from specnet.diagnostics.wording import counted, joined, quoted
from specnet.io.cells import Place
from specnet.parsing import dates, numbers
from specnet.parsing.levels import (
    as_text,
    level_of,
    text_of,
)
from specnet.records.arrays import Mask
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec.base import Cell

SHOWN_STRAYS, KEPT_STRAYS = 3, 1000


class RowError(DataError):
    """A fault in one row, counted from 0, and perhaps in one column of it."""

    def __init__(self, diagnostics: list[Diagnostic], row: int, column: str | None) -> None:
        super().__init__(diagnostics)
        self.row, self.column = row, column

    def __reduce__(self) -> tuple[Any, ...]:
        return RowError, (self.diagnostics, self.row, self.column)


class Markers:
    """The `missing_values` of a column. Numbers match by value, at either float width; so do dates.

    What training `learnt` as a value stays one, however like a marker it is.
    """

    def __init__(self, values: Sequence[Cell] = (), learnt: Collection[float] = ()) -> None:
        self.texts = frozenset(level_of(text_of(value)) for value in values)
        self._learnt = set(learnt)
        written = _values_among(map(numbers.parse_number, self.texts))
        alike = {other for value in written for other in numbers.at_other_widths(value)}
        self.numbers = sorted(written | (alike - self._learnt))
        self.singles = sorted(written | (set(map(numbers.as_single, written)) - self._learnt))
        """The `numbers` for a float32 column, which cannot even hold every integer."""

    def moments(self, format: str) -> list[float]:
        parsed = _values_among(dates.parse_date(text, format) for text in self.texts)
        return sorted(parsed - self._learnt)

    def blank(self, cells: pa.Array) -> pa.Array:
        if not self.texts:
            return cells
        marked = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(sorted(self.texts)))
        return pc.if_else(marked, None, cells)


@dataclass(frozen=True)
class Stray:
    """A cell that does not fit its column."""

    place: Place
    row: int
    text: str


def is_numeric(cells: pa.Array) -> bool:
    kind = cells.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_null(kind))


def is_temporal(cells: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def markers_of(column: ColumnPlan) -> Markers:
    learnt = (column.low, column.high) if isinstance(column, Feature) else ()
    return Markers(column.missing_values, learnt)


def cell_text(cell: Any) -> str:
    """A duration is its seconds, as in a typed table."""
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    elif isinstance(cell, np.timedelta64):
        cell = cell / np.timedelta64(1, "s")
    return text_of(cell)


def is_nested(cell: Any) -> bool:
    return isinstance(cell, list | dict | tuple | set | np.ndarray)


def strays_in(cells: pa.Array, at_fault: Mask, place: Place, most: int) -> list[Stray]:
    rows = np.flatnonzero(at_fault)[:most].tolist()
    return [Stray(place, row, text_of(cells[row].as_py()).strip()) for row in rows]


def first_of_each(cells: pa.Array, at_fault: Mask) -> Mask:
    """The first few cells at fault, and the first of each different one."""
    rows, first = np.flatnonzero(at_fault), np.zeros(len(cells), dtype=bool)
    positions = numbers.distinct(as_text(cells.take(rows)))[1]
    first[rows[np.unique(positions, return_index=True)[1]]] = first[rows[:SHOWN_STRAYS]] = True
    return first


def stray_problem(
    name: str, kind: str, strays: Sequence[Stray], count: int, help: str
) -> Diagnostic:
    shown = [f"{quoted(stray.text)} on {stray.place(stray.row)}" for stray in strays[:SHOWN_STRAYS]]
    rest = [f"{count - len(shown):,} more"] if count > len(shown) else []
    fits = "does not fit" if count == 1 else "do not fit"
    message = f"{quoted(name)} holds {kind}, but {counted(count, 'cell')} {fits}: "
    return errors.BAD_CELL(message + joined([*shown, *rest]), help, ("columns", name))


def with_strays(
    column: Column, holds: str, strays: Sequence[Stray], count: int, help: str
) -> Column:
    if not strays:
        return column
    different = tuple(dict.fromkeys(stray.text for stray in strays))
    problem = stray_problem(column.name, holds, strays, count, help)
    return replace(column, problem=column.problem or problem, strays=different)


def _values_among(parsed: Iterable[float | None]) -> set[float]:
    return {value for value in parsed if value is not None and not math.isnan(value)}
