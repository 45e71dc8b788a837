"""Sharing rows out among the cores, a chunk at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from specnet.resources import cores


def chunks_of(rows: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]


def on_all_cores(work: Callable[[slice], None], chunks: list[slice]) -> None:
    """NumPy and ONNX Runtime let go of the interpreter's lock. One chunk needs no other thread."""
    if (threads := min(cores(), len(chunks))) < 2:
        for chunk in chunks:
            work(chunk)
        return
    context = copy_context()  # It holds the caller's `np.errstate`.
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda chunk: context.copy().run(work, chunk), chunks))
