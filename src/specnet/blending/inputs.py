"""What the parts learn from: the features' own values, through a few steps."""

from dataclasses import dataclass, field

import numpy as np

from specnet.columns.registry import type_named
from specnet.compiler.planning import Compiled
from specnet.encoding.automatic import Codes
from specnet.encoding.numbers import calendar_cycles
from specnet.encoding.primitives import NUMPY, Array, Backend, Pipelines, step
from specnet.evaluation.baselines import BaselineTask
from specnet.records.arrays import Floats, Fold, Rows, thinned
from specnet.records.plan import Plan, Step

Chain = tuple[int, tuple[Step, ...]]

_TOPICS = 8
"""Of a text's, the parts take the first few, since trees slow down with each."""

_MOST_ROWS, _MOST_CELLS = 200_000, 20_000_000


def most_rows(plan: Plan) -> int:
    """That the parts learn from."""
    return min(_MOST_ROWS, _MOST_CELLS // plan.value_count)


def blended_rows(compiled: Compiled) -> Rows:
    """The validation rows that the whole model predicts out of fold: on a long table, a sample."""
    plan, validation = compiled.plan, compiled.prepared.parts.validation
    return thinned(validation, most_rows(plan) // 2) if plan.parts else validation


class PartInputs:
    """Numbers, and for each category a row in one table that all the categories share."""

    def __init__(self, plan: Plan, values: Floats) -> None:
        self._numbers: list[Chain] = []
        self._levels: list[Chain] = []
        self.level_count = 0
        self.sources: list[int | None] = []
        """For each number, the feature that it is; None for a flag or a cycle."""
        for at, feature in enumerate(plan.features):
            kind, known = type_named(feature.type), values[~np.isnan(values[:, at]), at]
            if feature.vocabulary:
                own = plan.value_columns[feature.name][1 : feature.vocabulary.scores + 2 + _TOPICS]
                self._numbers += [(column, ()) for column in own]
                self.sources += [None] * len(own)
            if kind.has_levels:
                # Levels are in order of frequency. Those of one row share a place, which would
                # otherwise store that row's answer. A gap comes first, and then the unseen.
                counts = np.bincount(known[known >= 0].astype(np.intp))
                kept = int(np.argmax(np.append(counts, 0) < 2))
                gap = step("fill", -2 * (feature.missing == "level"))
                self._add_levels(at, (gap, step("clip", -2, kept), step("affine", -2, 1)), kept + 3)
                continue
            fill = step("fill", feature.typical)
            chains: list[tuple[Step, ...]] = [(fill,)]
            chains += [(step("is_gap"),)] if feature.had_gaps else []
            if "calendar" in kind.options.encodings and known.size:
                chains += [(fill, *steps) for steps in calendar_cycles(known).values()]
            self._numbers += [(at, chain) for chain in chains]
            self.sources += [at, *[None] * (len(chains) - 1)]
            if "codes" in feature.encoding and known.size:
                indices, rows = Codes().fit(known)
                self._add_levels(at, (fill, *indices[""]), rows)
        self.sources, self.level_count = self.sources or [None], self.level_count or 1

    def __call__(self, values: Array, xp: Backend = NUMPY) -> tuple[Array, Array]:
        # A constant stands in for either kind of input that a table lacks.
        nothing = [(0, (step("is_gap"), step("affine", 0, 0)))]
        numbers, levels = (Pipelines(chains or nothing) for chains in (self._numbers, self._levels))
        return numbers(values, xp), levels(values, xp)

    def _add_levels(self, at: int, steps: tuple[Step, ...], count: int) -> None:
        self._levels.append((at, (*steps, step("affine", -self.level_count, 1))))
        self.level_count += count


@dataclass(frozen=True)
class PartSettings:
    """What the validation rows chose for each output."""

    penalties: dict[str, float | None] = field(default_factory=dict)
    rounds: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class PartTask:
    """One target for a part to learn, on rows that `PartInputs` has encoded."""

    task: BaselineTask
    """Its `folds` hold out the members' validation rows. A number is in its encoded units."""
    level_count: int
    positive: int | None
    """The one class whose probability is wanted, if the output has one unit for two."""

    def units(self, estimate: Floats) -> Floats:
        return estimate if self.positive is None else estimate[:, [self.positive]]

    def can_learn(self, fold: Fold) -> bool:
        return bool(fold.train.size and np.ptp(self.task.truth[fold.train]))


@dataclass(frozen=True)
class PartJob:
    """All that the parts learn from. Unlike a table or a spec, it can always be pickled."""

    plan: Plan
    inputs: PartInputs
    tasks: dict[str, PartTask]
    """By output."""
    asked: Rows
    """Where the `blended_rows` stand among the tasks' rows."""
    most_rounds: int
    is_by_time: bool
    may_extrapolate: list[bool]
    """For each number. One with a written encoding may already carry the networks onwards."""
