"""`evaluate`: scores on new rows, overall and by segment, and whether they are good enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from specnet.api.sources import DataLike
from specnet.diagnostics import Diagnostic, RunError, errors
from specnet.diagnostics.wording import quoted
from specnet.observer import Observer
from specnet.predict.familiarity import Tally, notices_of
from specnet.predict.labelled import read_labelled
from specnet.predict.predictor import Options
from specnet.predict.requirements import Requirement, parse_requirement
from specnet.predict.segments import segments_of
from specnet.records.arrays import Rows
from specnet.records.outcome import Scores
from specnet.spec.data import Reading

if TYPE_CHECKING:
    from specnet.api.run import Run


@dataclass(frozen=True)
class SegmentScores:
    column: str
    value: str | None
    """None for the rows with a gap."""
    rows: int
    metrics: dict[str, Scores]


@dataclass(frozen=True)
class RequirementResult:
    requirement: str
    target: str
    metric: str
    score: float | None
    met: bool

    def problem(self) -> Diagnostic:
        score = "undefined on these rows" if self.score is None else f"{self.score:.6g}"
        return errors.UNMET_REQUIREMENT(
            f"the requirement {quoted(self.requirement)} is not met: the {self.metric} of "
            f"{quoted(self.target)} is {score}",
            "check the rows, or train again on newer ones",
        )


class Evaluation(dict[str, Scores]):
    """Scores by target and then metric. The rest is in its attributes."""

    rows: int
    segments: list[SegmentScores]
    requirements: list[RequirementResult]
    saved: dict[str, dict[str, Scores]]
    """The run's own scores from training, under the name of their rows, which is usually `test`.
    Then its baselines' on those rows, by name."""

    @property
    def unmet(self) -> list[Diagnostic]:
        return [one.problem() for one in self.requirements if not one.met]


def evaluate(
    run: "Run",
    data: DataLike,
    by: Sequence[str],
    threshold: float | None,
    require: Sequence[str],
    reading: Reading | None,
    observer: Observer,
) -> Evaluation:
    """A requirement that is not met is recorded, and left to the caller."""
    predictor, options, tally = run.scorer.predictor, Options(threshold), Tally()
    predictor.check(options)
    targets = predictor.plan.targets
    required = [parse_requirement(text, targets) for text in require]
    # What a threshold trades against each other.
    more = {t.name: ["precision", "recall"] if t.is_binary and threshold else [] for t in targets}
    for one in required:
        more[one.target].append(one.metric)
    with run.open_rows(data, reading, observer=observer) as cells:
        found = read_labelled(run.scorer, cells, list(dict.fromkeys(by)), tally)
    for notice in [*cells.notices, *notices_of(tally)]:
        observer.notice(notice)

    def scores(rows: Rows | slice) -> dict[str, Scores]:
        truths = {name: truth[rows] for name, truth in found.truths.items()}
        return predictor.scores(found.outputs[rows], truths, options, more)

    is_scored = np.any([~np.isnan(truth) for truth in found.truths.values()], axis=0)
    result = Evaluation(scores(slice(None)))
    result.rows, result.segments = int(is_scored.sum()), []
    for column, texts in found.texts.items():
        result.segments += [
            SegmentScores(column, value, count, scores(rows))
            for value, rows in segments_of(column, texts)
            if (count := int(is_scored[rows].sum()))
        ]
    result.requirements = [_checked(one, result) for one in required]
    result.saved = _saved(run, list(result), observer)
    return result


def _checked(one: Requirement, scores: dict[str, Scores]) -> RequirementResult:
    score = scores.get(one.target, {}).get(one.metric)
    return RequirementResult(one.text, one.target, one.metric, score, one.is_met_by(score))


def _saved(run: "Run", targets: list[str], observer: Observer) -> dict[str, dict[str, Scores]]:
    try:
        report = run.findings
    except RunError as error:  # The new scores do not rest on that file.
        observer.notice(f"no saved scores are shown, since {error.diagnostics[0].message}")
        return {}
    own = {one.target: one.metrics for one in report.verdicts if one.target in targets}
    saved: dict[str, dict[str, Scores]] = {report.judging.part: own}
    for baseline in report.baselines:
        if baseline.target in targets:
            saved.setdefault(baseline.name, {})[baseline.target] = baseline.metrics
    return saved
