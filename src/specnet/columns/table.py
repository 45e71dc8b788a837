"""A table after typing: columns of values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from specnet.columns.stored import mapped, pieces, row_pieces
from specnet.diagnostics import Diagnostic
from specnet.io.cells import Place
from specnet.records.arrays import Floats, Mask, Rows

if TYPE_CHECKING:
    from specnet.columns.protocol import ColumnType


class Remedy(NamedTuple):
    """The settings with which `init` gets past a column's problem, and what they do."""

    settings: dict[str, Any]
    says: str


@dataclass(frozen=True)
class Column:
    """A float for each row, as its type defines it. NaN is a gap.

    A streamed table's `values` are on disk: see `columns/stored.py`.
    """

    name: str
    type: ColumnType
    values: Floats
    levels: tuple[str, ...] = ()
    format: str | None = None
    unit: str | None = None
    other_format: str | None = None
    """A second format that fits all the dates."""
    problem: Diagnostic | None = None
    """Why the column cannot be used as it is. The cells at fault are gaps."""
    remedy: Remedy | None = None
    notice: str | None = None
    """What was done to the cells that a user would not expect."""
    strays: tuple[str, ...] = ()
    """Some of the different cells that do not fit the type."""

    def observed(self, rows: Rows | slice = slice(None)) -> Floats:
        return _known(self.values[rows])

    def level_counts(self, rows: Rows | slice | None = None) -> Rows:
        counts = np.zeros(len(self.levels), dtype=np.intp)
        for values in pieces(self.values) if rows is None else [self.values[rows]]:
            counts += np.bincount(_known(values).astype(np.intp), minlength=len(counts))
        return counts

    def where(self, test: Callable[[Floats], Mask]) -> Mask:
        """The rows whose values pass the test."""
        return np.concatenate([np.zeros(0, bool), *map(test, pieces(self.values))])

    def distinct(self, used: Mask | None = None, most: float = np.inf) -> Floats:
        """The different values in order. The search ends once it has more than `most`."""
        found = np.zeros(0)
        for rows in row_pieces(len(self.values), used):
            if len(found := np.union1d(found, self.observed(rows))) > most:
                break
        return found

    def looked_up(self, by_code: Floats) -> Column:
        """The column with a new value in the place of each code."""
        table = np.append(by_code, np.nan)
        return replace(self, values=mapped(lambda codes: table[_positions(codes)], self.values))

    def codes(self, rows: Rows | slice = slice(None)) -> Rows:
        """The rows' positions in `levels`, with -1 for a gap."""
        return _positions(self.values[rows])

    def recoded(self, code_of: Callable[[str], float], rows: Rows | slice = slice(None)) -> Floats:
        """The rows with another code for each level."""
        return np.array([*map(code_of, self.levels), np.nan])[self.codes(rows)]


def _known(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def _positions(codes: Floats) -> Rows:
    return np.fmax(codes, -1).astype(np.intp)


@dataclass(frozen=True)
class Table:
    """The columns that were asked for, typed, and the names of all."""

    label: str
    names: list[str]
    row_count: int
    columns: list[Column]
    verbatim: dict[str, pa.ChunkedArray]
    """Columns kept as they were typed, such as ids."""
    place: Place
    detected: dict[str, Any]
    notices: list[str]
    replaced_header: tuple[str, ...] = ()
    spare: list[Column] = field(default_factory=list)
    """Dates and repeated ids that the model does not use, but that the split may need."""
    memory: int | None = None
    """For a streamed table and its samples, the bytes that it may take."""

    def at(self, rows: Rows) -> Table:
        """These rows, which must rise, as a table in memory."""
        place = self.place
        return replace(
            self,
            row_count=len(rows),
            columns=[replace(one, values=one.values[rows]) for one in self.columns],
            spare=[replace(one, values=one.values[rows]) for one in self.spare],
            verbatim={name: texts.take(rows) for name, texts in self.verbatim.items()},
            place=lambda row: place(int(rows[row])),
        )

    def with_spare(self, name: str | None) -> Table:
        """The table with that column among those in use, if it is a spare one."""
        taken = [column for column in self.spare if column.name == name]
        return replace(self, columns=[*self.columns, *taken]) if taken else self

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    def __contains__(self, name: str) -> bool:
        return name in self._by_name
