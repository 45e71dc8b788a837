"""Reading new rows as the Plan says: by name, with the types and formats of training."""

import datetime
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.data import dates, numbers, values
from specnet.data.levels import as_text, text_of
from specnet.data.names import Names
from specnet.data.table import Batch, Decimal
from specnet.data.values import LevelCodes, Markers
from specnet.diagnostics import DataError, Diagnostic, errors
from specnet.diagnostics.wording import listed, nearest, quoted
from specnet.records.arrays import Floats
from specnet.records.plan import ColumnPlan
from specnet.spec import limits


class RowError(DataError):
    """A fault in one row, counted from 0, and perhaps in one column of it."""

    def __init__(self, diagnostics: list[Diagnostic], row: int, column: str | None) -> None:
        super().__init__(diagnostics)
        self.row, self.column = row, column

    def __reduce__(self) -> tuple[Any, ...]:
        return RowError, (self.diagnostics, self.row, self.column)


class ColumnReader:
    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        self._decimal = decimal or "."
        self.name, self.type = column.name, column.type
        self._markers = Markers(column.missing_values)
        self._codes = LevelCodes(column.levels, self._markers)
        self._format = column.format or dates.ISO

    def read(self, cells: pa.Array, batch: Batch) -> Floats:
        if self.type == "category":
            return self._codes.codes(cells, "," if self._decimal == "," else batch.decimals[0])
        if self.type == "number":
            parsed, strays = values.number_values(self.name, cells, batch, self._markers)
        else:
            parsed, strays = values.date_values(cells, self._format, self._markers)
            if strays is not None and np.isnan(parsed).all():
                parsed, strays = values.date_values(cells, self._respelt(cells), self._markers)
        if strays is not None:
            shown = values.strays_in(cells, strays, batch.place, values.SHOWN_STRAYS)
            problem = values.stray_problem(
                self.name, self._kind, shown, int(strays.sum()), self._help
            )
            raise RowError([problem], shown[0].row, self.name)
        return parsed

    def read_one(self, cell: Any, row: int) -> float:
        """`read` for one value from Python or JSON."""
        value: float | None
        if isinstance(cell, list | dict | tuple | set | np.ndarray):
            value = None
        elif self.type == "category":
            return self._codes.code(text_of(cell), self._decimal)
        elif self.type == "number" and type(cell) in (float, int):
            value = cell
        elif (text := text_of(cell)).strip() in self._markers.texts:
            return math.nan
        elif self.type == "number":
            value = self._number(text, row) if isinstance(cell, str) else numbers.parse_number(text)
        else:
            is_moment = isinstance(cell, datetime.date) and text
            value = dates.seconds_of(cell) if is_moment else dates.parse_date(text, self._format)
        if value is None or abs(value) > limits.MAGNITUDE:
            stray = values.Stray(lambda at: f"row {at + 1}", row, text_of(cell))
            raise RowError(
                [values.stray_problem(self.name, self._kind, [stray], 1, self._help)],
                row,
                self.name,
            )
        return math.nan if value in self._markers.numbers else value

    def _number(self, text: str, row: int) -> float | None:
        """After a training file with decimal commas, a point may be either kind of mark."""
        by_point = numbers.parse_number(text, ".")
        if by_point is not None and self._decimal == ".":
            return by_point
        by_comma = numbers.parse_number(text, ",")
        if by_point is None or by_comma is None:
            return by_comma if by_point is None else by_point
        if "." in text and abs(by_point) < abs(by_comma):
            message = (
                f"{quoted(text)} in {quoted(self.name)}, on row {row + 1}, could be "
                f"{text_of(by_point)} or {text_of(by_comma)}"
            )
            help = "use a decimal comma, as in training, and no thousands mark"
            raise RowError([errors.AMBIGUOUS(message, help)], row, self.name)
        return by_comma

    @property
    def _kind(self) -> str:
        kinds = {
            "number": "numbers",
            "category": "levels",
            "date": f"dates written as {self._format}",
        }
        return kinds[self.type]

    @property
    def _help(self) -> str:
        if self.type == "date":
            return "write it like 2024-01-31, not as a count of days or seconds, or leave it blank"
        return "mend the value, or leave it blank for a gap"

    def _respelt(self, cells: pa.Array) -> str:
        """The format of dates that a spreadsheet has saved anew, if it can only be one."""
        formats = dates.best_formats(numbers.distinct(as_text(cells))[0], compact=True)
        is_clear = len(formats) == 1 and formats[0] != dates.swapped(self._format)
        return formats[0] if is_clear else self._format


def positions_of(wanted: Sequence[str], names: Sequence[str], label: str) -> list[int]:
    """Where each wanted column stands among `names`."""
    finder, position = Names(names), {name: at for at, name in enumerate(names)}
    found = {name: finder.find(name) for name in wanted}
    # A column that another one has by its exact name cannot also stand in for this one.
    absent = [
        name for name, match in found.items() if match is None or (match != name and match in found)
    ]
    if absent:
        near = nearest(absent[0], (name for name in names if name not in found.values()))
        help = (
            f"is {quoted(near)} meant as {quoted(absent[0])}?"
            if near
            else "add it, blank where unknown"
        )
        problem = errors.COLUMN_MISMATCH(f"{label} has no column {listed(absent, 'or')}", help)
        raise RowError([problem], 0, absent[0])
    if repeated := [match for match in found.values() if match and finder.is_repeated(match)]:
        message = f"{label} has more than one column named {listed(repeated)}"
        raise errors.COLUMN_MISMATCH.error(message, "keep one of each")
    return [position[str(found[name])] for name in wanted]


def read_batch(readers: Sequence[ColumnReader], positions: Sequence[int], batch: Batch) -> Floats:
    columns = [
        reader.read(batch.arrays[at], batch) for reader, at in zip(readers, positions, strict=True)
    ]
    return np.stack(columns).T


def read_rows(readers: Sequence[ColumnReader], rows: Sequence[Mapping[Any, Any]]) -> Floats:
    """Rows as dicts. Each needs every column, so that a misspelt key cannot pass for a gap."""
    matrix = np.empty((len(rows), len(readers)))
    for at, row in enumerate(rows):
        try:
            cells = [row[reader.name] for reader in readers]
        except KeyError:
            cells = _loosely_matched(readers, row, at)
        matrix[at] = [
            reader.read_one(cell, at) for reader, cell in zip(readers, cells, strict=True)
        ]
    return matrix


def _loosely_matched(readers: Sequence[ColumnReader], row: Mapping[Any, Any], at: int) -> list[Any]:
    try:
        positions = positions_of([r.name for r in readers], list(map(str, row)), f"row {at + 1}")
    except RowError as error:
        raise RowError(error.diagnostics, at, error.column) from None
    cells = list(row.values())
    return [cells[position] for position in positions]
