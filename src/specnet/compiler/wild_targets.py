"""A target value that is surely a slip, as when a decimal point is lost."""

from dataclasses import replace

import numpy as np

from specnet.columns.table import Column
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics.wording import quoted
from specnet.records.arrays import Floats, Fold, Rows

_FEWEST_ROWS, _MOST_SHARE = 30, 0.002
_LEAP, _HEAVY_TAIL = 8, 12


def wild_rows(target: Column, rows: Rows) -> Rows:
    """The few rows that lie many times further from the median than any other row does.

    In a heavy tail such leaps are natural, so there none counts.
    """
    if not target.type.is_amount or len(rows) < _FEWEST_ROWS:
        return rows[:0]
    values = target.values[rows]
    distances: Floats = np.abs(values - np.median(values[:: len(rows) // 100_000 + 1]))
    most = max(1, int(_MOST_SHARE * len(rows)))
    furthest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    usual = np.quantile(distances[:: len(rows) // 100_000 + 1], 0.9)
    leaps = (furthest[1:] > _LEAP * furthest[:-1]) & (furthest[:-1] < _HEAVY_TAIL * usual)
    return rows[distances > furthest[leaps.argmax()]] if leaps.any() else rows[:0]


def without_wild_targets(prepared: Prepared) -> Prepared:
    """Such rows leave training and validation. Test rows stay as they are."""
    parts, left_out = prepared.parts, dict(prepared.left_out)
    is_kept = np.ones(len(parts.fitting), dtype=bool)
    for target in prepared.columns("target"):
        if (wild := wild_rows(target, parts.fitting)).size:
            left_out[f"with a wild value in {quoted(target.name)}"] = len(wild)
            is_kept[parts.fitting.searchsorted(wild)] = False
    tamed = {
        id(fold): Fold(fold.train[is_kept[fold.train]], fold.validation[is_kept[fold.validation]])
        for fold in (() if is_kept.all() else parts.folds)
    }
    if not tamed or any(
        fold.validation.size > 0 == tamed[id(fold)].validation.size for fold in parts.folds
    ):
        return prepared
    folds = tuple(tamed[id(fold)] for fold in parts.folds)
    return replace(prepared, parts=replace(parts, folds=folds), left_out=left_out)
