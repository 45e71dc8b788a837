"""Ten small jobs in one `train`, beside ten runs of a scikit-learn script."""

import json
import statistics

import pandas as pd
import sklearn.datasets
from common import (
    AUTO_MPG,
    BOSTON,
    SPECNET,
    SPECS,
    WINE,
    peer,
    show,
    timed,
    with_filled_cache,
    write_spec,
    write_table,
)

NETWORK = """
[model]
type = "sequential"
layers = [{layers}]
[train]
epochs = {epochs}
batch_size = 32
"""


def bundled(name):
    frame = getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame
    return frame if name == "diabetes" else frame.assign(target="c" + frame.target.astype(str))


def jobs():
    """Each has its table, target, hidden layers and epochs."""
    customers = pd.read_csv(SPECS / "data/synthetic_customers.csv").drop(columns="customer")
    return [
        (pd.read_csv(WINE), "type", [48, 24, 12], 25),
        (pd.read_csv(WINE), "quality", [64, 32], 20),
        (pd.read_csv(AUTO_MPG).drop(columns="name").dropna(), "mpg", [128, 64], 100),
        (pd.read_csv(BOSTON), "medv", [64, 64], 100),
        (customers.dropna(), "spending", [32, 16], 60),
        (bundled("iris"), "target", [16], 150),
        (bundled("diabetes"), "target", [32], 80),
        (bundled("breast_cancer"), "target", [30, 15], 40),
        (bundled("digits"), "target", [100], 30),
        (pd.read_csv(write_table("shops.csv", 3_000, 10, levels=6)), "y", [64, 32, 16], 30),
    ]


def run(options):
    ours, scripts = [SPECNET, "train"], []
    for at, (frame, target, hidden, epochs) in enumerate(jobs()):
        frame.rename(columns={target: "y"}).to_csv(table := f"{at}.csv", index=False)
        is_number = pd.api.types.is_numeric_dtype(frame[target])
        last = (1, "linear") if is_number else (frame[target].nunique(), "softmax")
        layers = ", ".join(
            f'{{ type = "dense", units = {units}, activation = "{activation}" }}'
            for units, activation in [*((units, "relu") for units in hidden), last]
        )
        ours.append(write_spec(f"{at}.toml", table, NETWORK.format(layers=layers, epochs=epochs)))
        scripts.append(peer("sklearn_train.py", table, json.dumps(hidden), epochs))
    turns = [[ours], [with_filled_cache(*ours)], scripts]
    rounds = [[sum(timed(*one).seconds for one in turn) for turn in turns] for _ in range(3)]
    empty, filled, theirs = map(statistics.median, zip(*rounds, strict=True))
    show("ten specs, empty cache", empty, theirs, "ten scikit-learn scripts")
    show("ten specs, filled cache", filled, theirs, "ten scikit-learn scripts")
