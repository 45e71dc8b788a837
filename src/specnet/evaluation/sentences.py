"""A verdict in plain words."""

from specnet.diagnostics.wording import counted, figure, joined, quoted
from specnet.evaluation.baselines import CONSTANT, LINEAR, TREES
from specnet.records.outcome import Scores
from specnet.records.report import Baseline, Judging

_CALLED = {CONSTANT: "a constant guess", LINEAR: "a linear model", TREES: "boosted trees"}
_PART_NAMES = {"test": "test row", "validation": "validation row", "train": "training row"}


def headline(
    target: str, judging: Judging, scores: Scores, span: tuple[float, float] | None
) -> str:
    rows = counted(judging.rows, _PART_NAMES[judging.part])
    spread = f" (95% interval {figure(span[0])} to {figure(span[1])})" if span else ""
    if (accuracy := scores.get("accuracy")) is not None:
        result = (
            f"gets {quoted(target)} right {accuracy:.1%} of the time, with a log loss of "
            f"{figure(scores['log_loss'])}"
        )
    else:
        result = f"predicts {quoted(target)} with an RMSE of {figure(scores['rmse'])}"
    caution = "" if judging.part == "test" else " No test rows were set aside, so this flatters it."
    return f"On {rows}, the network {result}{spread}.{caution}"


def comparison(baselines: list[Baseline], metric: str) -> str:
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
    return " ".join(sentences)
