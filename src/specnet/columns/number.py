"""Numbers: plain, or dressed with separators, signs and units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.cells import (
    Markers,
    RowError,
    Stray,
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
    Request,
)
from specnet.columns.table import Column, Remedy
from specnet.columns.unit_evidence import UnitTally, parser_for
from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted
from specnet.encoding.automatic import (
    ValueIndex,
)
from specnet.io.cells import Batch, Place
from specnet.parsing import dates, numbers, units
from specnet.parsing.durations import parse_duration
from specnet.parsing.first_bytes import first_bytes
from specnet.parsing.levels import (
    as_text,
    text_of,
)
from specnet.parsing.numbers import Decimal, NumberParser
from specnet.parsing.units import UnitParser
from specnet.records.arrays import Floats, Mask
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec import limits
from specnet.spec.columns import ColumnChoice

# Leading zeros, or more digits than a float holds exactly.
_CODE = r"^\s*(0[0-9]+|[0-9]{16,})\s*$"
_EXACT_INTEGERS = 1e15
_FEW_LEVELS, _FEWEST_AMOUNTS = 10, 5
_MOST_EMBEDDED_VALUES, _ROWS_FOR_A_VALUE = 400, 100


class NumberBuilder(Builder):
    """Units are looked for only once a cell is no plain number, so clean columns pay nothing."""

    holds = "numbers"
    help = (
        "mend the cells, list gap markers in `missing_values`, give their `unit`, "
        'or set type = "category"'
    )

    def __init__(self, name: str, request: Request, first: Sequence[Batch], at: int) -> None:
        super().__init__(name, request, first, at)
        self._first = [batch.arrays[at] for batch in first]
        self._parser = _parser(request.unit, request.markers)
        self._tally, self._is_dressed, self._has_units = UnitTally(), False, False
        self._may_be_codes = request.type is None
        self._code: Stray | None = None

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        if self.request.unit is not None:
            return _parsed(self.name, cells, batch, self.request.markers, self._parser)
        self._is_dressed = False
        parsed = _parsed(self.name, cells, batch, self.request.markers, self._parse_dressed)
        if self._is_dressed:
            are_durations = bool(self._has_units and self._units and self._units.is_duration)
            self._tally.add(as_text(cells), parsed.values, batch.place, are_durations=are_durations)
        else:
            self._tally.add_bare(cells, parsed.values, batch.place)
        if self._may_be_codes and not is_numeric(cells):
            self._look_for_codes(as_text(cells), parsed.values, batch.place)
        return parsed

    def finish(self, column: Column, place: Place) -> Column:
        if self.request.unit is not None:
            return replace(column, unit=self.request.unit)
        if code := self._code:
            problem = errors.AMBIGUOUS(
                f"{quoted(self.name)} starts with numbers, but has the code {quoted(code.text)} "
                f"on {code.place(code.row)}",
                'give it type = "category" to keep every digit, or type = "number"',
                ("columns", self.name),
            )
            remedy = Remedy({"type": "category"}, "it is read as a category, with every digit")
            return replace(column, problem=problem, remedy=remedy)
        # A blank unit records that cells such as `1.2k` were read.
        return self._tally.settle(replace(column, unit="" if self._has_units else None))

    @cached_property
    def _units(self) -> UnitParser | None:
        text = pa.concat_arrays([as_text(cells) for cells in self._first])
        return parser_for(self.request.markers.blank(text))

    def _parse_dressed(self, text: str, decimal: Decimal) -> float | None:
        self._is_dressed = True
        if (value := numbers.parse_number(text, decimal)) is not None or self._units is None:
            return value
        self._has_units = True
        return self._units(text, decimal)

    def _look_for_codes(self, text: pa.Array, values: Floats, place: Place) -> None:
        """The first rows had none, or the column would be a category. Nor has one of fractions."""
        if (np.modf(values[:64])[0] > 0).any():
            self._may_be_codes = False
            return
        is_padded = (first_bytes(text) == ord("0")) & (values >= 1)
        if (row := _first_code(text, is_padded | (values >= _EXACT_INTEGERS))) is not None:
            self._code, self._may_be_codes = Stray(place, row, text[row].as_py()), False


class NumberReader(Reader):
    holds = "numbers"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._parser = _parser(column.unit, self.markers)
        if column.unit:
            self.holds = f"numbers in {quoted(column.unit)}"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        if self.decimal == "," and batch.is_ambiguous and not is_numeric(cells):
            # A comma means what it did in training, but a point may be either kind of mark.
            has_points = pc.any(pc.match_substring(as_text(cells), ".")).as_py()
            batch = replace(batch, decimals=(",", "."), is_ambiguous=bool(has_points))
        try:
            return _parsed(self.name, cells, batch, self.markers, self._parser)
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
            value = math.nan if is_marked else self._parser(cell, self.decimal)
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
        return numbers_in(first) is not None or _have_units(first)

    def value_of(self, column: Column, written: Any) -> float | None:
        return _parser(column.unit, Markers())(text_of(written), ".")

    def shown(self, value: float, levels: Sequence[str]) -> int | float:
        return int(value) if value.is_integer() and abs(value) < _EXACT_INTEGERS else value

    def further_encodings(self, values: Floats, rows: int, is_by_time: bool) -> list[ColumnChoice]:
        are_common = len(values) <= min(_MOST_EMBEDDED_VALUES, rows / _ROWS_FOR_A_VALUE)
        return [ValueIndex()] if are_common and not has_few(values) else []

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        description = f"From {feature.low:g} to {feature.high:g} in training."
        if feature.unit:
            description += f" Text may have the unit {quoted(feature.unit)}."
        text = [] if feature.unit is None else ["string"]
        return {"type": ["number", *text, "null"], "description": description}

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


def are_only_numbers(first: FirstCells) -> bool:
    """Without even a slip."""
    return numbers_in(first) is not None and first.findings.get("only numbers", True)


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
    text, start = first.text, "".join(filter(None, first.text[:1].to_pylist()))
    # A first cell that is plainly a number spares the search for probes.
    if not numbers.is_number(start) or dates.looks_like_date(start):
        probes = first.probes
        if probes and not any(map(numbers.is_number, probes)):
            return None
        if any(probe[0] == "0" for probe in probes) and all(map(dates.looks_like_date, probes)):
            return None  # Such as 01.2024.
    values, strays = _best_reading(first, numbers.parse_number)
    first.findings["only numbers"] = strays is None
    if strays is not None and not _are_few(text.filter(strays), values[~np.isnan(values)]):
        return None
    # Only a whole number that starts with a zero or a space, or a huge one, can be a code.
    starts = first_bytes(text, shortest=2)
    is_padded = (starts > 0) & (starts <= ord("0")) & (np.floor(values) == np.abs(values))
    suspects = is_padded | (values >= _EXACT_INTEGERS)
    has_code = _first_code(text, suspects if strays is None else suspects | strays) is not None
    return None if has_code else values


def _first_code(text: pa.Array, suspects: Mask) -> int | None:
    if not (rows := np.flatnonzero(suspects)).size:
        return None
    at = pc.index(pc.match_substring_regex(text.take(rows), _CODE), True).as_py()
    return int(rows[at]) if at >= 0 else None


def _have_units(first: FirstCells) -> bool:
    """Whether the cells are amounts. A few that recur, such as `36 months`, are labels."""
    cells = first.cells
    if first.wants_levels or is_numeric(cells) or pa.types.is_dictionary(cells.type):
        return False
    probes = first.probes
    read = sum(bool(units.in_either_mark(one) or parse_duration(one)) for one in probes)
    if read < _FEWEST_AMOUNTS or read * 2 < len(probes) or not (parser := parser_for(first.text)):
        return False
    values, strays = _best_reading(first, parser)
    good = values[~np.isnan(values)]
    different = len(np.unique(good))
    are_varied = different > _FEW_LEVELS or different * 2 > len(good)
    return are_varied and (strays is None or _are_few(first.text.filter(strays), good))


def _best_reading(first: FirstCells, parser: NumberParser) -> tuple[Floats, Mask | None]:
    """With the decimal mark that leaves the fewest cells unread."""
    readings = []
    for mark in first.decimals:
        readings.append(numbers.parse_numbers(first.text, mark, parser))
        if readings[-1][1] is None:
            break
    return min(readings, key=lambda read: 0 if read[1] is None else read[1].sum())


def _are_few(strays: pa.Array, good: Floats) -> bool:
    """Whether words among numbers are slips or gap markers, rather than levels such as `3+`."""
    different, words = len(np.unique(good)), len(strays.unique())
    if different <= _FEW_LEVELS:
        is_lone = len(strays) <= 2 and len(strays) * 3 <= len(good) and different >= 3
        return is_lone and (different * 2 > len(good) or words == len(strays))
    are_codes = pc.any(pc.match_substring_regex(strays, "[0-9]")).as_py()
    most_words = max(min(different // 4, 5), 0 if are_codes else different // 20)
    return len(strays) * 9 <= len(good) or words <= most_words


def _parser(unit: str | None, markers: Markers) -> NumberParser:
    return numbers.parse_number if unit is None else UnitParser(unit, markers.texts)


def _parsed(
    name: str, cells: pa.Array, batch: Batch, markers: Markers, parser: NumberParser
) -> Parsed:
    """The values, and which cells, if any, are not usable numbers."""
    strays = None
    if is_numeric(cells):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    else:
        text = markers.blank(as_text(cells))
        values, strays = numbers.parse_numbers(text, batch.decimals[0], parser)
        if len(batch.decimals) > 1 and (strays is not None or batch.is_ambiguous):
            other, other_strays = numbers.parse_numbers(text, batch.decimals[1], parser)
            if other_strays is None and strays is not None:
                values, strays = other, None
            elif other_strays is None:
                _refuse_two_readings(name, text, batch, values, other)
    if markers.numbers:
        gaps = markers.singles if pa.types.is_float32(cells.type) else markers.numbers
        values = np.where(np.isin(values, gaps), np.nan, values)
    if (huge := (values > limits.MAGNITUDE) | (values < -limits.MAGNITUDE)).any():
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
