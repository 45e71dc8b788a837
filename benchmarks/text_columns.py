"""What a text column costs: memory and time at ten times the rows, and the time for one row."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
from common import SPECNET, timed, write_spec

import specnet

WORDS, WORDS_A_REVIEW = 30_000, 70
FAST = '[model]\npreset = "fast"\n'


def made_up_words(random):
    letters = random.choice(list("abcdefghiklmnoprstuvwy"), (WORDS, 9))
    return np.array(["".join(row[: random.integers(3, 10)]) for row in letters], object)


def write_reviews(path, rows):
    """Made-up words, some far commoner than others, each of which moves the target."""
    random = np.random.default_rng(0)
    words = made_up_words(random)
    chosen = (WORDS ** random.random((rows, WORDS_A_REVIEW))).astype(int) - 1
    frame = pd.DataFrame(random.normal(size=(rows, 5)).round(3)).add_prefix("x")
    frame["y"] = frame.x0 + random.normal(size=WORDS)[chosen].sum(axis=1) / 8
    frame.assign(review=list(map(" ".join, words[chosen]))).to_csv(path, index=False)
    return path


def run(options):
    for rows in (2_000, 20_000, 200_000):
        table = write_reviews(f"{rows}.csv", rows)
        trained = timed(SPECNET, "train", write_spec(f"{rows}.toml", table, FAST), "-o", rows)
        predicted = timed(SPECNET, "predict", rows, table, "-o", "predictions.csv")
        print(
            f"{rows:,} reviews: train {trained.seconds:.1f} s, {trained.megabytes:,.0f} MB; "
            f"predict {predicted.seconds:.1f} s, {predicted.megabytes:,.0f} MB",
            flush=True,
        )
    without = write_spec("plain.toml", "20000.csv", 'review = { role = "ignore" }\n' + FAST)
    timed(SPECNET, "train", without, "-o", "plain")
    row = pd.read_csv("20000.csv", nrows=1).iloc[0].to_dict()
    row["review"] = (row["review"] * 2)[:500]
    calls = (partial(specnet.load(folder).predict, row) for folder in ("20000", "plain"))
    text, plain = (min(timeit.repeat(call, number=500, repeat=7)) / 500 * 1e6 for call in calls)
    print(f"one row: {text:.0f} µs with 500 characters, {plain:.0f} µs without: {text / plain:.1f}")
