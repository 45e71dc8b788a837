"""Fitting an encoding on the target, so that no row's input holds its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from specnet.encoding.primitives import NUMPY
from specnet.encoding.transforms import as_function
from specnet.records.arrays import Floats, Fold, Rows
from specnet.records.plan import Transform


@dataclass(frozen=True)
class Labelled:
    """Rows of an encoding's sources, with what it should learn of them."""

    values: Floats
    answers: Floats
    """A column for each number target, and a flag for each class."""
    weights: Floats

    def at(self, rows: Rows) -> Labelled:
        return Labelled(self.values[rows], self.answers[rows], self.weights[rows])


class LearnedEncoding(Protocol):
    @property
    def unfitted(self) -> Transform: ...

    @property
    def width(self) -> int: ...

    def fit(self, rows: Labelled) -> Transform: ...


def cross_fit(
    encoding: LearnedEncoding, rows: Labelled, folds: Sequence[Fold]
) -> tuple[Transform, Floats]:
    """The encoding fitted on all the rows, and each row's vector from the other folds alone.

    A row that no fold holds out gets zeros, which stand for the overall mean.
    """
    vectors = np.zeros((len(rows.values), encoding.width))
    for fold in folds:
        transform = as_function(encoding.fit(rows.at(fold.train)))
        vectors[fold.validation] = transform(NUMPY, rows.values[fold.validation])
    return encoding.fit(rows), vectors
