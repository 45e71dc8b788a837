"""Reading, typing and checking tables: long ones, wide ones, and one with many targets."""

import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from common import SPECNET, show, side_by_side, write_spec, write_table
from scale import PLAIN_NETWORK, SHAPES

from specnet.columns.typing import type_table
from specnet.io.reader import open_table

WORDS = np.array(["red", "green", "large", "small", "old", "new", "oak", "pine", "table", "lamp"])


def phrases(random, rows):
    """With a comma, so that they must be quoted."""
    first, second, third = random.choice(WORDS, (3, rows))
    return first + " " + second + ", " + third


KINDS = {
    "whole numbers": lambda random, rows: random.integers(10 ** random.integers(1, 6), size=rows),
    "short decimals": lambda random, rows: random.gamma(2, 10, rows).round(1),
    "missing values": lambda random, rows: np.where(
        random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(3)
    ),
    "categories": lambda random, rows: random.choice(WORDS[: random.integers(2, 11)], rows),
    "ISO dates": lambda random, rows: (
        np.datetime64("2015-01-01") + random.integers(3650, size=rows)
    ),
    "quoted text": phrases,
}


def run(options):
    reading()
    wide(options.earlier)
    many_targets(options.earlier)


def write_kinds(path, rows, kinds):
    """A column of each of these kinds, and a number `y`."""
    random = np.random.default_rng(0)
    columns = {f"x{at}": KINDS[kind](random, rows) for at, kind in enumerate(kinds)}
    columns["y"] = random.normal(size=rows).round(4)
    table = pa.table({name: pa.array(x, from_pandas=True) for name, x in columns.items()})
    quoting = "needed" if "quoted text" in kinds else "none"
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return path


def reading():
    def ours(path):
        with open_table(path) as cells:
            type_table(cells)

    def seconds(read, path):
        start = time.perf_counter()
        read(path)
        return time.perf_counter() - start

    writers = {"numbers": partial(write_table, rows=1_000_000, numbers=12, levels=50)}
    writers |= {kind: partial(write_kinds, rows=1_000_000, kinds=[kind] * 6) for kind in KINDS}
    names = [f"x{at}" for at in range(6)]
    as_categories = {"dtype": dict.fromkeys(names, "category")}
    typing = {"categories": as_categories, "quoted text": as_categories}
    typing["ISO dates"] = {"parse_dates": names}
    for kind, write in writers.items():
        path = write("million.csv")
        readers = {"specnet": ours, "pandas.read_csv": pd.read_csv}
        if kind in typing:  # Unless it is told, pandas leaves these as text.
            readers["pandas, told the types"] = partial(pd.read_csv, **typing[kind])
        rounds = [[seconds(read, path) for read in readers.values()] for _ in range(5)]
        own, *others = map(statistics.median, zip(*rounds, strict=True))
        for rival, theirs in zip(list(readers)[1:], others, strict=True):
            show(f"read and type a million rows of {kind}", own, theirs, rival)


def wide(earlier):
    rows, columns, _ = SHAPES["wide"]
    tables = {
        "numbers": write_table("numbers.csv", rows, columns),
        "all kinds": write_kinds("kinds.csv", rows, list(KINDS)[:5] * (columns // 5)),
    }
    for kind, table in tables.items():
        spec = write_spec("wide.toml", table, PLAIN_NETWORK)
        beside(earlier, f"validate, {columns:,} columns of {kind}", ["validate", spec], 2)
    init = ["init", tables["numbers"], "--target", "y", "-o", "{}.toml"]
    beside(earlier, f"init, {columns:,} columns of numbers", init, 1)


def many_targets(earlier, rows=2_000, features=20, targets=100):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, features))
    y = np.tanh(x @ random.normal(0, 0.4, (features, targets)))
    y += random.normal(0, 0.2, y.shape)
    frames = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    pd.concat(frames, axis=1).round(4).to_csv("targets.csv", index=False)
    Path("targets.toml").write_text(
        '[data]\npath = "targets.csv"\n[columns]\nys = { match = ["y*"], role = "target" }\n'
        + PLAIN_NETWORK.replace("units = 1 ", f"units = {targets} ")
    )
    beside(earlier, f"train, {targets} targets", ["train", "targets.toml", "-o", "{}"], 1)


def beside(earlier, job, arguments, repeats):
    """A command, and the same from the `earlier` source. `{}` names each one's own output."""
    starts = {"now": [SPECNET]}
    if earlier:
        starts["earlier"] = ["env", f"PYTHONPATH={earlier}", SPECNET]
    commands = {
        name: [*start, *(str(one).format(name) for one in arguments)]
        for name, start in starts.items()
    }
    seconds = side_by_side(commands, repeats)
    if earlier:
        show(job, seconds["now"], seconds["earlier"], "the earlier specnet")
    else:
        print(f"{job}: specnet {seconds['now']:.3g} s", flush=True)
