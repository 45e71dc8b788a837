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
    from specnet.compiler.prepare import Prepared


def objective(prepared: "Prepared") -> Score:
    types = {column.name: column.type for column in prepared.columns("target")}
    return find_score(prepared.spec.tune.metric, types, errors.BAD_SEARCH, ("tune", "metric"))


def problems(loaded: LoadedSpec, prepared: "Prepared | None") -> Problems:
    """Every choice and both ends of every range, one at a time and then all together."""
    found, space = Problems(), loaded.spec.tune.space
    if prepared:
        with found.gathering():
            objective(prepared)
    for key, dimension in space.items():
        faults = (_faults(loaded, {key: value}, prepared) for value in _landmarks(dimension))
        found += next(filter(None, faults), [])
    for end in (0, -1):
        if len(space) > 1 and not found:
            found += _faults(
                loaded, {key: _landmarks(one)[end] for key, one in space.items()}, prepared
            )
    return found


def _landmarks(dimension: Dimension) -> list[Any]:
    if dimension.choices is not None:
        return dimension.choices
    ends = [dimension.low, dimension.high]
    return ends if all(isinstance(end, int) for end in ends) else [float(end or 0) for end in ends]


def _faults(
    loaded: LoadedSpec, values: dict[str, Any], prepared: "Prepared | None"
) -> list[Diagnostic]:
    found = Problems()
    with found.gathering():
        for key in values:
            _require_tunable(key, loaded.spec.tune.metric)
        varied = loaded.with_values(values)
        found += varied.problems or check_without_data(varied.spec)
        if prepared and not found:
            from specnet.compiler.planning import compile_plan
            from specnet.compiler.prepare import prepare_or_raise

            compile_plan(prepare_or_raise(varied.spec, prepared.table))
    setting = joined(f"{key} = {value}" for key, value in values.items())
    at = ("tune", "space", next(iter(values)))
    return [
        replace(one, message=f"with {setting}: {one.message}", key=at, blames_name=True)
        for one in found
    ]


def _require_tunable(key: str, metric: str) -> None:
    parts = parse_key(key)
    is_encoding = parts[0] in ("columns", "defaults") and parts[2:3] == ["encoding"]
    if parts[0] not in ("seed", "model", "train") and not is_encoding:
        raise errors.BAD_SEARCH.error(
            f"{quoted(key)} cannot be tuned, since trials must share their rows and columns",
            "tune `seed`, or keys under `model` and `train`, or a column's `encoding`",
        )
    if metric.removeprefix("val_") == "loss" and {"loss", "loss_weight"} & set(parts):
        message = "trials with different losses cannot be compared by their loss"
        raise errors.BAD_SEARCH.error(
            message, 'set `metric` under [tune], such as "rmse" or "log_loss"'
        )
