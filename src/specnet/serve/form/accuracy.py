"""The model's usual error, in a sentence."""

from contextlib import suppress
from dataclasses import dataclass

from specnet.api.run import Run
from specnet.diagnostics import RunError
from specnet.records.outcome import Scores
from specnet.records.plan import Target
from specnet.records.report import ClassScores
from specnet.serve.form.checking import in_quotes
from specnet.serve.form.notation import Notation


@dataclass(frozen=True)
class Accuracy:
    """One target's scores on rows that the model did not learn from."""

    rows: int
    scores: Scores
    positive: ClassScores | None = None

    def sentence(self, notation: Notation) -> str:
        noun = "case" if self.rows == 1 else "cases"
        cases = f"On {notation.count(self.rows)} {noun} that it did not learn from"
        if (error := self.scores.get("mae")) is not None:
            return f"{cases}, the model was off by {notation.amount(error, error)} on average."
        if (right := self.scores.get("accuracy")) is None:
            return "The model was not tested on new cases, so its usual error is unknown."
        sentence = f"{cases}, the model was right {notation.share(right)} of the time."
        # Where one label is rare, never naming it is also right nearly always.
        if self.positive and self.positive.recall is not None:
            label = in_quotes(self.positive.label)
            sentence += f" It caught {notation.share(self.positive.recall)} of the {label} cases"
            if (precision := self.positive.precision) is not None:
                sentence += f", and {notation.share(precision)} of its {label} answers were right"
            sentence += "."
        return sentence


def accuracy_of(run: Run, target: Target) -> Accuracy:
    """As the report's verdict has it, which leaves out duplicates of training rows."""
    with suppress(RunError):  # A run can be served without its findings.
        judging = run.findings.judging
        if judging.part == "train":
            return Accuracy(0, {})
        verdict = next(one for one in run.findings.verdicts if one.target == target.name)
        classes = verdict.category.classes if verdict.category and target.is_binary else []
        positive = (one for one in classes if one.label == target.levels[target.positive])
        return Accuracy(judging.rows, verdict.metrics, next(positive, None))
    rows = run.manifest.plan.rows
    part, count = ("test", rows.test) if rows.test else ("validation", rows.validation)
    return Accuracy(count, run.metrics.get(part, {}).get(target.name, {}))
