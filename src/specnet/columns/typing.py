"""From batches of cells to a typed table, without ever holding all the text."""

import bisect
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from specnet.columns import values
from specnet.columns.inference import infer_type
from specnet.columns.table import Column, Table
from specnet.columns.values import Markers, Stray
from specnet.io.cells import Batch, Cells, Place
from specnet.io.memory import require_memory
from specnet.parsing import dates, numbers
from specnet.parsing.ambiguous_dates import ambiguity
from specnet.parsing.levels import as_text, in_order, level_of, text_of
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats, Mask
from specnet.resources import cores
from specnet.spec.base import ColumnType

SAMPLE_ROWS = 20_000
"""A column's type is inferred from this many rows, so that every format gives the same answer."""

_SAMPLE_CELLS = 5_000_000
_KEPT_STRAYS = 1000
_PROBED_ROWS = 200
_SHARES_PER_CORE = 6
"""Of a batch's columns, so that the core which reads the next batch can take up some afterwards."""

_BYTES_PER_CELL = 12
"""A float64 in the table, and a float32 once encoded."""


@dataclass(frozen=True)
class Request:
    """What is wanted of a column."""

    type: ColumnType | None = None
    markers: Markers = field(default_factory=Markers)
    format: str | None = None
    typed: bool = True
    verbatim: bool = False
    if_dates: bool = False
    """Whether to type it, as a spare column, only if it holds dates."""


