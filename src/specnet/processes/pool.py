"""Local worker processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.process import BaseProcess


@contextmanager
def process_pool(count: int, prepare: Callable[[], object]) -> Iterator[ProcessPoolExecutor]:
    """Each process calls `prepare` first. Leaving the block ends them at once."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (prepare,))
    own: set[BaseProcess] = set()
    try:
        with _deaf_to_interrupts():  # Processes start at once, and inherit this.
            for _ in range(count):
                pool.submit(int)
            own = set(multiprocessing.active_children()) - others
        yield pool
    finally:
        # They hold nothing worth saving, and TensorFlow is slow to exit.
        for process in own:
            process.kill()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal, and only the parent should answer it."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _start(prepare: Callable[[], object]) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    prepare()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
