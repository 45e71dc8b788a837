"""Shapley values of a predictor's features, against a background of synthetic rows.

A coalition's worth is the mean answer for the background's rows, once they have taken the
explained row's values in the coalition's features. So the Shapley values are the mean of those
against each background row alone. With few features every coalition is tried. Otherwise each
background row walks to the explained row a feature at a time, in orders of its own and in their
reverses. A walk's steps add up to the whole difference, and a walk with its reverse is exact for
effects of one or two features, so only those of three or more leave an error. All rows take the
same walks, which makes a row's values independent of its batch.
"""

import math
from dataclasses import dataclass

import numpy as np

from specnet.predict.distributions import shuffles, synthetic_rows
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Mask, Matrix, Rows
from specnet.records.distributions import Distributions

_BUDGET = 4_000
"""About how many predictions one row's explanation may take."""

_MOST_BACKGROUND, _LEAST_BACKGROUND = 100, 8
_STEPS_AT_ONCE, _CELLS_AT_ONCE = 1 << 16, 1 << 19


@dataclass(frozen=True)
class _Explained:
    """A few rows, and which of each target's estimates is explained for each."""

    values: Floats
    encoded: Matrix
    columns: Rows  # (rows, targets)


class Shapley:
    """Safe across threads."""

    def __init__(self, predictor: Predictor, distributions: Distributions) -> None:
        self._predictor, plan = predictor, predictor.plan
        count = self._count = len(plan.features)
        size = min(_MOST_BACKGROUND, max(_LEAST_BACKGROUND, _BUDGET // (2 * count)))
        self.background = synthetic_rows(plan, distributions, size)
        self._encoded = predictor.encoder(self.background)
        outputs = predictor.forward(self._encoded)
        self._starts = [head.estimate(outputs) for head in predictor.heads]
        self.bases = [start.mean(axis=0) for start in self._starts]
        """For each target, the background's mean estimate."""

        self.is_exact = size * (2**count - 2) <= _BUDGET
        orders = shuffles(size * max(1, _BUDGET // (2 * count * size)), count, seed=1)
        self._orders = np.vstack([orders, orders[:, ::-1]])  # (walks, features)
        self._ranks = np.argsort(self._orders, axis=1).astype(np.int32)
        self._origins = np.arange(len(self._orders)) % size

        self._value_owners = np.empty(self.background.shape[1], np.intp)
        for at, columns in enumerate(plan.value_columns.values()):
            self._value_owners[columns] = at
        # Slots that one feature fills are encoded once, and then mixed. Others are made anew.
        position = {feature.name: at for at, feature in enumerate(plan.features)}
        self._slot_owners = np.array(
            [
                position[entry.transform.sources[0] if entry.transform else slot.column]
                for entry in plan.inputs
                for slot in entry.slots
            ]
        )
        self._joint = {
            entry.name: plan.input_spans[entry.name]
            for entry in plan.inputs
            if entry.transform and len(entry.transform.sources) > 1
        }

    def __call__(self, values: Floats, columns: Rows, ends: Floats) -> Floats:
        """Contributions by row, feature and target.

        By row and target, `columns` picks a column of the head's estimate, and `ends` holds it.
        """
        found = np.empty((len(values), self._count, ends.shape[1]))
        estimator = self._by_coalitions if self.is_exact else self._by_walks
        step = max(1, _STEPS_AT_ONCE // (self._orders.size * ends.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(values), step):
                span = slice(start, start + step)
                rows = _Explained(
                    values[span], self._predictor.encoder(values[span]), columns[span]
                )
                found[span] = estimator(rows, ends[span])
        return found

    def _by_coalitions(self, rows: _Explained, ends: Floats) -> Floats:
        count, size, coalitions = self._count, len(self.background), np.arange(2**self._count)
        members = (coalitions[:, None] >> np.arange(count) & 1).astype(bool)
        shape = (len(ends), len(coalitions) - 2, size)
        row, coalition, origin = np.indices(shape).reshape(3, -1)
        mixed = self._mixed(rows, row, origin, ~members[1:-1], coalition, np.zeros_like(row))
        worth = np.empty((len(ends), len(coalitions), ends.shape[1]))
        worth[:, 1:-1], worth[:, -1] = mixed.reshape(*shape, ends.shape[1]).mean(axis=2), ends
        for at, base in enumerate(self.bases):
            worth[:, 0, at] = base[rows.columns[:, at]]
        found = np.zeros((len(ends), count, ends.shape[1]))
        for one, feature in np.argwhere(~members):
            weight = 1 / (count * math.comb(count - 1, int(members[one].sum())))
            found[:, feature] += weight * (worth[:, one | 1 << feature] - worth[:, one])
        return found

    def _by_walks(self, rows: _Explained, ends: Floats) -> Floats:
        # A step to the value that is already there changes nothing, and is left out.
        moves = self._differences(rows.values)[:, self._origins[:, None], self._orders]
        row, walk, step = np.nonzero(moves)
        origin, journey = self._origins[walk], row * len(self._orders) + walk
        is_first, is_inner = np.diff(journey, prepend=-1) != 0, np.diff(journey, append=-1) == 0
        after = ends[row]
        after[is_inner] = self._mixed(
            rows, row[is_inner], origin[is_inner], self._ranks, walk[is_inner], step[is_inner]
        )
        before = np.roll(after, 1, axis=0)
        for at, start in enumerate(self._starts):
            before[is_first, at] = start[origin[is_first], rows.columns[row[is_first], at]]
        found = np.zeros((len(ends), self._count, ends.shape[1]))
        np.add.at(found, (row, self._orders[walk, step]), after - before)
        return found / len(self._orders)

    def _differences(self, values: Floats) -> Mask:
        """By row, background row and feature."""
        given, usual = values[:, None], self.background
        differs = (given != usual) & ~(np.isnan(given) & np.isnan(usual))
        found: Mask = differs[..., : self._count].copy()
        for column in range(self._count, usual.shape[1]):
            found[..., self._value_owners[column]] |= differs[..., column]
        return found

    def _mixed(
        self, rows: _Explained, row: Rows, origin: Rows, ranks: np.ndarray, walk: Rows, step: Rows
    ) -> Floats:
        """Estimates for background rows that take a row's features of `ranks[walk] <= step`."""
        predictor, found = self._predictor, np.empty((len(row), rows.columns.shape[1]))
        slot_ranks, value_ranks = ranks[:, self._slot_owners], ranks[:, self._value_owners]
        size = max(256, _CELLS_AT_ONCE // max(len(self._slot_owners), len(self._value_owners)))
        for start in range(0, len(row), size):
            span = slice(start, start + size)
            own, other, reached = row[span], origin[span], step[span, None].astype(np.int32)
            taken = slot_ranks[walk[span]] <= reached
            encoded = np.where(taken, rows.encoded[own], self._encoded[other])
            if self._joint:
                taken = value_ranks[walk[span]] <= reached
                values = np.where(taken, rows.values[own], self.background[other])
                for name, slots in self._joint.items():
                    encoded[:, slots] = predictor.encoder.vectors(name, values)
            outputs = predictor.forward(encoded)
            for at, head in enumerate(predictor.heads):
                found[span, at] = head.estimate(outputs)[np.arange(len(own)), rows.columns[own, at]]
        return found
