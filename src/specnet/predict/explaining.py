"""Explanations as users get them: a column for each feature, or a few reasons in words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from specnet.columns.cells import cell_text
from specnet.columns.registry import type_named
from specnet.diagnostics import errors
from specnet.diagnostics.wording import shortened
from specnet.encoding.targets import choose
from specnet.io.cells import Place
from specnet.parsing.levels import typed_labels
from specnet.predict.familiarity import refuse_overflow
from specnet.predict.predictor import Answers, Predictor
from specnet.predict.shapley import Shapley
from specnet.records.arrays import Floats, Rows
from specnet.records.distributions import Distributions
from specnet.records.plan import UNSEEN, Target

CellOf = Callable[[int, str], Any]
"""The cell that was given, by its row and its feature's name."""

_LONGEST_VALUE = 40


@dataclass(frozen=True)
class Reason:
    """What one feature's value added to a number, or to the explained label's probability."""

    column: str
    value: str | None
    """As people write it, or None for a gap."""
    contribution: float
    label: str | None = None
    """For a category, whose probability it is: the positive label, or else the predicted one."""

    def __str__(self) -> str:
        # No one needs a probability's fifth decimal.
        size, digits = (
            (self.contribution, 3) if self.label is None else (round(self.contribution, 4), 2)
        )
        amount = np.format_float_positional(
            size or 0.0, digits, unique=False, fractional=False, trim="-", sign=True
        )
        said = "is missing" if self.value is None else f"= {self.value}"
        return f"{self.column} {said} ({amount})"


@dataclass(frozen=True)
class Explanation:
    """One target's, for some rows."""

    target: Target
    codes: Rows
    """For a category, the label whose probability is explained."""
    bases: Floats
    contributions: Floats  # (rows, features)


class Explainer:
    def __init__(self, predictor: Predictor, distributions: Distributions | None) -> None:
        self._predictor, self._plan = predictor, predictor.plan
        self.distributions = distributions

    @cached_property
    def shapley(self) -> Shapley:
        if self.distributions is None:
            raise errors.UNSUITED_REQUEST.error(
                "this run was trained by an earlier specnet, and lacks the summary of its "
                "training rows that explanations start from",
                "train it again",
            )
        return Shapley(self._predictor, self.distributions)

    def explanations(self, values: Floats, place: Place) -> Iterator[Explanation]:
        shapley, heads = self.shapley, self._predictor.heads
        outputs = self._predictor.outputs(values)
        codes = np.zeros((len(values), len(heads)), np.intp)
        ends = np.empty(codes.shape)
        for at, head in enumerate(heads):
            with np.errstate(over="ignore", invalid="ignore"):
                target, estimate = head.target, head.estimate(outputs)
            if target.is_binary:
                codes[:, at] = target.positive
            elif target.has_classes:
                codes[:, at] = choose(target, estimate, self._predictor.threshold(target))[:, 0]
            ends[:, at] = estimate[np.arange(len(values)), codes[:, at]]
        found = shapley(values, codes, ends)
        refuse_overflow([found.sum(axis=(1, 2))], place)
        for at, (head, base) in enumerate(zip(heads, shapley.bases, strict=True)):
            yield Explanation(head.target, codes[:, at], base[codes[:, at]], found[..., at])

    def contribution_columns(self, values: Floats, place: Place) -> Answers:
        columns: Answers = {}
        for one in self.explanations(values, place):
            target = one.target
            if target.has_classes and not target.is_binary:  # Rows differ in what they explain.
                columns[target.prediction_column] = typed_labels(target.levels)[one.codes]
            columns[f"{target.name}_base"] = one.bases
            for feature, column in zip(self._plan.features, one.contributions.T, strict=True):
                columns[f"{target.name}_from_{feature.name}"] = column
        return columns

    def reasons(
        self, values: Floats, place: Place, count: int, cell_of: CellOf
    ) -> dict[str, list[list[Reason]]]:
        """By target and row, the largest contributions, whichever way they push."""
        found = {}
        for one in self.explanations(values, place):
            leading = np.argsort(-np.abs(one.contributions), axis=1, kind="stable")[:, :count]
            found[one.target.name] = [
                [
                    Reason(
                        self._plan.features[at].name,
                        self._shown(at, float(values[row, at]), row, cell_of),
                        float(one.contributions[row, at]),
                        one.target.levels[one.codes[row]] if one.target.has_classes else None,
                    )
                    for at in features
                ]
                for row, features in enumerate(leading.tolist())
            ]
        return found

    def reason_columns(self, values: Floats, place: Place, count: int, cell_of: CellOf) -> Answers:
        """No more columns for a target than there are features."""
        return {
            f"{target}_reason_{rank + 1}": np.array([str(row[rank]) for row in rows], dtype=object)
            for target, rows in self.reasons(values, place, count, cell_of).items()
            for rank in range(min(count, len(self._plan.features)))
        }

    @cached_property
    def _widths(self) -> list[int]:
        return [len(columns) for columns in self._plan.value_columns.values()]

    def _shown(self, at: int, value: float, row: int, cell_of: CellOf) -> str | None:
        feature = self._plan.features[at]
        kind = type_named(feature.type)
        if np.isnan(value):
            return None
        # One float does not tell what such a cell said.
        if self._widths[at] > 1 or (kind.has_levels and value == UNSEEN):
            text = " ".join(str(cell_text(cell_of(row, feature.name))).split())
        else:
            shown = kind.shown(value, feature.levels)
            text = f"{shown:.10g}" if isinstance(shown, float) else str(shown)
        return shortened(text, _LONGEST_VALUE)
