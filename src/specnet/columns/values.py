"""From one batch of a column's cells to its values, once the column's type is known."""

import math
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.diagnostics import DataError, Diagnostic, errors
from specnet.diagnostics.wording import counted, joined, quoted
from specnet.io.cells import Batch, Place
from specnet.parsing import dates, numbers
from specnet.parsing.levels import are_numbers, as_text, level_of, loosely, text_of, truth_of
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats, Mask
from specnet.records.plan import UNSEEN
from specnet.spec import limits
from specnet.spec.base import Cell

SHOWN_STRAYS = 3

_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
"""A level that Python may have printed, and that has no more digits than a float tells apart."""

_Key = TypeVar("_Key", bound=Hashable)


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


def as_moments(cells: pa.Array) -> pa.Array:
    """Text as timestamps if all of it is plain ISO 8601, which Arrow reads fast; else unchanged."""
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                cells[:64].cast(pa.timestamp("us", zone))
                return cells.cast(pa.timestamp("us", zone))
    return cells


def number_values(
    name: str, cells: pa.Array, batch: Batch, markers: Markers
) -> tuple[Floats, Mask | None]:
    """The values, and which cells, if any, are not usable numbers."""
    strays = None
    if is_numeric(cells):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    else:
        text = markers.blank(as_text(cells))
        values, strays = numbers.parse_numbers(text, batch.decimals[0])
        if len(batch.decimals) > 1 and (strays is not None or batch.is_ambiguous):
            other, other_strays = numbers.parse_numbers(text, batch.decimals[1])
            if other_strays is None and strays is not None:
                values, strays = other, None
            elif other_strays is None:
                _refuse_two_readings(name, text, batch, values, other)
    if markers.numbers:
        gaps = markers.singles if pa.types.is_float32(cells.type) else markers.numbers
        values = np.where(np.isin(values, gaps), np.nan, values)
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        return np.where(huge, np.nan, values), huge if strays is None else strays | huge
    return values, strays


def date_values(cells: pa.Array, format: str, markers: Markers) -> tuple[Floats, Mask | None]:
    """The seconds since 1970, and which cells, if any, are not dates."""
    if format == dates.ISO and not markers.texts:
        cells = as_moments(cells)
    if is_temporal(cells):
        zone = getattr(cells.type, "tz", None)
        micros = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
        seconds = micros.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) / 1e6
        strays = None
    else:
        texts, positions = numbers.distinct(markers.blank(as_text(cells)))
        parsed, failed = dates.parse_dates(texts, format)
        seconds, strays = parsed[positions], np.isin(positions, failed) if failed else None
    if gaps := markers.moments(format):
        seconds = np.where(np.isin(seconds, gaps), np.nan, seconds)
    return seconds, strays


