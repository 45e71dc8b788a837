"""Dates, with or without a time of day, as seconds since 1970."""

import datetime
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.columns.cells import (
    KEPT_STRAYS,
    SHOWN_STRAYS,
    Markers,
    Stray,
    is_numeric,
    is_temporal,
    markers_of,
    with_strays,
)
from specnet.columns.level_codes import LevelCollector
from specnet.columns.number import numbers_in
from specnet.columns.ordered import Ordered
from specnet.columns.protocol import (
    Builder,
    FirstCells,
    Parsed,
    Reader,
    Request,
)
from specnet.columns.table import Column, Remedy
from specnet.encoding.automatic import (
    Cycles,
    DayIndex,
)
from specnet.encoding.numbers import DAY
from specnet.io.cells import Batch, Place
from specnet.parsing import dates, numbers
from specnet.parsing.ambiguous_dates import (
    ambiguity,
    century_doubt,
    in_the_past,
    reaches_the_future,
)
from specnet.parsing.levels import (
    as_text,
    text_of,
)
from specnet.parsing.names import names_a_birth
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats, Mask
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec.columns import ColumnChoice

_ROWS_FOR_A_DAY = 4


class DateBuilder(Builder):
    """ISO dates and counts are parsed as they come. Other texts must first show their format."""

    holds = "dates"

    def __init__(self, name: str, request: Request, first: Sequence[Batch], at: int) -> None:
        super().__init__(name, request, first, at)
        may_be_iso = request.format in (None, dates.ISO)
        moments = [_as_moments(batch.arrays[at]) for batch in first if may_be_iso]
        has_values = any(cells.null_count < len(cells) for cells in moments)
        is_iso = has_values and all(map(is_temporal, moments))
        self._known = dates.ISO if is_iso else None
        if request.format in dates.COUNTS:
            self._known, self.holds = request.format, f"dates written as {request.format}"
        self._texts = LevelCollector(request.markers)

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        if self._known:
            return Parsed(*_seconds(cells, self._known, self.request.markers))
        return Parsed(self._texts(cells, batch.decimals[0]))

    @property
    def held_bytes(self) -> int:
        return self._texts.held_bytes

    def finish(self, column: Column, place: Place) -> Column:
        if self._known:
            return column if self._known == dates.ISO else replace(column, format=self._known)
        texts, given = list(self._texts.codes), self.request.format
        formats = [given] if given else dates.best_formats(texts, compact=True) or [dates.ISO]
        seconds, failed = dates.parse_dates(texts, formats[0])
        doubt = None
        if names_a_birth(self.name) and reaches_the_future(seconds, formats[0]):
            formats = list(map(in_the_past, formats))
        elif doubt := century_doubt(self.name, texts, seconds, formats[0], is_written=bool(given)):
            # Until the spec settles it: only dates that run up to today are likely to go beyond.
            is_past = np.nanmin(seconds) < dates.seconds_of(datetime.date(2000, 1, 1))
            formats = list(map(in_the_past, formats)) if is_past else formats
        if dates.UP_TO in formats[0]:
            seconds, failed = dates.parse_dates(texts, formats[0])
        coded, column = column, column.looked_up(seconds)
        column = replace(column, format=formats[0], other_format=next(iter(formats[1:]), None))
        if doubt:
            says = f"a guess: they are read as {formats[0]}"
            column = replace(column, problem=doubt, remedy=Remedy({"format": formats[0]}, says))
        if not failed:
            return replace(column, problem=doubt or ambiguity(self.name, texts, seconds, formats))
        rows = np.flatnonzero(coded.where(lambda codes: np.isin(codes, failed)))
        codes = coded.codes(rows)
        firsts = np.union1d(np.arange(len(rows))[:SHOWN_STRAYS], np.unique(codes, True)[1])
        strays = [Stray(place, int(rows[at]), texts[codes[at]]) for at in firsts[:KEPT_STRAYS]]
        help = "mend the cells, list gap markers in `missing_values`, or give the dates' `format`"
        return with_strays(column, f"dates written as {formats[0]}", strays, len(rows), help)


class DateReader(Reader):
    help = "write it like 2024-01-31, not as a count of days or seconds, or leave it blank"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._format = column.format or dates.ISO
        self._gaps = self.markers.moments(self._format)
        self.holds = f"dates written as {self._format}"
        if self._format in dates.COUNTS:
            self.help = "write it as in training, or like 2024-01-31, or leave it blank"

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        seconds, strays = _seconds(cells, self._format, self.markers)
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


