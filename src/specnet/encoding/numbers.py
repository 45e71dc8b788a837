"""Fitting the encodings of numbers and dates."""

from collections.abc import Callable, Sequence

import numpy as np

from specnet.encoding.primitives import apply, curve, step
from specnet.records.arrays import Floats
from specnet.records.plan import Step
from specnet.spec.columns import ColumnChoice, Cyclic

Chains = dict[str, tuple[Step, ...]]
"""A column's slots: the steps of each, by the suffix of its label."""

DAY = 86_400.0
SINGLE_STEP = 2.0**-23
"""The share of itself by which a value can move on its way through a float32."""

_RANKED_ROWS = 200_000


def rounding(values: Floats, extent: float = np.inf) -> Floats:
    """How far each value may lie from another by rounding alone.

    It is never enough to join two integers, nor to blur a column whose whole `extent` is narrow.
    """
    return np.minimum(np.abs(values) * SINGLE_STEP, min(0.25, extent * 1e-5))


def distinct(values: Floats) -> Floats:
    """The different values in order, with one for those that differ only by rounding."""
    known = np.unique(values)
    return known[np.diff(known, prepend=-np.inf) > rounding(known, np.ptp(known))]


def quantiles(values: Floats, shares: Sequence[float]) -> list[float]:
    """NumPy's, to the last digit. Its `quantile` takes several times as long as sorting does."""
    ordered, last, found = np.sort(values), len(values) - 1, []
    for share in shares:
        at, part = divmod(share * last, 1)
        low, high = ordered[int(at)], ordered[min(int(at) + 1, last)]
        found.append(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))
    return found


def median_and_spread(values: Floats) -> tuple[float, float]:
    """The spread lies between the quartiles, and is 0 if only rounding sets them apart."""
    low, middle, high = quantiles(values, [0.25, 0.5, 0.75])
    return middle, high - low if high - low > rounding(np.array(middle), np.ptp(values)) else 0


def scaling(shift: float, spread: float) -> Step:
    """A column that never varied in training stays at zero, whatever it holds later."""
    return step("affine", shift, 1 / spread if spread > 1e-150 else 0)


def _standard(values: Floats) -> tuple[Step, ...]:
    return (scaling(values.mean(), values.std() if np.ptp(values) else 0),)


def _minmax(values: Floats) -> tuple[Step, ...]:
    return (scaling(values.min(), np.ptp(values)),)


def _robust(values: Floats) -> tuple[Step, ...]:
    middle, spread = median_and_spread(values)
    return (scaling(middle, spread or (values.std() if np.ptp(values) else 0)),)


def rank_steps(values: Floats, knot_count: int = 256) -> tuple[Step, ...]:
    ordered = np.sort(values[:: len(values) // _RANKED_ROWS + 1])
    ordered[[0, -1]] = values.min(), values.max()
    knots = distinct(ordered[np.linspace(0, len(ordered) - 1, knot_count).round().astype(int)])
    if len(knots) == 1:
        return (scaling(0, 0),)
    # Tied values share the middle of their ranks.
    slack = rounding(knots, np.ptp(ordered))
    ranks = ordered.searchsorted(knots - slack) + ordered.searchsorted(knots + slack, "right") - 1
    return (curve(knots, ranks / (2 * (len(ordered) - 1))),)


def _log(values: Floats) -> tuple[Step, ...]:
    return (step("log"), *_standard(apply([step("log")], values)))


SCALERS: dict[str, Callable[[Floats], tuple[Step, ...]]] = {
    "standard": _standard,
    "minmax": _minmax,
    "robust": _robust,
    "quantile": rank_steps,
    "log": _log,
    "none": lambda _: (),
}
"""The encodings with one slot, which can be inverted and so also suit a target."""


def fit_number(encoding: ColumnChoice, values: Floats) -> Chains:
    """`values` are the training rows', with gaps filled."""
    if isinstance(encoding, Cyclic):
        return _cycle("", encoding.period)
    if encoding.type == "calendar":
        return {"": _standard(values)} | calendar_cycles(values)
    return {"": SCALERS[encoding.type](values)}


def calendar_cycles(seconds: Floats) -> Chains:
    days = np.floor(seconds / DAY)
    months = np.unique(days).astype("datetime64[D]").astype("datetime64[M]").astype(int)
    cycles = {
        " year": (365.2425 * DAY, months % 12),
        " week": (7 * DAY, days % 7),
        " day": (DAY, seconds % DAY),
    }
    chains: Chains = {}
    for name, (period, places) in cycles.items():
        chains |= _cycle(name, period) if np.ptp(places) else {}
    return chains


def _cycle(name: str, period: float) -> Chains:
    return {f"{name} sin": (step("wave", period, 0),), f"{name} cos": (step("wave", period, 0.25),)}
