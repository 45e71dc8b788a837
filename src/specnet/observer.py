"""How a verb tells its caller what is going on."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from specnet.diagnostics import Diagnostic, SpecnetWarning

if TYPE_CHECKING:
    from specnet.records.outcome import Metrics


class Observer:
    """By default, warnings and notices become Python warnings, and progress is not shown."""

    def warn(self, diagnostic: Diagnostic) -> None:
        self.notice(str(diagnostic))

    def notice(self, text: str) -> None:
        warnings.warn(text, SpecnetWarning, stacklevel=_callers_depth())

    def working(self) -> AbstractContextManager[None]:
        """Surrounds the part of a training verb that reports progress."""
        return nullcontext()

    def progress(
        self, task: str, done: int = 0, total: int | None = None, detail: str = ""
    ) -> None:
        """May be called from any thread."""

    def scored(self, metrics: Metrics) -> None:
        """Called when a model's scores are known, before its run and report are written."""


class Silent(Observer):
    def notice(self, text: str) -> None:
        pass


def _callers_depth() -> int:
    """The `stacklevel` of the nearest line outside specnet, which a warning should quote."""
    frame, depth = sys._getframe(), 0
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "specnet":
        frame, depth = frame.f_back, depth + 1
    return depth
