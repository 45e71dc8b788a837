"""`[train]` resolved: each callback's score and direction, and the classes' weights."""

from collections.abc import Mapping

import numpy as np

from specnet.columns.level_codes import label_code
from specnet.compiler.monitors import Score, find_score, names_a_metric
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.records.outcome import VALIDATION
from specnet.records.plan import Target
from specnet.spec.train import Callback, Monitor


def settle_callbacks(prepared: Prepared, problems: Problems) -> tuple[list[Callback], list[Score]]:
    """The callbacks with their monitors as the history names them, and the scores they watch."""
    settled, watched = list[Callback](), []
    for at, callback in enumerate(prepared.spec.train.callbacks):
        if not isinstance(callback, Monitor):
            settled.append(callback)
            continue
        if not names_a_metric(callback.monitor):  # Already reported, without the data.
            continue
        with problems.gathering():
            key = ("train", "callbacks", at, "monitor")
            score = find_score(callback.monitor, prepared.target_learning, errors.BAD_CALLBACK, key)
            prefix = VALIDATION if callback.monitor.startswith(VALIDATION) else ""
            if prefix and not prepared.parts.validation.size:
                raise errors.BAD_CALLBACK.error(
                    f"{callback.type} monitors {quoted(callback.monitor)}, but no rows validate",
                    'set `validation` under [split], or use monitor = "loss"',
                    key,
                )
            if callback.mode not in ("auto", score.mode):
                raise errors.BAD_CALLBACK.error(
                    f"with mode = {quoted(callback.mode)}, a worse {score.metric} is progress",
                    "remove `mode`: specnet knows which way each score improves",
                    (*key[:-1], "mode"),
                )
            update = {"monitor": prefix + score.name, "mode": score.mode}
            settled.append(callback.model_copy(update=update))
            watched.append(score)
    return settled, watched


def class_weights(
    prepared: Prepared, targets: Mapping[str, Target]
) -> dict[str, tuple[float, ...]]:
    written, at = prepared.spec.train.class_weight, ("train", "class_weight")
    labelled = [target for target in targets.values() if target.levels]
    if written is None:
        return {}
    if not labelled:
        message = "`class_weight` needs a category target"
        raise errors.UNSUITED_SETTING.error(message, 'give a column role = "weight" instead', at)
    if isinstance(written, str):
        return {target.name: _balanced(prepared, target) for target in labelled}
    weights = {target.name: [1.0] * len(target.levels) for target in labelled}
    for label, weight in written.items():
        codes = {target.name: label_code(target.levels, label) for target in labelled}
        if all(code is None for code in codes.values()):
            help = suggestion(label, (level for target in labelled for level in target.levels))
            message = f"no target has the label {quoted(label)}"
            raise errors.BAD_VALUE.error(message, help, (*at, label), blames_name=True)
        for name, code in codes.items():
            if code is not None:
                weights[name][code] = weight
    if not all(map(any, weights.values())):
        raise errors.NOTHING_TO_LEARN.error("every class has a weight of zero", "raise one", at)
    return {name: tuple(by_label) for name, by_label in weights.items()}


def _balanced(prepared: Prepared, target: Target) -> tuple[float, ...]:
    column = prepared.table[target.name]
    counts = prepared.training_counts(column)[0][[*map(column.levels.index, target.levels)]]
    return tuple((counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))).tolist())
