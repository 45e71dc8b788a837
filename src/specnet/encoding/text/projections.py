"""The two linear maps that shorten a sparse matrix: its main topics, and ridge regressions."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from specnet.records.arrays import Floats, Fold, Matrix, thinned

_TOPIC_ROWS, _SPARE_TOPICS, _POWERS = 10_000, 8, 2
_PENALTY, _MOST_STEPS, _LEAST_GAIN = 1.0, 40, 2e-4


def topics(x: sparse.csr_array, count: int) -> Matrix:
    """The directions in which the rows vary most, by a randomised SVD; zeros past the last."""
    x = x[thinned(np.arange(x.shape[0]), _TOPIC_ROWS)]
    found = np.zeros((x.shape[1], count), np.float32)
    if not (x.nnz and count):
        return found
    axes = np.random.default_rng(0).standard_normal((x.shape[1], count + _SPARE_TOPICS), np.float32)
    for _ in range(_POWERS):
        rows = x @ axes
        axes = x.T @ np.linalg.qr(rows - rows.mean(axis=0))[0]
    # The axes are few, so their own small square is quicker to take apart than they are.
    variances, turns = np.linalg.eigh((axes.T @ axes).astype(float))
    best = np.flatnonzero(variances > 1e-5 * max(variances[-1], 1e-3))[::-1][:count]
    found[:, : len(best)] = axes @ (turns[:, best] / np.sqrt(variances[best]))
    return found


def ridges(x: sparse.csr_array, y: Floats, weights: Floats, folds: Sequence[Fold]) -> Matrix:
    """Terms by folds by answers: the coefficients from each fold's training rows.

    All are solved together by conjugate gradients. Stopping once the held-out rows gain no more
    takes the place of a search for the penalty.
    """
    shape = len(y), len(folds), y.shape[1]
    learned, held = np.zeros((2, len(y), len(folds), 1), np.float32)
    for at, fold in enumerate(folds):
        learned[fold.train, at, 0] = weights[fold.train]
        held[fold.validation, at, 0] = weights[fold.validation]
    totals = np.maximum(learned.sum(axis=0), 1e-12)

    def centred(given: Matrix) -> Matrix:
        """As if each fold had a free intercept."""
        given -= np.einsum("rfa,rf->fa", given, learned[:, :, 0]) / totals
        return given

    def gradient(misses: Matrix) -> Matrix:
        return np.asarray(x.T @ (learned * misses).reshape(len(y), -1)).reshape(-1, *shape[1:])

    def squares(values: Matrix, by_row: Matrix | None = None) -> Matrix:
        return np.asarray(
            np.einsum("rfa,rfa->fa", values, values if by_row is None else values * by_row)
        )

    misses = centred(np.repeat(y[:, None].astype(np.float32), len(folds), axis=1))
    direction = gradient(misses)
    coefficients, size = np.zeros_like(direction), squares(direction)
    error = squares(misses, held).sum()
    for _ in range(_MOST_STEPS):
        moves = centred((x @ direction.reshape(len(direction), shape[1] * shape[2])).reshape(shape))
        step = size / np.maximum(squares(moves, learned) + _PENALTY * squares(direction), 1e-30)
        misses -= step * moves
        before, error = error, squares(misses, held).sum()
        if error > before:
            break
        coefficients += step * direction
        if error > before * (1 - _LEAST_GAIN):
            break
        left = gradient(misses) - _PENALTY * coefficients
        before_size, size = size, squares(left)
        direction *= size / np.maximum(before_size, 1e-30)
        direction += left
    return coefficients
