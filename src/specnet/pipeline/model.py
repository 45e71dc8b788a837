"""A model in memory, fitted and ready to predict. Runs, folds and trials each make one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from specnet.blending.inputs import PartSettings
from specnet.compiler.planning import Compiled
from specnet.parsing.levels import typed_labels
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Rows
from specnet.records.outcome import Scores
from specnet.records.plan import Plan

if TYPE_CHECKING:
    from specnet.training.fit import Fitted

_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Model:
    compiled: Compiled
    fitted: Fitted
    predictor: Predictor
    validation_rows: Rows
    validation_outputs: Floats
    """For each of those, from the members and parts that did not learn from that row."""
    part_settings: PartSettings | None = None

    def outputs(self, rows: Rows) -> Floats:
        step = _CHUNK_CELLS // self.compiled.plan.value_count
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
        places: dict[str, object] = {
            place_column("row", plan): self.compiled.prepared.source_rows(rows)
        }
        if (groups := self.compiled.prepared.splitting.groups(rows)) is not None:
            places[place_column("group", plan)] = groups
        return places | columns | self.predictor.answers(outputs)


def place_column(name: Literal["row", "group", "place"], plan: Plan) -> str:
    """The name, unless one of the user's own columns beside it has that."""
    is_taken = name in (*plan.ids, *(target.name for target in plan.targets))
    return f"source_{name}" if is_taken else name
