"""A target value that is surely a slip, as when a decimal point is lost."""

from dataclasses import replace

import numpy as np

from specnet.columns.stored import pieces, row_pieces
from specnet.columns.table import Column
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics.wording import quoted
from specnet.records.arrays import Floats, Fold, Mask, Rows

_FEWEST_ROWS, _MOST_SHARE = 30, 0.002
_LEAP, _HEAVY_TAIL = 8, 12
_SAMPLE_ROWS = 100_000


def wild_rows(target: Column, rows: Rows) -> Rows:
    """The few rows that lie many times further from the median than any other row does.

    In a heavy tail such leaps are natural, so there none counts.
    """
    if not target.type.is_amount or len(rows) < _FEWEST_ROWS:
        return rows[:0]
    values, step = target.values[rows], len(rows) // _SAMPLE_ROWS + 1
    distances: Floats = np.abs(values - np.median(values[::step]))
    return rows[_are_wild(distances, _most_wild(len(rows)), distances[::step])]


def wild_rows_on_disk(target: Column, used: Mask) -> Rows:
    """As `wild_rows`, with only the furthest rows in memory."""
    if not target.type.is_amount or (count := int(used.sum())) < _FEWEST_ROWS:
        return np.arange(0)
    step, most = count // _SAMPLE_ROWS + 1, _most_wild(count)
    sample = np.concatenate([values[::step].copy() for values in pieces(target.values, used)])
    middle, kept, distances, least = np.median(sample), np.arange(0), np.zeros(0), -1.0
    for rows in row_pieces(len(used), used):
        more = np.abs(target.values[rows] - middle)
        kept, distances = (
            np.append(kept, rows[more > least]),
            np.append(distances, more[more > least]),
        )
        if len(kept) > 2 * most:
            furthest = np.argpartition(distances, -most - 1)[-most - 1 :]
            kept, distances, least = kept[furthest], distances[furthest], distances[furthest].min()
    return np.sort(kept[_are_wild(distances, most, np.abs(sample - middle))])


def _most_wild(rows: int) -> int:
    return max(1, int(_MOST_SHARE * rows))


def _are_wild(distances: Floats, most: int, sample: Floats) -> Mask:
    """`distances` from the median include the furthest; `sample` is a fair one of them all."""
    furthest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    usual = np.quantile(sample, 0.9)
    leaps = (furthest[1:] > _LEAP * furthest[:-1]) & (furthest[:-1] < _HEAVY_TAIL * usual)
    return np.asarray(distances > (furthest[leaps.argmax()] if leaps.any() else np.inf))


def _wild_among_fitting(prepared: Prepared, target: Column) -> Rows:
    rows = prepared.parts.fitting
    if prepared.overflow is None:
        return wild_rows(target, rows)
    return rows[np.isin(prepared.source_rows(rows), prepared.overflow.wild[target.name])]


def wild_reason(target: str) -> str:
    return f"with a wild value in {quoted(target)}"


def without_wild_targets(prepared: Prepared) -> Prepared:
    """Such rows leave training and validation. Test rows stay as they are."""
    parts, left_out = prepared.parts, dict(prepared.left_out)
    is_kept = np.ones(len(parts.fitting), dtype=bool)
    for target in prepared.columns("target"):
        if (wild := _wild_among_fitting(prepared, target)).size:
            reason = wild_reason(target.name)
            left_out[reason] = left_out.get(reason, 0) + prepared.count(wild)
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
