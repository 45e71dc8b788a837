"""Where folds and trials run: on threads, in local processes, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from specnet import training
from specnet.columns.table import Table
from specnet.diagnostics import errors
from specnet.extras import require_extra
from specnet.io.memory import TENSORFLOW_BYTES, require_memory
from specnet.pipeline.compilation import Compilation
from specnet.predict.rows import place_in_rows
from specnet.processes.pool import process_pool
from specnet.processes.workers import Workers, on_cluster
from specnet.spec.tree import Tree

_THREADS = 2
"""A small fit keeps one core busy. More threads would mostly wait for the interpreter's lock."""

_SMALL_FIT = 10_000_000
"""Encoded cells and parameters. Larger fits run one at a time, to spare memory."""


@dataclass(frozen=True)
class Shared:
    """What every task needs. It goes to each worker once, and holds no secret."""

    tree: Tree
    table: Table
    halt: threading.Event | None = None
    """A thread cannot be killed, so it is asked to stop."""

    @classmethod
    def of(cls, compilation: Compilation) -> Shared:
        tree = {key: value for key, value in compilation.loaded.tree.items() if key != "data"}
        return cls(tree, replace(compilation.compiled.prepared.table, place=place_in_rows))

    def stop_if_halted(self) -> None:
        if self.halt and self.halt.is_set():
            raise futures.CancelledError


def open_workers[Result](
    task: Callable[[Shared, Any], Result], compilation: Compilation, jobs: int, cluster: str | None
) -> AbstractContextManager[Workers[Result]]:
    if cluster is not None and jobs != 1:
        raise errors.WORKERS_FAILED.error("jobs and a cluster were both asked for", "choose one")
    shared, plan = Shared.of(compilation), compilation.compiled.plan
    if cluster is not None:
        require_extra("distributed", "cluster", "--cluster")
        return on_cluster(cluster, task, shared)
    if jobs > 1:
        return _in_processes(task, shared, jobs)
    size = shared.table.row_count * len(plan.slots) + plan.parameters
    return _on_threads(task, shared, _THREADS if size <= _SMALL_FIT else 1)


@contextmanager
def _on_threads[Result](
    task: Callable[[Shared, Any], Result], shared: Shared, threads: int
) -> Iterator[Workers[Result]]:
    """Results come back in the order of starting, so that a search repeats exactly."""
    training.load()
    shared = replace(shared, halt=(halt := threading.Event()))
    with futures.ThreadPoolExecutor(threads) as pool:
        try:
            yield Workers(
                lambda argument: pool.submit(task, shared, argument),
                lambda running: futures.wait(running[:1]).done,
                lambda: threads,
            )
        finally:
            halt.set()


_given: list[Shared] = []
"""In a worker process, the one `Shared` that it was started with."""


def _receive(shared: Shared, unneeded_imports: set[str]) -> None:
    training.UNNEEDED_IMPORTS |= unneeded_imports
    _given.append(shared)


def _run_given[Result](task: Callable[[Shared, Any], Result], argument: Any) -> Result:
    return task(_given[0], argument)


@contextmanager
def _in_processes[Result](
    task: Callable[[Shared, Any], Result], shared: Shared, jobs: int
) -> Iterator[Workers[Result]]:
    needed = (jobs + 1) * TENSORFLOW_BYTES / 2
    require_memory(needed, f"{jobs} jobs, each with its own TensorFlow,", "ask for fewer jobs")
    with process_pool(jobs, partial(_receive, shared, training.UNNEEDED_IMPORTS)) as pool:
        yield Workers(
            lambda argument: pool.submit(_run_given, task, argument),
            lambda running: futures.wait(running, return_when=futures.FIRST_COMPLETED).done,
            lambda: jobs,
        )
