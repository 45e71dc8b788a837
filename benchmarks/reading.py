"""Reading, typing and checking tables."""

import statistics
import time
from functools import partial

import pandas as pd
import pyarrow.csv
from common import show, write_table

from specnet.columns.typing import type_table
from specnet.io.reader import open_table


def run(options):
    reading()


def reading():
    def ours():
        with open_table(path) as cells:
            type_table(cells)

    def seconds(read):
        start = time.perf_counter()
        read()
        return time.perf_counter() - start

    path = write_table("million.csv", 1_000_000, 12, levels=50)
    for name, reader in {"pandas.read_csv": pd.read_csv, "Arrow": pyarrow.csv.read_csv}.items():
        rounds = [(seconds(ours), seconds(partial(reader, path))) for _ in range(7)]
        medians = map(statistics.median, zip(*rounds, strict=True))
        show("read and type a million rows", *medians, name)
