"""A table after typing: columns of values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from specnet.diagnostics import Diagnostic
from specnet.io.cells import Place
from specnet.records.arrays import Floats, Rows

if TYPE_CHECKING:
    from specnet.columns.protocol import ColumnType


class Remedy(NamedTuple):
    """The settings with which `init` gets past a column's problem, and what they do."""

    settings: dict[str, Any]
    says: str


@dataclass(frozen=True)
class Column:
    """A float for each row, as its type defines it. NaN is a gap."""

    name: str
    type: "ColumnType"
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
        values = self.values[rows]
        gaps = np.isnan(values)
        return values[~gaps] if gaps.any() else values

    def level_counts(self, rows: Rows | slice = slice(None)) -> Rows:
        return np.bincount(self.observed(rows).astype(np.intp), minlength=len(self.levels))

    def codes(self, rows: Rows | slice = slice(None)) -> Rows:
        """The rows' positions in `levels`, with -1 for a gap."""
        return np.fmax(self.values[rows], -1).astype(np.intp)

    def recoded(self, code_of: Callable[[str], float], rows: Rows | slice = slice(None)) -> Floats:
        """The rows with another code for each level."""
        return np.array([*map(code_of, self.levels), np.nan])[self.codes(rows)]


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

    def with_spare(self, name: str | None) -> "Table":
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
