"""Whole commands, from start to exit."""

import json
import sys
from pathlib import Path

import pandas as pd
from common import (
    AUTO_MPG,
    BOSTON,
    SPECNET,
    SPECS,
    WINE,
    peer,
    show,
    side_by_side,
    timed,
    with_filled_cache,
    write_spec,
    write_table,
)

TRAIN_WINE = [SPECNET, "train", SPECS / "wine.toml"]


def run(options):
    checking()
    pd.read_csv(BOSTON, nrows=500).rename(columns={"medv": "y"}).to_csv("500.csv", index=False)
    auto = [SPECNET, "train", write_spec("auto.toml", "500.csv")]
    wine = side_by_side(
        {
            "empty": TRAIN_WINE,
            "filled": with_filled_cache(*TRAIN_WINE),
            "auto, empty": auto,
            "auto, filled": with_filled_cache(*auto),
            "keras": peer("keras_train.py", WINE),
            "import": [sys.executable, "-c", "import tensorflow"],
        },
        5,
    )
    for cache in ("empty", "filled"):
        show(f"train wine, {cache} cache", wine[cache], wine["keras"], "the Keras script")
        show(f"auto on 500 rows, {cache} cache", wine[f"auto, {cache}"], wine[cache], "wine")
    # The report's cost is measured against a run that neither gathers nor renders one.
    bare = side_by_side(
        {"whole": TRAIN_WINE, "bare": peer("without_report.py", SPECS / "wine.toml")}, 5
    )
    added = bare["whole"] - bare["bare"]
    print(
        f"the report and run folder add {added:.2f} s, {added / wine['import']:.2f} of "
        f"importing TensorFlow ({wine['import']:.2f} s)"
    )
    if options.ludwig:
        show("train wine, empty cache", wine["empty"], ludwig(options.ludwig), "Ludwig")
    ours = side_by_side(
        {"specnet": [SPECNET, "train", SPECS / "auto_mpg.toml", "--set", "train.callbacks=[]"]}
    )
    show(
        "train auto-mpg, 1,000 epochs",
        ours["specnet"],
        timed(*peer("keras_train.py", AUTO_MPG)).seconds,
        "the Keras script",
    )


def checking():
    write_table("customers.csv", 10_000, 12, levels=3000)
    commands = {
        "pandas": [sys.executable, "-c", "import pandas"],
        "--help": [SPECNET, "--help"],
        "validate --no-data": [SPECNET, "validate", "--no-data", SPECS / "wine_two_outputs.toml"],
        "validate, 10,000 rows": [
            SPECNET,
            "validate",
            write_spec("customers.toml", "customers.csv"),
        ],
    }
    seconds = side_by_side(commands, 9)
    for name in list(commands)[1:]:
        show(name, seconds[name], seconds["pandas"], "import pandas")


def ludwig(command):
    features = [
        {"name": name, "type": "number"} for name in pd.read_csv(WINE, nrows=0).drop(columns="type")
    ]
    config = {
        "input_features": features,
        "output_features": [{"name": "type", "type": "category"}],
        "combiner": {
            "type": "concat",
            "fc_layers": [{"output_size": units} for units in (48, 24, 12)],
        },
        "preprocessing": {"split": {"type": "random", "probabilities": [0.6, 0.2, 0.2]}},
        "trainer": {"epochs": 25, "batch_size": 32, "learning_rate": 0.007, "early_stop": -1},
    }
    Path("ludwig.yaml").write_text(json.dumps(config))
    Path("wine.csv").write_bytes(WINE.read_bytes())  # Ludwig writes its cache beside the table.
    experiment = [
        command,
        "experiment",
        "--config",
        "ludwig.yaml",
        "--dataset",
        "wine.csv",
        "--skip_save_processed_input",
    ]
    return min(timed(*experiment).seconds for _ in range(2))
