"""Timing commands, making tables, and printing results."""

import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

HERE = Path(__file__).resolve().parent
SPECS = HERE.parent / "specs"
WINE = HERE.parent / "src/specnet/datasets/files/wine-quality.csv"
AUTO_MPG = WINE.with_name("auto-mpg.csv")
BOSTON = WINE.with_name("boston.csv")
SPECNET = Path(sys.executable).with_name("specnet")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str

    @property
    def document(self):
        return json.loads(self.output[self.output.index("{") :])


def timed(*command):
    """One run of a command, with the peak of its resident memory, child processes included.

    The cache of compiled loops is empty, unless the command comes from `with_filled_cache`.
    """
    environment, peak = os.environ | {"HF_HUB_OFFLINE": "1"}, 0
    with (
        tempfile.TemporaryDirectory() as environment["SPECNET_CACHE"],
        open("stdout.txt", "w") as output,
        open("stderr.txt", "w") as log,
        ThreadPoolExecutor(1) as pool,
    ):
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=log, env=environment)
        ended = pool.submit(lambda: (process.communicate(), time.perf_counter())[1])
        while wait([ended], 0.05).not_done:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_info().rss for one in [process, *process.children()])
                )
    if process.returncode:
        sys.exit(f"{command} failed:\n{Path('stderr.txt').read_text()[-3000:]}")
    return Timing(ended.result() - start, peak / 1e6, Path("stdout.txt").read_text())


def with_filled_cache(*command):
    """The command with a cache of its own, which one run of it has filled."""
    filled = ["env", f"SPECNET_CACHE={tempfile.mkdtemp(dir='.')}", *command]
    timed(*filled)
    return filled


def side_by_side(commands, repeats=3):
    """Median seconds by name. The commands take turns, so that any drift touches all alike."""
    rounds = [
        {name: timed(*command).seconds for name, command in commands.items()}
        for _ in range(repeats)
    ]
    return {name: statistics.median(one[name] for one in rounds) for name in commands}


def peer(script, *arguments, python=sys.executable):
    return [python, HERE / "peers" / script, *arguments]


def show(job, ours, theirs, rival, unit="s"):
    print(
        f"{job}: specnet {ours:.3g} {unit}, {rival} {theirs:.3g} {unit}, ratio {theirs / ours:.2f}",
        flush=True,
    )


def write_table(path, rows, numbers, levels=0, seed=0):
    """A table with a number target `y`, and with `levels` one category. It is made in pieces."""
    random, writer = np.random.default_rng(seed), None
    for start in range(0, rows, step := max(1, 5_000_000 // numbers)):
        x = random.normal(size=(min(step, rows - start), numbers)).round(4)
        frame = pd.DataFrame(x).add_prefix("x")
        y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.3, len(x))
        if levels:
            codes = random.integers(levels, size=len(x))
            frame, y = frame.assign(shop=np.char.add("s", codes.astype(str))), y + codes % 3
        table = pa.Table.from_pandas(pd.concat([frame, pd.Series(y.round(4), name="y")], axis=1))
        made = (
            pyarrow.parquet.ParquetWriter
            if str(path).endswith("parquet")
            else pyarrow.csv.CSVWriter
        )
        writer = writer or made(path, table.schema)
        writer.write_table(table)
    writer.close()
    return Path(path)


def write_spec(path, table, model=""):
    Path(path).write_text(
        f'[data]\npath = "{table}"\n[columns]\ny = {{ role = "target" }}\n{model}'
    )
    return path
