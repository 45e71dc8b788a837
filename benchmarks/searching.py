"""Tuning, cross-validating and watching the wine spec."""

import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import SPECNET, SPECS, WINE, peer, show, side_by_side, timed

TRIALS = 50
SEARCH = f"""
extends = "{(SPECS / "wine.toml").as_posix()}"
data.path = "parts.csv"
split = {{ method = "column", by = "part" }}

[tune]
trials = {TRIALS}
metric = "log_loss"
prune = false

[tune.space]
"train.optimizer.learning_rate" = {{ low = 1e-4, high = 0.1, log = true }}
"model.layers.0.units" = {{ choices = [24, 48, 96] }}
"""


def run(options):
    parts = np.random.default_rng(0).permutation(
        ["train"] * 3897 + ["validation"] * 1300 + ["test"] * 1300
    )
    pd.read_csv(WINE).assign(part=parts).to_csv("parts.csv", index=False)
    Path("search.toml").write_text(SEARCH)
    ours = timed(SPECNET, "tune", "search.toml", "--json")
    for library in ("scikit-learn", "keras"):
        theirs = timed(*peer("wine_search.py", "parts.csv", library, TRIALS))
        show(f"{TRIALS} trials", ours.seconds, theirs.seconds, f"Optuna over {library}")
        print(
            f"  best validation log loss: {ours.document['best']['value']:.4f} and "
            f"{theirs.document['best']:.4f}"
        )

    seconds = side_by_side({verb: [SPECNET, verb, SPECS / "wine.toml"] for verb in ("cv", "train")})
    print(
        f"five-fold cv: {seconds['cv']:.2f} s, {seconds['cv'] / seconds['train']:.2f} "
        "times one train"
    )
    script = side_by_side({"script": peer("wine_search.py", "parts.csv", "scikit-learn", 0)}, 5)[
        "script"
    ]
    show("from a saved learning rate to scores", watching(), script, "a scikit-learn script")


def watching():
    text, spec, waits = (SPECS / "wine.toml").read_text(), Path("watched.toml"), []
    spec.write_text(text)
    with subprocess.Popen(
        [SPECNET, "train", spec, "--watch"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:

        def until(start):
            next(line for line in process.stdout if line.startswith(start))

        for rate in ("0.001", "0.002", "0.003", "0.004", "0.005"):
            until("note: watching")
            time.sleep(0.5)
            start = time.perf_counter()
            spec.write_text(text.replace("0.007", rate))
            until("test")
            waits.append(time.perf_counter() - start)
        process.terminate()
    return statistics.median(waits)
