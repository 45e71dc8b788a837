"""Scratch space on disk, for what does not fit in memory."""

import bisect
import itertools
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from specnet.diagnostics import errors
from specnet.diagnostics.wording import size
from specnet.files import writing
from specnet.records.arrays import Rows

_IN_MEMORY = ("tmpfs", "ramfs")
_AT = ("train", "memory")
_TEXTS = pa.schema([("text", pa.string())])


def scratch_folder() -> Path:
    """The temporary folder, unless it is kept in memory, as `/tmp` often is."""
    mounts = {Path(one.mountpoint): one.fstype for one in psutil.disk_partitions(all=True)}
    for folder in (Path(x).resolve() for x in (tempfile.gettempdir(), "/var/tmp", ".")):
        kind = next((mounts[one] for one in (folder, *folder.parents) if one in mounts), "")
        if folder.is_dir() and kind not in _IN_MEMORY:
            return folder
    raise errors.TOO_LARGE.error(
        f"the table must wait on a disk, but {tempfile.gettempdir()} is kept in memory",
        "set TMPDIR to a folder on a disk",
        _AT,
    )


def require_disk(needed: float, what: str) -> None:
    if needed > (free := shutil.disk_usage(folder := scratch_folder()).free):
        raise errors.TOO_LARGE.error(
            f"{what} would need about {size(needed)} of disk, and {size(free)} is free in {folder}",
            "free some space, or set TMPDIR to a folder on a larger disk",
            _AT,
        )


class Scratch:
    """A file that only its owner can read. It has no name, so it ends with the process.

    It is read, not mapped: mapped pages would count as the process's memory.
    """

    def __init__(self) -> None:
        self._folder, self._lock = scratch_folder(), threading.Lock()
        with writing(self._folder):
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)

    def write(self, data: NDArray[Any]) -> int:
        """Gives the offset at which the array now lies."""
        with self._lock, writing(self._folder):
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(data).data)
            self._file.flush()
        return offset

    def read_into(self, out: NDArray[Any], offset: int) -> None:
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(out.data)


class _Chunks:
    """Rows that were written a chunk at a time."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._offsets = scratch, list[int]()
        self.starts = [0]
        """The first row of each chunk, and then the number of rows."""

    def __len__(self) -> int:
        return self.starts[-1]

    def _write(self, data: NDArray[Any], rows: int) -> None:
        self._offsets.append(self._scratch.write(data))
        self.starts.append(len(self) + rows)

    def _by_chunk(self, rows: Rows) -> Iterator[tuple[int, slice]]:
        """Each chunk that holds some of the rows, which are in order, and which of them."""
        if not len(rows):
            return
        first, last = (bisect.bisect_right(self.starts, int(row)) - 1 for row in rows[[0, -1]])
        edges = rows.searchsorted(self.starts[first : last + 2]).tolist()
        for chunk, (start, end) in enumerate(itertools.pairwise(edges), first):
            if start < end:
                yield chunk, slice(start, end)


class DiskArray(_Chunks):
    def __init__(self, scratch: Scratch, dtype: DTypeLike = float, *shape: int) -> None:
        """`shape` is that of one row."""
        super().__init__(scratch)
        self._row = np.empty((1, *shape), dtype)

    def append(self, rows: NDArray[Any]) -> None:
        self._write(rows.astype(self._row.dtype, copy=False), len(rows))

    def read_into(self, out: NDArray[Any], chunk: int, start: int) -> None:
        """Fill `out` from one chunk, beginning at that chunk's row `start`."""
        self._scratch.read_into(out, self._offsets[chunk] + start * self._row.nbytes)

    def take(self, rows: Rows) -> NDArray[Any]:
        """`rows` must rise."""
        out = np.empty((len(rows), *self._row.shape[1:]), self._row.dtype)
        for chunk, span in self._by_chunk(rows):
            first, count = int(rows[span.start]), int(rows[span.stop - 1] - rows[span.start]) + 1
            is_whole = count == span.stop - span.start
            stretch = out[span] if is_whole else np.empty((count, *out.shape[1:]), out.dtype)
            self.read_into(stretch, chunk, first - self.starts[chunk])
            if not is_whole:
                out[span] = stretch[rows[span] - first]
        return out


class DiskTexts(_Chunks):
    def __init__(self, scratch: Scratch) -> None:
        super().__init__(scratch)
        self._sizes: list[int] = []

    def append(self, texts: pa.Array) -> None:
        message = pa.record_batch([texts], schema=_TEXTS).serialize()
        self._write(np.frombuffer(message, np.uint8), len(texts))
        self._sizes.append(message.size)

    def take(self, rows: Rows) -> pa.ChunkedArray:
        """`rows` must rise."""
        taken = []
        for chunk, span in self._by_chunk(rows):
            message = np.empty(self._sizes[chunk], np.uint8)
            self._scratch.read_into(message, self._offsets[chunk])
            texts = pa.ipc.read_record_batch(pa.py_buffer(message), _TEXTS)[0]
            taken.append(texts.take(rows[span] - self.starts[chunk]))
        return pa.chunked_array(taken, pa.string())
