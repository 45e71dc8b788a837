"""A glance at an array of text, which picks the few cells that need a closer look."""

import numpy as np
import pyarrow as pa


def first_bytes(text: pa.Array, shortest: int = 1) -> np.ndarray:
    """Each cell's first byte, or 0 if it has fewer bytes than `shortest`.

    Straight from Arrow's buffers, since its string functions would slow every clean file.
    """
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4)
    found = np.frombuffer(data or b" ", np.uint8).take(bounds[:-1], mode="clip")
    return np.asarray(found * (bounds[1:] - bounds[:-1] >= shortest))
