"""What a column type is. Other code asks a type what it does, and never which one it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import pyarrow as pa

from specnet.columns.cells import Markers, markers_of
from specnet.columns.table import Column
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.io.cells import Batch, Place
from specnet.parsing.levels import as_text
from specnet.parsing.numbers import Decimal, is_gap
from specnet.records.arrays import Floats, Mask, Rows
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec.column_types import COLUMN_TYPES, TypeOptions
from specnet.spec.columns import ColumnChoice

_PROBES = 200


@dataclass(frozen=True)
class Request:
    """What the spec wants of a column."""

    type: ColumnType | None = None
    markers: Markers = field(default_factory=Markers)
    format: str | None = None
    unit: str | None = None
    typed: bool = True
    verbatim: bool = False
    if_dates: bool = False
    """Whether to type it, as a spare column, only if it holds dates."""
    wants_levels: bool = False
    """Whether it has settings that only a category takes."""
    is_target: bool = False


@dataclass(frozen=True)
class FirstCells:
    """The cells by which a column's type is recognised."""

    cells: pa.Array
    decimals: tuple[Decimal, ...]
    markers: Markers
    wants_levels: bool = False
    """If so, cells that could pass for labels, as `09:00` can, are left to the category."""
    is_target: bool = False
    findings: dict[str, Any] = field(default_factory=dict)
    """What one type has worked out, for the next to reuse."""

    @cached_property
    def text(self) -> pa.Array:
        return self.markers.blank(as_text(self.cells))

    @cached_property
    def probes(self) -> list[str]:
        """The first different texts that are no gaps."""
        if len(different := self.text[: 2 * _PROBES].unique()) < _PROBES:
            different = self.text.unique()
        return [cell for cell in different[:_PROBES].to_pylist() if not is_gap(cell or "")]


class Respelt(NamedTuple):
    """The rows whose level was found by a guess, and the first of them as an example."""

    column: str
    rows: Mask
    text: str
    level: str


class Parsed(NamedTuple):
    values: Floats
    strays: Mask | None = None
    respelt: Respelt | None = None


class Reader(ABC):
    """Reads new cells with the formats and the levels of training."""

    holds: str
    """What the cells should be, for a message about one that is not."""
    help = "mend the value, or leave it blank for a gap"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        """`decimal` is the mark of the training file."""
        self.name, self.decimal = column.name, decimal or "."
        self.markers = markers_of(column)

    @abstractmethod
    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        """The one rule for reading cells."""

    @abstractmethod
    def parse_one(self, cell: Any) -> float | None:
        """A short cut to `parse`'s value for one cell from Python or JSON, or else None."""


class Builder(ABC):
    """Reads a training table's cells batch by batch, and finds their format or their levels."""

    holds: str
    help = 'mend the cells, list gap markers in `missing_values`, or set type = "category"'

    def __init__(self, name: str, request: Request, first: Sequence[Batch], at: int) -> None:
        """The column's first cells stand at position `at` in the batches `first`."""
        self.name, self.request = name, request

    @abstractmethod
    def parse(self, cells: pa.Array, batch: Batch) -> Parsed: ...

    def finish(self, column: Column, place: Place) -> Column:
        """`column` holds all the parsed values, perhaps on disk."""
        return column

    @property
    def held_bytes(self) -> int:
        """About what its different texts will take, which stay in memory even if rows do not."""
        return 0


@dataclass(frozen=True)
class Fitting:
    """A feature's training rows, and how the spec wants them encoded."""

    column: Column
    values: Floats
    """A copy, which a type may fill in place."""
    inputs: Sequence[FeatureInput]
    gap_rule: ColumnChoice
    constant: float | None
    """What fills a gap, if the rule gives a value."""
    level_counts: Rows
    gaps: int
    """Like `level_counts`, for a type with levels, and of all rows where `values` is a sample."""


class OnnxInputs[Node](Protocol):
    """The kinds of input that an exported model can have."""

    def numbers(self, name: str, gaps: Sequence[float]) -> Node: ...

    def levels(self, name: str, levels: Sequence[str], markers: Markers) -> Node: ...


class ColumnType(ABC):
    """Every type turns its cells into one float for each row, with NaN for a gap."""

    name: ClassVar[str]
    has_levels: ClassVar[bool] = False
    """Whether its values are positions among levels, and have no order."""
    keeps_levels: ClassVar[bool] = False
    """Whether a run stores those levels, and so knows them again in new rows."""
    is_amount: ClassVar[bool] = False
    """Whether sums and ratios of its values mean something."""
    is_moment: ClassVar[bool] = False
    """Whether its values place rows in time, as seconds since 1970."""
    values_are: ClassVar[str] = ""
    """What the floats stand for, unless it is the cells' own numbers."""

    builder: ClassVar[type[Builder]]
    reader: ClassVar[type[Reader]]

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        """There is one of each type, in a worker's process too."""
        from specnet.columns.registry import type_named

        return type_named, (self.name,)

    @property
    def options(self) -> TypeOptions:
        return COLUMN_TYPES[self.name]

    @abstractmethod
    def recognises(self, first: FirstCells) -> bool: ...

    @abstractmethod
    def shown(self, value: float, levels: Sequence[str]) -> int | float | str:
        """One value as people write it, and as `reader` reads it back."""

    @abstractmethod
    def statistics(self, column: Column, most_levels: int | None) -> dict[str, Any]:
        """Its own fields of a `ColumnSummary`."""

    @abstractmethod
    def fit(self, fitting: Fitting) -> tuple[dict[str, Any], list[Encoded]]:
        """Its own fields of the `Feature`, and the slots for each input."""

    @abstractmethod
    def auto_encodings(self, column: Column, rows: Rows, is_by_time: bool) -> list[ColumnChoice]:
        """The ways in which `auto` shows it to the network, chosen on these rows."""

    @abstractmethod
    def familiar_range(self, feature: Feature) -> tuple[float, float]:
        """New values beyond these get a notice."""

    @abstractmethod
    def onnx_input[Node](self, feature: Feature, inputs: OnnxInputs[Node]) -> Node: ...

    @abstractmethod
    def json_schema(self, feature: Feature) -> dict[str, Any]:
        """What a cell may be in a request over HTTP."""

    @abstractmethod
    def example(self, feature: Feature) -> int | float | str | None:
        """A typical cell, for the form."""
