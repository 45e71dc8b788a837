"""Reading new rows as the Plan says: by name, with the types and formats of training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.columns.cells import SHOWN_STRAYS, cell_text, is_nested, stray_problem, strays_in
from specnet.columns.cells import RowError as RowError
from specnet.columns.protocol import Reader, Respelt
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, nearest, quoted
from specnet.io.cells import Batch
from specnet.parsing.names import Names
from specnet.records.arrays import Floats, Mask

Read = tuple[Floats, list[Respelt]]
"""A column of values for each reader, and where a level was guessed."""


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


def read_batch(readers: Sequence[Reader], positions: Sequence[int], batch: Batch) -> Read:
    respelt: list[Respelt] = []
    columns = [
        _read(reader, batch.arrays[at], batch, respelt)
        for reader, at in zip(readers, positions, strict=True)
    ]
    return np.stack(columns).T, respelt


def read_rows(readers: Sequence[Reader], rows: Sequence[Mapping[Any, Any]]) -> Read:
    """Rows as dicts. Each needs every column, so that a misspelt key cannot pass for a gap."""
    matrix, table = np.empty((len(rows), len(readers))), []
    unsettled: set[int] = set()
    for at, row in enumerate(rows):
        try:
            cells = [row[reader.name] for reader in readers]
        except KeyError:
            cells = _loosely_matched(readers, row, at)
        table.append(cells)
        parsed = [reader.parse_one(cell) for reader, cell in zip(readers, cells, strict=True)]
        matrix[at] = parsed
        if None in parsed:
            unsettled.update(column for column, value in enumerate(parsed) if value is None)
    respelt: list[Respelt] = []
    for column in sorted(unsettled):
        _settle(readers[column], [cells[column] for cells in table], matrix[:, column], respelt)
    return matrix, respelt


def place_in_rows(row: int) -> str:
    return f"row {row + 1}"


def _settle(reader: Reader, cells: list[Any], out: Floats, respelt: list[Respelt]) -> None:
    """Reads a column as a table's would be. Typed cells that have their value keep it."""
    unread = np.array([isinstance(cell, str) or reader.parse_one(cell) is None for cell in cells])
    texts = [
        cell_text(cell) if is_unread else None
        for cell, is_unread in zip(cells, unread, strict=True)
    ]
    array = pa.array(texts, pa.string())
    batch = Batch([array], place_in_rows, is_ambiguous=reader.decimal == ",")
    if (nested := unread & np.array(list(map(is_nested, cells)))).any():
        raise _stray_error(reader, array, nested, batch)
    out[unread] = _read(reader, array, batch, respelt)[unread]


def _read(reader: Reader, cells: pa.Array, batch: Batch, respelt: list[Respelt]) -> Floats:
    parsed = reader.parse(cells, batch)
    if parsed.strays is not None:
        raise _stray_error(reader, cells, parsed.strays, batch)
    if parsed.respelt:
        respelt.append(parsed.respelt)
    return parsed.values


def _stray_error(reader: Reader, cells: pa.Array, strays: Mask, batch: Batch) -> RowError:
    shown = strays_in(cells, strays, batch.place, SHOWN_STRAYS)
    problem = stray_problem(reader.name, reader.holds, shown, int(strays.sum()), reader.help)
    return RowError([problem], shown[0].row, reader.name)


def _loosely_matched(readers: Sequence[Reader], row: Mapping[Any, Any], at: int) -> list[Any]:
    try:
        positions = positions_of([r.name for r in readers], list(map(str, row)), place_in_rows(at))
    except RowError as error:
        raise RowError(error.diagnostics, at, error.column) from None
    cells = list(row.values())
    return [cells[position] for position in positions]
