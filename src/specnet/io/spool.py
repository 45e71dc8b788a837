"""Counting batches that can be read only once, without holding them all in memory."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from specnet.io.scratch import Scratch

_HELD_BYTES = 8_000_000
"""So that a small table needs no disk."""


class Spool:
    """Takes every batch at once, and gives them again. Their types may differ."""

    def __init__(self, batches: Iterable[list[pa.Array]]) -> None:
        self.rows, size, scratch = 0, 0, None
        self._held: list[list[pa.Array]] = []
        self._written: list[tuple[Scratch, int, int]] = []
        for arrays in batches:
            batch = pa.record_batch(arrays, names=[""] * len(arrays))
            self.rows, size = self.rows + len(batch), size + batch.nbytes
            if size <= _HELD_BYTES:
                self._held.append(arrays)
                continue
            scratch, message = scratch or Scratch(), _serialized(batch)
            self._written.append((scratch, scratch.write(message), len(message)))

    def __iter__(self) -> Iterator[list[pa.Array]]:
        yield from self._held
        for scratch, offset, size in self._written:
            message = np.empty(size, np.uint8)
            scratch.read_into(message, offset)
            yield pa.ipc.open_stream(pa.py_buffer(message)).read_next_batch().columns


def _serialized(batch: pa.RecordBatch) -> np.ndarray:
    """With its schema and its dictionaries."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)
