"""`inspect`: a table as specnet reads it."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from specnet.columns.profile import shown, summarise
from specnet.columns.table import Table
from specnet.columns.typing import type_table
from specnet.compiler.prepare.columns import load_table
from specnet.compiler.static import source_problems
from specnet.diagnostics import Diagnostic, Problems
from specnet.diagnostics.wording import counted
from specnet.displays import Displayed
from specnet.io.reader import TableLike, open_table
from specnet.pipeline.compilation import open_source
from specnet.records.report import ColumnSummary
from specnet.spec.data import Reading
from specnet.spec.loading import Overrides, is_spec_path, load_spec

if TYPE_CHECKING:
    from specnet.displays.elements import Elements

_FIRST_ROWS = 5


@dataclass(frozen=True, repr=False)
class Inspection(Displayed):
    source: str
    rows: int
    columns: list[ColumnSummary]
    first_rows: list[list[Any]]
    reading: dict[str, Any]
    """The reading options that were detected."""
    notices: list[str]
    diagnostics: list[Diagnostic]
    """What would be an error if the column were used."""

    @property
    def headline(self) -> str:
        facts = [counted(self.rows, "row"), counted(len(self.columns), "column")]
        facts += [f"{key} {value!r}" for key, value in self.reading.items() if key != "names"]
        return f"{self.source}: {', '.join(facts)}"

    def _title(self) -> str:
        return f"Inspection of {self.headline}"

    def _elements(self) -> Elements:
        from specnet.displays.columns import column_grids

        notices = (f"Note: {notice}." for notice in self.notices)
        return [*notices, *self.diagnostics, *column_grids(self.columns, self.first_rows)]


def inspect(data: TableLike, *, set: Overrides = (), reading: Reading | None = None) -> Inspection:
    """Describe a table as specnet reads it.

    Parameters
    ----------
    data : path, DataFrame or list of dicts
        The table; or a spec, whose table is then read as the spec says.
    set : list of str, or dict, optional
        Changes to the spec: `KEY=VALUE` as `--set` takes them, or values by dotted key.
    reading : Reading, optional
        How to read the file, where detection will not do.
    """
    if is_spec_path(data):
        loaded = load_spec(data, set)
        with loaded.locating():
            Problems(
                [*loaded.problems, *source_problems(loaded.spec.data), *loaded.unset_variables]
            ).raise_any()
            with open_source(loaded, None, []) as cells:
                return _describe(load_table(loaded.spec, cells, every_column=True))
    with open_table(data, reading) as cells:
        return _describe(type_table(cells))


def _describe(table: Table) -> Inspection:
    rows = range(min(_FIRST_ROWS, table.row_count))
    return Inspection(
        source=table.label,
        rows=table.row_count,
        columns=[summarise(column) for column in table.columns],
        first_rows=[[shown(column, row) for column in table.columns] for row in rows],
        reading=table.detected,
        notices=table.notices,
        diagnostics=[replace(c.problem, severity="warning") for c in table.columns if c.problem],
    )
