"""The encodings of numbers and dates that only `auto` chooses. Each fits itself."""

from typing import Literal

import numpy as np

from specnet.encoding.numbers import (
    DAY,
    SINGLE_STEP,
    Chains,
    calendar_cycles,
    distinct,
    median_and_spread,
    rank_steps,
    rounding,
    scaling,
)
from specnet.encoding.primitives import curve, step
from specnet.records.arrays import Floats
from specnet.spec.columns import ColumnChoice


class AutoEncoding(ColumnChoice):
    def fit(self, values: Floats) -> tuple[Chains, int]:
        """The slots and, if the one slot picks a row of an embedding, how many rows it has."""
        raise NotImplementedError


class Ranks(AutoEncoding):
    """Ranks, spread to a variance of 1."""

    type: Literal["rank"] = "rank"

    def fit(self, values: Floats) -> tuple[Chains, int]:
        return {" rank": (*rank_steps(values, knot_count=65), scaling(0.5, 12**-0.5))}, 0


class SoftRobust(AutoEncoding):
    """Robust scaling, with outliers bent in towards 3."""

    type: Literal["clipped"] = "clipped"

    def fit(self, values: Floats) -> tuple[Chains, int]:
        middle, spread = median_and_spread(values)
        # Past the training range a network could only guess, so there it stays level.
        steps = (
            step("clip", values.min(), values.max()),
            scaling(middle, spread or np.ptp(values) / 2),
        )
        return {"": (*steps, step("soft_clip", 3))}, 0


class ValueFlags(AutoEncoding):
    """A flag for each value, which it raises at either float width."""

    type: Literal["flags"] = "flags"
    values: list[float]

    def fit(self, values: Floats) -> tuple[Chains, int]:
        chains: Chains = {}
        for value in self.values:
            distances = np.abs(values - value)
            others = distances[distances > rounding(np.array(value), np.ptp(values))]
            # It stops well short of the next value, which near 1e9 is closer than a float32's step.
            reach = min(abs(value) * SINGLE_STEP, others.min(initial=np.inf) * 0.49)
            chains[f" = {value}"] = (step("between", value - reach, value + reach),)
        return chains, 0


class Cycles(AutoEncoding):
    type: Literal["cycles"] = "cycles"

    def fit(self, values: Floats) -> tuple[Chains, int]:
        return calendar_cycles(values), 0


class ValueIndex(AutoEncoding):
    """An embedding's row for each value. A new value takes the row of the nearest."""

    type: Literal["embedding"] = "embedding"

    def fit(self, values: Floats) -> tuple[Chains, int]:
        known = distinct(values)
        return {"": (curve(known, np.arange(len(known)) + 1.5), step("floor"))}, len(known) + 1


class Codes(ValueIndex):
    """For whole numbers that are names, such as postcodes."""

    type: Literal["codes"] = "codes"  # type: ignore[assignment]


class DayIndex(AutoEncoding):
    """An embedding's row for each day. A new day takes row 0."""

    type: Literal["embedding"] = "embedding"

    def fit(self, values: Floats) -> tuple[Chains, int]:
        known = np.unique(values // DAY)
        knots = np.unique([known - 1, known, known + 1])
        rows = np.where(np.isin(knots, known), known.searchsorted(knots) + 1, 0)
        # Half a second keeps midnight on its own day, whatever the rounding.
        return {"": (scaling(-0.5, DAY), step("floor"), curve(knots, rows))}, len(known) + 1
