"""Working through a long series on a few threads, without ever holding all of it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from specnet.resources import cores

_MOST_THREADS = 4
"""Each holds an item and its result, and more would only wait for the disk."""


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """As `map`, in order."""
    threads = min(cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items, buffersize=threads)
