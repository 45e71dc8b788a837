"""The numbers of `auto`'s networks and schedules. They depend on a table's size alone."""

import math
from dataclasses import dataclass

from specnet.compiler.prepare.splitting import MemberFolds
from specnet.spec.layers import ActivationName
from specnet.spec.model import Auto, Preset
from specnet.spec.root import Spec

RECIPE = 2
"""Raise it with any change after which an older checkpoint would not fit its member."""


@dataclass(frozen=True)
class Design:
    """Networks that differ make different mistakes, which their average cancels."""

    name: str
    depth: int = 3
    units: int = 128
    activation: ActivationName = "relu"
    dropout: float = 0.0
    frequencies: tuple[float, float] = (0.5, 10.0)
    """The range in which the cosines of each number start."""

    @property
    def shape(self) -> tuple[int, int, str]:
        return self.depth, self.units, self.activation


SHARP = Design("sharp")
FINE = Design("fine", frequencies=(1.0, 30.0))
DROPOUT = Design("dropout", dropout=0.15)
SMOOTH = Design("smooth", 2, 160, "silu", dropout=0.1, frequencies=(0.2, 2.0))
DESIGNS = {"regression": (SHARP, FINE, SMOOTH), "classification": (SHARP, DROPOUT, SMOOTH)}
"""In the order in which presets take them up. The first two have one shape, so compile once."""


@dataclass(frozen=True)
class Effort:
    members: int
    designs: int
    epochs: float
    """For a table of 20,000 rows."""
    trees: int
    """The most full-sized ones that the blend may grow, which bounds the time to predict."""
    short_table_members: int
    """A short table is learned better by more and narrower networks, at about the same cost."""


EFFORTS: dict[Preset, Effort] = {
    "fast": Effort(members=2, designs=1, epochs=11, trees=80, short_table_members=2),
    "balanced": Effort(members=4, designs=2, epochs=24, trees=100, short_table_members=8),
    "best": Effort(members=12, designs=3, epochs=36, trees=1000, short_table_members=24),
}
SHORT_TABLE_ROWS, NARROWER = 4_000, 0.75
FOLDS, DECAY = 10, 0.38
WAVES, WAVE_OUTPUTS = 12, 4
"""Each number feeds this many learned cosines, which are mixed down to this many values."""

EMBEDDING_SIZE, SPREAD_UNITS = 4, 24
MOST_WAVED_COLUMNS, MOST_WHITENED_COLUMNS = 256, 128
RATE_FOR_NUMBERS, RATE_FOR_CATEGORIES = 0.07, 0.1
LABEL_SMOOTHING = 0.02
FEWEST_STEPS = 200


def design_count(model: Auto) -> int:
    """As many as can share out the members evenly, since all must validate on the same rows."""
    effort = EFFORTS[model.preset]
    members = model.members or effort.members
    return max(count for count in range(1, effort.designs + 1) if members % count == 0)


def designs(model: Auto, *, has_category: bool) -> tuple[Design, ...]:
    return DESIGNS["classification" if has_category else "regression"][: design_count(model)]


def member_folds(spec: Spec, rows: int) -> MemberFolds | None:
    if not isinstance(spec.model, Auto):
        return None
    kinds, effort = design_count(spec.model), EFFORTS[spec.model.preset]
    usual = effort.short_table_members if rows < SHORT_TABLE_ROWS else effort.members
    members = (spec.model.members or usual) // kinds
    return MemberFolds(members, max(FOLDS, members), kinds)


def units(model: Auto, design: Design, members: int) -> int:
    is_short = not model.members and members > EFFORTS[model.preset].members
    return model.units or round(design.units * (NARROWER if is_short else 1))


def batch_size(rows: int) -> int:
    """Near four times the root of the rows, and such that the last batch is as full as the rest."""
    rough = min(max(2 ** round(math.log2(4 * rows**0.5)), 64), 512)
    return math.ceil(rows / math.ceil(rows / rough))


def epochs(preset: Preset, rows: int, batch_size: int) -> int:
    wanted = EFFORTS[preset].epochs * (20_000 / rows) ** (0.25 if rows < 20_000 else 0.4)
    return max(2, round(wanted), math.ceil(FEWEST_STEPS / math.ceil(rows / batch_size)))
