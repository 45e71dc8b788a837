"""Standard streams that are closed, or whose reader has gone."""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Messages(io.FileIO):
    """A message that nobody can read is no reason to stop the work."""

    def write(self, data: ReadableBuffer) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


class _ClosedOutput(io.FileIO):
    """Lets the work finish, and remembers that it had results to show."""

    has_lost_output = False

    def write(self, data: ReadableBuffer) -> int:
        _ClosedOutput.has_lost_output = True
        return memoryview(data).nbytes


def guard() -> None:
    # The next file to be opened would take a closed stream's number, and get what is printed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)))
    sys.stdout = sys.stdout or _text(_ClosedOutput(1, "w", closefd=False), None)
    if not os.isatty(2):
        sys.stderr = _text(_Messages(2, "w", closefd=False), getattr(sys.stderr, "encoding", None))


def flush_output() -> None:
    sys.stdout.flush()
    if _ClosedOutput.has_lost_output:
        raise OSError("standard output is closed, so the results could not be printed")


def discard_output() -> None:
    """For when the reader, such as `head`, has all that it wants."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _text(file: io.FileIO, encoding: str | None) -> TextIO:
    return io.TextIOWrapper(
        io.BufferedWriter(file), encoding, "backslashreplace", line_buffering=True
    )
