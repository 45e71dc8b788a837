"""Values at which to read an ordered column: common or round ones, which give no row away."""

import math

import numpy as np

from specnet.columns.protocol import ColumnType
from specnet.records.arrays import Floats

MISSING = "(missing value)"
FEWEST_ROWS = 5
"""A value that fewer rows share is never named."""

_STEPS_OF_TIME = (86_400, 3_600, 60, 1)
_FINEST_STEPS = 50


def landmarks(kind: ColumnType, observed: Floats, wanted: Floats) -> Floats:
    """For each wanted value the nearest in the column, if that is common, or else a round one."""
    values, counts = np.unique(observed, return_counts=True)
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, wanted)
    low, high = np.quantile(values, [0.1, 0.9])
    step = _round_step(kind, values, (high - low) / _FINEST_STEPS)
    rounded = [float(f"{round(value / step) * step:.14g}") for value in wanted]
    return np.unique(np.where(counts[nearest] >= FEWEST_ROWS, values[nearest], rounded))


def name_of(kind: ColumnType, value: float) -> str:
    shown = kind.shown(float(value), ())
    return f"{shown:.7g}" if isinstance(shown, float) else str(shown)


def _round_step(kind: ColumnType, values: Floats, most: float) -> float:
    """Never finer than the column's own values: whole numbers and whole days stay whole."""
    if not kind.is_amount:
        return next((s for s in _STEPS_OF_TIME if s <= most or not (values % s).any()), 1)
    step = 10.0 ** math.floor(math.log10(most or 1))
    return step if (values % 1).any() else max(step, 1)
