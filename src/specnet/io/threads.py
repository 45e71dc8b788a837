"""Working through a long series on a few threads, without ever holding all of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from specnet.resources import cores

_MOST_THREADS = 4
"""Each holds an item and its result, and more would only wait for the disk."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_threads(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`, in order. `Executor.map` would take every item at once."""
    threads, pending = min(cores(), _MOST_THREADS), deque[Future[_Result]]()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
