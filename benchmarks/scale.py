"""Every command and Python call on tables of several shapes, with peak memory."""

import sys

import pandas as pd
from common import SPECNET, peer, timed, write_spec, write_table

SHAPES = {
    "tiny": (50, 5, 3),
    "usual": (20_000, 20, 12),
    "ten times": (200_000, 20, 12),
    "wide": (3_000, 2_000, 0),
    "100,000 levels": (300_000, 5, 100_000),
}
NETWORK = """
shop = { encoding = "embedding" }
[model]
type = "sequential"
layers = [{ type = "dense", units = 64, activation = "relu" }, { type = "dense", units = 1 }]
[train]
epochs = 3
batch_size = 256
"""
PLAIN_NETWORK = NETWORK.replace('shop = { encoding = "embedding" }', "")


def run(options):
    results = {}
    for at, shape in enumerate(options.shapes):
        rows, numbers, levels = SHAPES[shape]
        table, run = write_table(f"{at}.csv", rows, numbers, levels), f"run{at}"
        spec = write_spec(f"spec{at}.toml", table, NETWORK if levels else PLAIN_NETWORK)
        commands = {
            "inspect": ["inspect", table],
            "init": ["init", table, "--target", "y"],
            "validate": ["validate", spec],
            "plan": ["plan", spec],
            "train": ["train", spec, "-o", run],
            "train, auto fast": ["train", f"{at}.toml", "--set", "model.preset=fast"],
            "cv": ["cv", spec],
            "tune, 3 trials": ["tune", spec, "--set", "tune.trials=3"],
            "predict": ["predict", run, table, "-o", "out.csv"],
            "evaluate": ["evaluate", run, table],
            "report": ["report", run],
            "compare": ["compare", run, run],
            "export": ["export", run, "-o", "model.onnx"],
        }
        timings = {name: timed(SPECNET, *arguments) for name, arguments in commands.items()}
        results[shape] = {
            name: f"{one.seconds:.1f} s, {one.megabytes:.0f} MB" for name, one in timings.items()
        }
        calls = timed(*peer("python_calls.py", spec, table)).document
        results[shape] |= {
            name: f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.1f} s"
            for name, seconds in calls.items()
        }
        print(shape, "done", file=sys.stderr)
    print(pd.DataFrame(results).to_string())


def run_huge(options):
    """Ten million rows of 30 columns, beside one million."""
    for format in ("csv", "parquet"):
        stages = {}
        for rows in (1_000_000, 10_000_000):
            table, run = write_table(f"huge.{format}", rows, 29), f"{format}{rows}"
            spec = write_spec("huge.toml", table, PLAIN_NETWORK)
            trained = timed(SPECNET, "train", spec, "-o", run, "--json")
            stages[rows] = {
                "validate": timed(SPECNET, "validate", spec).seconds,
                "fit": trained.document["seconds"]["fit"],
                "train": trained.seconds,
                "predict": timed(SPECNET, "predict", run, table, "-o", f"out.{format}").seconds,
            }
        allowed = 1500 + 3 * rows * 30 * 4 / 1e6
        print(f"{format}: training peaks at {trained.megabytes:,.0f} MB, of {allowed:,.0f} allowed")
        for stage, seconds in stages[rows].items():
            print(
                f"  {stage}: {seconds:.1f} s, {seconds / stages[1_000_000][stage]:.1f} times "
                "a tenth of the rows",
                flush=True,
            )
        table.unlink()
