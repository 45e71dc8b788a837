"""Training a table that streams from disk, beside the same in memory and Keras with `tf.data`.

python benchmarks/streaming.py --rows 50_000_000 --memory 2GB
"""

import argparse
import contextlib
import statistics
import tempfile

from common import SPECNET, peer, timed, write_spec, write_table

NUMBERS = 29
NETWORK = """
[model]
type = "sequential"
layers = [{{ type = "dense", units = 64, activation = "relu" }}, {{ type = "dense", units = 1 }}]
[train]
epochs = {epochs}
batch_size = {batch_size}
"""
AUTO = '[model]\ntype = "auto"\npreset = "fast"\n'


def train(name, table, rows, memory, options):
    model = AUTO if options.auto else NETWORK.format(**vars(options))
    spec = write_spec(f"{name}.toml", table, model)
    seconds = []
    for seed in range(options.seeds):
        settings = [f"train.memory={memory}", f"seed={seed}", f"split.seed={seed}"]
        sets = (word for setting in settings for word in ("--set", setting))
        ran = timed(SPECNET, "train", spec, *sets, "-o", f"{name}{seed}", "--json")
        rmse = ran.document["metrics"]["test"]["y"]["rmse"]
        show(name, rows, ran, f"fit {ran.document['seconds']['fit']:.1f} s, test RMSE {rmse:.4f}")
        seconds.append(ran.seconds)
    return statistics.median(seconds) / rows


def show(name, rows, ran, more):
    print(
        f"{name}: {rows:,} rows in {ran.seconds:.1f} s ({ran.seconds / rows * 1e6:.2f} µs a row), "
        f"peak {ran.megabytes:,.0f} MB, {more}",
        flush=True,
    )


def main(options):
    rows = options.rows
    table = write_table(f"table.{options.format}", rows, NUMBERS)
    streamed = train("streamed", table, rows, options.memory, options)
    if few := min(rows, options.rows_in_memory):
        small = table if few == rows else write_table(f"small.{options.format}", few, NUMBERS)
        ratio = streamed / train("in_memory", small, few, "1TB", options)
        print(f"for each row, streaming takes {ratio:.2f} times as long (at most 1.5)", flush=True)
    if not options.auto and not options.no_keras:
        ran = timed(*peer("keras_streaming.py", table, rows, options.epochs, options.batch_size))
        show("keras", rows, ran, f"validation RMSE {ran.document['rmse']:.4f}")
        print(f"streaming is {ran.seconds / rows / streamed:.2f} times as fast (at least 3)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--memory", default="2GB")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--rows-in-memory", type=int, default=10_000_000, help="at most; 0 skips")
    parser.add_argument("--seeds", type=int, default=1, help="more show the scores' noise")
    parser.add_argument("--auto", action="store_true", help="train `auto`, and leave Keras out")
    parser.add_argument("--no-keras", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as folder, contextlib.chdir(folder):
        main(options)