class LevelCodes:
    """Finds a cell's position among known levels: NaN for a gap, `UNSEEN` for a stranger.

    A cell that is only spelt in another way finds its level, if just one fits.
    """

    def __init__(self, levels: Sequence[str], markers: Markers | None = None) -> None:
        self._levels = levels
        self.by_text = {level: float(code) for code, level in enumerate(levels)}
        self.by_text |= dict.fromkeys(["", *(markers.texts if markers else ())], math.nan)

    def code(self, text: str, decimal: Decimal = ".") -> float:
        return self.match(text, decimal)[0]

    def match(self, text: str, decimal: Decimal = ".") -> tuple[float, bool]:
        """The code, and whether it is a guess: `mW` may not mean `MW`, nor `3.10` mean `3.1`."""
        if (code := self.by_text.get(text)) is not None:
            return code, False
        level = level_of(text, decimal)
        if (code := self.by_text.get(level)) is not None:
            return code, False
        if numbers.is_gap(level) and self.are_numbers:
            return math.nan, False
        if (code := self._at_another_width(level)) is not None:
            return code, False
        code = self._same_amount(text, decimal)
        if code is None:
            code = self.by_loose.get(loosely(level), self.by_truth.get(truth_of(level), UNSEEN))
        # A boolean has no letter case of its own: each program prints it in its way.
        is_boolean = level.casefold() in self.booleans
        return code, code != UNSEEN and not is_boolean

    @cached_property
    def are_numbers(self) -> bool:
        return are_numbers(self._levels) or bool(self._by_amount)

    @cached_property
    def by_loose(self) -> dict[str, float]:
        return _codes_by(map(loosely, self._levels))

    @cached_property
    def by_truth(self) -> dict[bool | None, float]:
        codes = _codes_by(map(truth_of, self._levels))
        return codes if len(self._levels) == 2 and set(codes) == {False, True} else {}

    @cached_property
    def booleans(self) -> dict[str, float]:
        words = _codes_by(level.casefold() for level in self._levels)
        return words if set(words) <= {"true", "false"} else {}

    @cached_property
    def _by_amount(self) -> dict[float, float]:
        are_floats = all(map(_FLOAT.fullmatch, self._levels))
        return _codes_by(map(float, self._levels)) if are_floats else {}

    @cached_property
    def _by_single(self) -> dict[float, float]:
        return _codes_by(map(numbers.as_single, map(float, self._levels)))

    def _same_amount(self, text: str, decimal: Decimal) -> float | None:
        """Among levels that are numbers, `$1,000` is 1000."""
        marks: tuple[Decimal, ...] = (decimal, "," if decimal == "." else ".")
        amounts = (numbers.parse_number(text, mark) for mark in marks if self._by_amount)
        return next((self._by_amount[x] for x in amounts if x in self._by_amount), None)

    def _at_another_width(self, level: str) -> float | None:
        """The level that a float would be, had both been stored as float32."""
        if not (self._by_amount and _FLOAT.fullmatch(level)):
            return None
        value = float(level)
        if (code := self._by_amount.get(value)) is not None:
            # NumPy prints a float32 million as 1e+06.
            return code if "e" in level + self._levels[int(code)] else None
        if not numbers.at_other_widths(value):
            return None
        return self._by_single.get(numbers.as_single(value))

    def codes(self, cells: pa.Array, decimal: Decimal) -> Floats:
        texts, positions = numbers.distinct(as_text(cells))
        return np.array([self.code(text, decimal) for text in texts], dtype=float)[positions]


def strays_in(cells: pa.Array, at_fault: Mask, place: Place, most: int) -> list[Stray]:
    rows = np.flatnonzero(at_fault)[:most].tolist()
    return [Stray(place, row, text_of(cells[row].as_py()).strip()) for row in rows]


def stray_problem(
    name: str, kind: str, strays: Sequence[Stray], count: int, help: str
) -> Diagnostic:
    shown = [f"{quoted(stray.text)} on {stray.place(stray.row)}" for stray in strays[:SHOWN_STRAYS]]
    rest = [f"{count - len(shown):,} more"] if count > len(shown) else []
    fits = "does not fit" if count == 1 else "do not fit"
    message = f"{quoted(name)} holds {kind}, but {counted(count, 'cell')} {fits}: "
    return errors.BAD_CELL(message + joined([*shown, *rest]), help, ("columns", name))


def _values_among(parsed: Iterable[float | None]) -> set[float]:
    return {value for value in parsed if value is not None and not math.isnan(value)}


def _codes_by(keys: Iterable[_Key]) -> dict[_Key, float]:
    """Each key's position. A key that several levels share stands for none of them."""
    codes: dict[_Key, float] = {}
    for code, key in enumerate(keys):
        codes[key] = UNSEEN if key in codes else float(code)
    return codes


def _refuse_two_readings(
    name: str, text: pa.Array, batch: Batch, one: Floats, other: Floats
) -> None:
    for stray in strays_in(text, (one != other) & ~np.isnan(one), batch.place, 1):
        readings = sorted((one[stray.row], other[stray.row]))
        problem = errors.AMBIGUOUS(
            f"{quoted(stray.text)} in {quoted(name)}, on {stray.place(stray.row)}, could be "
            f"{text_of(readings[0])} or {text_of(readings[1])}",
            'set decimal = "." or "," under [data], or give the command --decimal',
            ("data", "decimal"),
        )
        raise RowError([problem], stray.row, name)
