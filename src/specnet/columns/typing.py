"""From batches of cells to a typed table, without ever holding all the text."""

import bisect
import itertools
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from specnet.columns.category import CATEGORY
from specnet.columns.cells import (
    KEPT_STRAYS,
    Markers,
    Stray,
    first_of_each,
    strays_in,
    with_strays,
)
from specnet.columns.number import NUMBER
from specnet.columns.protocol import (
    Builder,
    ColumnType,
    FirstCells,
    Parsed,
    Request,
)
from specnet.columns.registry import recognised
from specnet.columns.stored import stored
from specnet.columns.table import Column, Table
from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted, size
from specnet.io.cells import Batch, Cells, Place
from specnet.io.memory import require_memory
from specnet.io.scratch import DiskArray, DiskTexts, Scratch, require_disk
from specnet.parsing.levels import (
    as_text,
)
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats
from specnet.resources import cores

SAMPLE_ROWS = 20_000
"""A column's type is inferred from this many rows, so that every format gives the same answer."""

_SAMPLE_CELLS = 5_000_000
_PROBED_ROWS = 200
_THREADED_ROWS = 5_000
"""On shorter columns, threads spend longer passing the interpreter's lock than they save."""

_SHARES_PER_CORE = 6
"""Of a batch's columns, so that the core which reads the next batch can take up some afterwards."""

_BYTES_PER_CELL = 12
"""A float64 in the table, and a float32 once encoded."""

_NOTES_ON_A_ROW = 3
"""On disk, its hash, its leader and its answers take about as much as this many cells."""

_LEAST_FOR_TEXTS = 50_000_000