def type_table(cells: Cells, request_for: Callable[[str], Request] = lambda _: Request()) -> Table:
    requests = [request_for(name) for name in cells.names]
    wanted = [at for at, request in enumerate(requests) if request.typed]
    require_memory(
        cells.estimated_rows * len(wanted) * _BYTES_PER_CELL,
        f"{cells.label}, with about {cells.estimated_rows:,} rows of {len(wanted):,} columns,",
        "use fewer rows, or ignore some columns",
        ("data",),
    )
    sample_rows = min(SAMPLE_ROWS, _SAMPLE_CELLS // len(cells.names))
    verbatim: dict[int, list[pa.Array]] = {
        at: [] for at, request in enumerate(requests) if request.verbatim
    }
    places = _Places()
    builders = {at: _Builder(cells.names[at], requests[at], cells.estimated_rows) for at in wanted}
    threads = min(pa.cpu_count(), cores())
    # Arrow lets go of the interpreter's lock, so columns are typed side by side.
    with ThreadPoolExecutor(threads) as pool:
        batches = _read_ahead(cells.batches, pool)
        head = _first_batches(batches, sample_rows)
        spare = [at for at, one in enumerate(requests) if one.if_dates and _are_dates(head, at)]
        for at in spare:
            builders[at] = _Builder(cells.names[at], requests[at], cells.estimated_rows)
        typed = list(builders)
        list(pool.map(lambda at: builders[at].decide(head, at, sample_rows), typed))
        count = threads * _SHARES_PER_CORE
        shares = [typed[start::count] for start in range(count)]
        for batch in itertools.chain(head, batches):
            places.add(batch)
            for at, chunks in verbatim.items():
                chunks.append(as_text(batch.arrays[at]))
            list(pool.map(_add_share, itertools.repeat((builders, batch)), shares))
    columns = [builders.pop(at).finish(places) for at in wanted]
    head.clear()
    pa.default_memory_pool().release_unused()
    empty = {c.name for c in columns if c.name in cells.unnamed and not c.observed().size}
    return Table(
        label=cells.label,
        names=[name for name in cells.names if name not in empty],
        row_count=places.row_count,
        columns=[column for column in columns if column.name not in empty],
        verbatim={
            cells.names[at]: pa.chunked_array(chunks, pa.string())
            for at, chunks in verbatim.items()
        },
        place=places,
        detected=cells.detected,
        notices=cells.notices,
        replaced_header=cells.replaced_header,
        spare=[builders.pop(at).finish(places) for at in spare],
    )


def as_category(column: Column) -> Column:
    """A number column as the category of its different values."""
    different = np.unique(column.observed())
    codes = np.where(np.isnan(column.values), np.nan, np.searchsorted(different, column.values))
    return replace(column, type="category", values=codes, levels=tuple(map(text_of, different)))


def type_column(name: str, cells: pa.ChunkedArray, place: Place) -> Column:
    """A column that was kept as text, typed after all."""
    batch = Batch([cells.combine_chunks()], place)
    return type_table(Cells(name, [name], iter([batch]), len(cells))).columns[0]


def _are_dates(head: list[Batch], at: int) -> bool:
    first = [batch.arrays[at][:_PROBED_ROWS] for batch in head[:1]]
    return any(infer_type(cells, (".",), Markers()) == "date" for cells in first)


def _read_ahead(batches: Iterator[Batch], pool: Executor) -> Iterator[Batch]:
    coming = pool.submit(next, batches, None)
    while (batch := coming.result()) is not None:
        coming = pool.submit(next, batches, None)
        yield batch


def _first_batches(batches: Iterator[Batch], rows: int) -> list[Batch]:
    head: list[Batch] = []
    while sum(map(len, head)) < rows and (batch := next(batches, None)) is not None:
        head.append(batch)
    return head


def _add_share(work: "tuple[dict[int, _Builder], Batch]", share: list[int]) -> None:
    builders, batch = work
    for at in share:
        builders[at].add(batch.arrays[at], batch)


class _Places:
    """Where each row of the whole table stands in its source."""

    def __init__(self) -> None:
        self.row_count = 0
        self._starts: list[int] = []
        self._places: list[Place] = []

    def add(self, batch: Batch) -> None:
        self._starts.append(self.row_count)
        self._places.append(batch.place)
        self.row_count += len(batch)

    def __call__(self, row: int) -> str:
        at = bisect.bisect_right(self._starts, row) - 1
        return self._places[at](row - self._starts[at])


class _Builder:
    """Gathers one column. Numbers and ISO dates are parsed as they come, other text at the end."""

    def __init__(self, name: str, request: Request, likely_rows: int) -> None:
        self._name, self._request = name, request
        self._type = request.type or ("date" if request.format else None)
        # It is resized in place, where joining arrays would need a copy.
        self._values, self._count = np.empty(likely_rows * 9 // 8), 0
        self._codes: dict[str, int] = {}
        self._strays: list[Stray] = []
        self._stray_count = 0
        self._is_iso = False

    def decide(self, head: list[Batch], at: int, rows: int) -> None:
        if self._type is None:
            self._infer(head, at, rows)
        if self._type == "date" and self._request.format in (None, dates.ISO):
            moments = [values.as_moments(batch.arrays[at]) for batch in head]
            has_values = any(cells.null_count < len(cells) for cells in moments)
            self._is_iso = has_values and all(map(values.is_temporal, moments))

    def _infer(self, head: list[Batch], at: int, rows: int) -> None:
        # Joined files may each hold the column in their own way, so each way is judged apart.
        alike: dict[tuple[tuple[Decimal, ...], pa.DataType], list[pa.Array]] = {}
        for batch in head:
            cells = batch.arrays[at][:rows]
            alike.setdefault((batch.decimals, cells.type), []).append(cells)
            rows -= len(cells)
        types = {
            infer_type(pa.concat_arrays(cells), decimals, self._request.markers)
            for (decimals, _), cells in alike.items()
        } - {None}
        self._type = "category" if len(types) > 1 else next(iter(types), None)

    def add(self, cells: pa.Array, batch: Batch) -> None:
        markers = self._request.markers
        if self._type is None and cells.null_count < len(cells):
            self._type = infer_type(cells, batch.decimals, markers)
        strays: Mask | None = None
        if self._type is None:
            parsed = np.full(len(cells), np.nan)
        elif self._type == "number":
            parsed, strays = values.number_values(self._name, cells, batch, markers)
        elif self._type == "date" and self._is_iso:
            parsed, strays = values.date_values(cells, dates.ISO, markers)
        else:
            parsed = self._coded(cells, batch)
        if strays is not None:
            room = _KEPT_STRAYS - len(self._strays)
            self._strays += values.strays_in(cells, strays, batch.place, room)
            self._stray_count += int(strays.sum())
        start, self._count = self._count, self._count + len(parsed)
        if self._count > len(self._values):
            self._values.resize(self._count, refcheck=False)
        self._values[start : self._count] = parsed

    def _coded(self, cells: pa.Array, batch: Batch) -> Floats:
        texts, positions = numbers.distinct(as_text(cells))
        gaps, codes = self._request.markers.texts, self._codes
        coded = np.array(list(map(codes.get, texts)), dtype=float)
        for at in np.flatnonzero(np.isnan(coded)).tolist():
            if (level := level_of(texts[at], batch.decimals[0])) and level not in gaps:
                coded[at] = codes.setdefault(level, len(codes))
        return coded.take(positions)

    def finish(self, place: Place) -> Column:
        self._values.resize(self._count, refcheck=False)
        column = Column(self._name, self._type or "number", self._values)
        if column.type == "category":
            unsorted = replace(column, levels=tuple(self._codes))
            levels = tuple(in_order(self._codes))
            column.values[:] = unsorted.recoded(values.LevelCodes(levels).code)
            return replace(column, levels=levels)
        if column.type == "date" and not self._is_iso:
            return self._read_dates(column, place)
        help = 'mend the cells, list gap markers in `missing_values`, or set type = "category"'
        return self._with_strays(column, f"{column.type}s", help)

    def _read_dates(self, column: Column, place: Place) -> Column:
        texts, given = list(self._codes), self._request.format
        formats = [given] if given else dates.best_formats(texts, compact=True) or [dates.ISO]
        seconds, failed = dates.parse_dates(texts, formats[0])
        codes = column.codes()
        rows = np.flatnonzero(np.isin(codes, failed))
        self._strays = [
            Stray(place, row, texts[codes[row]]) for row in rows[:_KEPT_STRAYS].tolist()
        ]
        self._stray_count = len(rows)
        column.values[:] = np.append(seconds, np.nan)[codes]
        column = replace(column, format=formats[0])
        if not failed:
            problem = ambiguity(self._name, texts, seconds, formats)
            return replace(column, problem=problem, other_format=next(iter(formats[1:]), None))
        help = "mend the cells, list gap markers in `missing_values`, or give the dates' `format`"
        return self._with_strays(column, f"dates written as {formats[0]}", help)

    def _with_strays(self, column: Column, kind: str, help: str) -> Column:
        if not self._strays:
            return column
        problem = values.stray_problem(self._name, kind, self._strays, self._stray_count, help)
        different = tuple(dict.fromkeys(stray.text for stray in self._strays))
        return replace(column, problem=problem, strays=different)
