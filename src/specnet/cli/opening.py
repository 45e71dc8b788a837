"""Opening the run that a command names."""

from pathlib import Path
from typing import TYPE_CHECKING

from specnet.cli.terminal import TERMINAL

if TYPE_CHECKING:
    from specnet.api.run import Run


def open_run(path: Path) -> Run:
    from specnet.api.run import load

    run = load(path)
    if run.path != path:
        TERMINAL.notice(f"using {run.path}")
    return run
