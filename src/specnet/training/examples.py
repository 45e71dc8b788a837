"""The encoded rows that members learn from, in memory that TensorFlow can share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from specnet.encoding.targets import Head
from specnet.records.arrays import Floats, Fold, Matrix

if TYPE_CHECKING:
    from specnet.training.shards import Shards

_ROUND_ROWS = 65_536


@dataclass(frozen=True)
class Examples:
    """Both matrices come from `padded_matrix`."""

    inputs: Matrix
    answers: Matrix
    """What the outputs should give. With any weights, then each output's and the row's own."""
    truths: dict[str, Floats]
    weights: Floats
    heads: list[Head]
    folds: tuple[Fold, ...]
    """Each member's rows."""
    shards: Shards | None = None
    """With them, these rows are a sample, and members train on the shards."""


def capacity(count: int) -> int:
    if count > _ROUND_ROWS:
        return -(-count // _ROUND_ROWS) * _ROUND_ROWS
    return max(64, 1 << (count - 1).bit_length())


def padded_matrix(rows: int, columns: int) -> Matrix:
    """Room for the rows, and then rows of zeros, so that similar sizes compile once."""
    # TensorFlow shares only memory that starts on a 64-byte boundary, as Arrow's does.
    buffer = pa.allocate_buffer(4 * capacity(rows) * columns, pa.system_memory_pool())
    matrix = np.frombuffer(buffer, dtype=np.float32).reshape(-1, columns)
    matrix[rows:] = 0
    return matrix
