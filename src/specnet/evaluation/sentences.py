"""A verdict in plain words."""

import numpy as np

from specnet.diagnostics.figures import percent
from specnet.diagnostics.wording import counted, figure, joined, quoted
from specnet.evaluation.baselines import CONSTANT, LINEAR, TREES
from specnet.evaluation.forecasts import LAST_SEASON, LAST_VALUE
from specnet.evaluation.metrics import Predictions
from specnet.records.outcome import Scores
from specnet.records.report import Baseline, EvaluatedRows

_CALLED = {
    CONSTANT: "a constant guess",
    LAST_VALUE: "repeating the last value",
    LAST_SEASON: "repeating the last season",
    LINEAR: "a linear model",
    TREES: "boosted trees",
}
"""The simplest first."""
_PART_NAMES = {"test": "test row", "validation": "validation row", "train": "training row"}
_DOMINANT_SHARE = 0.85
"""Past this share for one class, accuracy says little: always naming it is nearly as good."""


def headline(
    noun: str,
    predictions: Predictions,
    judging: EvaluatedRows,
    scores: Scores,
    span: tuple[float, float] | None,
) -> str:
    name = quoted(predictions.target.name)
    rows = counted(judging.sampled_from or judging.rows, _PART_NAMES[judging.part])
    if judging.sampled_from:
        rows = f"a sample of {judging.rows:,} of the {rows}"
    spread = f" (95% interval {figure(span[0])} to {figure(span[1])})" if span else ""
    if (accuracy := scores.get("accuracy")) is not None:
        result = _catches(predictions) or f"gets {name} right {percent(accuracy)} of the time"
        result += f", with a log loss of {figure(scores['log_loss'])}"
    else:
        result = f"predicts {name} with an RMSE of {figure(scores['rmse'])}"
    return f"On {rows}, the {noun} {result}{spread}.{_caution(judging)}"


def _catches(predictions: Predictions) -> str:
    """Where one class dominates, how the model does at finding the others."""
    hits, _, true = (tally[:-1] for tally in predictions.tallies)
    usual, levels = int(np.argmax(true)), predictions.target.levels
    if true[usual] < _DOMINANT_SHARE * len(predictions.truth):
        return ""
    rare = quoted(levels[1 - usual]) if len(levels) == 2 else f"not {quoted(levels[usual])}"
    return (
        f"catches {hits.sum() - hits[usual]:,} of the {len(predictions.truth) - true[usual]:,} "
        f"where {quoted(predictions.target.name)} is {rare}, and raises "
        f"{counted(int(true[usual] - hits[usual]), 'false alarm')}"
    )


def _caution(judging: EvaluatedRows) -> str:
    if judging.part == "train":
        why = " Every held-out row has a duplicate among them." if judging.duplicates else ""
        return f" It learned from these rows, so this says nothing about new ones.{why}"
    caution = "" if judging.part == "test" else " No test rows were set aside, so this flatters it."
    if judging.duplicates:
        caution += (
            f" That leaves out {counted(judging.duplicates, _PART_NAMES[judging.part])} with a "
            f"duplicate among the rows it learned from, which flatter the {judging.part} scores."
        )
    return caution


def comparison(baselines: list[Baseline], metric: str) -> str:
    if not baselines:
        return "Without held-out rows, it cannot be compared with simpler models."

    def named(outcome: str, word: str) -> str:
        chosen = (one for one in baselines if one.outcome == outcome)
        return joined(
            (f"{_CALLED[one.name]} ({figure(one.metrics[metric])})" for one in chosen), word
        )

    sentences = []
    if worse := named("worse", "or"):
        sentences.append(f"It does not beat {worse}, which did better.")
    if unclear := named("unclear", "or"):
        sentences.append(f"It does not beat {unclear}: the difference is within the noise.")
    if better := named("better", "and"):
        sentences.append(f"It beats {better}.")
    if handicaps := [f"{_CALLED[one.name]} {one.handicap}" for one in baselines if one.handicap]:
        sentences.append(f"To save time, {'; '.join(handicaps)}. A full fit may do better.")
    return " ".join(sentences + _simpler_model(baselines, metric))


def _simpler_model(baselines: list[Baseline], metric: str) -> list[str]:
    """Names the best baseline that won or, if none did, the simplest that did not lose."""
    if winners := [one for one in baselines if one.outcome == "worse"]:
        best = min(winners, key=lambda one: one.metrics[metric] or 0)
        return [f"A simpler model would do better: {_CALLED[best.name]}."]
    tied = {one.name for one in baselines if one.outcome == "unclear"}
    simplest = [called for name, called in _CALLED.items() if name in tied][:1]
    return [f"On this evidence, a simpler model would do: {called}." for called in simplest]
