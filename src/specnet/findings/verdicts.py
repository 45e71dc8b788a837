"""Judging a model on rows that it has not seen."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from specnet.blending.inputs import blended_rows
from specnet.columns.profile import shown_row
from specnet.compiler.planning import Compiled
from specnet.encoding.targets import Head
from specnet.evaluation import bootstrap, findings, importance, segments, sentences
from specnet.evaluation.cutoffs import cutoffs
from specnet.evaluation.formula import formula
from specnet.evaluation.metrics import Predictions
from specnet.findings.baselines import Baselines, Holdout
from specnet.findings.description import shares_of
from specnet.findings.effects import ranked_features
from specnet.pipeline.model import Model, place_column
from specnet.records.arrays import Floats, Parts, Rows, thinned
from specnet.records.report import (
    MOST_TARGETS,
    Baseline,
    Cutoff,
    EvaluatedRows,
    Importance,
    Part,
    Row,
    Segment,
    Verdict,
    model_noun,
)

_MOST_ROWS, _MOST_CELLS = 100_000, 20_000_000
_WORST_ROWS = 10
_SEGMENTED_CELLS, _FEWEST_SEGMENTED, _MOST_SEGMENTED = 500_000, 3, 30


class Evaluator:
    """Made before training, so that `background` can fit the baselines meanwhile."""

    def __init__(self, compiled: Compiled, background: Executor) -> None:
        self._compiled = compiled
        prepared, parts = compiled.prepared, compiled.prepared.parts
        part: Part = "test" if parts.test.size else "validation"
        holdouts = (
            [Holdout(np.union1d(parts.train, parts.validation), parts.test)]
            if parts.test.size
            else _folds_of(parts)
        )
        held_out = sum(len(holdout.asked) for holdout in holdouts)
        holdouts = [
            replace(one, asked=one.asked[~prepared.are_duplicates(one.asked, one.learned)])
            for one in holdouts
        ]
        fresh = np.sort(np.concatenate([parts.test[:0], *(one.asked for one in holdouts)]))
        # With no row that the model has not seen, there are figures to show but nothing to claim.
        rows = fresh if fresh.size else parts.train
        is_validated = part == "validation" and fresh.size
        known = np.intersect1d(rows, blended_rows(compiled)) if is_validated else rows
        self.rows = thinned(known, min(_MOST_ROWS, _MOST_CELLS // len(compiled.plan.features)))
        self._judging = EvaluatedRows(
            part=part if fresh.size else "train",
            rows=len(self.rows),
            duplicates=held_out - len(fresh),
            sampled_from=count if len(self.rows) < (count := prepared.count(rows)) else None,
        )
        asked = (replace(one, asked=np.intersect1d(one.asked, self.rows)) for one in holdouts)
        self._baselines = Baselines(compiled, [one for one in asked if one.asked.size], background)

    def verdicts(
        self, model: Model, ranked: list[Importance]
    ) -> tuple[EvaluatedRows, list[Verdict], list[Baseline]]:
        judging, validation = self._judging, model.validation_rows
        if judging.part == "validation":
            outputs = model.validation_outputs[validation.searchsorted(self.rows)]
        else:
            outputs = model.outputs(self.rows)
        with np.errstate(all="ignore"):
            results = [
                self._verdict(model, head, outputs, ranked) for head in model.predictor.heads
            ]
        return (
            judging,
            [verdict for verdict, _ in results],
            [one for _, rivals in results for one in rivals],
        )

    def importance(self, model: Model) -> list[Importance]:
        plan, predictor = model.compiled.plan, model.predictor
        rows = thinned(self.rows, importance.affordable_rows(plan))
        values = self._compiled.features(rows)
        return importance.importance(
            plan,
            predictor.heads,
            predictor.forward,
            predictor.encoder,
            values,
            self._compiled.truths(rows),
        )

    def _verdict(
        self, model: Model, head: Head, outputs: Floats, ranked: list[Importance]
    ) -> tuple[Verdict, list[Baseline]]:
        compiled, target = self._compiled, head.target
        metric = target.error_metric
        truth = compiled.values(target, self.rows)
        predictions = Predictions(
            target,
            truth,
            head.estimate(outputs),
            model.predictor.threshold(target),
            model.predictor.quantiles(head, outputs),
        )
        scored, draws = self._baselines.against(
            predictions, compiled.prepared.splitting.groups(self.rows)
        )
        span = None if draws is None else bootstrap.interval(draws)
        scores, number, category = predictions.scores(target.metrics), None, None
        if target.has_classes:
            trained = compiled.values(target, compiled.prepared.parts.train).astype(np.intp)
            category = findings.category_findings(
                predictions,
                np.bincount(trained, minlength=len(target.levels)),
                _cutoffs(model, head),
            )
        else:
            residuals = model.predictor.calibration.residuals[target.name]
            coverage = (
                findings.interval_coverage(head, outputs, truth, residuals)
                if self._judging.part == "test"
                else []
            )
            number = findings.number_findings(predictions, coverage)
        noun = model_noun(shares_of(model.compiled.plan), len(compiled.plan.members))
        verdict = Verdict(
            target=target.name,
            metric=metric,
            score=scores[metric],
            low=span[0] if span else None,
            high=span[1] if span else None,
            metrics=scores,
            beats_baselines=bool(scored) and all(one.outcome == "better" for one in scored),
            headline=sentences.headline(noun, predictions, self._judging, scores, span),
            comparison=sentences.comparison(scored, metric),
            worst=self._worst(predictions),
            number=number,
            category=category,
            formula=formula(compiled.plan, head, model.predictor.forward, truth),
            segments=self._segments(predictions, ranked),
        )
        return verdict, scored

    def _segments(self, predictions: Predictions, ranked: list[Importance]) -> list[Segment]:
        compiled, target = self._compiled, predictions.target
        targets, table = compiled.plan.targets[:MOST_TARGETS], compiled.prepared.table
        if target not in targets or self._judging.part == "train":
            return []
        affordable = _SEGMENTED_CELLS // (len(self.rows) * len(targets))
        most = min(max(affordable, _FEWEST_SEGMENTED), _MOST_SEGMENTED)
        segmentations = [
            segments.segmentation(one, table[one.name].type, compiled.values(one, self.rows))
            for one in ranked_features(compiled, ranked, target.name)[:most]
        ]
        groups = compiled.prepared.splitting.groups(self.rows)
        return segments.segment_scores(predictions, segmentations, groups)

    def _worst(self, predictions: Predictions) -> list[Row]:
        target, plan, table = predictions.target, self._compiled.plan, self._compiled.prepared.table
        names, confidence = [*plan.ids[:2], target.name], f"{target.prediction_column}_prob"
        worst: Rows = findings.worst_rows(predictions, _WORST_ROWS)
        rows = []
        for at in worst.tolist():
            source = int(self.rows[at])
            row: Row = {
                place_column("row", plan): int(self._compiled.prepared.source_rows(self.rows[at])),
                place_column("place", plan): table.place(source).removesuffix(f" of {table.label}"),
            }
            row |= shown_row(table, names, source)
            if target.has_classes:
                row[target.prediction_column] = target.levels[predictions.chosen[at]]
                code = target.positive if target.is_binary else predictions.chosen[at]
                name = target.probability_columns[code] if target.is_binary else confidence
                row[name] = float(predictions.estimate[at, code])
            else:
                row[target.prediction_column] = float(predictions.estimate[at, 0])
                row[f"{target.name}_error"] = float(predictions.errors[at])
            rows.append(row)
        return rows


def _cutoffs(model: Model, head: Head) -> list[Cutoff]:
    """From validation rows, so that choosing one leaves the test scores honest."""
    target, rows = head.target, model.validation_rows
    if not target.is_binary:
        return []
    return cutoffs(
        model.compiled.values(target, rows) == target.positive,
        head.estimate(model.validation_outputs)[:, target.positive],
        model.predictor.threshold(target),
    )


def _folds_of(parts: Parts) -> list[Holdout]:
    """Each validation row once, beside the training rows of the first member that held it out."""
    holdouts, taken = [], parts.test[:0]
    for fold in parts.folds:
        if (asked := np.setdiff1d(parts.fitting[fold.validation], taken)).size:
            holdouts.append(Holdout(parts.fitting[fold.train], asked))
            taken = np.union1d(taken, asked)
    return holdouts
