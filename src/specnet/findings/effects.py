"""Effect curves, or partial dependence: the mean prediction as one column takes each value."""

from dataclasses import dataclass

import numpy as np

from specnet.columns.protocol import ColumnType
from specnet.compiler.planning import Compiled
from specnet.encoding.targets import Head
from specnet.evaluation.importance import affordable_rows
from specnet.evaluation.landmarks import FEWEST_ROWS, MISSING, landmarks, name_of
from specnet.pipeline.model import Model
from specnet.records.arrays import Floats, Rows, thinned
from specnet.records.plan import Feature
from specnet.records.report import MOST_TARGETS, Effect, EffectPoint, Histogram, Importance

_COLUMNS_A_TARGET, _MOST_COLUMNS = 6, 16
_LEAST_IMPORTANCE = 0.01
"""As a share of the leading column's."""
_MOST_CATEGORIES, _EVEN_POINTS, _QUANTILES = 8, 10, 6
_MOST_LABELS = 3
_SPREAD_ROWS, _SPREAD_BINS = 50_000, 24
_FEWEST_AVERAGED, _MOST_AVERAGED = 20, 200
_SHARE_OF_IMPORTANCE = 1 / 3
"""The curves may take this share of the predictions that importance may."""


@dataclass(frozen=True)
class Sweep:
    """The values that one column is given in turn."""

    column: str
    is_amount: bool
    names: list[str]
    places: list[float | None]
    shares: list[float]
    cells: Floats
    """A row for each value, and a column for each of the feature's `value_columns`."""
    spread: Histogram | None


def ranked_features(compiled: Compiled, importance: list[Importance], target: str) -> list[Feature]:
    """Most important first, and without those, such as text, that no one value stands for."""
    features = {
        feature.name: feature
        for feature in compiled.plan.features
        if feature.levels or not feature.vocabulary
    }
    return [
        features[one.column]
        for one in importance
        if one.target == target and one.column in features
    ]


def effects(model: Model, importance: list[Importance], rows: Rows) -> list[Effect]:
    """Each curve is a mean over a sample of `rows`."""
    compiled, plan = model.compiled, model.compiled.plan
    heads = model.predictor.heads[:MOST_TARGETS]
    leading = [_leading(compiled, importance, head.target.name, len(heads)) for head in heads]
    features = {feature.name: feature for own in leading for feature in own}
    swept = (_sweep(compiled, feature) for feature in features.values())
    sweeps = [sweep for sweep in swept if len(sweep.names) > 1]
    budget = _SHARE_OF_IMPORTANCE * affordable_rows(plan) * len(plan.features)
    count = budget / max(sum(len(sweep.names) for sweep in sweeps), 1)
    values = compiled.features(thinned(rows, int(np.clip(count, _FEWEST_AVERAGED, _MOST_AVERAGED))))
    found: dict[tuple[str, str], Effect | None] = {}
    for sweep in sweeps:
        varied = np.tile(values, (len(sweep.cells), 1))
        varied[:, plan.value_columns[sweep.column]] = np.repeat(sweep.cells, len(values), axis=0)
        outputs = model.predictor.outputs(varied)
        found |= {(h.target.name, sweep.column): _effect(h, sweep, outputs) for h in heads}
    return [
        effect
        for head, own in zip(heads, leading, strict=True)
        for feature in own
        if (effect := found.get((head.target.name, feature.name)))
    ]


def _leading(
    compiled: Compiled, importance: list[Importance], target: str, targets: int
) -> list[Feature]:
    increases = {one.column: one.increase for one in importance if one.target == target}
    least = _LEAST_IMPORTANCE * max([0, *increases.values()])
    ranked = ranked_features(compiled, importance, target)
    most = min(_COLUMNS_A_TARGET, _MOST_COLUMNS // targets)
    return [feature for feature in ranked[:most] if increases[feature.name] > least]


def _sweep(compiled: Compiled, feature: Feature) -> Sweep:
    rows = thinned(compiled.prepared.parts.train, _SPREAD_ROWS)
    kind, values = compiled.prepared.table[feature.name].type, compiled.values(feature, rows)
    observed, missing = values[~np.isnan(values)], rows[np.isnan(values)]
    points, counts = _points(kind, observed)
    if kind.has_levels:
        names = [feature.levels[int(code)] for code in points]
        # A row of each category lends it whatever other values go with its code.
        cells = _cells(compiled, feature, rows[[int(np.argmax(values == x)) for x in points]])
    else:
        names, cells = [name_of(kind, point) for point in points], points[:, None]
    places = [None if kind.has_levels else float(point) for point in points]
    if len(missing) >= FEWEST_ROWS:
        names, places, counts = [*names, MISSING], [*places, None], np.append(counts, len(missing))
        cells = np.vstack([cells, _cells(compiled, feature, missing[:1])])
    spread = None if kind.has_levels or len(points) < 2 else _spread(observed, points)
    shares = (counts / len(rows)).tolist()
    return Sweep(feature.name, kind.is_amount, names, places, shares, cells, spread)


def _points(kind: ColumnType, observed: Floats) -> tuple[Floats, Rows]:
    """The values to try, and how many rows are at or nearest each."""
    different, counts = np.unique(observed, return_counts=True)
    common = np.flatnonzero(counts >= FEWEST_ROWS)
    if kind.has_levels:
        common = common[different[common] >= 0][:_MOST_CATEGORIES]
    elif len(different) > _EVEN_POINTS + _QUANTILES or len(common) < 2 < len(different):
        points = landmarks(kind, observed, _across(observed))
        nearest = np.searchsorted((points[1:] + points[:-1]) / 2, observed)
        return points, np.bincount(nearest, minlength=len(points))
    return different[common], counts[common]


def _across(observed: Floats) -> Floats:
    """Even steps across all but the extremes, and more where most of the rows are."""
    quantiles = np.quantile(observed, np.linspace(0.01, 0.99, _QUANTILES + 2))
    even, step = np.linspace(quantiles[0], quantiles[-1], _EVEN_POINTS, retstep=True)
    is_apart = np.abs(quantiles[:, None] - even).min(axis=1) > step / 4
    return np.append(even, quantiles[is_apart | (quantiles < even[1]) | (quantiles > even[-2])])


def _cells(compiled: Compiled, feature: Feature, rows: Rows) -> Floats:
    return compiled.features(rows)[:, compiled.plan.value_columns[feature.name]]


def _spread(observed: Floats, points: Floats) -> Histogram:
    counts = np.histogram(observed, _SPREAD_BINS, (points[0], points[-1]))[0]
    return Histogram(low=points[0], high=points[-1], counts=counts.tolist())


def _effect(head: Head, sweep: Sweep, outputs: Floats) -> Effect | None:
    """A category with many labels shows those whose probability moves most."""
    target = head.target
    with np.errstate(all="ignore"):
        estimates = head.estimate(outputs)
        means = estimates.reshape(len(sweep.names), -1, estimates.shape[1]).mean(axis=1)
    if not np.isfinite(means).all():
        return None
    moving = np.argsort(-np.ptp(means, axis=0), kind="stable")[:_MOST_LABELS]
    shown = [target.positive] if target.is_binary else sorted(moving)
    points = zip(sweep.names, sweep.places, sweep.shares, means[:, shown].tolist(), strict=True)
    return Effect(
        column=sweep.column,
        target=target.name,
        labels=[target.levels[code] for code in shown] if target.has_classes else [],
        is_amount=sweep.is_amount,
        points=[
            EffectPoint(name=name, at=at, share=share, predictions=predictions)
            for name, at, share, predictions in points
        ],
        spread=sweep.spread,
    )
