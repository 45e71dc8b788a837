"""`evaluate`: scores on new rows, overall and by segment, and whether they are good enough."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from specnet.api.sources import DataLike
from specnet.diagnostics import Diagnostic, RunError, errors
from specnet.diagnostics.wording import counted, figure, quoted
from specnet.displays import Displayed
from specnet.displays.elements import Elements, Grid
from specnet.displays.scores import leading_scores, score_grids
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


class Evaluation(Displayed, dict[str, Scores]):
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

    def met_sentences(self) -> list[str]:
        met = (one for one in self.requirements if one.met)
        return [f"{one.requirement} is met: {figure(one.score)}" for one in met]

    def grids(self, label: str) -> Iterator[Grid]:
        """`label` names the rows that were scored."""
        saved = {f"saved: {name}": scores for name, scores in self.saved.items()}
        yield from score_grids({label: self} | saved, marked=[label])
        for column in dict.fromkeys(one.column for one in self.segments):
            own = (one for one in self.segments if one.column == column)
            yield from score_grids(dict(map(_labelled_scores, own)))

    def __repr__(self) -> str:
        return dict.__repr__(self)  # Scripts print it for its scores, and they are few.

    def _title(self) -> str:
        return f"Scores on {counted(self.rows, 'row')}: {leading_scores(self)}"

    def _elements(self) -> Elements:
        return [*self.grids("these rows"), *self.met_sentences()]


def evaluate(
    run: Run,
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


def _labelled_scores(segment: SegmentScores) -> tuple[str, dict[str, Scores]]:
    state = "is missing" if segment.value is None else f"= {segment.value}"
    scores = {target: {"rows": segment.rows} | own for target, own in segment.metrics.items()}
    return f"{segment.column} {state}", scores


def _checked(one: Requirement, scores: dict[str, Scores]) -> RequirementResult:
    score = scores.get(one.target, {}).get(one.metric)
    return RequirementResult(one.text, one.target, one.metric, score, one.is_met_by(score))


def _saved(run: Run, targets: list[str], observer: Observer) -> dict[str, dict[str, Scores]]:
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
