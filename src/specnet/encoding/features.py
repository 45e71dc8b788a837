"""Applying the features' fitted encodings: from columns of values to the encoded matrix."""

from collections.abc import Sequence

import numpy as np

from specnet.encoding.primitives import NUMPY, Array, Backend, Pipelines
from specnet.encoding.transforms import as_function
from specnet.records.arrays import Floats, Matrix
from specnet.records.plan import Feature, Input, Transform, value_columns

_CHUNK_CELLS = 65_536
"""Small enough that each step's result stays in the processor's cache."""


class Encoder:
    def __init__(self, features: Sequence[Feature], inputs: Sequence[Input]) -> None:
        """Inputs with a transform must come last."""
        columns = value_columns(features)
        slots = [slot for entry in inputs if not entry.transform for slot in entry.slots]
        self._pipelines = Pipelines(
            [(columns[slot.column][slot.component], slot.steps) for slot in slots]
        )
        self._has_slots = bool(slots)
        self._transforms = {
            entry.name: (np.array(_sources(one, columns)), as_function(one))
            for entry in inputs
            if (one := entry.transform)
        }
        self.width = sum(len(entry.slots) for entry in inputs)

    def apply(self, values: Array, xp: Backend = NUMPY) -> Array:
        if not self._transforms:
            return self._pipelines(values, xp)
        vectors = [self.vectors(name, values, xp) for name in self._transforms]
        return xp.side_by_side(
            [self._pipelines(values, xp), *vectors] if self._has_slots else vectors
        )

    def vectors(self, name: str, values: Array, xp: Backend = NUMPY) -> Array:
        """The slots of one input that has a transform."""
        sources, transform = self._transforms[name]
        return transform(xp, xp.columns(values, sources))

    def __call__(self, values: Floats, out: Matrix | None = None) -> Matrix:
        """`values` has the `value_columns`. Steps run in float64, and narrow at the end."""
        if out is None:
            out = np.empty((len(values), self.width), dtype=np.float32)
        rows = max(1024 if self._transforms else 64, _CHUNK_CELLS // self.width)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(values), rows):
                out[start : start + rows] = self.apply(values[start : start + rows])
        return out


def _sources(transform: Transform, columns: dict[str, list[int]]) -> list[int]:
    """A lookup takes its sources' levels. A model takes their texts' vectors too."""
    own = [columns[name][0] for name in transform.sources]
    vectors = [at for name in transform.sources for at in columns[name][1:]]
    return own if transform.kind == "lookup" else own + vectors
