"""How often `drift` cries wolf, and how often it catches a change.

    python benchmarks/drifting.py [--trials 50] [--columns 5 500] [--part simulated|trained]

The simulated part runs the command's own summaries, counters and verdict on made-up columns, with
a new training sample in every trial. The trained part goes through real runs, so it also covers
texts, dates and predictions.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import specnet
from specnet.observer import Silent
from specnet.predict.distributions import described
from specnet.predict.drift.counters import GapCounter, LevelCounter, RangeCounter
from specnet.predict.drift.verdict import Watched, judged

GROUP = 10
MILLION = 1_000_000
SUMMARISED = 20_000
GRID = ndtri((np.arange(10_000) + 0.5) / 10_000)


def uniform(z):
    return ndtr(z).clip(max=1 - 1e-9)


# Each makes a column from standard normal values, and has this many levels.
KINDS = [
    (lambda z: 100 * np.exp(z / 2), 0),
    (lambda z: np.floor(uniform(z) ** 2 * 4), 4),
    (lambda z: np.where(z * 7 % 1 < 0.1, np.nan, z), 0),
    (lambda z: np.floor(np.exp(z)), 0),
    (lambda z: np.floor(300 ** uniform(z)), 300),
    (lambda z: np.maximum(z - 1.5, 0), 0),
    (lambda z: np.floor(uniform(z) * 100), 100),
    (lambda z: 1.0 * (z > 2), 2),
]
CORRELATIONS = (0.5, 0.0, 1.0)

CHANGES = {
    "prices up 60%": (0, lambda x, random: x * 1.6),
    "prices up 20%": (0, lambda x, random: x * 1.2),
    "a fifth of a category unseen": (1, lambda x, r: np.where(r.random(len(x)) < 0.2, -1, x)),
    "a fifth of prices missing": (0, lambda x, r: np.where(r.random(len(x)) < 0.2, np.nan, x)),
}


def latent(random, members, correlation):
    shared = random.normal(size=members.max() + 1)[members]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * random.normal(size=len(members))


class Column:
    """One column's summary, from a sample of the rows that a run would be fitted on."""

    def __init__(self, random, at, members, knows_every_level):
        self.make, self.levels = KINDS[at % len(KINDS)]
        self.correlation, self.rows = CORRELATIONS[at % len(CORRELATIONS)], len(members)
        values = self.make(latent(random, members, self.correlation))
        self.known = np.full(self.levels, knows_every_level)
        if self.levels:
            self.known[values.astype(int)] = True
            self.summary = described(members, codes=values, levels=self.levels)
        else:
            self.summary = described(members, ordered=values)

    def values(self, z):
        x = self.make(z)
        return np.where(self.known[x.astype(int)], x, -1) if self.levels else x

    def watched(self, random, rows, size, change=None):
        names = list(map(str, range(self.levels)))
        counters = [GapCounter(self.summary, self.rows)]
        if self.levels:
            counters.append(LevelCounter(self.summary, self.rows, names, ()))
        else:
            counters.append(RangeCounter(self.summary, self.rows))
        z = GRID if rows == MILLION else latent(random, np.arange(rows) // size, self.correlation)
        values = change(self.values(z), random) if change else self.values(z)
        for counter in counters:
            counter.add(values)
            if rows == MILLION:  # Only the counts matter, so they are drawn directly.
                alike = size if self.correlation else 1
                shares = counter.counts / counter.counts.sum()
                counter.counts = 1.0 * alike * random.multinomial(rows // alike, shares)
        return Watched("", [(0, counter) for counter in counters])


def simulated(trained, width, size, trials, seed=0):
    """The share of trials with any alarm on fresh rows, and with each change caught at 200 rows."""
    random, fitted = np.random.default_rng(seed), trained * 4 // 5
    counts = dict.fromkeys([200, MILLION, *CHANGES], 0)
    for _ in range(trials):
        sample = random.choice(fitted, min(fitted, SUMMARISED), replace=False)
        members = np.unique(sample // size, return_inverse=True)[1]
        columns = [Column(random, at, members, fitted > SUMMARISED) for at in range(width)]
        for rows in (MILLION, 200):
            fresh = [column.watched(random, rows, size) for column in columns]
            counts[rows] += any(one.moved for one in judged(fresh, size))
        for name, (at, change) in CHANGES.items():
            # The other columns matter only by their number.
            changed = [columns[at].watched(random, 200, size, change)]
            counts[name] += judged(changed + [Watched("", [])] * (width - 1), size)[0].moved
    return {key: count / trials for key, count in counts.items()}


def orders(rows, seed, size=1, first_day=0):
    """Every type of column. Each customer has `size` rows."""
    random, members = np.random.default_rng(seed), np.arange(rows) // size
    price = 100 * np.exp(latent(random, members, 0.5) / 2)
    mood = random.random(rows) < 0.5
    words = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in ("lt", "nd", "rk")]
    day = pd.Timestamp("2022-01-01") + pd.to_timedelta(first_day + np.arange(rows) // 2, "D")
    return pd.DataFrame(
        {
            "customer": [f"{seed}-{member}" for member in members],
            "price": price.round(2),
            "region": np.array(list("NSEW"))[KINDS[1][0](latent(random, members, 1)).astype(int)],
            "age": KINDS[2][0](latent(random, members, 1)) * 10 + 45,
            "day": day.strftime("%Y-%m-%d"),
            "hour": [f"{h:02}:{m:02}" for h, m in random.integers((8, 0), (20, 60), (rows, 2))],
            "remark": [
                " ".join([*random.choice(words, random.integers(3, 9)), "good" if up else "poor"])
                for up in mood
            ],
            "spent": price + 40 * mood + random.normal(0, 20, rows),
        }
    )


def trained(rows, size, split, trials, runs):
    spec = {
        "columns": {"spent": {"role": "target"}, "customer": {"role": "id"}},
        "model": {"preset": "fast"},
        "split": split,
        "report": {"formats": []},
    }
    alarms = caught = 0
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            table = orders(rows, seed, size)
            run = specnet.train(spec, table, output=Path(folder, "run"), observer=Silent())
            for trial in range(trials // runs):
                fresh = orders(200, 1000 * (seed + 1) + trial, size, first_day=rows)
                alarms += bool(run.drift(fresh).moved)
                caught += "price" in run.drift(fresh.assign(price=fresh.price * 1.6)).moved
    return [count / (trials // runs * runs) for count in (alarms, caught)]


def show(*cells):
    print(
        "|", " | ".join(f"{x:.1%}" if type(x) is float else str(x) for x in cells), "|", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="Five columns get ten times more.")
    parser.add_argument("--part", choices=["simulated", "trained"])
    parser.add_argument("--columns", type=int, nargs="+", default=[5, 500])
    given = parser.parse_args()
    if given.part != "trained":
        show("trained on", "columns", "groups of", "alarms at 200", "at a million", *CHANGES)
        for width, rows, size in itertools.product(given.columns, (300, 300_000), (1, GROUP)):
            found = simulated(rows, width, size, given.trials * (10 if width == 5 else 1))
            show(f"{rows:,}", width, size, *found.values())
    if given.part != "simulated":
        show("trained on", "groups of", "split", "alarms at 200", "prices up 60%")
        by_time = {"method": "time", "by": "day"}
        for rows, size, split in [(300, 1, {}), (300, 1, by_time), (3000, GROUP, {})]:
            found = trained(rows, size, split, given.trials * 2, runs=4)
            show(f"{rows:,}", size, split.get("method", "default"), *found)


if __name__ == "__main__":
    main()
