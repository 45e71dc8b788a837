"""A table's first rows and its columns, as `inspect` shows them."""

from collections.abc import Iterable, Sequence
from typing import Any

from specnet.diagnostics.wording import counted, figure, joined, shortened
from specnet.displays.elements import Grid
from specnet.records.report import ColumnSummary

_SHOWN_COLUMNS, _SHOWN_LEVELS, _DRAWN_LEVELS = 12, 4, 30


def column_grids(columns: Sequence[ColumnSummary], first_rows: list[list[Any]]) -> list[Grid]:
    return [
        Grid(_first_cells(column.name for column in columns), list(map(_first_cells, first_rows))),
        Grid(
            ["column", "type", "gaps", "min, quartiles and max; or levels"],
            [[column.name, _kind(column), column.missing, _spread(column)] for column in columns],
            histograms=list(map(_counts, columns)),
        ),
    ]


def _first_cells(row: Iterable[Any]) -> list[str]:
    cells = [shortened("" if cell is None else str(cell), 20) for cell in row]
    return [*cells[:_SHOWN_COLUMNS], "…"] if len(cells) > _SHOWN_COLUMNS else cells


def _kind(column: ColumnSummary) -> str:
    return f"{column.type} ({column.unit})" if column.unit else column.type


def _spread(column: ColumnSummary) -> str:
    if column.levels is None:
        places = (column.min, column.q1, column.median, column.q3, column.max)
        return "  ".join(place if isinstance(place, str) else figure(place) for place in places)
    if not column.levels:
        return counted(column.distinct or 0, "different text")
    levels = (f"{shortened(level, 16)} ({count:,})" for level, count in column.levels.items())
    return joined(levels, most=_SHOWN_LEVELS)


def _counts(column: ColumnSummary) -> list[int]:
    if column.histogram:
        return column.histogram.counts
    return list((column.levels or {}).values())[:_DRAWN_LEVELS]
