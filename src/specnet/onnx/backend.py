"""The encodings' array interface on ONNX values, which records their steps as nodes."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from specnet.encoding.primitives import Curve
from specnet.onnx.graph import Value, side_by_side


def where(condition: Value, yes: Any, no: Any) -> Value:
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
        position = where(knots_at.indexed("Gather", further) <= x, further, position)
    knot, value, slope = (t.indexed("Gather", position) for t in (knots_at, values_at, slopes_at))
    return slope * (x - knot) + value


ONNX = SimpleNamespace(
    where=where,
    isnan=lambda x: x.op("IsNaN"),
    sign=lambda x: x.op("Sign"),
    abs=lambda x: x.op("Abs"),
    log=lambda x: x.op("Log"),
    log1p=lambda x: (x + 1).op("Log"),
    expm1=lambda x: x.op("Exp") - 1,
    exp=lambda x: x.op("Exp"),
    sqrt=lambda x: x.op("Sqrt"),
    sin=lambda x: x.op("Sin"),
    floor=lambda x: x.op("Floor"),
    power=lambda x, y: x.op("Pow", y),
    fmod=lambda x, y: x.op("Mod", y, fmod=1),
    constant=lambda value, like: like.graph.constant(value, like.dtype),
    clip=lambda x, low, high: x.op("Max", low).op("Min", high),
    run=lambda model, x: x.graph.include(onnx.load_from_string(model.serialized).graph, x),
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
