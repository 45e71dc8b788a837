"""How a table and a Plan look in the terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from specnet.cli.terminal import say, say_prose, show_table
from specnet.diagnostics import render

if TYPE_CHECKING:
    from specnet.api.inspection import Inspection
    from specnet.displays.elements import Grid

_CATEGORY_KEYS = {"name", "type", "count", "missing", "distinct", "levels"}
_NUMBER_KEYS = {
    "name",
    "type",
    "unit",
    "count",
    "missing",
    "mean",
    "std",
    "min",
    "q1",
    "median",
    "q3",
    "max",
}


def inspection_document(found: Inspection) -> dict[str, Any]:
    columns = [
        column.model_dump(include=_NUMBER_KEYS if column.levels is None else _CATEGORY_KEYS)
        for column in found.columns
    ]
    diagnostics = list(map(render.as_record, found.diagnostics))
    return vars(found) | {"columns": columns, "diagnostics": diagnostics}


def show_inspection(found: Inspection) -> None:
    from specnet.displays.columns import column_grids

    say(found.headline)
    say()
    show_grids(column_grids(found.columns, found.first_rows))


def show_plan(plan: dict[str, Any]) -> None:
    """`plan` is as `describe_plan` gives it."""
    from specnet.displays.plans import plan_grids, plan_sentences

    show_grids(plan_grids(plan))
    for sentence in plan_sentences(plan):
        say_prose(sentence)


def show_grids(grids: Iterable[Grid]) -> None:
    for grid in grids:
        show_table(grid.headings, grid.rows)
