"""Small tables and specs of the tests' own making."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

import specnet
from specnet.cli import specnet as command
from specnet.columns.typing import type_table
from specnet.io.reader import open_table
from specnet.observer import Silent
from specnet.pipeline.compilation import compile_spec
from specnet.pipeline.examples import encode_examples
from specnet.spec.data import Reading
from specnet.spec.loading import load_spec, to_toml

ROOT = Path(__file__).parents[1]
SPECS = ROOT / "specs"


def houses(rows=200, seed=0):
    """Numbers, a category, a date and an id; `price` and `sold` depend on them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(rows)],
            "area": random.uniform(30, 200, rows).round(1),
            "rooms": random.integers(1, 7, rows),
            "town": random.choice(["Ayr", "Bath", "Cork"], rows),
            "listed": (
                pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D")
            ).strftime("%Y-%m-%d"),
        }
    )
    price = 2 * frame.area + 10 * frame.rooms + 40 * (frame.town == "Bath")
    frame["price"] = (price + random.normal(0, 10, rows)).round(2)
    frame["sold"] = np.where(price + random.normal(0, 60, rows) < 280, "yes", "no")
    return frame


def dense(units, activation="linear", **more):
    return {"type": "dense", "units": units, "activation": activation, **more}


def stack(*layers):
    return {"type": "sequential", "layers": list(layers)}


def price_spec(columns=None, **tables):
    """A small network that predicts `price` in `houses`."""
    return {
        "columns": {"price": {"role": "target"}, "id": {"role": "id"}, "sold": {"role": "ignore"}}
        | (columns or {}),
        "model": stack(dense(8, "relu"), dense(1)),
        "train": {"epochs": 3},
    } | tables


def sold_spec(columns=None, **tables):
    own = {"price": {"role": "ignore"}, "sold": {"role": "target"}} | (columns or {})
    return price_spec(own, **{"model": stack(dense(8, "relu"), dense(1, "sigmoid"))} | tables)


def both_spec(**tables):
    """Two inputs, an embedding, and a number and a category as targets."""
    model = {
        "type": "functional",
        "inputs": {"size": ["area", "rooms"]},
        "layers": [
            {"type": "concatenate", "from": ["size", "features"]},
            dense(16, "relu", name="shared"),
            dense(1, name="a_price"),
            dense(2, "softmax", name="z_class", **{"from": "shared"}),
        ],
        "outputs": {
            "z_class": {"targets": ["sold"], "loss_weight": 0.5},
            "a_price": {"targets": ["price"]},
        },
    }
    train = {"epochs": 40, "optimizer": {"learning_rate": 0.02}}
    columns = {"sold": {"role": "target"}, "town": {"encoding": "embedding"}}
    return price_spec(columns, **{"model": model, "train": train} | tables)


def compiled(spec, frame=None):
    return compile_spec(load_spec(spec), houses() if frame is None else frame, Silent()).compiled


def fit(made, *arguments, **options):
    from specnet.training.fit import fit

    return fit(*encode_examples(made), *arguments, **options)


def codes(spec, frame=None, **options):
    return [
        found.code
        for found in specnet.validate(spec, houses() if frame is None else frame, **options)
    ]


def read(source, **options):
    with open_table(source, Reading(**options)) as cells:
        return type_table(cells)


def saved(folder, spec, frame=None, name="spec"):
    """The spec as a file, with its table beside it."""
    (houses() if frame is None else frame).to_csv(folder / "table.csv", index=False)
    path = folder / f"{name}.toml"
    path.write_text(to_toml({"data": {"path": "table.csv"}} | spec))
    return path


def invoke(*arguments, **options):
    """The command, in this process."""
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, **options)


def invoke_json(*arguments):
    result = invoke(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def command_line(*arguments):
    return [sys.executable, "-m", "specnet", *map(str, arguments)]


# `-X importtime` would miss TensorFlow, since standard error is silenced while it loads.
_LISTING_MODULES = """
import atexit, pathlib, runpy, sys
listing = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: listing.write_text(" ".join(name for name, x in sys.modules.items() if x)))
runpy.run_module("specnet", run_name="__main__")
"""


def modules_loaded_by(*arguments):
    """The top-level packages that the command imports, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "modules")
        line = [sys.executable, "-c", _LISTING_MODULES, listing, *map(str, arguments)]
        status = subprocess.run(line, capture_output=True).returncode
        return status, {name.partition(".")[0] for name in listing.read_text().split()}


def weights_of(run):
    return run.file("model.onnx").read_bytes()
