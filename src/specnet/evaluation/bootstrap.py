"""How much of a score, or of the difference between two, could be the luck of the rows."""

from collections.abc import Sequence

import numpy as np

from specnet.evaluation.metrics import Predictions
from specnet.records.arrays import Floats
from specnet.records.report import Outcome

_DRAWS, _FEWEST_DRAWS = 1000, 200
_DRAWN_CELLS = 20_000_000
_ENDS = (0.025, 0.975)
_FEWEST_UNITS = 5


def resampled_errors(models: Sequence[Predictions], groups: Floats | None) -> Floats | None:
    """Each model's RMSE or log loss on the same redrawn rows or groups."""
    means = resampled_means([model.row_errors for model in models], groups)
    return means if means is None or models[0].target.has_classes else np.sqrt(means)


def resampled_means(row_errors: Sequence[Floats], groups: Floats | None = None) -> Floats | None:
    """Each model's mean error on the same redrawn rows or groups; None if they are too few."""
    sums = np.array([*row_errors, np.ones(len(row_errors[0]))])
    if groups is not None:
        members = np.unique(groups, return_inverse=True)[1]
        sums = np.array([np.bincount(members, weights=errors) for errors in sums])
    units = sums.shape[1]
    if units < _FEWEST_UNITS or not np.isfinite(sums).all():
        return None
    random = np.random.default_rng(0)
    draws = min(_DRAWS, max(_FEWEST_DRAWS, _DRAWN_CELLS // units))
    totals = np.array(
        [
            sums @ np.bincount(random.integers(units, size=units), minlength=units)
            for _ in range(draws)
        ]
    )
    return np.asarray(totals[:, :-1] / totals[:, -1:]).T


def interval(draws: Floats) -> tuple[float, float]:
    low, high = np.quantile(draws, _ENDS).tolist()
    return low, high


def outcome(draws: Floats | None, one: int, other: int) -> Outcome:
    """Whether model `one` has the lower error, beyond the noise."""
    if draws is None:
        return "unclear"
    low, high = interval(draws[one] - draws[other])
    return "better" if high < 0 else "worse" if low > 0 else "unclear"