class Date(Ordered):
    name, builder, reader = "date", DateBuilder, DateReader
    is_moment = True
    values_are = "seconds since 1970"
    how_to_write = "write a date like 2024-01-31"

    def recognises(self, first: FirstCells) -> bool:
        if is_temporal(first.cells) or pa.types.is_dictionary(first.cells.type):
            return is_temporal(first.cells)
        values = numbers_in(first)
        return _are_dates(first.probes) if values is None else _are_compact(values)

    def value_of(self, column: Column, written: Any) -> float | None:
        if isinstance(written, datetime.date):
            return dates.seconds_of(written)
        return dates.parse_date(text_of(written), column.format or dates.ISO)

    def shown(self, value: float, levels: Sequence[str]) -> str:
        return dates.iso_text(value)

    def further_encodings(self, values: Floats, rows: int, is_by_time: bool) -> list[ColumnChoice]:
        # What is special about a day cannot be known for later days.
        are_busy = not is_by_time and len(np.unique(values // DAY)) * _ROWS_FOR_A_DAY <= rows
        return [Cycles(), DayIndex()] if are_busy else [Cycles()]

    def gap_values(self, feature: Feature) -> Sequence[float]:
        return markers_of(feature).moments(feature.format or dates.ISO)

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        if feature.format in dates.COUNTS:
            description = f"ISO 8601, or a number in the format {feature.format}."
            return {"type": ["string", "number", "null"], "description": description}
        if dates.swaps_iso(feature.format or dates.ISO):
            return {"type": ["string", "null"], "description": f"Written as {feature.format}."}
        description = "ISO 8601; a time may follow."
        return {"type": ["string", "null"], "format": "date", "description": description}

    def example(self, feature: Feature) -> str:
        text, format = self.shown(feature.typical, ()), feature.format or dates.ISO
        day = datetime.date.fromisoformat(text[:10])
        return dates.spelt(day, format) if dates.swaps_iso(format) else text


TYPE = Date()


def _are_compact(values: Floats) -> bool:
    if values.min() < 1900_01_01 or values.max() > 2100_12_31:
        return False
    days = map(text_of, np.unique(values))
    return all(dates.parse_date(day, dates.COMPACT) is not None for day in days)


def _are_dates(probes: list[str]) -> bool:
    if dates.are_iso(probes):
        return True
    if sum(map(dates.looks_like_date, probes)) * 2 < len(probes):
        return False
    formats = dates.best_formats(probes)
    if formats and formats[0] in dates.MONTH_AND_YEAR:  # Quarters and weeks are written so too.
        leading = [int(part[1]) for probe in probes if (part := re.match(r"([0-9]+)\D", probe))]
        return 4 < max(leading, default=0) <= 12
    # Day-first mixed with month-first is still a column of dates, with cells to mend.
    twins = [*formats, *map(dates.swapped, formats)]
    read = sum(any(dates.parse_date(p, format) is not None for format in twins) for p in probes)
    return read * 3 >= len(probes) * 2


def _as_moments(cells: pa.Array) -> pa.Array:
    """Text as timestamps if all of it is plain ISO 8601, which Arrow reads fast; else unchanged."""
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                cells[:64].cast(pa.timestamp("us", zone))
                return cells.cast(pa.timestamp("us", zone))
    return cells


def _counted(cells: pa.Array, format: str) -> Floats | None:
    """The seconds, if the format is a count and every cell is a plain one within the calendar."""
    if format not in dates.COUNTS:
        return None
    try:
        plain = cells.cast(pa.float64(), safe=not is_numeric(cells))
    except pa.ArrowException:
        return None
    counts = plain.to_numpy(zero_copy_only=False)
    seconds = dates.from_counts(counts, format)
    return seconds if (np.isnan(seconds) == np.isnan(counts)).all() else None


def _seconds(cells: pa.Array, format: str, markers: Markers) -> tuple[Floats, Mask | None]:
    """The seconds since 1970, and which cells, if any, are not dates."""
    if format == dates.ISO and not markers.texts:
        cells = _as_moments(cells)
    if is_temporal(cells):
        zone = getattr(cells.type, "tz", None)
        micros = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
        seconds = micros.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) / 1e6
        strays = None
    elif (counted := _counted(cells, format)) is not None:
        seconds, strays = counted, None
    else:
        texts, positions = numbers.distinct(markers.blank(as_text(cells)))
        parsed, failed = dates.parse_dates(texts, format)
        seconds, strays = parsed[positions], np.isin(positions, failed) if failed else None
    if gaps := markers.moments(format):
        seconds = np.where(np.isin(seconds, gaps), np.nan, seconds)
    return seconds, strays
