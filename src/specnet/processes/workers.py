"""Handing tasks to workers, wherever those run, and taking their results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from specnet.diagnostics import SpecnetError, errors


class Workers[Result]:
    """Runs `task(shared, argument)` for each argument, and hands results back as they finish."""

    def __init__(
        self,
        submit: Callable[[Any], Any],
        wait: Callable[[list[Any]], set[Any]],
        capacity: Callable[[], int],
    ) -> None:
        self._submit, self._wait, self._capacity = submit, wait, capacity
        self._running: dict[Any, int] = {}

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def capacity(self) -> int:
        return max(1, self._capacity())

    @property
    def has_room(self) -> bool:
        return self.running < self.capacity

    def start(self, number: int, argument: Any) -> None:
        self._running[self._submit(argument)] = number

    def next_result(self) -> tuple[int, Result]:
        future = min(self._wait(list(self._running)), key=self._running.__getitem__)
        try:
            return self._running.pop(future), future.result()
        except SpecnetError, KeyboardInterrupt:
            raise
        except Exception as error:
            raise errors.WORKERS_FAILED.error(
                f"a worker failed with {type(error).__name__}: {error}",
                "check that each worker has enough memory, and this version of specnet",
            ) from error

    def in_order(self, arguments: Sequence[Any]) -> Iterator[Result]:
        """Results that wait for an earlier one take memory, so work runs only a little ahead."""
        early: dict[int, Result] = {}
        started = 0
        for number in range(len(arguments)):
            while number not in early:
                limit = min(number + 2 * self.capacity, len(arguments))
                while started < limit:
                    self.start(started, arguments[started])
                    started += 1
                early.update([self.next_result()])
            yield early.pop(number)


@contextmanager
def on_cluster[Result](
    address: str, task: Callable[[Any, Any], Result], shared: object
) -> Iterator[Workers[Result]]:
    from specnet.processes.cluster import connect

    with connect(address, task, shared) as cluster:
        yield Workers(cluster.submit, cluster.wait, cluster.threads)
