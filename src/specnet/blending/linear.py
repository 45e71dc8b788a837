"""The linear part, and the trend by which a blend goes on past the training range."""

import numpy as np
from scipy import sparse

from specnet.blending.inputs import PartTask
from specnet.evaluation.baselines import best_penalty, linear_model, with_flags, without_wild_cells
from specnet.onnx.backend import ONNX
from specnet.onnx.graph import Value
from specnet.records.arrays import Floats, Rows

_ABSENT = -30.0
"""The logit of a class that the rows lack."""

_WORK = 2e8
"""Cells times classes times a solver's steps, which keeps a fit to a fraction of a second."""

_BINS, _FEWEST_VALUES, _BEND, _LONGEST_TAIL, _STANDARD_ERRORS = 8, 9, 0.08, 1.5, 4


class LinearPart:
    """Fitted on some of a task's rows. It is level beyond their range, as the other parts are."""

    def __init__(
        self, job: PartTask, rows: Rows, penalties: dict[str, float | None], output: str
    ) -> None:
        """The first fit for an output adds its penalty to `penalties`, for the later ones."""
        self._job, self._rows, task = job, rows, job.task
        tame = without_wild_cells(task.numbers[rows], slice(None))
        self.low, self.high = np.nanmin(tame, axis=0), np.nanmax(tame, axis=0)
        self._mean, spread = np.nanmean(tame, axis=0), np.nanstd(tame, axis=0)
        self._factor = np.where(self.low < self.high, 1 / np.maximum(spread, 1e-150), 0)
        codes = task.categories
        flags = sparse.csr_array(
            (np.ones(codes.size), codes.ravel(), np.arange(len(codes) + 1) * codes.shape[1]),
            (len(codes), job.level_count),
        )
        standard = (task.numbers.clip(self.low, self.high) - self._mean) * self._factor
        self._inputs = with_flags([standard], flags)
        steps = int(np.clip(_WORK / (self._inputs.size * max(task.classes - 1, 1)), 25, 200))
        if output not in penalties:
            penalties[output] = best_penalty(task, self._inputs, steps)
        self._model = task.fit(linear_model(task, penalties[output], steps), self._inputs, rows)

    def predict(self, rows: Rows) -> Floats:
        return self._job.units(self._job.task.estimate(self._model, self._inputs, rows))

    def lowered(self, numbers: Value, levels: Value) -> Value:
        """A number, or a logit for each class."""
        kernel, bias = np.atleast_2d(self._model.coef_).T, np.atleast_1d(self._model.intercept_)
        if classes := self._job.task.classes:
            seen = self._model.classes_.astype(int)
            spread = np.eye(classes)[seen[-len(bias) :]]  # Of two classes, the first's logit is 0.
            kernel, bias = kernel @ spread, bias @ spread + _ABSENT * ~np.isin(range(classes), seen)
        slopes, table = np.split(kernel, [len(self._mean)])
        centred = ONNX.clip(numbers, self.low, self.high) - self._mean
        effects = numbers.graph.constant(table, np.float64).indexed("Gather", levels.cast(np.int64))
        summed = effects.indexed("ReduceSum", [1], keepdims=0)
        scores: Value = centred.op("MatMul", slopes * self._factor[:, None]) + summed + bias
        return scores

    def slopes(self, candidates: list[bool]) -> Floats:
        """For each number, its slope if its effect is straight from edge to edge; else 0."""
        task, rows = self._job.task, self._rows
        misses = task.truth[rows] - self.predict(rows)[:, 0]
        slopes = self._model.coef_[: len(self._mean)] * self._factor
        are_straight = [
            is_candidate and _is_straight(task.numbers[rows, at], misses, slopes[at])
            for at, is_candidate in enumerate(candidates)
        ]
        return np.asarray(slopes * are_straight)


def _is_straight(x: Floats, misses: Floats, slope: float) -> bool:
    """A long tail's edge is one row's luck, and what lies beyond it is as likely a slip."""
    low, high = np.quantile(x, [0.1, 0.9])
    reach = _LONGEST_TAIL * (high - low)
    if x.min() < low - reach or x.max() > high + reach or len(np.unique(x)) < _FEWEST_VALUES:
        return False
    rise, noise = abs(slope) * (high - low), misses.std() / np.sqrt(len(x) / _BINS)
    bends = [abs(some.mean()) for some in np.array_split(misses[np.argsort(x)], _BINS)]
    return bool(rise > _STANDARD_ERRORS * noise and max(bends) < _BEND * rise + 3 * noise)
