"""One self-contained ONNX file: raw columns in, answers in the user's units and labels out."""

import json
from collections.abc import Sequence

import numpy as np
import onnx

from specnet.columns.cells import Markers
from specnet.columns.formula import Deriver
from specnet.columns.registry import type_named
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed
from specnet.encoding.targets import choose
from specnet.encoding.text.vectors import Vectoriser
from specnet.onnx.backend import ONNX, where
from specnet.onnx.graph import Graph, Value, side_by_side
from specnet.onnx.matching import GAP, level_codes
from specnet.onnx.text import text_vectors
from specnet.predict.predictor import Predictor
from specnet.records.plan import UNSEEN

_COUNTS = ("unseen_levels", "respelt_levels")


def export_onnx(predictor: Predictor) -> bytes:
    plan, graph = predictor.plan, Graph("specnet:")
    names = {f"{target.name}_{end}" for target in plan.targets for end in ("pred", "prob")}
    names |= {name for target in plan.targets for name in target.quantile_columns}
    if clashes := {*names, *_COUNTS} & {column.name for column in plan.raw_features}:
        message = f"{listed(clashes)} would name both an input and an output"
        raise errors.UNSUITED_REQUEST.error(message, "rename the column, and train again")
    inputs, vocabularies = _Inputs(graph), {one.name: one.vocabulary for one in plan.features}
    # Where only a column's gaps matter, its levels are not kept, so none is counted as unseen.
    counted = {one.name for one in (*plan.features, *(s for s in plan.sources if s.is_compared))}
    columns, vectors = [], []
    for raw in plan.raw_features:
        kind = type_named(raw.type)
        own = inputs if raw.name in counted and kind.keeps_levels else _Inputs(graph)
        columns.append(kind.onnx_input(raw, own))
        if vocabulary := vocabularies.get(raw.name):
            is_gap = columns[-1].op("IsNaN")
            vectors.append(text_vectors(own.texts[raw.name], is_gap, Vectoriser.of(vocabulary)))
    raw_values = side_by_side([column.indexed("Unsqueeze", [1]) for column in columns])
    values = side_by_side([Deriver(plan, plan.features)(raw_values, ONNX), *vectors])
    encoded = predictor.encoder.apply(values, ONNX).cast(np.float32)
    outputs = graph.include(onnx.load_from_string(predictor.model).graph, encoded).cast(np.float64)
    labels = inputs.metadata
    for head in predictor.heads:
        target, estimate = head.target, head.estimate(outputs, ONNX)
        if not target.has_classes:
            graph.output(target.prediction_column, estimate.indexed("Squeeze", [1]))
            continue
        codes = choose(target, estimate, predictor.threshold(target), ONNX).indexed("Squeeze", [1])
        graph.output(
            target.prediction_column, graph.constant(target.levels, object).indexed("Gather", codes)
        )
        graph.output(f"{target.name}_prob", estimate, len(target.levels))
        labels[f"{target.name}_labels"] = _as_json(target.levels)
    zeros = columns[0].op("IsNaN").cast(np.int64) * 0
    for name, by_feature in zip(_COUNTS, (inputs.unseen, inputs.respelt), strict=True):
        graph.output(name, sum((flag.cast(np.int64) for flag in by_feature), zeros))
    for head in (head for head in predictor.heads if head.target.quantiles):
        offsets = predictor.calibration.residuals[head.target.name].offsets
        for name, offset in zip(head.target.quantile_columns, offsets, strict=True):
            graph.output(name, head.shifted(outputs, offset, ONNX).indexed("Squeeze", [1]))
    return graph.serialized(labels)


def _as_json(levels: Sequence[str]) -> str:
    return json.dumps(levels, ensure_ascii=False)


class _Inputs:
    """Adds the input that a column's type asks for, and gives the values that encodings take."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.unseen, self.respelt = list[Value](), list[Value]()
        self.metadata: dict[str, str] = {}
        self.texts: dict[str, Value] = {}

    def numbers(self, name: str, gaps: Sequence[float]) -> Value:
        values = self._graph.input(name, np.float64)
        for marker in gaps:
            values = where((values >= marker) & (values <= marker), np.nan, values)
        return values

    def levels(self, name: str, levels: Sequence[str], markers: Markers) -> Value:
        self.texts[name] = self._graph.input(name, object)
        certain, codes = level_codes(self.texts[name], levels, markers)
        self.unseen.append(codes.op("Equal", UNSEEN))
        self.respelt.append(certain < codes)
        self.metadata[f"{name}_levels"] = _as_json(levels)
        return where(codes <= GAP, np.nan, codes.cast(np.float64))
