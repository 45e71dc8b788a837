"""The `target` encoding: the target's mean for each level, drawn towards the overall mean."""

import math
from collections.abc import Sequence

import numpy as np

from specnet.encoding.out_of_fold import Labelled
from specnet.encoding.primitives import NUMPY
from specnet.encoding.transforms import table_rows
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import Array, Feature, Transform


class LevelMeans:
    """Its vectors are in standard deviations from the overall mean, so an unseen level gets 0."""

    def __init__(self, sources: Sequence[Feature], width: int, smoothing: float | None) -> None:
        self.unfitted = Transform(kind="lookup", sources=tuple(one.name for one in sources))
        self.width, self._smoothing = width, smoothing
        self._layout = {
            # After the levels come a gap, and then the unseen.
            "sizes": np.array([len(one.levels) + 2.0 for one in sources]),
            "fills": np.array(
                [len(one.levels) * (one.missing == "level") for one in sources], float
            ),
        }
        self.combinations = math.prod(map(int, self._layout["sizes"]))

    def fit(self, rows: Labelled) -> Transform:
        keys = table_rows(NUMPY, rows.values, **self._layout)[:, 0].astype(np.intp)
        weights = rows.weights / (rows.weights.mean() or 1)
        table = np.column_stack([self._means(keys, y, weights) for y in rows.answers.T])
        arrays = {name: Array.of(x) for name, x in (self._layout | {"table": table}).items()}
        return self.unfitted.model_copy(update={"arrays": arrays})

    def _means(self, keys: Rows, y: Floats, weights: Floats) -> Floats:
        y = y - weights @ y / len(y)
        y = y / (math.sqrt(weights @ y**2 / len(y)) or 1)
        counts, sums = (
            np.bincount(keys, x, self.combinations).astype(float) for x in (weights, weights * y)
        )
        smoothing = (
            _estimated_smoothing(counts, sums) if self._smoothing is None else self._smoothing
        )
        return np.asarray(sums / np.maximum(counts + smoothing, 1e-12))


def _estimated_smoothing(counts: Floats, sums: Floats) -> float:
    """The variance within levels over that between them, for a target of variance 1."""
    sums, counts = sums[counts > 0], counts[counts > 0]
    rows, levels = counts.sum(), len(counts)
    if levels < 2 or rows <= levels:
        return math.inf
    explained = np.sum(sums**2 / counts)
    within = max(rows - explained, 0) / (rows - levels)
    between = (explained - (levels - 1) * within) / (rows - counts @ counts / rows)
    return float(within / between) if between > 0 else math.inf
