"""The numbers of `auto`'s networks and schedules. They depend on a table's size alone."""

import math
from dataclasses import dataclass

from specnet.compiler.prepare.splitting import MemberFolds
from specnet.spec.model import Auto, Preset
from specnet.spec.root import Spec


@dataclass(frozen=True)
class Effort:
    members: int
    epochs: float
    """For a table of 20,000 rows."""


EFFORTS: dict[Preset, Effort] = {
    "fast": Effort(members=2, epochs=11),
    "balanced": Effort(members=4, epochs=24),
    "best": Effort(members=10, epochs=24),
}
FOLDS = 10
UNITS, DEPTH = 128, 3
WAVES, WAVE_OUTPUTS = 12, 4
"""Each number feeds this many learned cosines, which are mixed down to this many values."""

FREQUENCIES = (0.5, 10.0)
EMBEDDING_SIZE = 4
MOST_WAVED_COLUMNS, MOST_WHITENED_COLUMNS = 256, 128
RATE_FOR_NUMBERS, RATE_FOR_CATEGORIES = 0.07, 0.1
DECAY, LABEL_SMOOTHING = 0.38, 0.02
FEWEST_STEPS = 200


def member_folds(spec: Spec) -> MemberFolds | None:
    if not isinstance(spec.model, Auto):
        return None
    members = spec.model.members or EFFORTS[spec.model.preset].members
    return MemberFolds(members, max(FOLDS, members))


def batch_size(rows: int) -> int:
    """Near four times the root of the rows, and such that the last batch is as full as the rest."""
    rough = min(max(2 ** round(math.log2(4 * rows**0.5)), 64), 512)
    return math.ceil(rows / math.ceil(rows / rough))


def epochs(preset: Preset, rows: int, batch_size: int) -> int:
    wanted = EFFORTS[preset].epochs * (20_000 / rows) ** (0.25 if rows < 20_000 else 0.4)
    return max(2, round(wanted), math.ceil(FEWEST_STEPS / math.ceil(rows / batch_size)))
