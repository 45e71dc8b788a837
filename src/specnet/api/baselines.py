"""The report's baselines, which learn in the background while the network trains."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from specnet.compiler.features import Use, feature_values, fit_feature
from specnet.compiler.planning import Compiled
from specnet.encoding.features import Encoder
from specnet.evaluation import baselines, bootstrap
from specnet.evaluation.metrics import Judged
from specnet.records.arrays import Floats, Matrix, Rows, thinned
from specnet.records.report import Baseline
from specnet.spec.columns import Calendar, OneHot, Standard

_MOST_ROWS = 100_000
_THRESHOLD_FREE = ("loss", "log_loss", "auc")
_PLAIN = {"number": Standard(), "date": Calendar(), "category": OneHot(max_levels=50)}
"""Baselines get encodings of their own, so that a poor spec cannot hobble them."""


class Baselines:
    def __init__(
        self, compiled: Compiled, learned: Rows, judged: Rows, background: Executor
    ) -> None:
        plan, prepared = compiled.plan, compiled.prepared
        sample = prepared.trained_on(thinned(learned, _MOST_ROWS))
        fitted = [
            fit_feature(sample, c, [Use("", _PLAIN[c.type], ())])
            for c in prepared.columns("feature")
        ]
        features = [feature for feature, _ in fitted]
        slots = [slot for _, [encoded] in fitted for slot in encoded.slots]
        encoder = Encoder(features, slots or plan.network.slots)

        def inputs(rows: Rows) -> Matrix:
            return np.clip(encoder(feature_values(prepared, features, rows)), -1e30, 1e30)

        outputs = sum(1 if target.is_binary else len(target.levels) or 1 for target in plan.targets)
        rows = thinned(learned, baselines.affordable_rows(encoder.width, outputs))
        weights = prepared.table[plan.weight].values[rows] if plan.weight else np.zeros(0)
        taught, asked, self._rows = inputs(rows), inputs(judged), len(rows)
        self._estimates = {
            target.name: background.submit(
                baselines.estimates,
                baselines.Lesson(
                    taught,
                    compiled.values(target, rows),
                    weights if weights.any() else None,
                    asked,
                    len(target.levels),
                ),
            )
            for target in plan.targets
        }

    def against(
        self, network: Judged, groups: Floats | None
    ) -> tuple[list[Baseline], Floats | None]:
        """How each compares with the network, and the network's own redrawn errors."""
        target = network.target
        estimates = self._estimates[target.name].result()
        rivals = {name: replace(network, estimate=one) for name, one in estimates.items()}
        draws = bootstrap.resampled_errors([network, *rivals.values()], groups)
        # A threshold that was tuned for the network would be unfair to any other model.
        is_tuned = isinstance(target.threshold, str)
        unfair = [name for name in target.metrics if is_tuned and name not in _THRESHOLD_FREE]
        compared = [
            Baseline(
                name=name,
                target=target.name,
                description=baselines.description(name, len(target.levels), self._rows),
                metrics=rival.scores(target.metrics) | dict.fromkeys(unfair),
                outcome=bootstrap.outcome(draws, 0, at),
            )
            for at, (name, rival) in enumerate(rivals.items(), 1)
        ]
        return compared, None if draws is None else draws[0]
