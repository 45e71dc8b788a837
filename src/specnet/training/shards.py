"""Encoded rows on disk, and reading them back a well-mixed window at a time."""

from collections.abc import Iterator

import numpy as np

from specnet.io.scratch import DiskArray, Scratch
from specnet.records.arrays import Floats, Matrix, Rows
from specnet.training.examples import Examples

_WINDOWS_IN_MEMORY = 20
"""All the members' windows together take at most a twentieth of the table's memory."""

_FEWEST_ROWS = 1_000


class Shards:
    """Each shard is one stretch of the table, shuffled. A window takes a slice of every shard.

    So each window is a fair sample of the whole table, however its rows were sorted.
    """

    def __init__(self, sample: Examples, memory: int) -> None:
        scratch, self._random = Scratch(), np.random.default_rng(0)
        inputs, answers = sample.inputs.shape[1], sample.answers.shape[1]
        self._arrays = (
            DiskArray(scratch, np.float32, inputs),
            DiskArray(scratch, np.float32, answers),
            DiskArray(scratch, float, len(sample.truths) + 1),
        )
        row_bytes = 4 * (inputs + answers) + 8 * (len(sample.truths) + 4)
        share = memory // (_WINDOWS_IN_MEMORY * max(2, len(sample.folds)))
        self._window_rows = max(_FEWEST_ROWS, share // row_bytes)

    def __len__(self) -> int:
        return len(self._arrays[0])

    def add(self, examples: Examples, rows: Rows, leaders: Rows) -> None:
        """`leaders` are positions in the sample: each row is in the folds that its leader is in."""
        if len(rows):
            order = self._random.permutation(len(rows))
            rows = rows[order]
            notes = np.column_stack([*(x[rows] for x in examples.truths.values()), leaders[order]])
            parts = examples.inputs.take(rows, 0), examples.answers.take(rows, 0), notes
            for array, part in zip(self._arrays, parts, strict=True):
                array.append(part)

    @property
    def window_count(self) -> int:
        return -(-len(self) // self._window_rows)

    @property
    def most_in_a_window(self) -> int:
        return int(np.sum(-(-np.diff(self._arrays[0].starts) // self.window_count)))

    def windows(self, random: np.random.Generator, *into: Matrix | Floats) -> Iterator[int]:
        """Fill the inputs, the answers and the notes with each window, and say how many rows.

        A row's notes are its truths, and then its leader.
        """
        sizes, count = np.diff(self._arrays[0].starts), self.window_count
        # Each shard's slices come in an order of their own, so each epoch has other windows.
        turns = random.permuted(np.tile(np.arange(count), (len(sizes), 1)), axis=1)
        for turn in turns.T:
            starts, ends, filled = turn * sizes // count, (turn + 1) * sizes // count, 0
            for shard in np.flatnonzero(starts < ends).tolist():
                start, length = int(starts[shard]), int(ends[shard] - starts[shard])
                for array, out in zip(self._arrays, into, strict=True):
                    array.read_into(out[filled : filled + length], shard, start)
                filled += length
            yield filled
