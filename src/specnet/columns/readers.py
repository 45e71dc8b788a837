"""How each type of column reads new cells, with the formats and the levels of training.

`parse` is the rule. `parse_one` is a short cut to the same value for one cell from Python or JSON,
and gives None where it has none.
"""

import datetime
import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns import values
from specnet.columns.values import LevelCodes, Markers
from specnet.diagnostics.wording import quoted
from specnet.io.cells import Batch
from specnet.parsing import dates, numbers
from specnet.parsing.levels import as_text, text_of
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats, Mask
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec import limits


class Respelt(NamedTuple):
    """The rows whose level was found by a guess, and the first of them as an example."""

    column: str
    rows: Mask
    text: str
    level: str


class Parsed(NamedTuple):
    values: Floats
    strays: Mask | None = None
    respelt: Respelt | None = None


class ColumnReader(ABC):
    holds: str
    help = "mend the value, or leave it blank for a gap"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        self.name, self.decimal = column.name, decimal or "."
        self.markers = markers_of(column)

    @abstractmethod
    def parse(self, cells: pa.Array, batch: Batch) -> Parsed: ...

    @abstractmethod
    def parse_one(self, cell: Any) -> float | None: ...


class NumberReader(ColumnReader):
    holds = "numbers"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        if self.decimal == "," and batch.is_ambiguous and not values.is_numeric(cells):
            # A comma means what it did in training, but a point may be either kind of mark.
            has_points = pc.any(pc.match_substring(as_text(cells), ".")).as_py()
            batch = replace(batch, decimals=(",", "."), is_ambiguous=bool(has_points))
        try:
            return Parsed(*values.number_values(self.name, cells, batch, self.markers))
        except values.RowError as error:
            help = (
                f"write it with {quoted(self.decimal)} as the decimal mark, as in training, and no "
                "thousands mark; or give a file's own mark with --decimal"
            )
            problem = replace(error.diagnostics[0], help=help)
            raise values.RowError([problem], error.row, self.name) from None

    def parse_one(self, cell: Any) -> float | None:
        value, gaps = cell, self.markers.numbers
        if isinstance(cell, str):
            is_marked = cell.strip() in self.markers.texts
            if self.decimal == "," and "." in cell and not is_marked:
                return None
            value = math.nan if is_marked else numbers.parse_number(cell, self.decimal)
        elif type(cell) not in (float, int):
            value = numbers.parse_number(cell_text(cell))
            if isinstance(cell, np.float32) and float(cell) in self.markers.singles:
                return math.nan
        if value in gaps:
            return math.nan
        return None if value is None or abs(value) > limits.MAGNITUDE else value


class DateReader(ColumnReader):
    help = "write it like 2024-01-31, not as a count of days or seconds, or leave it blank"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._format = column.format or dates.ISO
        self._gaps = self.markers.moments(self._format)
        self.holds = f"dates written as {self._format}"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        seconds, strays = values.date_values(cells, self._format, self.markers)
        if strays is None:
            return Parsed(seconds)
        texts, positions = numbers.distinct(as_text(cells).filter(strays))
        seconds[strays] = dates.parse_respelt(texts, self._format)[positions]
        strays &= np.isnan(seconds)
        seconds[np.isin(seconds, self._gaps)] = np.nan
        return Parsed(seconds, strays if strays.any() else None)

    def parse_one(self, cell: Any) -> float | None:
        if not (text := text_of(cell)) or text.strip() in self.markers.texts:
            return math.nan
        is_moment = isinstance(cell, datetime.date)
        value = dates.seconds_of(cell) if is_moment else dates.parse_date(text, self._format)
        return math.nan if value in self._gaps else value


class LevelReader(ColumnReader):
    holds = "levels"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._levels = column.levels
        self.codes = LevelCodes(column.levels, self.markers)

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        decimal = "," if self.decimal == "," else batch.decimals[0]
        texts, positions = numbers.distinct(as_text(cells))
        matches = np.array([self.codes.match(text, decimal) for text in texts]).reshape(-1, 2)
        codes, guessed = matches[:, 0], matches[:, 1].astype(bool)
        if not guessed.any():
            return Parsed(codes[positions])
        first = positions[guessed[positions].argmax()]
        example = texts[first].strip(), self._levels[int(codes[first])]
        return Parsed(codes[positions], respelt=Respelt(self.name, guessed[positions], *example))

    def parse_one(self, cell: Any) -> float | None:
        code, is_guess = self.codes.match(cell_text(cell), "," if self.decimal == "," else ".")
        return None if is_guess or (code < 0 and is_nested(cell)) else code


_READERS: dict[str, type[NumberReader | DateReader | LevelReader]] = {
    "number": NumberReader,
    "date": DateReader,
    "category": LevelReader,
}


def reader_for(column: ColumnPlan, decimal: Decimal | None = None) -> ColumnReader:
    """`decimal` is the mark of the training file."""
    return _READERS[column.type](column, decimal)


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
