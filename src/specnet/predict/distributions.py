"""Summarising rows as distributions, and making a synthetic background from those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from specnet.columns.registry import type_named
from specnet.encoding.targets import choose
from specnet.predict.drift.groups import (
    group_size,
    intraclass_correlation,
    numbered,
)
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Rows
from specnet.records.distributions import Distribution, Distributions
from specnet.records.plan import UNSEEN, Plan

CROWD = 5
"""No figure rests on fewer rows than this, so that none gives away one person's value."""

_MOST_QUANTILES = 100
_MOST_COMPONENTS = 10
_COMMON_LEVELS = 5


@dataclass(frozen=True)
class Grouping:
    """For each row of `values` and of `outputs`, a number for its group."""

    values: Floats | None = None
    outputs: Floats | None = None


_UNGROUPED = Grouping()


def distributions_of(
    predictor: Predictor,
    values: Floats,
    outputs: Floats,
    groups: Grouping = _UNGROUPED,
    tested: Floats | None = None,
) -> Distributions:
    """`values` and `outputs` need not be of the same rows.

    `tested` has the values that gave the outputs, if the model never saw those rows.
    """
    plan, features = predictor.plan, {}
    members, output_members = (
        numbered(groups.values, len(values)),
        numbered(groups.outputs, len(outputs)),
    )
    for feature, (own, *further) in zip(plan.features, plan.value_columns.values(), strict=True):
        column, has_levels = values[:, own], type_named(feature.type).has_levels
        found = (
            described(members, codes=column, levels=len(feature.levels))
            if has_levels
            else described(members, ordered=column)
        )
        parts = []
        if tested is not None and further:
            present = ~np.isnan(tested[:, own])
            parts = [
                described(output_members, ordered=np.where(present, tested[:, at], np.nan))
                for at in further[:_MOST_COMPONENTS]
            ]
        means = tuple(np.nan_to_num(values[:, further]).mean(axis=0).tolist())
        features[feature.name] = found.model_copy(
            update={"means": means, "components": tuple(parts)}
        )
    return Distributions(
        rows=len(values),
        features=features,
        predicted_rows=len(outputs),
        predictions=predictions_of(predictor, outputs, groups.outputs),
        is_tested=tested is not None,
    )


def predictions_of(
    predictor: Predictor, outputs: Floats, groups: Floats | None
) -> dict[str, Distribution]:
    members = numbered(groups, len(outputs))
    return {
        target.name: described(
            members,
            ordered=answers[:, 0] if target.is_binary or not target.has_classes else None,
            codes=answers[:, 1] if target.has_classes else None,
            levels=len(target.levels),
        )
        for target, answers in zip(
            predictor.plan.targets, predicted(predictor, outputs), strict=True
        )
    }


def predicted(predictor: Predictor, outputs: Floats) -> Iterator[Floats]:
    """For each target: the number, or the positive label's probability and the label's code."""
    for head in predictor.heads:
        target, estimate = head.target, head.estimate(outputs)
        if target.has_classes:
            labels = choose(target, estimate, predictor.threshold(target))[:, 0]
            yield np.column_stack([estimate[:, target.positive], labels])
        else:
            yield estimate[:, :1]


def described(
    members: Rows, *, ordered: Floats | None = None, codes: Floats | None = None, levels: int = 0
) -> Distribution:
    """Of values with an order, of codes of `levels`, or of both. `members` are the rows' groups."""
    fields: dict[str, Any] = {}
    traits: list[Floats] = []
    is_grouped = (size := group_size(members)) > 1
    if ordered is not None:
        fields["quantiles"], gaps = _quantiles(ordered), np.isnan(ordered)
        if is_grouped and not gaps.all():
            ranks = np.sort(ordered).searchsorted(ordered).astype(float)
            traits.append(np.where(gaps, ranks[~gaps].mean(), ranks))
    if codes is not None:
        fields["shares"], fields["rare"] = _shares(codes, levels)
        fields["novel"], gaps = _novel(codes, members), np.isnan(codes)
        found, counts = np.unique(codes[~gaps], return_counts=True)
        traits += [1.0 * (codes == code) for code in found[np.argsort(-counts)[:_COMMON_LEVELS]]]
    correlation = intraclass_correlation(members, [*traits, 1.0 * gaps])
    return Distribution(gaps=float(gaps.mean()), correlation=correlation, group_size=size, **fields)


def synthetic_rows(plan: Plan, distributions: Distributions, count: int) -> Floats:
    """A Latin hypercube: each column follows its distribution, and is shuffled on its own."""
    columns = plan.value_columns
    rows = np.empty((count, plan.value_count))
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
    counts[counts < CROWD] = 0
    rare = np.count_nonzero(~np.isnan(codes)) - counts.sum()
    return tuple((np.trim_zeros(counts, "b") / len(codes)).tolist()), float(rare / len(codes))


def _novel(codes: Floats, members: Rows) -> float:
    """Good and Turing's estimate, from the levels that one group has. Those of two add a margin."""
    known = codes >= 0
    levels, groups = codes[known].astype(np.int64), members[known]
    pairs = np.unique(levels * len(members) + groups)
    is_scarce = np.bincount(pairs // len(members))[levels] <= 2
    return min(max(int(is_scarce.sum() + (codes < 0).sum()), CROWD) / len(codes), 1.0)


def _quantiles(values: Floats) -> tuple[float, ...]:
    """Each is a value that a crowd shares, or else the mean of a crowd of neighbours."""
    ordered = np.sort(values[np.isfinite(values)])
    count = min(_MOST_QUANTILES, len(ordered) // CROWD)
    middles = ((np.arange(count) + 0.5) * len(ordered) / max(count, 1)).astype(np.intp)
    exact = ordered[middles]
    means = ordered[middles[:, None] + np.arange(CROWD) - CROWD // 2].mean(axis=1)
    if (ordered == ordered.round()).all():
        means = means.round()  # A count stays a count.
    means = np.array([float(f"{mean:.12g}") for mean in means])  # Shorter as JSON.
    sharers = ordered.searchsorted(exact, "right") - ordered.searchsorted(exact)
    return tuple(np.sort(np.where(sharers >= CROWD, exact, means)).tolist())