def type_table(
    cells: Cells,
    request_for: Callable[[str], Request] = lambda _: Request(),
    memory_for: Callable[[float], int | None] = lambda _: None,
) -> Table:
    """`memory_for` hears the table's size. If it answers with a limit, the values go to disk."""
    requests = [request_for(name) for name in cells.names]
    wanted = [at for at, request in enumerate(requests) if request.typed]
    memory = memory_for(cells.estimated_rows * len(wanted) * _BYTES_PER_CELL)
    scratch = _room_for(cells, len(wanted), is_streamed=memory is not None)
    sample_rows = min(SAMPLE_ROWS, _SAMPLE_CELLS // len(cells.names))
    verbatim: dict[int, list[pa.Array] | DiskTexts] = {
        at: DiskTexts(scratch) if scratch else []
        for at, request in enumerate(requests)
        if request.verbatim
    }
    places = _Places()

    def collector(at: int) -> _Collector:
        values = DiskArray(scratch) if scratch else _GrowingArray(cells.estimated_rows)
        return _Collector(cells.names[at], requests[at], values)

    collectors = {at: collector(at) for at in wanted}
    threads = min(pa.cpu_count(), cores())
    # Arrow lets go of the interpreter's lock, so columns are typed side by side.
    with ThreadPoolExecutor(threads) as pool:
        batches = _read_ahead(cells.batches, pool)
        head = _first_batches(batches, sample_rows)
        spare = [at for at, one in enumerate(requests) if one.if_dates and _are_dates(head, at)]
        collectors |= {at: collector(at) for at in spare}
        typed = list(collectors)
        each = pool.map if head and len(head[0]) >= _THREADED_ROWS else map
        list(each(lambda at: collectors[at].decide(head, at, sample_rows), typed))
        count = threads * _SHARES_PER_CORE
        shares = [typed[start::count] for start in range(count)]
        for batch in itertools.chain(head, batches):
            places.add(batch)
            for at, chunks in verbatim.items():
                chunks.append(as_text(batch.arrays[at]))
            list(each(_add_share, itertools.repeat((collectors, batch)), shares))
            if memory:
                _require_room_for_texts(collectors.values(), memory)
    columns = [collectors.pop(at).finish(places) for at in wanted]
    head.clear()
    pa.default_memory_pool().release_unused()
    empty = {c.name for c in columns if c.name in cells.unnamed and c.where(np.isnan).all()}
    return Table(
        label=cells.label,
        names=[name for name in cells.names if name not in empty],
        row_count=places.row_count,
        columns=[column for column in columns if column.name not in empty],
        verbatim={
            cells.names[at]: pa.chunked_array(chunks, pa.string())
            if isinstance(chunks, list)
            else chunks
            for at, chunks in verbatim.items()
        },
        place=places,
        detected=cells.detected,
        notices=[*cells.notices, *(column.notice for column in columns if column.notice)],
        replaced_header=cells.replaced_header,
        spare=[collectors.pop(at).finish(places) for at in spare],
        memory=memory,
    )


def _room_for(cells: Cells, columns: int, *, is_streamed: bool) -> Scratch | None:
    rows = cells.estimated_rows
    what = f"{cells.label}, with about {rows:,} rows of {columns:,} columns,"
    if is_streamed:
        require_disk(rows * (columns + _NOTES_ON_A_ROW) * _BYTES_PER_CELL, what)
        return Scratch()
    help = "use fewer rows or ignore some columns; to train, lower `memory` under [train]"
    require_memory(rows * columns * _BYTES_PER_CELL, what, help, ("data",))
    return None


def _require_room_for_texts(collectors: Collection[_Collector], memory: int) -> None:
    if sum(one.held_bytes for one in collectors) > max(memory, _LEAST_FOR_TEXTS):
        name = max(collectors, key=lambda one: one.held_bytes).name
        raise errors.TOO_LARGE.error(
            f"{quoted(name)} has too many different texts for {size(memory)} of memory, where they "
            "must stay while the rows stream from disk",
            'raise `memory` under [train], or give it role = "ignore" or "id"',
            ("columns", name),
        )


def type_column(name: str, cells: pa.ChunkedArray, place: Place) -> Column:
    """A column that was kept as text, typed after all."""
    batch = Batch([cells.combine_chunks()], place)
    return type_table(Cells(name, [name], iter([batch]), len(cells))).columns[0]


def _are_dates(head: list[Batch], at: int) -> bool:
    first = [batch.arrays[at][:_PROBED_ROWS] for batch in head[:1]]
    types = (recognised(FirstCells(cells, (".",), Markers())) for cells in first)
    return any(found and found.is_moment for found in types)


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


def _add_share(work: tuple[dict[int, _Collector], Batch], share: list[int]) -> None:
    collectors, batch = work
    for at in share:
        collectors[at].add(batch, at)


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


class _GrowingArray:
    """It is resized in place, where joining arrays would need a copy."""

    def __init__(self, likely_rows: int) -> None:
        self._values, self._count = np.empty(likely_rows * 9 // 8), 0

    def append(self, values: Floats) -> None:
        start, self._count = self._count, self._count + len(values)
        if self._count > len(self._values):
            self._values.resize(self._count, refcheck=False)
        self._values[start : self._count] = values

    def trimmed(self) -> Floats:
        self._values.resize(self._count, refcheck=False)
        return self._values


class _Collector:
    """Gathers one column's values, and the cells that do not fit, through its type's builder."""

    def __init__(self, name: str, request: Request, values: _GrowingArray | DiskArray) -> None:
        self.name, self._request, self._type = name, request, request.type
        self._builder: Builder | None = None
        self._values = values
        self._strays: list[Stray] = []
        self._stray_count = 0

    @property
    def held_bytes(self) -> int:
        return self._builder.held_bytes if self._builder else 0

    def decide(self, head: list[Batch], at: int, rows: int) -> None:
        """Settle the type by the first rows, unless they are all gaps."""
        self._type = self._type or self._inferred(head, at, rows)
        if self._type:
            self._builder = self._type.builder(self.name, self._request, head, at)

    def _inferred(self, head: list[Batch], at: int, rows: int) -> ColumnType | None:
        # Joined files may each hold the column in their own way, so each way is judged apart.
        alike: dict[tuple[tuple[Decimal, ...], pa.DataType], list[pa.Array]] = {}
        for batch in head:
            cells = batch.arrays[at][:rows]
            alike.setdefault((batch.decimals, cells.type), []).append(cells)
            rows -= len(cells)
        hints = self._request.markers, self._request.wants_levels, self._request.is_target
        types = {
            recognised(FirstCells(pa.concat_arrays(cells), decimals, *hints))
            for (decimals, _), cells in alike.items()
        } - {None}
        return CATEGORY if len(types) > 1 else next(iter(types), None)

    def add(self, batch: Batch, at: int) -> None:
        cells = batch.arrays[at]
        if self._builder is None and cells.null_count < len(cells):
            self.decide([batch], at, len(cells))
        if self._builder is None:
            parsed = Parsed(np.full(len(cells), np.nan))
        else:
            parsed = self._builder.parse(cells, batch)
        if parsed.strays is not None:
            room = KEPT_STRAYS - len(self._strays)
            self._strays += strays_in(cells, first_of_each(cells, parsed.strays), batch.place, room)
            self._stray_count += int(parsed.strays.sum())
        self._values.append(parsed.values)

    def finish(self, place: Place) -> Column:
        kept = self._values
        values = stored(len(kept), kept.take) if isinstance(kept, DiskArray) else kept.trimmed()
        column, builder = Column(self.name, self._type or NUMBER, values), self._builder
        if builder is None:
            return column
        column = builder.finish(column, place)
        return with_strays(column, builder.holds, self._strays, self._stray_count, builder.help)
