"""Summarising rows as distributions, and making a synthetic background from those."""

from collections.abc import Sequence

import numpy as np

from specnet.columns.registry import type_named
from specnet.encoding.targets import choose
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Rows
from specnet.records.distributions import Distribution, Distributions
from specnet.records.plan import UNSEEN, Plan

_CROWD = 5
"""No figure rests on fewer rows than this, so that none gives away one person's value."""

_MOST_QUANTILES = 100


def distributions_of(predictor: Predictor, values: Floats, outputs: Floats) -> Distributions:
    """`values` and `outputs` need not be of the same rows."""
    plan, features, predictions = predictor.plan, {}, {}
    for feature, (own, *further) in zip(plan.features, plan.value_columns.values(), strict=True):
        column = values[:, own]
        gaps, has_levels = np.isnan(column), type_named(feature.type).has_levels
        shares, rare = _shares(column, len(feature.levels)) if has_levels else ((), 0.0)
        features[feature.name] = Distribution(
            gaps=float(gaps.mean()),
            quantiles=() if has_levels else _quantiles(column[~gaps]),
            shares=shares,
            rare=rare,
            means=tuple(np.nan_to_num(values[:, further]).mean(axis=0).tolist()),
        )
    for head in predictor.heads:
        target, estimate = head.target, head.estimate(outputs)
        if not target.has_classes:
            predictions[target.name] = Distribution(quantiles=_quantiles(estimate[:, 0]))
            continue
        labels = choose(target, estimate, predictor.threshold(target))[:, 0]
        shares, rare = _shares(labels, len(target.levels))
        chances = _quantiles(estimate[:, target.positive]) if target.is_binary else ()
        predictions[target.name] = Distribution(quantiles=chances, shares=shares, rare=rare)
    return Distributions(
        rows=len(values), features=features, predicted_rows=len(outputs), predictions=predictions
    )


def synthetic_rows(plan: Plan, distributions: Distributions, count: int) -> Floats:
    """A Latin hypercube: each column follows its distribution, and is shuffled on its own."""
    columns = plan.value_columns
    rows = np.empty((count, sum(map(len, columns.values()))))
    orders = shuffles(len(plan.features), count, seed=0)
    for feature, order in zip(plan.features, orders, strict=True):
        (own, *further), found = columns[feature.name], distributions.features[feature.name]
        values, shares = _outcomes(found, feature.levels, feature.typical)
        ends = np.cumsum(shares)
        rows[:, own] = values[ends.searchsorted((order + 0.5) / count * ends[-1])]
        rows[:, further] = found.means
    return rows


def shuffles(count: int, length: int, seed: int) -> Rows:
    """Random orders of `range(length)`. Only raw bits stay the same in every version of NumPy."""
    return np.argsort(np.random.PCG64(seed).random_raw((count, length)), axis=1)


def _outcomes(found: Distribution, levels: Sequence[str], typical: float) -> tuple[Floats, Floats]:
    """The values that a column may take, with a gap last, and the share of each."""
    if found.shares or found.rare:
        values = np.arange(len(levels) + 1.0)
        values[-1] = UNSEEN
        shares = np.pad(found.shares, (0, len(values) - len(found.shares)))
        shares = np.where(shares > 0, shares, found.rare / np.count_nonzero(shares == 0))
    else:
        values = np.array(found.quantiles or [typical])
        shares = np.full(len(values), (1 - found.gaps) / len(values))
    return np.append(values, np.nan), np.append(shares, found.gaps)


def _shares(codes: Floats, levels: int) -> tuple[tuple[float, ...], float]:
    counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=levels)
    counts[counts < _CROWD] = 0
    rare = np.count_nonzero(~np.isnan(codes)) - counts.sum()
    return tuple((np.trim_zeros(counts, "b") / len(codes)).tolist()), float(rare / len(codes))


def _quantiles(values: Floats) -> tuple[float, ...]:
    """Each is a value that a crowd shares, or else the mean of a crowd of neighbours."""
    ordered = np.sort(values[np.isfinite(values)])
    count = min(_MOST_QUANTILES, len(ordered) // _CROWD)
    middles = ((np.arange(count) + 0.5) * len(ordered) / max(count, 1)).astype(np.intp)
    exact = ordered[middles]
    means = ordered[middles[:, None] + np.arange(_CROWD) - _CROWD // 2].mean(axis=1)
    if (ordered == ordered.round()).all():
        means = means.round()  # A count stays a count.
    means = np.array([float(f"{mean:.12g}") for mean in means])  # Shorter as JSON.
    sharers = ordered.searchsorted(exact, "right") - ordered.searchsorted(exact)
    return tuple(np.sort(np.where(sharers >= _CROWD, exact, means)).tolist())
