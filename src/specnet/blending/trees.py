"""The boosted-tree part: fitted by LightGBM, and kept as an ONNX tree ensemble."""

import math
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
from onnx import numpy_helper

from specnet.blending.inputs import PartTask
from specnet.onnx.graph import Value, side_by_side
from specnet.records.arrays import Floats, Fold, Rows

_PRIOR_ROWS, _COMMON_ROWS, _TURNS, _PATIENCE = 3, 100, 5, 25
_MOST_LEAVES = 63
_SPLIT_CELLS = 1.5e9
"""Rows times columns times trees, which keeps a fit to seconds on any table."""


class TreesPart:
    def __init__(
        self, job: PartTask, fold: Fold, most_rounds: int, rounds: int | None = None
    ) -> None:
        """It stops early on the fold's validation rows, unless it is given its `rounds`."""
        self._job, task = job, job.task
        self._means = self._level_means(fold.train)
        self._inputs = np.hstack([task.numbers, self._out_of_fold_means(fold.train)])
        rows, trees = len(fold.train), task.classes if task.classes > 2 else 1
        leaves = int(np.clip(rows**0.5 / 2.5, 6, _MOST_LEAVES))
        depth = math.log(leaves, _MOST_LEAVES)  # Shallow trees are quicker, so there may be more.
        most_rounds = max(
            5, min(int(most_rounds / depth), int(_SPLIT_CELLS / self._inputs.size / trees))
        )
        settings = {
            "objective": "multiclass" if trees > 1 else "binary" if task.classes else "regression",
            "num_class": trees,
            "learning_rate": min(max(22 * depth / most_rounds, 0.02), 0.3),
            "num_leaves": leaves,
            "min_data_in_leaf": int(np.clip(rows / 80, 2, 12)),
            "feature_fraction_bynode": 0.4 if self._inputs.shape[1] > 6 else 0.8,
            "bagging_fraction": 0.8 if rows > 50 else 1,
            "bagging_freq": 1,
            "lambda_l2": 1,
            "use_missing": False,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,  # The networks are training meanwhile.
            "seed": 0,
            "verbosity": -1,
        }
        learned = self._dataset(fold.train)
        stops = rounds is None and bool(fold.validation.size)
        self._booster = lightgbm.train(
            settings,
            learned,
            min(rounds or most_rounds, most_rounds),
            valid_sets=[self._dataset(fold.validation, learned)] if stops else None,
            callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)] if stops else None,
        )
        self.rounds = self._booster.best_iteration or self._booster.current_iteration()

    def predict(self, rows: Rows) -> Floats:
        given = np.reshape(
            self._booster.predict(self._inputs[rows], num_threads=1), (len(rows), -1)
        )
        return self._job.units(
            np.hstack([1 - given, given]) if self._job.task.classes == 2 else given
        )

    def lowered(self, numbers: Value, levels: Value) -> Value:
        """A number, or a logit for each class."""
        graph, classes = numbers.graph, self._job.task.classes
        means = graph.constant(self._means, np.float64).indexed("Gather", levels.cast(np.int64))
        trees = [one["tree_structure"] for one in self._booster.dump_model()["tree_info"]]
        rows = [(at, *node) for at, tree in enumerate(trees) for node in _nodes(tree, [1], 0)]
        tree, node, feature, value, left, right = (
            np.array(column) for column in zip(*rows, strict=True)
        )
        is_leaf = left == 0
        scores = graph.node(
            "TreeEnsembleRegressor",
            [side_by_side([numbers, means])],
            np.float32,
            domain="ai.onnx.ml",
            n_targets=classes or 1,
            nodes_treeids=tree.tolist(),
            nodes_nodeids=node.tolist(),
            nodes_featureids=feature.tolist(),
            nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
            nodes_values_as_tensor=numpy_helper.from_array(value.astype(float)),
            nodes_truenodeids=left.tolist(),
            nodes_falsenodeids=right.tolist(),
            target_treeids=tree[is_leaf].tolist(),
            target_nodeids=node[is_leaf].tolist(),
            # Of two classes, the first's logit is 0.
            target_ids=np.where(classes == 2, 1, tree[is_leaf] % (classes or 1)).tolist(),
            target_weights_as_tensor=numpy_helper.from_array(value[is_leaf].astype(float)),
        )
        return scores.cast(np.float64)

    def _level_means(self, rows: Rows) -> Floats:
        """A level stands for its rows' mean target, so that alike levels are neighbours."""
        task = self._job.task
        if task.classes > 2:  # No one order suits all the classes.
            return np.arange(self._job.level_count, dtype=float)
        codes, y = task.categories[rows], task.truth[rows] - task.truth[rows].mean()
        counts, sums = (
            np.bincount(codes.ravel(), x, self._job.level_count)
            for x in (None, y.repeat(codes.shape[1]))
        )
        return np.asarray(sums / (counts + _PRIOR_ROWS))

    def _out_of_fold_means(self, rows: Rows) -> Floats:
        """A rare level's own mean would hand its training rows their answers."""
        codes = self._job.task.categories
        means = self._means[codes]
        is_rare = np.bincount(codes[rows].ravel(), minlength=len(self._means)) < _COMMON_ROWS
        turns = np.random.default_rng(0).permutation(len(rows)) % _TURNS
        for turn in range(_TURNS if len(rows) >= _TURNS else 0):
            own, others = rows[turns == turn], self._level_means(rows[turns != turn])
            means[own] = np.where(is_rare, others, self._means)[codes[own]]
        return np.asarray(means)

    def _dataset(self, rows: Rows, reference: Any = None) -> lightgbm.Dataset:
        task = self._job.task
        weights = None if task.weights is None else task.weights[rows]
        return lightgbm.Dataset(self._inputs[rows], task.truth[rows], reference, weights)


def _nodes(node: dict[str, Any], next_id: list[int], own: int) -> Iterator[tuple[Any, ...]]:
    """Each node's number, feature, threshold or leaf value, and children; the root first."""
    if "split_feature" not in node:
        yield own, 0, node["leaf_value"], 0, 0
        return
    left, next_id[0] = next_id[0], next_id[0] + 2
    yield own, node["split_feature"], node["threshold"], left, left + 1
    yield from _nodes(node["left_child"], next_id, left)
    yield from _nodes(node["right_child"], next_id, left + 1)
