"""Permutation importance, by the table's own columns."""

from collections.abc import Callable

import numpy as np

from specnet.encoding.targets import Head, Truths
from specnet.evaluation.metrics import Predictions
from specnet.records.arrays import Floats, Matrix
from specnet.records.plan import Plan
from specnet.records.report import Importance

_MOST_ROWS, _FEWEST_ROWS = 2_000, 30
_MULTIPLICATIONS = 3e10
_MOST_REPEATS = 5


def affordable_rows(plan: Plan) -> int:
    cost_of_a_row = len(plan.features) * max(plan.parameters, 20 * len(plan.network.slots))
    return int(min(max(_MULTIPLICATIONS / cost_of_a_row, _FEWEST_ROWS), _MOST_ROWS))


def importance(
    plan: Plan,
    heads: list[Head],
    forward: Callable[[Matrix], Floats],
    encoded: Matrix,
    truths: Truths,
) -> list[Importance]:
    """The rise in RMSE or log loss, largest first. A column's slots are shuffled as one."""
    repeats = min(max(affordable_rows(plan) // len(encoded), 1), _MOST_REPEATS)
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(encoded)) for _ in range(repeats)])
    rows = np.tile(encoded, (repeats, 1))

    def errors() -> Floats:
        outputs, found = forward(rows), []
        for head in heads:
            truth = np.tile(truths[head.target.name], repeats)
            found.append(Predictions(head.target, truth, head.estimate(outputs)).error)
        return np.array(found)

    slots: dict[str, list[int]] = {}
    for at, slot in enumerate(plan.network.slots):
        slots.setdefault(slot.column, []).append(at)
    results = []
    with np.errstate(all="ignore"):
        usual = errors()
        for column, positions in slots.items():
            kept = rows[:, positions]
            rows[:, positions] = kept[order]
            results += [
                Importance(column=column, target=head.target.name, increase=float(increase))
                for head, increase in zip(heads, errors() - usual, strict=True)
                if np.isfinite(increase)
            ]
            rows[:, positions] = kept
    return sorted(results, key=lambda result: -result.increase)
