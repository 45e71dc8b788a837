"""From one batch of a column's cells to its values, once the column's type is known."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.data import dates, numbers
from specnet.data.levels import are_numbers, as_text, level_of, loosely, text_of, truth_of
from specnet.data.table import Batch, Decimal, Place
from specnet.diagnostics import Diagnostic, errors
from specnet.diagnostics.wording import counted, joined, quoted
from specnet.records.arrays import Floats, Mask
from specnet.records.plan import UNSEEN
from specnet.spec import limits
from specnet.spec.base import Cell

SHOWN_STRAYS = 3


class Markers:
    """The `missing_values` of a column. Those that are numbers match by value."""

    def __init__(self, values: Sequence[Cell] = ()) -> None:
        self.texts = frozenset(level_of(text_of(value)) for value in values)
        parsed = [numbers.parse_number(text) for text in self.texts]
        self.numbers = sorted(value for value in parsed if value is not None and value == value)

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
        values = np.where(np.isin(values, markers.numbers), np.nan, values)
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
        return micros.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) / 1e6, None
    texts, positions = numbers.distinct(markers.blank(as_text(cells)))
    seconds, failed = dates.parse_dates(texts, format)
    return seconds[positions], np.isin(positions, failed) if failed else None


class LevelCodes:
    """Finds a cell's position among known levels: NaN for a gap, `UNSEEN` for a stranger.

    A cell that is only spelt in another way finds its level, if just one fits.
    """

    def __init__(self, levels: Sequence[str], markers: Markers | None = None) -> None:
        self._levels = levels
        self.by_text = {level: float(code) for code, level in enumerate(levels)}
        self.by_text |= dict.fromkeys(["", *(markers.texts if markers else ())], math.nan)

    def code(self, text: str, decimal: Decimal = ".") -> float:
        if (code := self.by_text.get(text)) is not None:
            return code
        level = level_of(text, decimal)
        if (code := self.by_text.get(level)) is not None:
            return code
        if numbers.is_gap(level) and self._are_numbers:
            return math.nan
        return self._respelt.get(loosely(level), self._respelt.get(truth_of(level), UNSEEN))

    @cached_property
    def _are_numbers(self) -> bool:
        return are_numbers(self._levels)

    @cached_property
    def _respelt(self) -> dict[str | bool | None, float]:
        codes: dict[str | bool | None, float] = {}
        for code, key in enumerate(map(loosely, self._levels)):
            codes[key] = UNSEEN if key in codes else float(code)
        if len(self._levels) == 2 and set(map(truth_of, self._levels)) == {False, True}:
            codes |= {truth_of(level): float(code) for code, level in enumerate(self._levels)}
        return codes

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


def _refuse_two_readings(
    name: str, text: pa.Array, batch: Batch, one: Floats, other: Floats
) -> None:
    for stray in strays_in(text, (one != other) & ~np.isnan(one), batch.place, 1):
        readings = sorted((one[stray.row], other[stray.row]))
        raise errors.AMBIGUOUS.error(
            f"{quoted(stray.text)} in {quoted(name)}, on {stray.place(stray.row)}, could be "
            f"{text_of(readings[0])} or {text_of(readings[1])}",
            'set decimal = "." or "," under [data], or give the command --decimal',
            ("data", "decimal"),
        )
