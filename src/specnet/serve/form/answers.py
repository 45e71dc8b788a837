"""One target's prediction, in sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from specnet.api.run import Run
from specnet.diagnostics.wording import joined
from specnet.parsing.levels import typed_labels
from specnet.predict.explaining import Reason
from specnet.records.plan import Target
from specnet.serve.form.accuracy import accuracy_of
from specnet.serve.form.checking import in_quotes
from specnet.serve.form.notation import Notation

INTERVAL = 0.9
_SHOWN_CLASSES = 5
_FAINTEST_REASON = 0.01
"""As a share of the largest."""

_FAINTEST_CHANCE = 0.0005
"""A smaller change in a chance would show as 0.0 points."""


@dataclass(frozen=True)
class Bar:
    label: str
    figure: str
    length: float
    """From -1 to 1."""


@dataclass(frozen=True)
class Statement:
    """What the page says of one target. Its sentence is `lead`, then `figure`."""

    lead: str
    figure: str
    details: list[str]
    chances: list[Bar] = field(default_factory=list)


class Narrator:
    def __init__(self, run: Run, target: Target) -> None:
        self.target = target
        self._notation = Notation(run.manifest.plan.reading.decimal, target.unit)
        self._threshold = run.scorer.predictor.threshold(target)
        accuracy = accuracy_of(run, target)
        self._error = accuracy.scores.get("mae")
        self.usual_error = accuracy.sentence(self._notation)

    @property
    def subject(self) -> str:
        """What is predicted, to follow the word "Predict"."""
        return f"the chance that {self._event}" if self.target.is_binary else self.target.name

    @property
    def _event(self) -> str:
        return f"{self.target.name} is {in_quotes(self.target.levels[self.target.positive])}"

    def statement(self, prediction: Mapping[str, Any]) -> Statement:
        if not self.target.has_classes:
            return self._number(prediction)
        return self._chance(prediction) if self.target.is_binary else self._choice(prediction)

    def reason_bars(self, reasons: Sequence[Reason], shown: Mapping[str, str]) -> list[Bar]:
        """`shown` has each column's value as the page writes it."""
        largest = max((abs(reason.contribution) for reason in reasons), default=0)
        faintest = max(_FAINTEST_REASON * largest, _FAINTEST_CHANCE * self.target.has_classes)
        return [
            Bar(
                f"{reason.column}: {shown[reason.column]}",
                self._change(reason.contribution),
                reason.contribution / largest,
            )
            for reason in reasons
            if abs(reason.contribution) > faintest
        ]

    def _change(self, change: float) -> str:
        if self.target.has_classes:
            size = self._notation.points(change)
        else:
            size = self._notation.amount(abs(change), self._error)
        return ("−" if change < 0 else "+") + size

    def _number(self, prediction: Mapping[str, Any]) -> Statement:
        target, details = self.target, []

        def amount(column: str) -> str:
            return self._notation.amount(prediction[column], self._error)

        if f"{target.name}_low" in prediction:
            details.append(
                f"Likely between {amount(f'{target.name}_low')} and "
                f"{amount(f'{target.name}_high')}. Such a range should hold the true value "
                f"{INTERVAL * 10:g} times in 10."
            )
        if target.quantiles:
            odds = (
                f"{self._notation.chance(share)} that it is below {amount(column)}"
                for share, column in zip(target.quantiles, target.quantile_columns, strict=True)
            )
            details.append(f"The chance is {joined(odds)}.")
        return Statement(
            f"The model expects {target.name} to be about",
            amount(target.prediction_column),
            details,
        )

    def _chance(self, prediction: Mapping[str, Any]) -> Statement:
        """Always the chance of the positive label, whichever is predicted."""
        target, label = self.target, self._label(prediction)
        chance = self._notation.chance(prediction[target.probability_columns[target.positive]])
        cut_off = self._notation.chance(self._threshold)
        side = "above" if label == target.levels[target.positive] else "below"
        decision = (
            f"That is {'just ' * (chance == cut_off)}{side} the model’s cut-off of {cut_off}, "
            f"so its answer is {in_quotes(label)}."
        )
        return Statement(f"The chance that {self._event} is", chance, [decision])

    def _choice(self, prediction: Mapping[str, Any]) -> Statement:
        target, label, chance = self.target, self._label(prediction), self._notation.chance
        shares = {
            level: prediction[column]
            for level, column in zip(target.levels, target.probability_columns, strict=True)
        }
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        bars = [Bar(level, chance(shares[level]), shares[level]) for level in ranked]
        if len(bars) > _SHOWN_CLASSES + 1:
            rest = sum(bar.length for bar in bars[_SHOWN_CLASSES:])
            others = f"the other {self._notation.count(len(bars) - _SHOWN_CLASSES)} together"
            bars[_SHOWN_CLASSES:] = [Bar(others, chance(rest), rest)]
        details = [f"The chance of that is {chance(shares[label])}."]
        if shares[label] < shares[ranked[0]]:
            details.append(
                f"{in_quotes(ranked[0])} is likelier, but the model was told to give more weight "
                f"to {in_quotes(label)}."
            )
        return Statement(
            f"The model’s answer for {target.name} is", in_quotes(label), details, bars
        )

    def _label(self, prediction: Mapping[str, Any]) -> str:
        """As the table writes it, where a program gets a number or a boolean."""
        labels: list[Any] = typed_labels(self.target.levels).tolist()
        return self.target.levels[labels.index(prediction[self.target.prediction_column])]
