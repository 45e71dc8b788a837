"""A Plan's columns, layers and schedule, as `plan` shows them."""

from collections.abc import Iterator
from typing import Any

from specnet.diagnostics.summaries import blend_sentences, split_sentence
from specnet.diagnostics.wording import counted, figure, joined, listed, shortened
from specnet.displays import Displayed
from specnet.displays.elements import Elements, Grid, NetworkDiagram
from specnet.findings.description import describe_plan, layers_of
from specnet.records.plan import Plan


class DisplayedPlan(Displayed, Plan):
    """What `specnet.plan` gives. A record itself knows nothing of how it looks."""

    def __str__(self) -> str:
        return repr(self)

    def _title(self) -> str:
        targets = listed((target.name for target in self.targets), most=3)
        features = counted(len(self.features), "feature")
        return f"Plan for {targets}: {features}, {counted(self.parameters, 'parameter')}"

    def _elements(self) -> Elements:
        described = describe_plan(self)
        columns, layers = plan_grids(described)
        return [columns, layers, NetworkDiagram(layers_of(self)), *plan_sentences(described)]


def plan_grids(plan: dict[str, Any]) -> tuple[Grid, Grid]:
    """`plan` is as `describe_plan` gives it."""
    return (
        Grid(
            ["column", "role", "type", "encoding", "gaps", "inputs"],
            [list(column.values()) for column in plan["columns"]],
        ),
        Grid(
            ["layer", "type", "from", "shape", "parameters", ""],
            list(map(_layer_cells, plan["layers"])),
        ),
    )


def plan_sentences(plan: dict[str, Any]) -> Iterator[str]:
    schedule, members = plan["schedule"], plan["members"]
    turns = f", in {members} members that take turns at validation" if members > 1 else ""
    rows = joined(f"{count:,} {part}" for part, count in plan["rows"].items())
    for name, formula in plan["formulas"].items():
        yield f"Formula: {name} = {' '.join(formula.split())}"
    yield f"Parameters: {plan['parameters']:,}{turns}"
    for sentence in blend_sentences(plan["blend"], "starts at"):
        yield f"{sentence} Validation rows will set the shares."
    yield f"Rows: {rows}"
    yield split_sentence(plan["split"], plan["split_reason"])
    yield f"Loss: {joined(_choice(output['loss'], 'formula') for output in plan['outputs'])}"
    yield f"Optimizer: {_choice(schedule['optimizer'], 'learning_rate')}"
    yield f"Epochs: {schedule['epochs']:,}, in batches of {schedule['batch_size']:,}"
    for callback in schedule["callbacks"]:
        if callback.get("patience", 0) >= schedule["epochs"] and callback.get(
            "restore_best_weights"
        ):
            yield f"Keeps the best epoch by {callback['monitor']}"
        else:
            yield f"Callback: {_choice(callback, 'monitor', 'patience', 'seconds')}"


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
