"""A run's explanations beside exact Shapley values, and beside shap's permutation explainer.

    python benchmarks/explaining.py RUN TABLE [--rows 1000]

All three explain the run's first target, with the same predictor and the same background. An error
is the sum of the contributions' absolute errors, as a share of the sum of their absolute sizes.
Past twelve features the exact values are out of reach, and many random orders stand in for them.
"""

import argparse
import math
import time

import numpy as np
import pandas as pd
import shap
from common import show

import specnet

MOST_EXACT, REFERENCE_ORDERS = 12, 100


class Game:
    """The model as a function of one number for each feature, which is what shap can mask.

    A feature may own several columns of values, so its number picks a row of a pool.
    """

    def __init__(self, run, table):
        with run.open_rows(table, None) as cells:
            values = np.vstack([values for _, values in run.scorer.values(cells)])
        background = run.scorer.explainer.shapley.background
        self.predictor, self.pool = run.scorer.predictor, np.vstack([values, background])
        columns = list(run.manifest.plan.value_columns.values())
        self.owners = np.empty(values.shape[1], int)
        for at, own in enumerate(columns):
            self.owners[own] = at
        self.is_plain = values.shape[1] == len(columns) and not np.isnan(self.pool).any()
        picks = self.pool if self.is_plain else np.column_stack([*map(self._firsts, columns)])
        self.rows, self.background = picks[: len(values)], picks[len(values) :]

    def _firsts(self, columns):
        """Equal values get equal numbers, so that shap can skip them."""
        cells = np.nan_to_num(self.pool[:, columns], nan=np.inf)
        _, firsts, codes = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        return firsts[codes.ravel()].astype(float)

    def estimates(self, rows):
        if not self.is_plain:
            rows = self.pool[rows.astype(int)[:, self.owners], np.arange(len(self.owners))]
        return self.predictor.heads[0].estimate(self.predictor.outputs(rows))

    def of(self, row):
        """The function that is explained for this row."""
        target = self.predictor.heads[0].target
        code = target.positive if target.is_binary else 0
        if len(target.levels) > 2:
            code = (self.estimates(row[None])[0] * (target.class_weights or 1)).argmax()
        return lambda rows: self.estimates(rows)[:, code]

    def exact(self, row):
        count, model = len(row), self.of(row)
        members = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        worth = np.mean([model(np.where(members, row, one)) for one in self.background], axis=0)
        found = np.zeros(count)
        for coalition, at in np.argwhere(~members):
            gain = worth[coalition | 1 << at] - worth[coalition]
            found[at] += gain / (count * math.comb(count - 1, members[coalition].sum()))
        return found

    def nearly_exact(self, row):
        count, model, random = len(row), self.of(row), np.random.default_rng(7)
        found = []
        for one in self.background:
            ranks = random.random((REFERENCE_ORDERS // 2, count)).argsort(axis=1)
            ranks = np.vstack([ranks, count - 1 - ranks])
            mixed = np.where(ranks[:, None] < np.arange(count + 1)[:, None], row, one)
            gains = np.diff(model(mixed.reshape(-1, count)).reshape(-1, count + 1))
            found.append(np.take_along_axis(gains, ranks, axis=1).mean(axis=0))
        return np.mean(found, axis=0)


def by_shap(game):
    """With shap's defaults. Its compilation, on the first row, is left out of the time."""
    masker = shap.maskers.Independent(game.background, max_samples=len(game.background))
    current = {"model": game.of(game.rows[0])}
    explainer = shap.PermutationExplainer(lambda rows: current["model"](rows), masker, seed=0)
    evaluations = max(500, 2 * game.rows.shape[1] + 1)
    explainer(game.rows[:1], max_evals=evaluations, silent=True)
    start, found = time.perf_counter(), []
    for row in game.rows:
        current["model"] = game.of(row)
        found.append(explainer(row[None], max_evals=evaluations, silent=True).values[0])
    return np.array(found), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run")
    parser.add_argument("table", help="A CSV file.")
    parser.add_argument("--rows", type=int, default=1000, help="How many rows are timed.")
    parser.add_argument("--checked", type=int, default=50, help="How many of them are checked.")
    options = parser.parse_args()
    run = specnet.load(options.run)
    table = pd.read_csv(options.table, dtype=str, keep_default_na=False, nrows=options.rows)
    plan, game = run.manifest.plan, Game(run, table)

    start = time.perf_counter()
    ours = run.explain(table)
    our_seconds = time.perf_counter() - start
    ours = ours[[f"{plan.targets[0].name}_from_{one.name}" for one in plan.features]].to_numpy()
    theirs, their_seconds = by_shap(game)
    print(f"{len(plan.features)} features, and a background of {len(game.background)} rows")
    show(f"explain {len(table):,} rows", our_seconds, their_seconds, "shap")

    reference = game.exact if len(plan.features) <= MOST_EXACT else game.nearly_exact
    right = np.array([reference(row) for row in game.rows[: options.checked]])
    for name, found in {"specnet": ours, "shap": theirs}.items():
        misses, sizes = np.abs(found[: len(right)] - right).sum(axis=1), np.abs(right).sum(axis=1)
        print(
            f"  {name} against {reference.__name__.replace('_', ' ')} values: an error of "
            f"{misses.sum() / sizes.sum():.2%}, and {(misses / sizes).max():.2%} in the worst row"
        )


if __name__ == "__main__":
    main()
