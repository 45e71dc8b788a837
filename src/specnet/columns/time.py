"""Times of day, as seconds since midnight. They wrap, so that 23:59 lies beside 00:01."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from specnet.columns.cells import Markers, is_numeric, markers_of
from specnet.columns.number import are_only_numbers
from specnet.columns.ordered import Ordered
from specnet.columns.protocol import Builder, FirstCells, Fitting, Parsed, Reader
from specnet.columns.table import Column
from specnet.encoding.automatic import AutoEncoding
from specnet.encoding.inputs import Encoded
from specnet.encoding.numbers import DAY, Chains
from specnet.encoding.primitives import step
from specnet.io.cells import Batch
from specnet.parsing import numbers
from specnet.parsing.clock import may_hold_times, parse_time
from specnet.parsing.levels import as_text, text_of
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec.columns import Calendar, ColumnChoice

_DURATION = re.compile(r"(?:2[4-9]|[3-9][0-9]|[0-9]{3,}):[0-9]{2}")
_TIMED = re.compile(r"[0-9]+:[0-9]{2}:[0-9.]+")
_FEW_SLOTS = 24


class DayWaves(AutoEncoding):
    """A sine and a cosine for each number of turns in a day."""

    type: Literal["cycles"] = "cycles"
    turns: tuple[int, ...] = (1,)

    def fit(self, values: Floats) -> tuple[Chains, int]:
        return {
            f" {24 / turns:g}h {wave}": (step("wave", DAY / turns, phase),)
            for turns in self.turns
            for wave, phase in (("sin", 0), ("cos", 0.25))
        }, 0


class TimeBuilder(Builder):
    holds = "times of day"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        return _parsed(cells, self.request.markers)


class TimeReader(Reader):
    holds = "times of day"
    help = "write it like 18:30, not as a count of seconds, or leave it blank"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._gaps = _gaps(self.markers)

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        return _parsed(cells, self.markers)

    def parse_one(self, cell: Any) -> float | None:
        text = text_of(cell).strip()
        value = math.nan if text in self.markers.texts else parse_time(text)
        return math.nan if value in self._gaps else value


class Time(Ordered):
    name, builder, reader = "time", TimeBuilder, TimeReader
    values_are = "seconds since midnight"
    how_to_write = 'write a time like "18:30", or its seconds since midnight'

    def recognises(self, first: FirstCells) -> bool:
        if first.wants_levels or is_numeric(first.cells) or are_only_numbers(first):
            return False
        if pa.types.is_dictionary(first.cells.type):
            return False
        if (probes := first.probes) and not may_hold_times(probes):
            return False
        if sum(parse_time(probe) is not None for probe in probes) * 3 < len(probes) * 2:
            return False
        # A time cannot be predicted, but a choice of slots can, and so can a race's result.
        if first.is_target and (len(probes) <= _FEW_SLOTS or all(map(_TIMED.fullmatch, probes))):
            return False
        texts = (text.strip() for text in numbers.distinct(first.text)[0])
        return not any(_DURATION.match(text) and parse_time(text) is None for text in texts)

    def value_of(self, column: Column, written: Any) -> float | None:
        if isinstance(written, int | float):
            return written if 0 <= written <= DAY else None
        return parse_time(text_of(written))

    def shown(self, value: float, levels: Sequence[str]) -> str:
        return str(np.datetime64(round(value), "s")).partition("T")[2]

    def fit(self, fitting: Fitting) -> tuple[dict[str, Any], list[Encoded]]:
        # A date's calendar includes the elapsed time, which here would jump at midnight.
        inputs = [
            replace(one, encoding=DayWaves()) if isinstance(one.encoding, Calendar) else one
            for one in fitting.inputs
        ]
        return super().fit(replace(fitting, inputs=inputs))

    def auto_encodings(self, column: Column, rows: Rows, is_by_time: bool) -> list[ColumnChoice]:
        return [DayWaves(turns=(1, 2, 4, 8))]

    def familiar_range(self, feature: Feature) -> tuple[float, float]:
        return 0, DAY

    def gap_values(self, feature: Feature) -> Sequence[float]:
        return _gaps(markers_of(feature))

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        return {"type": ["string", "null"], "description": "A time of day, such as 18:30."}


TYPE = Time()


def _gaps(markers: Markers) -> list[float]:
    values = map(parse_time, markers.texts)
    return sorted(value for value in values if value is not None and not math.isnan(value))


def _parsed(cells: pa.Array, markers: Markers) -> Parsed:
    strays = None
    if pa.types.is_time(cells.type):
        micros = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
        seconds = micros.to_numpy(zero_copy_only=False) / 1e6
    else:
        seconds, strays = numbers.parse_each(markers.blank(as_text(cells)), parse_time)
    return Parsed(np.where(np.isin(seconds, _gaps(markers)), np.nan, seconds), strays)
