"""What callbacks and searches watch: from a name such as `val_price_mae` to a target's metric."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from specnet.diagnostics import Diagnostic, Key, Rule, errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.records.outcome import VALIDATION
from specnet.spec.metrics import KERAS_NAMES, LOWER_IS_BETTER, SUITED
from specnet.spec.model import Auto
from specnet.spec.root import Spec
from specnet.spec.schedules import KerasSchedule
from specnet.spec.train import Monitor, ReduceLROnPlateau

_METRIC_NAMES = (*SUITED["regression"], *SUITED["classification"], *KERAS_NAMES)


@dataclass(frozen=True)
class Score:
    """A score that training can compute at each epoch."""

    name: str
    """As in the history, but without `val_`."""
    metric: str
    target: str | None
    """None for the total loss."""

    @property
    def mode(self) -> str:
        return "min" if self.metric in LOWER_IS_BETTER else "max"


def score_name(target: str, metric: str, target_count: int) -> str:
    return metric if target_count == 1 else f"{target}_{metric}"


def find_score(name: str, types: Mapping[str, str], rule: Rule, at: Key) -> Score:
    """`types` says how each target is learned. `name` may start with `val_`."""
    scores = {
        spelling: Score(score_name(target, metric, len(types)), metric, target)
        for target, kind in types.items()
        for written, metric in [*zip(SUITED[kind], SUITED[kind], strict=True), *KERAS_NAMES.items()]
        for spelling in (score_name(target, written, len(types)), f"{target}_{written}")
        if metric in SUITED[kind]
    }
    total = Score("loss", "loss", None)
    scores = {key: total if score.name == "loss" else score for key, score in scores.items()}
    scores["loss"] = total
    for spelling in (name.removeprefix(VALIDATION), name, name.removeprefix(VALIDATION).lower()):
        if spelling in scores:
            return scores[spelling]
    prefix = VALIDATION if name.startswith(VALIDATION) else ""
    known = dict.fromkeys(prefix + score.name for score in scores.values())
    raise rule.error(
        f"training produces no score called {quoted(name)}", suggestion(name, known), at
    )


def callback_conflicts(spec: Spec) -> Iterator[Diagnostic]:
    """The callbacks' faults that show without the data."""
    is_chosen = isinstance(spec.model, Auto) and not spec.train.says("optimizer")
    has_schedule = is_chosen or isinstance(spec.train.optimizer.learning_rate, KerasSchedule)
    for at, callback in enumerate(spec.train.callbacks):
        key = ("train", "callbacks", at)
        if isinstance(callback, ReduceLROnPlateau) and has_schedule:
            yield errors.BAD_CALLBACK(
                "reduce_lr_on_plateau cannot change a learning rate that follows a schedule",
                "remove the callback, or give an `optimizer` whose `learning_rate` is a number",
                key,
            )
        if isinstance(callback, Monitor) and not names_a_metric(callback.monitor):
            yield errors.BAD_CALLBACK(
                f"training produces no score called {quoted(callback.monitor)}",
                suggestion(callback.monitor, (VALIDATION + name for name in _METRIC_NAMES)),
                (*key, "monitor"),
            )


def names_a_metric(monitor: str) -> bool:
    return monitor.lower().endswith(_METRIC_NAMES)
