"""What each cut-off on a two-class target's probability would catch, miss and wrongly flag."""

import numpy as np

from specnet.records.arrays import Floats, Mask
from specnet.records.report import Cutoff

_SMALL = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
_LADDER = (*_SMALL, *(n / 10 for n in range(1, 10)), *(round(1 - x, 4) for x in _SMALL))
_REACH = 6
"""The ladder goes on towards 0 until it is this many times below the label's share."""


def cutoffs(is_positive: Mask, probabilities: Floats, in_use: float) -> list[Cutoff]:
    """Round ones and the run's own, rising. One that changes nothing is skipped."""
    if is_positive.all() or not is_positive.any():
        return []
    share, found = is_positive.mean(), list[Cutoff]()
    ladder = [x for x in _LADDER if share / _REACH <= x <= 1 - (1 - share) / _REACH]
    for threshold in sorted({*ladder, in_use}):
        is_flagged = probabilities >= threshold
        one = Cutoff(
            threshold=threshold,
            caught=int(np.sum(is_flagged & is_positive)),
            missed=int(np.sum(~is_flagged & is_positive)),
            false_alarms=int(np.sum(is_flagged & ~is_positive)),
        )
        before = [(last.caught, last.false_alarms) for last in found[-1:]]
        if threshold == in_use or (one.caught, one.false_alarms) not in before:
            found.append(one)
    return found
