from pathlib import Path

import pytest
from helpers import saved

from specnet.api.exporting import export


@pytest.fixture
def script_for():
    """The text of the script for a spec, whose table is saved beside it."""

    def script_for(spec, frame=None):
        return export(saved(Path(), spec, frame), "script.py").read_text(encoding="utf-8")

    return script_for


@pytest.fixture
def run_until():
    """A script's variables once it has run up to a line, with its imports of Keras or without."""

    def run_until(text, stop, *, with_keras=False):
        lines = text[: text.index(stop)].splitlines()
        unwanted = (
            "import matplotlib",
            *([] if with_keras else ["import keras", "from keras", "keras."]),
        )
        names = {"__file__": str(Path("script.py").absolute())}
        exec("\n".join(line for line in lines if not line.startswith(unwanted)), names)
        return names

    return run_until
