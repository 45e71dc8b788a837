"""Fitting each target: its labels or scaling, and the metrics that score it."""

from specnet.columns.level_codes import label_code
from specnet.columns.table import Column
from specnet.compiler.monitors import score_name
from specnet.compiler.prepare.columns import gap_markers
from specnet.compiler.prepare.entries import Entry
from specnet.compiler.prepare.prepared import Prepared, require_variety
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted, suggestion
from specnet.encoding.numbers import SCALERS
from specnet.evaluation.calibration import FEWEST_RESIDUALS
from specnet.parsing.levels import in_order
from specnet.records.plan import Target
from specnet.spec import limits
from specnet.spec.losses import KerasLoss
from specnet.spec.metrics import ALWAYS_SCORED, SUITED, ThresholdGoal
from specnet.spec.model import Auto

_ALWAYS_FOLLOWED = {"regression": ("rmse", "mae"), "classification": ("accuracy",)}


def fit_target(
    prepared: Prepared, column: Column, loss: KerasLoss | None, wanted: list[str]
) -> Target:
    """`wanted` holds the metrics that the spec names or monitors."""
    entry, parts = prepared.entries[column.name], prepared.parts
    require_variety(column, parts.train, entry, " in the training rows")
    learning = prepared.target_learning[column.name]
    asked = [metric for metric in wanted if metric in SUITED[learning]]
    is_quantile = entry.settings.quantiles or (loss and loss.type == "quantile")
    scored = [*ALWAYS_SCORED[learning], *asked, *(["pinball"] if is_quantile else [])]
    goal = entry.settings.threshold
    scored += ["precision", "recall"] if isinstance(goal, ThresholdGoal) else []
    count = len(prepared.named("target"))
    followed = {
        score_name(column.name, metric, count): metric
        for metric in (*_ALWAYS_FOLLOWED[learning], *asked)
    }
    followed.pop("loss", None)  # With one target, training's own loss takes that name.
    target = Target(
        name=column.name,
        type=column.type.name,
        encoding="labels",
        unit=column.unit,
        missing_values=gap_markers(prepared.spec, entry),
        threshold=goal.model_dump() if isinstance(goal, ThresholdGoal) else goal,
        metrics=tuple(dict.fromkeys(scored)),
        followed=followed,
    )
    if column.type.has_levels:
        return target.model_copy(update=_labels(prepared, column, entry))
    written = entry.settings.encoding
    usual = "none" if loss and loss.needs_own_units else "standard"
    encoding = written.type if written and written.type in SCALERS else usual
    steps = SCALERS[encoding](prepared.training_values(column))
    if any(one.kind == "affine" and not one.args[1] for one in steps):
        message = f"the target {quoted(column.name)} varies too little to scale"
        raise errors.NOTHING_TO_LEARN.error(message, "give it in smaller units", entry.key())
    update = {"encoding": encoding, "steps": steps, "aims_at": getattr(loss, "at", 0.5)}
    return target.model_copy(update=update | _bounds_and_quantiles(prepared, column, entry))


def _bounds_and_quantiles(prepared: Prepared, column: Column, entry: Entry) -> dict[str, object]:
    settings, low = entry.settings, entry.settings.min
    if low is None and isinstance(prepared.spec.model, Auto) and (settings.max or 1) > 0:
        low = 0.0 if prepared.training_values(column).min() >= 0 else None
    if low is not None and settings.max is not None and low >= settings.max:
        raise errors.BAD_VALUE.error("`min` must be below `max`", "swap them", entry.key("max"))
    if settings.quantiles and len(prepared.parts.validation) < FEWEST_RESIDUALS:
        raise errors.BAD_SPLIT.error(
            f"quantiles are set on validation rows, and need {FEWEST_RESIDUALS} or more",
            "use more rows, or raise `validation` under [split]",
            entry.key("quantiles"),
        )
    # Rounded as their columns' names are, so that no two share one.
    quantiles = sorted({float(f"{quantile:g}") for quantile in settings.quantiles})
    return {"min": low, "max": settings.max, "quantiles": tuple(quantiles)}


def weighted(target: Target, weights: tuple[float, ...], entry: Entry) -> Target:
    """The target with its classes' weights, and the threshold that they ask for."""
    # A class of no weight is never predicted, so there is nothing to correct.
    weights = tuple(weight or max(weights) for weight in weights)
    update: dict[str, object] = {"class_weights": weights}
    if target.is_binary and not entry.settings.says("threshold"):
        update["threshold"] = weights[1 - target.positive] / sum(weights)
    return target.model_copy(update=update)


def _labels(prepared: Prepared, column: Column, entry: Entry) -> dict[str, object]:
    counts = column.level_counts(prepared.labelled)
    labels = tuple(in_order(x for x, count in zip(column.levels, counts, strict=True) if count))
    name, settings = quoted(column.name), entry.settings
    if len(labels) > limits.CLASSES:
        raise errors.TOO_LARGE.error(
            f"{name} has {len(labels):,} classes, and the limit is {limits.CLASSES:,}",
            'if it holds numbers, give it type = "number"; otherwise merge rare classes',
            entry.key(),
        )
    for setting in ("positive", "threshold"):
        if settings.says(setting) and len(labels) != 2:
            message = (
                f"`{setting}` is for two classes, but {name} has {counted(len(labels), 'class')}"
            )
            raise errors.UNSUITED_SETTING.error(message, f"remove `{setting}`", entry.key(setting))
    if not isinstance(settings.threshold, float) and not prepared.parts.validation.size:
        raise errors.BAD_SPLIT.error(
            "a threshold is chosen on validation rows, and there are none",
            "set `validation` under [split], or give the threshold as a number",
            entry.key("threshold"),
        )
    positive = 1 if settings.positive is None else label_code(labels, settings.positive)
    if positive is None:
        message = f"{name} has no label {quoted(settings.positive)}"
        raise errors.BAD_VALUE.error(
            message, suggestion(settings.positive, labels), entry.key("positive")
        )
    if isinstance(settings.threshold, ThresholdGoal):
        held = column.level_counts(prepared.parts.validation)
        if absent := [label for label in labels if not held[column.levels.index(label)]]:
            raise errors.BAD_SPLIT.error(
                f"a threshold is chosen on validation rows, and none has {quoted(absent[0])}",
                "raise `validation` under [split], or give the threshold as a number",
                entry.key("threshold"),
            )
    return {"levels": labels, "positive": positive}
