"""One self-contained ONNX file: raw columns in, answers in the user's units and labels out."""

import json
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from specnet.data.values import LevelCodes, Markers
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed
from specnet.encoding.primitives import Curve
from specnet.encoding.targets import choose
from specnet.inference.graph import Graph, Value, side_by_side
from specnet.inference.predictor import Predictor
from specnet.records.plan import UNSEEN, Feature

_GAP_CODE = -2


def export_onnx(predictor: Predictor) -> bytes:
    plan, graph = predictor.plan, Graph("specnet:")
    names = {f"{target.name}_{end}" for target in plan.targets for end in ("pred", "prob")}
    if clashes := names & {feature.name for feature in plan.features}:
        message = f"{listed(clashes)} would name both an input and an output"
        raise errors.UNSUITED_REQUEST.error(message, "rename the column, and train again")
    values = side_by_side([_column(graph, f).indexed("Unsqueeze", [1]) for f in plan.features])
    encoded = predictor.encoder.pipelines(values, _ONNX).cast(np.float32)
    outputs = graph.include(onnx.load_from_string(predictor.model).graph, encoded).cast(np.float64)
    labels = {}
    for head in predictor.heads:
        target, estimate = head.target, head.estimate(outputs, _ONNX)
        if not target.levels:
            graph.output(target.prediction_column, estimate.indexed("Squeeze", [1]))
            continue
        codes = choose(target, estimate, predictor.threshold(target), _ONNX).indexed("Squeeze", [1])
        graph.output(
            target.prediction_column, graph.constant(target.levels, object).indexed("Gather", codes)
        )
        graph.output(f"{target.name}_prob", estimate, len(target.levels))
        labels[f"{target.name}_labels"] = json.dumps(target.levels, ensure_ascii=False)
    return graph.serialized(labels)


def _column(graph: Graph, feature: Feature) -> Value:
    """The input for one feature, as the values that encodings start from."""
    markers = Markers(feature.missing_values)
    if feature.type != "category":
        values = graph.input(feature.name, np.float64)
        for marker in markers.numbers:
            values = _where((values >= marker) & (values <= marker), np.nan, values)
        return values
    by_text = LevelCodes(feature.levels, markers).by_text
    codes = graph.node(
        "LabelEncoder",
        [graph.input(feature.name, object)],
        np.int64,
        domain="ai.onnx.ml",
        keys_strings=list(by_text),
        values_int64s=[_GAP_CODE if math.isnan(code) else int(code) for code in by_text.values()],
        default_int64=int(UNSEEN),
    ).cast(np.float64)
    return _where(codes <= _GAP_CODE, np.nan, codes)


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
    side_by_side=side_by_side,
    row_max=lambda x: x.indexed("ReduceMax", [1]),
    row_sum=lambda x: x.indexed("ReduceSum", [1]),
    row_argmax=lambda x: x.graph.node("ArgMax", [x], np.int64, axis=1),
)
"""The counterpart of `specnet.encoding.primitives.NUMPY`."""
