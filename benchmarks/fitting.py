"""Fitting the same network on the same rows, without imports."""

import json
import sys

import numpy as np
from common import AUTO_MPG, WINE, peer, show, timed, with_filled_cache

KERAS = ("keras", "keras-tuned")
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


def run(options):
    for name, job in JOBS.items():
        ours = peer("fit.py", "specnet", json.dumps(job))
        commands = {"empty cache": ours, "filled cache": with_filled_cache(*ours)}
        for contender in ["pytorch"] + ["scikit-learn"] * ("dropout" not in job):
            python = options.peer_python if contender == "pytorch" else sys.executable
            commands[contender] = peer("fit.py", contender, json.dumps(job), python=python)
        rounds = [{key: fits(one) for key, one in commands.items()} for _ in range(3)]
        seconds = {key: np.median([one[key] for one in rounds], axis=0) for key in commands}
        # Keras takes long enough to even out the noise. commands.py has its thousand epochs.
        slow = KERAS if job["epochs"] < 1000 else ()
        seconds |= {key: fits(peer("fit.py", key, json.dumps(job))) for key in slow}
        print(f"{name}:")
        for key, (first, *again) in seconds.items():
            print(f"  {key}: {first:.2f} s", *(f"(again {one:.2f} s)" for one in again))
        best = min(times[0] for key, times in seconds.items() if "cache" not in key)
        for key in ("empty cache", "filled cache"):
            show(f"  {key}", seconds[key][0], best, "the best peer")


def fits(command):
    """Seconds for the first fit in a fresh process, and for any second one."""
    return timed(*command).document["seconds"]
