"""Which parts join `auto`'s networks, and the shares with which all start."""

from collections.abc import Sequence

import numpy as np

from specnet.compiler.auto import presets
from specnet.compiler.features import column_values
from specnet.compiler.prepare.prepared import Prepared
from specnet.records.plan import BlendPart, Output, Target
from specnet.spec.model import Auto

_MOST_CLASSES, _FEWEST_ROUNDS = 100, 5
_LEAST_LINEAR, _TREES = 0.05, 0.35
_EVEN_EVIDENCE = 60
"""With this many rows, or twice as many in the rarer classes, the linear part starts at a half."""


def most_rounds(model: Auto, targets: Sequence[Target]) -> int:
    """Boosting grows a tree for each target or class in each round."""
    trees = sum(one.score_count for one in targets)
    return round(presets.EFFORTS[model.preset].trees / trees)


def planned_parts(
    prepared: Prepared, outputs: Sequence[Output], targets: Sequence[Target]
) -> list[BlendPart]:
    """With the shares that hold until validation rows say otherwise; none without such rows."""
    model, parts = prepared.spec.model, []
    if not isinstance(model, Auto) or not model.blend or not prepared.parts.validation.size:
        return []
    for output, target in zip(outputs, targets, strict=True):
        if len(target.levels) > _MOST_CLASSES:
            continue
        evidence = len(rows := prepared.parts.train)
        if target.has_classes:
            commonest = np.bincount(column_values(prepared, target, rows).astype(int)).max()
            evidence = min(evidence, 2 * int(len(rows) - commonest))
        linear = max(_LEAST_LINEAR, _EVEN_EVIDENCE / (_EVEN_EVIDENCE + evidence))
        parts.append(BlendPart(kind="linear", output=output.node, weight=linear))
        if most_rounds(model, targets) >= _FEWEST_ROUNDS:
            parts.append(BlendPart(kind="trees", output=output.node, weight=_TREES * (1 - linear)))
    return parts
