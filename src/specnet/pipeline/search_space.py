"""`[tune.space]`: checking all of it before the first trial."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from specnet.compiler.monitors import Score, find_score
from specnet.compiler.static import check_without_data
from specnet.diagnostics import Diagnostic, Problems, errors
from specnet.diagnostics.wording import joined, quoted
from specnet.spec.loading import LoadedSpec
from specnet.spec.root import Dimension
from specnet.spec.tree import parse_key

if TYPE_CHECKING:
    from specnet.compiler.planning import Compiled
    from specnet.compiler.prepare.prepared import Prepared
    from specnet.records.plan import Plan


def objective(prepared: Prepared) -> Score:
    written, types = prepared.spec.tune.metric, prepared.target_learning
    return find_score(written, types, errors.BAD_SEARCH, ("tune", "metric"))


def problems(loaded: LoadedSpec, base: Compiled | None) -> Problems:
    """Every choice and both ends of every range, one at a time and then all together."""
    found, space = Problems(), loaded.spec.tune.space
    if base:
        with found.gathering():
            objective(base.prepared)
        base = None if found else base
    for key, dimension in space.items():
        faults = (_faults(loaded, {key: value}, base) for value in _landmarks(dimension))
        found += next(filter(None, faults), [])
    for end in (0, -1):
        if len(space) > 1 and not found:
            found += _faults(
                loaded, {key: _landmarks(one)[end] for key, one in space.items()}, base
            )
    return found


def _landmarks(dimension: Dimension) -> list[Any]:
    if dimension.choices is not None:
        return dimension.choices
    ends = [dimension.low, dimension.high]
    return ends if all(isinstance(end, int) for end in ends) else [float(end or 0) for end in ends]


def _faults(loaded: LoadedSpec, values: dict[str, Any], base: Compiled | None) -> list[Diagnostic]:
    found = Problems()
    with found.gathering():
        for key in values:
            _require_tunable(key)
        varied = loaded.with_values(values)
        found += varied.problems or check_without_data(varied.spec)
        if base and not found:
            from specnet.compiler.planning import compile_plan
            from specnet.compiler.prepare.prepared import prepare_or_raise

            trial = compile_plan(prepare_or_raise(varied.spec, base.prepared.table))
            _require_comparable(trial, base)
    setting = joined(f"{key} = {value}" for key, value in values.items())
    at = ("tune", "space", next(iter(values)))
    return [
        replace(one, message=f"with {setting}: {one.message}", key=at, blames_name=True)
        for one in found
    ]


def _require_tunable(key: str) -> None:
    parts = parse_key(key)
    is_encoding = parts[0] in ("columns", "defaults") and parts[2:3] == ["encoding"]
    if parts[0] not in ("seed", "model", "train") and not is_encoding:
        raise errors.BAD_SEARCH.error(
            f"{quoted(key)} cannot be tuned, since trials must share their rows and columns",
            "tune `seed`, or keys under `model` and `train`, or a column's `encoding`",
        )


def _require_comparable(trial: Compiled, base: Compiled) -> None:
    import numpy as np

    if not np.array_equal(trial.prepared.parts.validation, base.prepared.parts.validation):
        raise errors.BAD_SEARCH.error(
            "the validation rows change, so trials cannot be compared",
            "set it outside [tune.space]; more members are seldom worse",
        )
    if objective(base.prepared).metric == "loss" and _losses(trial.plan) != _losses(base.plan):
        message = "the loss or its units change, so trials cannot be compared by it"
        raise errors.BAD_SEARCH.error(
            message, 'set `metric` under [tune], such as "rmse" or "log_loss"'
        )


def _losses(plan: Plan) -> dict[str, object]:
    return {
        name: (output.loss, output.loss_weight, plan.target(name).encoding)
        for output in plan.outputs
        for name in output.targets
    }
