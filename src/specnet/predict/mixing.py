"""Predicting for mixed rows, which take some features from one row and the rest from another."""

from dataclasses import dataclass

import numpy as np

from specnet.predict.chunks import chunks_of, on_all_cores
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Floats, Mask, Matrix, Rows

_CELLS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Subjects:
    """Rows to explain."""

    values: Floats
    encoded: Matrix
    codes: Rows
    """By row and target, which column of the head's estimate is explained."""
    estimates: Floats
    """By row and target, what that column holds."""

    def __getitem__(self, rows: Rows) -> Subjects:
        return Subjects(*(array[rows] for array in vars(self).values()))


class Mixer:
    """Slots that one feature fills are encoded once, and then mixed. Others are made anew."""

    def __init__(self, predictor: Predictor, background: Floats) -> None:
        self._predictor, plan = predictor, predictor.plan
        self._background, self._encoded = background, predictor.encoder(background)
        outputs = predictor.forward(self._encoded)
        self.estimates = [head.estimate(outputs) for head in predictor.heads]
        """For each target, those of the background's rows."""

        position = {feature.name: at for at, feature in enumerate(plan.features)}
        self._count, self._value_owners = len(position), np.empty(background.shape[1], np.intp)
        for name, columns in plan.value_columns.items():
            self._value_owners[columns] = position[name]
        self._slot_owners = np.array(
            [
                position[entry.transform.sources[0] if entry.transform else slot.column]
                for entry in plan.inputs
                for slot in entry.slots
            ]
        )
        self._joint = {
            entry.name: plan.input_spans[entry.name]
            for entry in plan.inputs
            if entry.transform and len(entry.transform.sources) > 1
        }

    def differences(self, values: Floats) -> Mask:
        """By row, background row and feature."""
        given, usual = values[:, None], self._background
        differs = (given != usual) & ~(np.isnan(given) & np.isnan(usual))
        found: Mask = differs[..., : self._count].copy()
        for column in range(self._count, usual.shape[1]):
            found[..., self._value_owners[column]] |= differs[..., column]
        return found

    def __call__(
        self, subjects: Subjects, row: Rows, origin: Rows, ranks: Rows, order: Rows, step: Rows
    ) -> Floats:
        """Estimates by mixed row and target. All but `ranks` have an entry for each mixed row.

        It is the background's row `origin`, with the features of the subject `row` whose
        `ranks[order]` are at most `step`.
        """
        predictor, found = self._predictor, np.empty((len(row), subjects.codes.shape[1]))
        slot_ranks = ranks.take(self._slot_owners, axis=1)
        value_ranks = ranks.take(self._value_owners, axis=1)
        size = max(1024, _CELLS_AT_ONCE // max(len(self._slot_owners), len(self._value_owners)))

        def estimate(span: slice) -> None:
            own, other, reached = row[span], origin[span], step[span, None].astype(ranks.dtype)
            taken = slot_ranks.take(order[span], axis=0) <= reached
            encoded = _where(taken, subjects.encoded, own, self._encoded, other)
            if self._joint:
                taken = value_ranks.take(order[span], axis=0) <= reached
                values = _where(taken, subjects.values, own, self._background, other)
                for name, slots in self._joint.items():
                    encoded[:, slots] = predictor.encoder.vectors(name, values)
            outputs, each = predictor.forward(encoded), np.arange(len(own))
            for at, head in enumerate(predictor.heads):
                found[span, at] = head.estimate(outputs)[each, subjects.codes[own, at]]

        on_all_cores(estimate, chunks_of(len(row), size))
        return found


def _where(
    taken: Mask, ours: np.ndarray, our_rows: Rows, theirs: np.ndarray, their_rows: Rows
) -> np.ndarray:
    """On the floats' bits, since `np.where` branches and is slow on a mask without pattern."""
    bits = f"i{ours.itemsize}"
    mixed: np.ndarray = ours.take(our_rows, axis=0).view(bits)
    usual = theirs.take(their_rows, axis=0).view(bits)
    mixed ^= usual
    mixed *= taken
    mixed ^= usual
    return mixed.view(ours.dtype)
