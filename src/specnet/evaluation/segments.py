"""Scores by segment of the rows, and which segments are weaker than chance would make them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from specnet.columns.protocol import ColumnType
from specnet.evaluation.findings import OTHERS
from specnet.evaluation.landmarks import MISSING, landmarks, name_of
from specnet.evaluation.metrics import Predictions
from specnet.records.arrays import Floats, Mask, Rows
from specnet.records.plan import Feature
from specnet.records.report import Segment

_FEWEST_ROWS, _FEWEST_GROUPS = 20, 10
_MOST_NAMED, _MOST_RANGES, _ROWS_FOR_A_RANGE = 8, 4, 30
_LEADING_COLUMNS, _MOST_COLUMNS = 3, 6
_FALSE_ALARMS = 0.05
"""The chance that any segment at all is called weak, if none is."""


@dataclass(frozen=True)
class Segmentation:
    """One column's segments. `codes` gives each row's position in `names`."""

    column: str
    names: list[str]
    codes: Rows


def segmentation(feature: Feature, kind: ColumnType, values: Floats) -> Segmentation:
    """By the commonest categories or values or, where there are many numbers, by quartile."""
    is_missing = np.isnan(values)
    different, counts = np.unique(values[~is_missing], return_counts=True)
    if kind.has_levels or len(different) <= _MOST_NAMED:
        is_named = (counts >= _FEWEST_ROWS) & ((different >= 0) | (not kind.has_levels))
        named = different[is_named][:_MOST_NAMED]  # A category's commonest have the lowest codes.
        names = [feature.levels[int(x)] if kind.has_levels else name_of(kind, x) for x in named]
        codes = np.where(np.isin(values, named), np.searchsorted(named, values), len(named))
        names.append(OTHERS)
    else:
        names, codes = _ranges(kind, values, values[~is_missing])
    return Segmentation(feature.name, [*names, MISSING], np.where(is_missing, len(names), codes))


def segment_scores(
    predictions: Predictions, segmentations: Sequence[Segmentation], groups: Floats | None
) -> list[Segment]:
    """Those of the first few columns, and of any other that has a weak segment."""
    if not np.isfinite(predictions.row_errors).all():
        return []
    useful = [one for one in segmentations if (np.bincount(one.codes) >= _FEWEST_ROWS).sum() > 1]
    compared = [(one, code) for one in useful for code in np.unique(one.codes)]
    units = None if groups is None else np.unique(groups, return_inverse=True)[1]
    # Among many segments, some always look bad. Bonferroni's correction allows for that.
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(len(compared), 1))
    segments = [
        _segment(one.column, one.names[code], predictions, one.codes == code, units, bar)
        for one, code in compared
    ]
    weak = sorted((one for one in segments if one.is_weak), key=lambda one: -(one.score or 0))
    leading = [one.column for one in useful[:_LEADING_COLUMNS]]
    shown = list(dict.fromkeys(leading + [one.column for one in weak]))[:_MOST_COLUMNS]
    return [one for one in segments if one.column in shown]


def _ranges(kind: ColumnType, values: Floats, observed: Floats) -> tuple[list[str], Rows]:
    count = min(max(len(observed) // _ROWS_FOR_A_RANGE, 2), _MOST_RANGES)
    wanted = np.quantile(observed, np.arange(1, count) / count)
    edges = landmarks(kind, observed, wanted)
    ends = [name_of(kind, edge) for edge in edges]
    up_to, over = ("up to", "over") if kind.is_amount else ("until", "after")
    between = [f"{over} {low}, {up_to} {high}" for low, high in pairwise(ends)]
    return [f"{up_to} {ends[0]}", *between, f"{over} {ends[-1]}"], np.searchsorted(edges, values)


def _segment(
    column: str, name: str, predictions: Predictions, own: Mask, units: Rows | None, bar: float
) -> Segment:
    """`bar` is by how many standard errors it must be worse than the other rows, to be weak."""
    segment = Segment(column=column, name=name, rows=int(own.sum()))
    if segment.rows < _FEWEST_ROWS:
        return segment
    mean, noise = _mean_and_noise(predictions.row_errors, own, units)
    others, their_noise = _mean_and_noise(predictions.row_errors, ~own, units)
    if predictions.target.has_classes:
        power, found = 1.0, {"accuracy": (predictions.chosen == predictions.codes)[own].mean()}
    else:
        power, found = 0.5, {"bias": predictions.errors[own].mean()}
    found["score"] = mean**power
    if math.isfinite(noise):
        # Errors are positive and skewed, so the interval is even on a log scale.
        factor = math.exp(1.96 * noise / (mean or 1))
        found |= {"low": (mean / factor) ** power, "high": (mean * factor) ** power}
    is_weak = mean - others > bar * math.hypot(noise, their_noise)
    return Segment.model_validate(dict(segment) | found | {"is_weak": is_weak})


def _mean_and_noise(errors: Floats, own: Mask, units: Rows | None) -> tuple[float, float]:
    """The mean, and its standard error. The rows of one group count as one piece of evidence."""
    mean = float(errors[own].mean())
    deviations = errors[own] - mean
    if units is not None:
        sums = np.bincount(units[own], deviations).astype(float)
        deviations = sums[np.bincount(units[own]) > 0]
    if (count := len(deviations)) < _FEWEST_GROUPS:
        return mean, math.inf
    return mean, float(np.linalg.norm(deviations) * math.sqrt(count / (count - 1)) / own.sum())
