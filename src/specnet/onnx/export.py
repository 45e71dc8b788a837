"""One self-contained ONNX file: raw columns in, answers in the user's units and labels out."""

import json
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from specnet.columns.cells import Markers
from specnet.columns.registry import type_named
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed
from specnet.encoding.primitives import Curve
from specnet.encoding.targets import choose
from specnet.onnx.graph import Graph, Value, side_by_side
from specnet.onnx.matching import GAP, level_codes
from specnet.predict.predictor import Predictor
from specnet.records.plan import UNSEEN

_COUNTS = ("unseen_levels", "respelt_levels")


def export_onnx(predictor: Predictor) -> bytes:
    plan, graph = predictor.plan, Graph("specnet:")
    names = {f"{target.name}_{end}" for target in plan.targets for end in ("pred", "prob")}
    if clashes := {*names, *_COUNTS} & {feature.name for feature in plan.features}:
        message = f"{listed(clashes)} would name both an input and an output"
        raise errors.UNSUITED_REQUEST.error(message, "rename the column, and train again")
    inputs = _Inputs(graph)
    columns = [type_named(feature.type).onnx_input(feature, inputs) for feature in plan.features]
    values = side_by_side([column.indexed("Unsqueeze", [1]) for column in columns])
    encoded = predictor.encoder.apply(values, _ONNX).cast(np.float32)
    outputs = graph.include(onnx.load_from_string(predictor.model).graph, encoded).cast(np.float64)
    labels = inputs.metadata
    for head in predictor.heads:
        target, estimate = head.target, head.estimate(outputs, _ONNX)
        if not target.has_classes:
            graph.output(target.prediction_column, estimate.indexed("Squeeze", [1]))
            continue
        codes = choose(target, estimate, predictor.threshold(target), _ONNX).indexed("Squeeze", [1])
        graph.output(
            target.prediction_column, graph.constant(target.levels, object).indexed("Gather", codes)
        )
        graph.output(f"{target.name}_prob", estimate, len(target.levels))
        labels[f"{target.name}_labels"] = _as_json(target.levels)
    zeros = columns[0].op("IsNaN").cast(np.int64) * 0
    for name, by_feature in zip(_COUNTS, (inputs.unseen, inputs.respelt), strict=True):
        graph.output(name, sum((flag.cast(np.int64) for flag in by_feature), zeros))
    return graph.serialized(labels)


def _as_json(levels: Sequence[str]) -> str:
    return json.dumps(levels, ensure_ascii=False)


class _Inputs:
    """Adds the input that a column's type asks for, and gives the values that encodings take."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.unseen, self.respelt = list[Value](), list[Value]()
        self.metadata: dict[str, str] = {}

    def numbers(self, name: str, gaps: Sequence[float]) -> Value:
        values = self._graph.input(name, np.float64)
        for marker in gaps:
            values = _where((values >= marker) & (values <= marker), np.nan, values)
        return values

    def levels(self, name: str, levels: Sequence[str], markers: Markers) -> Value:
        certain, codes = level_codes(self._graph.input(name, object), levels, markers)
        self.unseen.append(codes.op("Equal", UNSEEN))
        self.respelt.append(certain < codes)
        self.metadata[f"{name}_levels"] = _as_json(levels)
        return _where(codes <= GAP, np.nan, codes.cast(np.float64))


def _where(condition: Value, yes: Any, no: Any) -> Value:
    dtype = no.dtype if isinstance(no, Value) else type(no)
    branches = [condition.graph.constant(branch, dtype) for branch in (yes, no)]
    return condition.graph.node("Where", [condition, *branches], dtype)


def _interpolate(x: Value, curves: Sequence[Curve]) -> Value:
    """ONNX has no search, so each value finds its knot by a few rounds of bisection."""
    rounds = max(len(knots) for knots, _ in curves).bit_length()
    tables = np.zeros((3, len(curves), 2**rounds))
    tables[0] = np.inf
    for at, (knots, values) in enumerate(curves):
        slopes = np.append(np.diff(values) / np.diff(knots), 0)
        tables[:, at, : len(knots)] = knots, values, slopes
    knots_at, values_at, slopes_at = (
        x.graph.constant(table.ravel(), np.float64) for table in tables
    )
    x = x.op("Max", [knots[0] for knots, _ in curves]).op("Min", [knots[-1] for knots, _ in curves])
    position = (x * 0).cast(np.int64) + np.arange(len(curves)) * 2**rounds
    for stride in 2 ** np.arange(rounds)[::-1]:
        further = position + stride
        position = _where(knots_at.indexed("Gather", further) <= x, further, position)
    knot, value, slope = (t.indexed("Gather", position) for t in (knots_at, values_at, slopes_at))
    return slope * (x - knot) + value


_ONNX = SimpleNamespace(
    where=_where,
    isnan=lambda x: x.op("IsNaN"),
    sign=lambda x: x.op("Sign"),
    abs=lambda x: x.op("Abs"),
    log1p=lambda x: (x + 1).op("Log"),
    expm1=lambda x: x.op("Exp") - 1,
    exp=lambda x: x.op("Exp"),
    sqrt=lambda x: x.op("Sqrt"),
    sin=lambda x: x.op("Sin"),
    floor=lambda x: x.op("Floor"),
    interpolate=_interpolate,
    as_float=lambda x: x.cast(np.float64),
    columns=lambda x, positions: x.indexed("Gather", positions, axis=1),
    rows_of=lambda table, x: x.graph.constant(table, np.float64).indexed(
        "Gather", x.cast(np.int64).indexed("Squeeze", [1])
    ),
    side_by_side=side_by_side,
    row_max=lambda x: x.indexed("ReduceMax", [1]),
    row_sum=lambda x: x.indexed("ReduceSum", [1]),
    row_argmax=lambda x: x.graph.node("ArgMax", [x], np.int64, axis=1),
)
"""The counterpart of `specnet.encoding.primitives.NUMPY`."""
