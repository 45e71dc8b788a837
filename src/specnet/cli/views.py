"""How a table and a Plan look in the terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from specnet.cli.terminal import say, say_prose, show_table
from specnet.diagnostics import render
from specnet.diagnostics.wording import (
    blend_sentences,
    counted,
    figure,
    joined,
    shortened,
    split_sentence,
)

if TYPE_CHECKING:
    from specnet.api.inspection import Inspection
    from specnet.records.report import ColumnSummary

_SHOWN_COLUMNS, _SHOWN_LEVELS = 12, 4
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


def inspection_document(found: "Inspection") -> dict[str, Any]:
    columns = [
        column.model_dump(include=_NUMBER_KEYS if column.levels is None else _CATEGORY_KEYS)
        for column in found.columns
    ]
    diagnostics = list(map(render.as_record, found.diagnostics))
    return vars(found) | {"columns": columns, "diagnostics": diagnostics}


def show_inspection(found: "Inspection") -> None:
    facts = [counted(found.rows, "row"), counted(len(found.columns), "column")]
    facts += [f"{key} {value!r}" for key, value in found.reading.items() if key != "names"]
    say(f"{found.source}: {', '.join(facts)}")
    say()
    show_table(
        _first_cells(column.name for column in found.columns), map(_first_cells, found.first_rows)
    )
    show_table(
        ["column", "type", "gaps", "min, quartiles and max; or levels"],
        ([column.name, _kind(column), column.missing, _spread(column)] for column in found.columns),
    )


def show_plan(plan: dict[str, Any]) -> None:
    """`plan` is as `describe_plan` gives it."""
    headings = ["column", "role", "type", "encoding", "gaps", "inputs"]
    show_table(headings, (list(column.values()) for column in plan["columns"]))
    show_table(
        ["layer", "type", "from", "shape", "parameters", ""], map(_layer_cells, plan["layers"])
    )
    schedule, members = plan["schedule"], plan["members"]
    turns = f", in {members} members that take turns at validation" if members > 1 else ""
    rows = joined(f"{count:,} {part}" for part, count in plan["rows"].items())
    for name, formula in plan["formulas"].items():
        say(f"Formula: {name} = {' '.join(formula.split())}")
    say(f"Parameters: {plan['parameters']:,}{turns}")
    for sentence in blend_sentences(plan["blend"], "starts at"):
        say_prose(f"{sentence} Validation rows will set the shares.")
    say(f"Rows: {rows}")
    say(split_sentence(plan["split"], plan["split_reason"]))
    say(f"Loss: {joined(_choice(output['loss'], 'formula') for output in plan['outputs'])}")
    say(f"Optimizer: {_choice(schedule['optimizer'], 'learning_rate')}")
    say(f"Epochs: {schedule['epochs']:,}, in batches of {schedule['batch_size']:,}")
    for callback in schedule["callbacks"]:
        if callback.get("patience", 0) >= schedule["epochs"] and callback.get(
            "restore_best_weights"
        ):
            say(f"Keeps the best epoch by {callback['monitor']}")
        else:
            say(f"Callback: {_choice(callback, 'monitor', 'patience', 'seconds')}")


def _first_cells(row: Iterable[Any]) -> list[str]:
    cells = [shortened("" if cell is None else str(cell), 20) for cell in row]
    return [*cells[:_SHOWN_COLUMNS], "…"] if len(cells) > _SHOWN_COLUMNS else cells


def _kind(column: "ColumnSummary") -> str:
    return f"{column.type} ({column.unit})" if column.unit else column.type


def _spread(column: "ColumnSummary") -> str:
    if column.levels is None:
        places = (column.min, column.q1, column.median, column.q3, column.max)
        return "  ".join(place if isinstance(place, str) else figure(place) for place in places)
    if not column.levels:
        return counted(column.distinct or 0, "different text")
    levels = (f"{shortened(level, 16)} ({count:,})" for level, count in column.levels.items())
    return joined(levels, most=_SHOWN_LEVELS)


def _layer_cells(layer: dict[str, Any]) -> list[Any]:
    sources, shape = shortened(", ".join(layer["sources"]), 40), "×".join(map(str, layer["shape"]))
    return [layer["name"], layer["type"], sources, shape, layer["parameters"], layer["detail"]]


def _choice(table: Any, *keys: str) -> str:
    """A choice with the given options or, if none are given, with all that are set."""
    if not isinstance(table, dict):
        return figure(table) if isinstance(table, float) else str(table)
    shown = keys or [key for key, value in table.items() if value and key != "type"]
    options = ", ".join(f"{key} {_choice(table[key])}" for key in shown if key in table)
    return f"{table['type']} ({options})" if options else str(table["type"])
