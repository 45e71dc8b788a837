"""Applying the features' fitted encodings: from columns of values to the encoded matrix."""

from collections.abc import Sequence

import numpy as np

from specnet.encoding.primitives import Pipelines
from specnet.records.arrays import Floats, Matrix
from specnet.records.plan import Feature, Slot

_CHUNK_CELLS = 65_536
"""Small enough that each step's result stays in the processor's cache."""


class Encoder:
    def __init__(self, features: Sequence[Feature], slots: Sequence[Slot]) -> None:
        position = {feature.name: at for at, feature in enumerate(features)}
        self.pipelines = Pipelines([(position[slot.column], slot.steps) for slot in slots])
        self.width = len(slots)

    def __call__(self, values: Floats, out: Matrix | None = None) -> Matrix:
        """`values` has a column for each feature. Steps run in float64, and narrow at the end."""
        if out is None:
            out = np.empty((len(values), self.width), dtype=np.float32)
        rows = max(64, _CHUNK_CELLS // self.width)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(values), rows):
                out[start : start + rows] = self.pipelines(values[start : start + rows])
        return out
