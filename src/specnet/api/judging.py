"""Judging a model on rows that it has not seen."""

from concurrent.futures import Executor
from typing import Literal

import numpy as np

from specnet.api.baselines import Baselines
from specnet.api.model import Model, place_column
from specnet.compiler.planning import Compiled
from specnet.data.profile import shown_row
from specnet.encoding.targets import Head
from specnet.evaluation import bootstrap, findings, importance, sentences
from specnet.evaluation.formula import formula
from specnet.evaluation.metrics import Judged
from specnet.evaluation.twins import has_twin
from specnet.records.arrays import Floats, Mask, Rows, thinned
from specnet.records.report import Baseline, Importance, Judging, Row, Verdict

_MOST_ROWS, _MOST_CELLS = 100_000, 20_000_000
_WORST_ROWS = 10


class Judge:
    """Made before training, so that `background` can fit the baselines meanwhile."""

    def __init__(self, compiled: Compiled, background: Executor) -> None:
        self._compiled = compiled
        parts = compiled.prepared.parts
        self._part: Literal["test", "validation", "train"] = "test"
        self._learned, judged = parts.train, parts.test
        if not parts.test.size:
            first = parts.folds[0]
            self._part = "validation" if first.validation.size else "train"
            self._learned = parts.fitting[first.train]
            judged = parts.fitting[first.validation] if first.validation.size else self._learned
        self.rows = thinned(judged, min(_MOST_ROWS, _MOST_CELLS // len(compiled.plan.features)))
        self._baselines = Baselines(compiled, self._learned, self.rows, background)

    def verdicts(self, model: Model) -> tuple[Judging, list[Verdict], list[Baseline]]:
        prepared = self._compiled.prepared
        twins = np.zeros(len(self.rows), dtype=bool)
        if self._part != "train":
            others = prepared.parts.fitting if self._part == "test" else self._learned
            twins = has_twin(
                [*prepared.columns("feature"), *prepared.columns("target")], self.rows, others
            )
        judging = Judging(part=self._part, rows=len(self.rows), twins=int(twins.sum()))
        if self._part == "validation":
            outputs = model.fitted.validation_outputs[
                prepared.parts.validation.searchsorted(self.rows)
            ]
        else:
            outputs = model.outputs(self.rows)
        with np.errstate(all="ignore"):
            results = [
                self._verdict(model, head, outputs, judging, twins)
                for head in model.predictor.heads
            ]
        return (
            judging,
            [verdict for verdict, _ in results],
            [one for _, rivals in results for one in rivals],
        )

    def importance(self, model: Model) -> list[Importance]:
        plan, predictor = self._compiled.plan, model.predictor
        rows = thinned(self.rows, importance.affordable_rows(plan))
        encoded = predictor.encoder(self._compiled.features(rows))
        return importance.importance(
            plan, predictor.heads, predictor.forward, encoded, self._compiled.truths(rows)
        )

    def _verdict(
        self, model: Model, head: Head, outputs: Floats, judging: Judging, twins: Mask
    ) -> tuple[Verdict, list[Baseline]]:
        compiled, target = self._compiled, head.target
        metric = target.error_metric
        truth = compiled.values(target, self.rows)
        judged = Judged(target, truth, head.estimate(outputs), model.predictor.threshold(target))
        scored, draws = self._baselines.against(
            judged, compiled.prepared.division.groups(self.rows)
        )
        span = None if draws is None else bootstrap.interval(draws)
        has_twins = 0 < twins.sum() < len(twins)
        scores, number, category = judged.scores(target.metrics), None, None
        if target.levels:
            trained = compiled.values(target, compiled.prepared.parts.train).astype(np.intp)
            category = findings.category_findings(
                judged, np.bincount(trained, minlength=len(target.levels))
            )
        else:
            residuals = model.predictor.calibration.residuals[target.name]
            coverage = (
                findings.interval_coverage(head, outputs, truth, residuals)
                if self._part == "test"
                else []
            )
            number = findings.number_findings(judged, coverage)
        verdict = Verdict(
            target=target.name,
            metric=metric,
            score=scores[metric],
            low=span[0] if span else None,
            high=span[1] if span else None,
            metrics=scores,
            beats_baselines=all(one.outcome == "better" for one in scored),
            headline=sentences.headline(target.name, judging, scores, span),
            comparison=sentences.comparison(scored, metric),
            without_twins=judged.at(~twins).scores(target.metrics) if has_twins else None,
            worst=self._worst(judged),
            number=number,
            category=category,
            formula=formula(compiled.plan, head, model.predictor.forward, truth),
        )
        return verdict, scored

    def _worst(self, judged: Judged) -> list[Row]:
        target, plan = judged.target, self._compiled.plan
        names = [*plan.ids[:2], target.name]
        worst: Rows = findings.worst_rows(judged, _WORST_ROWS)
        rows = []
        for at in worst.tolist():
            source = int(self.rows[at])
            row: Row = {place_column("row", plan): source} | shown_row(
                self._compiled.prepared.table, names, source
            )
            if target.levels:
                row[target.prediction_column] = target.levels[judged.chosen[at]]
                row[f"{target.name}_prob"] = round(float(judged.estimate[at, judged.chosen[at]]), 4)
            else:
                row[target.prediction_column] = float(judged.estimate[at, 0])
                row[f"{target.name}_error"] = float(f"{judged.errors[at]:.4g}")
            rows.append(row)
        return rows
