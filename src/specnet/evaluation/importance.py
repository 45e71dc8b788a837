"""Permutation importance, by the table's own columns."""

from collections.abc import Callable

import numpy as np

from specnet.encoding.features import Encoder
from specnet.encoding.targets import Head, Truths
from specnet.evaluation.metrics import Predictions
from specnet.records.arrays import Floats, Matrix
from specnet.records.plan import Plan
from specnet.records.report import Importance

_MOST_ROWS, _FEWEST_ROWS = 2_000, 30
_MULTIPLICATIONS = 3e10
_MOST_REPEATS = 5
_PART_COST = 100_000
"""A blend's part takes about as long as this many multiplications."""


def affordable_rows(plan: Plan) -> int:
    cost_of_a_row = len(plan.features) * max(plan.parameters, 20 * len(plan.slots))
    cost_of_a_row += len(plan.features) * _PART_COST * len(plan.parts)
    return int(min(max(_MULTIPLICATIONS / cost_of_a_row, _FEWEST_ROWS), _MOST_ROWS))


def importance(
    plan: Plan,
    heads: list[Head],
    forward: Callable[[Matrix], Floats],
    encoder: Encoder,
    values: Floats,
    truths: Truths,
) -> list[Importance]:
    """The rise in RMSE or log loss, largest first. A column's slots are shuffled as one."""
    encoded = encoder(values)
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
    for at, slot in enumerate(
        slot for one in plan.inputs if not one.transform for slot in one.slots
    ):
        slots.setdefault(slot.column, []).append(at)
    results, spans, values = [], plan.input_spans, np.tile(values, (repeats, 1))
    with np.errstate(all="ignore"):
        usual = errors()
        for column, held in plan.value_columns.items():
            # A transform may read other columns too, so it is worked out again.
            mixed = [
                one for one in plan.inputs if one.transform and column in one.transform.sources
            ]
            own = slots.get(column, [])
            shared = [x for one in mixed for x in range(rows.shape[1])[spans[one.name]]]
            if not (positions := own + shared):
                continue
            kept = rows[:, positions]
            rows[:, own] = rows[:, own][order]
            if mixed:
                shuffled = values.copy()
                shuffled[:, held] = values[:, held][order]
                rows[:, shared] = np.hstack([encoder.vectors(one.name, shuffled) for one in mixed])
            results += [
                Importance(column=column, target=head.target.name, increase=float(increase))
                for head, increase in zip(heads, errors() - usual, strict=True)
                if np.isfinite(increase)
            ]
            rows[:, positions] = kept
    return sorted(results, key=lambda result: -result.increase)
