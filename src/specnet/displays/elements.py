"""What a display is made of. All the text in an element is plain, and is never read as markup."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from specnet.diagnostics import Diagnostic

if TYPE_CHECKING:
    from specnet.records.report import Layer
    from specnet.reports.charts import Chart
    from specnet.reports.tables import ReportTable


@dataclass(frozen=True)
class Grid:
    """A table of plain values, which the terminal and the notebook each write in their own way."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    marked: Collection[int] = ()
    """The rows to show in bold."""
    histograms: Sequence[Sequence[int]] = ()
    """Counts to draw after each row."""


@dataclass(frozen=True)
class Plot:
    chart: Chart
    title: str
    across: str
    up: str


@dataclass(frozen=True)
class NetworkDiagram:
    layers: list[Layer]


type Elements = Iterable[str | Diagnostic | Grid | ReportTable | Plot | NetworkDiagram]
