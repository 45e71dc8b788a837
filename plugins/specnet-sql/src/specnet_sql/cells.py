"""From a driver's Python values to Arrow, with one type for a column in every batch."""

import datetime
import decimal
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

_PLAIN = (bool, int, float, str, bytes, datetime.date, datetime.time, datetime.timedelta)
_EXACT_IN_A_FLOAT = 2**53


class ColumnCells:
    """Sees all of a column's cells, and then converts them. SQLite types each cell on its own."""

    def __init__(self) -> None:
        self._examples: dict[type, Any] = {}
        self._has_long_integers = False

    def see(self, cells: Sequence[Any]) -> None:
        found = dict(zip(map(type, cells), cells, strict=True))
        self._examples |= {kind: cell for kind, cell in found.items() if cell is not None}
        if int in found and not self._has_long_integers:
            integers = cells if len(found) == 1 else (cell for cell in cells if type(cell) is int)
            self._has_long_integers = max(map(abs, integers)) > _EXACT_IN_A_FLOAT

    def array(self, cells: Sequence[Any]) -> pa.Array:
        example, *others = self._examples.values() or [""]
        if not others and isinstance(example, _PLAIN):
            return pa.array(cells, pa.scalar(example).type)
        if set(self._examples) == {int, float} and not self._has_long_integers:
            return pa.array(cells, pa.float64())
        return pa.array([None if cell is None else _text(cell) for cell in cells], pa.string())


def _text(cell: Any) -> str:
    return format(cell, "f") if isinstance(cell, decimal.Decimal) else str(cell)
