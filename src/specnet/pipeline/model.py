"""A model in memory, fitted and ready to predict. Runs, folds and trials each make one."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from specnet.compiler.planning import Compiled
from specnet.encoding.targets import heads_of
from specnet.evaluation.calibration import calibrate
from specnet.parsing.levels import typed_labels
from specnet.pipeline.examples import encode_examples
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, OnEpoch, Rows
from specnet.records.outcome import Scores
from specnet.records.plan import Plan

if TYPE_CHECKING:
    from specnet.training.fit import Fitted

_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Model:
    compiled: Compiled
    fitted: "Fitted"
    predictor: Predictor

    def outputs(self, rows: Rows) -> Floats:
        step = _CHUNK_CELLS // len(self.compiled.plan.features)
        chunks = np.array_split(rows, len(rows) // step + 1)
        return np.concatenate(
            [self.predictor.outputs(self.compiled.features(chunk)) for chunk in chunks]
        )

    def scores(self, rows: Rows, outputs: Floats) -> dict[str, Scores]:
        return self.predictor.scores(outputs, self.compiled.truths(rows))

    def prediction_columns(self, rows: Rows, outputs: Floats) -> dict[str, object]:
        """Each row's place in the source, its ids, its true targets and its predictions."""
        plan, table = self.compiled.plan, self.compiled.prepared.table
        columns: dict[str, object] = {
            name: table.verbatim[name].take(rows).combine_chunks() for name in plan.ids
        }
        for column in self.compiled.prepared.columns("target"):
            values = column.values[rows]
            columns[column.name] = (
                typed_labels(column.levels)[values.astype(np.intp)]
                if column.type.has_levels
                else values
            )
        places: dict[str, object] = {place_column("row", plan): rows}
        if (groups := self.compiled.prepared.splitting.groups(rows)) is not None:
            places[place_column("group", plan)] = groups
        return places | columns | self.predictor.answers(outputs)


def place_column(name: Literal["row", "group", "place"], plan: Plan) -> str:
    """The name, unless one of the user's own columns beside it has that."""
    is_taken = name in (*plan.ids, *(target.name for target in plan.targets))
    return f"source_{name}" if is_taken else name


def fit_model(
    compiled: Compiled,
    folder: Path | None = None,
    on_epoch: OnEpoch = lambda *_: None,
) -> Model:
    # TensorFlow and onnx load only now, after every check has passed.
    from specnet.onnx.lowering import lower
    from specnet.training.fit import fit

    start = time.perf_counter()
    plan, examples = encode_examples(compiled)
    compiled, fitted = replace(compiled, plan=plan), fit(plan, examples, folder, on_epoch, start)
    del examples  # It is as large as the table.
    truths = compiled.truths(compiled.prepared.parts.validation)
    calibration = calibrate(heads_of(plan), fitted.validation_outputs, truths)
    return Model(compiled, fitted, Predictor(plan, lower(plan, fitted.weights), calibration))
