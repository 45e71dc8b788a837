"""Tests of whether two samples differ. Their sizes are in independent rows."""

import math
from typing import NamedTuple

import numpy as np

from specnet.records.arrays import Floats


class Contrast(NamedTuple):
    p_value: float
    effect: float
    """In standard deviations, and positive for a rise."""


_SAME = Contrast(1.0, 0.0)


def of_shares(low: float, high: float, rows: float, now: float, new_rows: float) -> Contrast:
    """A G-test with Yates's correction, and Cohen's h. The old share lies from `low` to `high`."""
    before = min(max(now, low), high)
    if not rows or not new_rows or before == now:
        return _SAME
    effect = 2 * (math.asin(math.sqrt(min(now, 1))) - math.asin(math.sqrt(min(before, 1))))
    pooled = (before * rows + now * new_rows) / (rows + new_rows)
    half = math.copysign(min(0.5, abs(now - pooled) * new_rows), effect)
    surprise = rows * _divergence(before + half / rows, pooled)
    surprise += new_rows * _divergence(now - half / new_rows, pooled)
    return Contrast(math.erfc(math.sqrt(max(surprise, 0))), effect)


def of_ranks(before: Floats, rows: float, now: Floats, new_rows: float) -> Contrast:
    """Mann and Whitney's test, from each sample's shares of the same ordered bins."""
    if not rows or not new_rows:
        return _SAME
    pooled = (before * rows + now * new_rows) / (rows + new_rows)
    ranks = np.cumsum(pooled) - pooled / 2
    if pooled.max() > 0.75:  # With so many ties the statistic is far from normal.
        return _SAME
    effect = float((now - before) @ ranks / math.sqrt(pooled @ (ranks - 0.5) ** 2))
    return Contrast(math.erfc(abs(effect) / math.sqrt(2 / rows + 2 / new_rows)), effect)


def _divergence(share: float, expected: float) -> float:
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(p * math.log(p / q) for p, q in pairs if p > 0 and q > 0)
