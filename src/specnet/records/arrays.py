"""The records that hold arrays: rows, encoded examples and weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from specnet.records.outcome import Epoch

Floats = NDArray[np.float64]
Matrix = NDArray[np.float32]
Rows = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

Weights = dict[str, list[Matrix]]
"""One member's weights by node, in the order in which Keras keeps them."""

OnEpoch = Callable[[int, Epoch, Floats], None]
"""Hears a member's number, its latest epoch, and its outputs for its validation rows."""


@dataclass(frozen=True)
class Fold:
    """One member's rows, as positions in `Parts.fitting`."""

    train: Rows
    validation: Rows


@dataclass(frozen=True)
class Parts:
    """A table's rows, split. Nothing that is learned or chosen may look beyond `fitting`."""

    fitting: Rows
    test: Rows
    folds: tuple[Fold, ...]

    @cached_property
    def train(self) -> Rows:
        """The rows that some member trains on."""
        return self._union([fold.train for fold in self.folds])

    @cached_property
    def validation(self) -> Rows:
        """The rows that some member validates on."""
        return self._union([fold.validation for fold in self.folds])

    @property
    def used(self) -> Rows:
        """The rows of every part, in order."""
        return np.union1d(self.fitting, self.test)

    def _union(self, chosen_by_fold: list[Rows]) -> Rows:
        chosen = np.zeros(len(self.fitting), dtype=bool)
        for some in chosen_by_fold:
            chosen[some] = True
        return self.fitting[chosen]


def positions(chosen: Mask) -> Rows:
    """Where a mask is true. Several such lists of all rows stay in memory, so they are narrow."""
    return np.flatnonzero(chosen).astype(np.int32)


def thinned(rows: Rows, most: int) -> Rows:
    """At most `most` of the rows, in order, and the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
