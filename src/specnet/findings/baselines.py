"""The report's baselines, which learn in the background while the network trains."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace

import numpy as np

from specnet.columns.table import Column
from specnet.compiler.planning import Compiled
from specnet.encoding.numbers import calendar_cycles
from specnet.encoding.primitives import apply
from specnet.evaluation import baselines, bootstrap, forecasts
from specnet.evaluation.baselines import Estimate
from specnet.evaluation.metrics import Predictions
from specnet.records.arrays import Floats, Rows, thinned
from specnet.records.plan import Plan, Target
from specnet.records.report import Baseline

_MOST_ROWS, _FEWEST_ROWS = 100_000, 2_000
_CELL_BUDGET = 10_000_000
"""Rows times columns times classes."""

_LEAST_SECONDS, _MOST_SECONDS = 2.0, 20.0
_INNER_FOLDS = 6
_GAPPY = "saw only a sample of the earlier rows"
_THRESHOLD_FREE = ("loss", "log_loss", "auc")


@dataclass(frozen=True)
class Holdout:
    """Rows of the table to learn from, and rows to predict."""

    learned: Rows
    asked: Rows


class Baselines:
    """They take the table's own values, so that a poor encoding in the spec cannot hobble them."""

    def __init__(
        self, compiled: Compiled, holdouts: Sequence[Holdout], background: Executor
    ) -> None:
        self._compiled, self._holdouts = compiled, holdouts
        self._futures: dict[str, list[Future[dict[str, Estimate]]]] = {}
        self._sampled = ""
        plan, prepared = compiled.plan, compiled.prepared
        outputs = sum(target.score_count for target in plan.targets)
        cells_a_row = plan.value_count * outputs * len(holdouts)
        most = min(max(_CELL_BUDGET // max(cells_a_row, 1), _FEWEST_ROWS), _MOST_ROWS)
        for holdout in holdouts:
            rows = thinned(holdout.learned, most)
            if len(rows) < (count := prepared.count(holdout.learned)):
                self._sampled = f"learned from {len(rows):,} of {count:,} rows"
            numbers, categories = _inputs(compiled, rows, holdout.asked)
            weights, folds = (
                compiled.weights(rows),
                prepared.splitting.inner_folds(rows, _INNER_FOLDS),
            )
            for target in plan.targets:
                task = baselines.BaselineTask(
                    numbers,
                    categories,
                    compiled.values(target, rows),
                    weights if plan.weight and weights.any() else None,
                    len(target.levels),
                    folds,
                    _spare_seconds(plan) / len(plan.targets) / len(holdouts),
                )
                future = background.submit(baselines.estimates, task)
                self._futures.setdefault(target.name, []).append(future)

    def against(
        self, network: Predictions, groups: Floats | None
    ) -> tuple[list[Baseline], Floats | None]:
        """How each compares with the network, and the network's own redrawn errors.

        `network` holds the asked rows of all the holdouts, in the table's order.
        """
        target = network.target
        if not self._holdouts:
            return [], None
        estimates = self._estimates(target)
        rivals = [
            replace(network, estimate=one.values, quantiles=None) for one in estimates.values()
        ]
        draws = bootstrap.resampled_errors([network, *rivals], groups)
        # A threshold that was tuned for the network would be unfair to any other model.
        unfair = [
            name
            for name in target.metrics
            if target.tunes_threshold and name not in _THRESHOLD_FREE
        ]
        is_quantile = target.quantiles or target.aims_at != 0.5  # Baselines aim at the mean.
        unfair += ["pinball"] if is_quantile else []
        compared = [
            Baseline(
                name=name,
                target=target.name,
                description=estimate.description,
                handicap=estimate.handicap,
                metrics=rivals[at].scores(target.metrics) | dict.fromkeys(unfair),
                outcome=bootstrap.outcome(draws, 0, at + 1),
            )
            for at, (name, estimate) in enumerate(estimates.items())
        ]
        return compared, None if draws is None else draws[0]

    def _estimates(self, target: Target) -> dict[str, Estimate]:
        by_holdout = []
        for holdout, future in zip(self._holdouts, self._futures[target.name], strict=True):
            naive, fitted = self._forecasts(target, holdout), future.result()
            for name in fitted.keys() - {baselines.CONSTANT}:
                handicap = " and ".join(filter(None, [self._sampled, fitted[name].handicap]))
                fitted[name] = replace(fitted[name], handicap=handicap)
            if self._compiled.prepared.overflow:
                naive = {name: replace(x, handicap=_GAPPY) for name, x in naive.items()}
            by_holdout.append(fitted | naive)
        order = np.argsort(np.concatenate([holdout.asked for holdout in self._holdouts]))
        return {
            name: replace(first, values=np.vstack([one[name].values for one in by_holdout])[order])
            for name, first in by_holdout[0].items()
            if all(name in one for one in by_holdout)
        }

    def _forecasts(self, target: Target, holdout: Holdout) -> dict[str, Estimate]:
        prepared = self._compiled.prepared
        if prepared.splitting.method != "time":
            return {}
        by, everything = prepared.splitting.by, np.arange(prepared.table.row_count)
        times = everything.astype(float) if by is None else by.values
        known = holdout.learned[~np.isnan(times[holdout.learned])]
        if not known.size:
            return {}
        features = [column for column in prepared.columns("feature") if column is not by]
        keys = forecasts.series_keys(times, features, prepared.dependence.subject, known)
        is_date = by is not None and by.type.is_moment
        truth = self._compiled.values(target, everything)
        return forecasts.forecasts(
            times, is_date, keys, truth, len(target.levels), known, holdout.asked
        )


def _spare_seconds(plan: Plan) -> float:
    """About how long the network will take, which the baselines can use without delaying it."""
    rows = plan.epochs * plan.rows.train
    steps = sum(rows / member.schedule.batch_size for member in plan.members)
    return min(_LEAST_SECONDS + 6 * plan.parameters * rows / 1e11 + 3e-5 * steps, _MOST_SECONDS)


def _inputs(compiled: Compiled, learned: Rows, asked: Rows) -> tuple[Floats, Rows]:
    """Numbers, dates with their cycles and texts' vectors; and the codes of categories."""
    prepared, rows = compiled.prepared, np.concatenate([learned, asked])
    numbers, categories = list[np.ndarray](), []
    for column in prepared.columns("feature"):
        if vectors := compiled.texts.get(column.name):
            numbers += list(vectors.at(column, rows, out_of_fold=True).T)
        if column.type.has_levels:
            categories += [column.codes(rows) + 1] if column.type.keeps_levels else []
            continue
        numbers.append(values := column.values[rows])
        if "calendar" in column.type.options.encodings and (known := column.observed(learned)).size:
            waves = [apply(steps, values) for steps in calendar_cycles(known).values()]
            for cycle in zip(waves[::2], waves[1::2], strict=True):
                if any(_follows(t, learned, values, cycle) for t in prepared.columns("target")):
                    numbers += cycle
    return (
        np.array(numbers, dtype=float).reshape(-1, len(rows)).T,
        np.array(categories, dtype=np.intp).reshape(-1, len(rows)).T,
    )


def _follows(target: Column, rows: Rows, times: Floats, cycle: Sequence[Floats]) -> bool:
    """Whether a cycle adds to the trend. Trees would mistake an idle one for the trend itself."""
    x = np.column_stack([times, *cycle])[: len(rows)]
    known = ~np.isnan(x[:, 0])
    x, y = x[known] - x[known].mean(axis=0), target.values[rows][known]
    x, y = x / x.std(axis=0).clip(1e-9), y - y.mean()
    alone, together = (np.sum((y - a @ np.linalg.lstsq(a, y)[0]) ** 2) for a in (x[:, :1], x))
    return len(target.levels) > 2 or bool(alone - together > 10 * together / len(y))
