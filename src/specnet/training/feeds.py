"""The rows of a member's epoch: all at once from memory, or window by window from disk."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from specnet.records.arrays import Fold, Rows
from specnet.training.examples import Examples, padded_matrix
from specnet.training.shards import Shards


class Window(NamedTuple):
    order: Rows
    """Positions in the feed's `examples`, which may change before the next window."""
    is_last: bool


def epoch_order(rows: Rows, seed: int, epoch: int) -> Rows:
    return np.random.default_rng([seed, epoch]).permutation(rows)


class Feed:
    is_refilled = False
    """Whether each window changes what `examples` holds."""

    def __init__(self, examples: Examples, fold: Fold) -> None:
        self.examples, self.fold = examples, fold

    def windows(self, seed: int, epoch: int) -> Iterator[Window]:
        yield Window(epoch_order(self.fold.train, seed, epoch), is_last=True)


class ShardFeed(Feed):
    """Its `examples` hold the validation rows, one batch that is carried over, and a window."""

    is_refilled = True

    def __init__(self, sample: Examples, fold: Fold, shards: Shards, batch_size: int) -> None:
        self._shards, self._batch_size = shards, min(batch_size, len(shards))
        self._is_trained = np.zeros(len(sample.weights), dtype=bool)
        self._is_trained[fold.train] = True
        held = len(fold.validation)
        self._start = held + self._batch_size
        count = self._start + shards.most_in_a_window
        inputs, answers = (
            padded_matrix(count, x.shape[1]) for x in (sample.inputs, sample.answers)
        )
        notes = np.zeros((count, len(sample.truths) + 1))
        self._arrays: tuple[np.ndarray, ...] = inputs, answers, notes
        truths = dict(zip(sample.truths, notes.T, strict=False))
        inputs[:held] = sample.inputs[fold.validation]
        answers[:held] = sample.answers[fold.validation]
        for name, truth in truths.items():
            truth[:held] = sample.truths[name][fold.validation]
        own_fold, weights = (
            Fold(np.arange(held, count), np.arange(held)),
            sample.weights[fold.validation],
        )
        super().__init__(
            Examples(inputs, answers, truths, weights, sample.heads, (own_fold,)), own_fold
        )

    def windows(self, seed: int, epoch: int) -> Iterator[Window]:
        """Only the epoch's last batch may be short, so that it has the steps that were planned."""
        random, start = np.random.default_rng([seed, epoch]), self._start
        carried, leaders = np.arange(0), self._arrays[-1][start:, -1]
        counts = self._shards.windows(random, *(array[start:] for array in self._arrays))
        for number, count in enumerate(counts, 1):
            fresh = start + np.flatnonzero(self._is_trained[leaders[:count].astype(np.intp)])
            order = np.concatenate([carried, random.permutation(fresh)])
            if number == self._shards.window_count:
                yield Window(order, is_last=True)
                return
            whole = max(0, len(order) - 1) // self._batch_size * self._batch_size
            yield Window(order[:whole], is_last=False)
            carried = np.arange(start - len(order) + whole, start)
            for array in self._arrays:
                array[carried] = array[order[whole:]]


def feed_for(examples: Examples, fold: Fold, batch_size: int) -> Feed:
    if examples.shards is None:
        return Feed(examples, fold)
    return ShardFeed(examples, fold, examples.shards, batch_size)
