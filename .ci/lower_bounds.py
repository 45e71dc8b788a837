"""Runs the tests with every requirement at its lower bound. It needs a package index.

Usage: lower_bounds.py ENVIRONMENT [PYTEST ARGUMENTS]. The environment is kept for the next run.
"""

import subprocess
import sys
import venv
from pathlib import Path

from common import ROOT, reset_python_variables, run

PLUGINS = sorted(ROOT.glob("plugins/*/pyproject.toml"))


def main(environment: str, *arguments: str) -> int:
    reset_python_variables()
    python = install(Path(environment).resolve())
    return subprocess.run([python, "-m", "pytest", *arguments], cwd=ROOT).returncode


def install(environment: Path) -> Path:
    venv.create(environment, with_pip=True, symlinks=True)
    python, pins = environment / "bin/python", environment / "lower-bounds.txt"
    run(python, "-m", "pip", "install", "uv")  # pip cannot choose the oldest versions.
    uv = (python, "-m", "uv", "pip")
    extras = ("--extra", "all", "--extra", "postgresql")
    projects = (ROOT / "pyproject.toml", *PLUGINS)
    oldest = ("--resolution", "lowest-direct", "--no-header")
    pins.write_text(run(*uv, "compile", *oldest, *extras, *projects))
    # The tools are the newest that those versions allow.
    editable = [f"{ROOT}[all,dev]", *(plugin.parent for plugin in PLUGINS)]
    run(*uv, "install", "--requirement", pins, *(f"--editable={one}" for one in editable))
    return python


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
