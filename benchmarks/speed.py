"""Every speed benchmark, each beside its alternative. Run it on an otherwise idle machine.

It needs `pip install ".[benchmarks]"`, and `wrk` for the server.
"""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

import commands
import features
import fitting
import predicting
import reading
import scale
import searching
import several
import text_columns

SUITES = {
    "fitting": fitting.run,
    "commands": commands.run,
    "reading": reading.run,
    "several": several.run,
    "predicting": predicting.run,
    "searching": searching.run,
    "scale": scale.run,
    "text": text_columns.run,
    "features": features.run,
    "huge": scale.run_huge,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    absolute = lambda path: Path(path).absolute()  # noqa: E731
    parser.add_argument(
        "--peer-python", type=absolute, default=sys.executable, help="a Python with PyTorch"
    )
    parser.add_argument("--ludwig", type=absolute, help="the ludwig command, to time it too")
    parser.add_argument(
        "--earlier", type=absolute, help="the src folder of an earlier specnet, to time it too"
    )
    parser.add_argument("--shapes", nargs="+", choices=scale.SHAPES, default=list(scale.SHAPES))
    options = parser.parse_args()
    for name in options.suites or SUITES:
        print(f"\n# {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            SUITES[name](options)


if __name__ == "__main__":
    main()
