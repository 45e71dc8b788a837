"""Shapley values of a predictor's features, against a background of synthetic rows.

A coalition's worth is the mean estimate for the background's rows, once they have taken the
explained row's values in the coalition's features. So the Shapley values are the mean of those
against each background row alone.

In a round, each background row walks to the explained row a feature at a time, in an order of its
own and in the reverse. A walk's steps add up to the whole difference. With its reverse it is exact
for effects of one or two features, and the errors from the rest cancel across the background.
All rows take the same walks, which makes a row's values independent of its batch.
"""

import math

import numpy as np

from specnet.predict.distributions import shuffles, synthetic_rows
from specnet.predict.mixing import Mixer, Subjects
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Rows
from specnet.records.distributions import Distributions

_FEW_FEATURES, _FEWS_BACKGROUND = 10, 100
"""With this few, a row gets rounds until its error is small, or until exact values are cheaper."""

_TOLERANCE = 0.025
"""For the sum of a row's standard errors, as a share of the sum of its contributions' sizes."""

_BUDGET, _LEAST_BACKGROUND, _MOST_BACKGROUND = 8_000, 16, 200
"""More features get one round, over as many background rows as this many predictions allow."""

_STEPS_AT_ONCE = 1 << 17


class Shapley:
    """Safe across threads."""

    def __init__(self, predictor: Predictor, distributions: Distributions) -> None:
        self._encoder, self._count = predictor.encoder, len(predictor.plan.features)
        afforded = min(_MOST_BACKGROUND, max(_LEAST_BACKGROUND, _BUDGET // (2 * self._count)))
        self._size = _FEWS_BACKGROUND if self._count <= _FEW_FEATURES else afforded
        self.background = synthetic_rows(predictor.plan, distributions, self._size)
        self._mixer = Mixer(predictor, self.background)
        self.bases = [estimates.mean(axis=0) for estimates in self._mixer.estimates]
        """For each target, the background's mean estimate."""

    def __call__(self, values: Floats, codes: Rows, estimates: Floats) -> Floats:
        """Contributions by row, feature and target. The arguments are those of `Subjects`."""
        found = np.empty((len(values), self._count, codes.shape[1]))
        step = max(1, _STEPS_AT_ONCE // (2 * self._size * self._count * codes.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(values), step):
                span = slice(start, start + step)
                rows = Subjects(
                    values[span], self._encoder(values[span]), codes[span], estimates[span]
                )
                is_few = self._count <= _FEW_FEATURES
                found[span] = self._refined(rows) if is_few else self._round(rows, 0).mean(axis=1)
        return found

    def _refined(self, rows: Subjects) -> Floats:
        """Doubles a row's rounds until the later half agrees with the earlier."""
        most_rounds = 2**self._count // (2 * self._count)  # Past these, exact values cost less.
        if most_rounds <= 3:
            return self._exact(rows)
        earlier, rounds = self._round(rows, 0), 1  # (rows, background, features, targets)
        found, unsettled = earlier.mean(axis=1), np.arange(len(earlier))
        while unsettled.size and 2 * rounds <= most_rounds:
            some = rows[unsettled]
            later = sum(self._round(some, rounds + at) for at in range(rounds)) / rounds
            standard_errors = np.linalg.norm(later - earlier, axis=1) / (2 * self._size)
            earlier, rounds = (earlier + later) / 2, 2 * rounds
            found[unsettled] = means = earlier.mean(axis=1)
            allowed = _TOLERANCE * np.abs(means).sum(axis=1)
            is_rough = (standard_errors.sum(axis=1) > allowed).any(axis=1)
            unsettled, earlier = unsettled[is_rough], earlier[is_rough]
        for at in unsettled[:, None]:
            found[at] = self._exact(rows[at])
        return np.asarray(found)

    def _round(self, rows: Subjects, number: int) -> Floats:
        """By row, background row, feature and target."""
        forth = shuffles(self._size, self._count, seed=1 + number)
        orders = np.vstack([forth, forth[:, ::-1]])  # (walks, features)
        ranks, origins = (
            orders.argsort(axis=1).astype(np.int32),
            np.arange(len(orders)) % self._size,
        )
        # A step to the value that is already there changes nothing, and is left out.
        row, walk, step = np.nonzero(
            self._mixer.differences(rows.values)[:, origins[:, None], orders]
        )
        origin, journey = origins[walk], row * len(orders) + walk
        is_first, is_inner = np.diff(journey, prepend=-1) != 0, np.diff(journey, append=-1) == 0
        after = rows.estimates[row]
        after[is_inner] = self._mixer(
            rows, row[is_inner], origin[is_inner], ranks, walk[is_inner], step[is_inner]
        )
        before = np.roll(after, 1, axis=0)
        for at, starts in enumerate(self._mixer.estimates):
            before[is_first, at] = starts[origin[is_first], rows.codes[row[is_first], at]]
        gains = np.zeros((len(rows.codes), len(orders), self._count, rows.codes.shape[1]))
        gains[row, walk, orders[walk, step]] = after - before
        return (gains[:, : self._size] + gains[:, self._size :]) / 2

    def _exact(self, rows: Subjects) -> Floats:
        count, (length, targets) = self._count, rows.codes.shape
        # A coalition's number has a bit set for each of its features.
        is_outside = ~np.arange(2**count)[:, None] >> np.arange(count) & 1
        shape = (length, 2**count - 2, self._size)
        row, coalition, origin = np.indices(shape).reshape(3, -1)
        mixed = self._mixer(rows, row, origin, is_outside[1:-1], coalition, np.zeros_like(row))
        worth = np.empty((length, 2**count, targets))
        worth[:, 1:-1], worth[:, -1] = mixed.reshape(*shape, targets).mean(axis=2), rows.estimates
        for at, base in enumerate(self.bases):
            worth[:, 0, at] = base[rows.codes[:, at]]
        found = np.zeros((length, count, targets))
        for one, feature in np.argwhere(is_outside).tolist():
            weight = 1 / (count * math.comb(count - 1, one.bit_count()))
            found[:, feature] += weight * (worth[:, one | 1 << feature] - worth[:, one])
        return found
