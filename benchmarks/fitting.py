"""Fitting the same network on the same rows, without imports."""

import json
import statistics
import sys

from common import AUTO_MPG, WINE, peer, timed

JOBS = {
    "wine": {
        "table": str(WINE),
        "rows": 3897,
        "units": [48, 24, 12],
        "batch": 32,
        "epochs": 25,
        "checks": 1300,
    },
    "auto-mpg": {
        "table": str(AUTO_MPG),
        "rows": 219,
        "units": [128, 64],
        "batch": 32,
        "epochs": 1000,
        "checks": 55,
    },
    "50,000 rows": {"rows": 50_000, "inputs": 32, "units": [64, 64], "batch": 32, "epochs": 10},
    "200,000 rows": {"rows": 200_000, "inputs": 32, "units": [256] * 3, "batch": 256, "epochs": 3},
    "dropout": {
        "rows": 30_000,
        "inputs": 45,
        "units": [200, 100],
        "batch": 128,
        "epochs": 10,
        "dropout": 0.3,
    },
    "dropout, batch norm": {
        "rows": 10_000,
        "inputs": 18,
        "units": [96, 96, 48],
        "batch": 64,
        "epochs": 15,
        "dropout": 0.2,
        "normalise": True,
    },
}


def in_turn(contenders, job, options):
    seconds = {}
    for contender in contenders:
        python = options.peer_python if contender == "pytorch" else sys.executable
        seconds |= timed(*peer("fit.py", contender, json.dumps(job), python=python)).document
    return seconds


def run(options):
    for name, job in JOBS.items():
        contenders = ["specnet", "keras", "keras-tuned", "pytorch"] + ["scikit-learn"] * (
            "dropout" not in job
        )
        # Keras takes a minute over a thousand epochs, which evens out the noise by itself.
        rounds = [in_turn(contenders, job, options) for _ in range(1 if job["epochs"] > 100 else 3)]
        seconds = {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}
        best = min(value for key, value in seconds.items() if not key.startswith("specnet"))
        print(f"{name}:", ", ".join(f"{key} {value:.2f} s" for key, value in seconds.items()))
        print(
            "  against default fit, compiling included: "
            f"{seconds['keras'] / seconds['specnet']:.1f}x"
        )
        print(
            f"  against the best other, once compiled: {best / seconds['specnet, compiled']:.1f}x",
            flush=True,
        )
