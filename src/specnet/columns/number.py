"""Numbers: plain, or dressed with separators, currency and percent signs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.cells import (
    Markers,
    RowError,
    cell_text,
    is_numeric,
    is_temporal,
    strays_in,
)
from specnet.columns.ordered import Ordered, has_few
from specnet.columns.protocol import (
    Builder,
    FirstCells,
    Parsed,
    Reader,
)
from specnet.columns.table import Column
from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted
from specnet.encoding.automatic import (
    ValueIndex,
)
from specnet.io.cells import Batch
from specnet.parsing import dates, numbers
from specnet.parsing.levels import (
    as_text,
    text_of,
)
from specnet.records.arrays import Floats
from specnet.records.plan import Feature
from specnet.spec import limits
from specnet.spec.columns import ColumnChoice

# Leading zeros, or more digits than a float holds exactly.
_CODE = r"^\s*(0[0-9]+|[0-9]{16,})\s*$"
_EXACT_INTEGERS = 1e15
_FEW_LEVELS = 10
_MOST_EMBEDDED_VALUES, _ROWS_FOR_A_VALUE = 400, 100


class NumberBuilder(Builder):
    holds = "numbers"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        return _parsed(self.name, cells, batch, self.request.markers)


class NumberReader(Reader):
    holds = "numbers"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        if self.decimal == "," and batch.is_ambiguous and not is_numeric(cells):
            # A comma means what it did in training, but a point may be either kind of mark.
            has_points = pc.any(pc.match_substring(as_text(cells), ".")).as_py()
            batch = replace(batch, decimals=(",", "."), is_ambiguous=bool(has_points))
        try:
            return _parsed(self.name, cells, batch, self.markers)
        except RowError as error:
            help = (
                f"write it with {quoted(self.decimal)} as the decimal mark, as in training, and no "
                "thousands mark; or give a file's own mark with --decimal"
            )
            problem = replace(error.diagnostics[0], help=help)
            raise RowError([problem], error.row, self.name) from None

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


class Number(Ordered):
    name, builder, reader = "number", NumberBuilder, NumberReader
    is_amount = True
    how_to_write = "write a number"

    def recognises(self, first: FirstCells) -> bool:
        return numbers_in(first) is not None

    def value_of(self, column: Column, written: Any) -> float | None:
        return numbers.parse_number(text_of(written))

    def shown(self, value: float, levels: Sequence[str]) -> int | float:
        return int(value) if value.is_integer() and abs(value) < _EXACT_INTEGERS else value

    def further_encodings(self, values: Floats, rows: int, is_by_time: bool) -> list[ColumnChoice]:
        are_common = len(values) <= min(_MOST_EMBEDDED_VALUES, rows / _ROWS_FOR_A_VALUE)
        return [ValueIndex()] if are_common and not has_few(values) else []

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        description = f"From {feature.low:g} to {feature.high:g} in training."
        return {"type": ["number", "null"], "description": description}

    def example(self, feature: Feature) -> float:
        return float(f"{feature.typical:.10g}")


TYPE = NUMBER = Number()


def numbers_in(first: FirstCells) -> Floats | None:
    """The values without gaps, if the cells are numbers but for a few slips."""
    if "numbers" not in first.findings:
        values = _as_numbers(first)
        first.findings["numbers"] = None if values is None else values[~np.isnan(values)]
    found: Floats | None = first.findings["numbers"]
    return found


def is_blank(first: FirstCells) -> bool:
    return (values := numbers_in(first)) is not None and not values.size


def _as_numbers(first: FirstCells) -> Floats | None:
    cells = first.cells
    if is_temporal(cells) or pa.types.is_dictionary(cells.type):
        return None
    if is_numeric(cells):
        values: Floats = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_code = pa.types.is_integer(cells.type) and (np.abs(values) >= _EXACT_INTEGERS).any()
        return None if is_code else values
    text, probes = first.text, first.probes
    if probes and not any(map(numbers.is_number, probes)):
        return None
    if any(probe[0] == "0" for probe in probes) and all(map(dates.looks_like_date, probes)):
        return None  # Such as 01.2024.
    values, strays = numbers.parse_numbers(text, first.decimals[0])
    if strays is not None:
        others = (numbers.parse_numbers(text, mark) for mark in first.decimals[1:])
        readings = [(values, strays), *others]
        values, strays = min(readings, key=lambda read: 0 if read[1] is None else read[1].sum())
    if strays is not None and not _are_few(text.filter(strays), values[~np.isnan(values)]):
        return None
    return None if pc.any(pc.match_substring_regex(text, _CODE)).as_py() else values


def _are_few(strays: pa.Array, good: Floats) -> bool:
    """Whether words among numbers are slips or gap markers, rather than levels such as `3+`."""
    different, words = len(np.unique(good)), len(strays.unique())
    if different <= _FEW_LEVELS:
        is_lone = len(strays) <= 2 and len(strays) * 3 <= len(good) and different >= 3
        return is_lone and (different * 2 > len(good) or words == len(strays))
    are_codes = pc.any(pc.match_substring_regex(strays, "[0-9]")).as_py()
    most_words = max(min(different // 4, 5), 0 if are_codes else different // 20)
    return len(strays) * 9 <= len(good) or words <= most_words


def _parsed(name: str, cells: pa.Array, batch: Batch, markers: Markers) -> Parsed:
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
        return Parsed(np.where(huge, np.nan, values), huge if strays is None else strays | huge)
    return Parsed(values, strays)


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
