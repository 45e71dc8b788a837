"""A progress bar for notebooks. It is plain HTML that is replaced, so it needs no widgets."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from specnet.observer import Observer

_SECONDS_BETWEEN_UPDATES = 0.2


def default_observer() -> Observer:
    """One with a bar in a notebook's kernel. In a script or a console, progress is not shown."""
    ipython = sys.modules.get("IPython")  # A kernel has loaded it already.
    is_kernel = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return ProgressBar(ipython.display.DisplayHandle()) if ipython and is_kernel else Observer()


class ProgressBar(Observer):
    def __init__(self, handle: Any) -> None:
        """`handle` is IPython's `DisplayHandle`."""
        self._handle = handle
        self._lock = threading.Lock()
        self._task, self._due = "", 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        # Shown from the cell's own thread, which ties it to that cell. Any thread may update it.
        self._handle.display(_bundle("Starting"), raw=True)
        start, outcome = time.monotonic(), "Stopped after"
        try:
            yield
            outcome = "Finished in"
        finally:
            with self._lock:
                ending = f"{outcome} {time.monotonic() - start:.1f} s."
                self._handle.update({"text/plain": ending}, raw=True)

    def progress(
        self, task: str, done: int = 0, total: int | None = None, detail: str = ""
    ) -> None:
        with self._lock:
            # Epochs can take a millisecond, and Jupyter drops output that comes so fast.
            if task != self._task or time.monotonic() >= self._due:
                self._task, self._due = task, time.monotonic() + _SECONDS_BETWEEN_UPDATES
                self._handle.update(_bundle(task, done, total, detail), raw=True)


def _bundle(task: str, done: int = 0, total: int | None = None, detail: str = "") -> dict[str, str]:
    import html  # Only a notebook pays for loading it.

    text = f"{task}: {done:,} of {total:,}  {detail}".strip() if total else task
    extent = f' value="{done}" max="{total}"' if total else ""
    return {
        "text/plain": text,
        "text/html": '<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">'
        f"<progress{extent}></progress> {html.escape(text)}</div>",
    }
