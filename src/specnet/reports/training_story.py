"""What the learning curves show, in words."""

import math

from specnet.diagnostics.wording import counted, figure
from specnet.records.plan import TEMPERED_LOSS
from specnet.records.report import Report

_CLEAR_CHANGE, _CLEAR_DISTANCE = 0.05, 0.2
_MONITORS = {
    "loss": "training loss",
    "val_loss": "validation loss",
    TEMPERED_LOSS: "validation loss after calibration",
}


def training_story(report: Report) -> list[str]:
    """Why training stopped, which weights were kept, and whether it overfitted."""
    training = report.training
    epochs = counted(training.epochs, "epoch")
    monitor = _MONITORS.get(training.monitor, training.monitor)
    stopped = {
        "epochs": f"Training ran for all of its {epochs}.",
        "early_stopping": f"Training stopped after {epochs}, when {monitor} no longer improved.",
        "time_limit": f"Training stopped after {epochs}, at its time limit.",
    }[training.stopped_by]
    kept = "its weights were kept" if training.kept_best else "the last epoch's weights were kept"
    best = f"The best epoch by {monitor} was {training.best_epoch}, and {kept}."
    if report.members > 1:
        own = f"Each kept its own best epoch by {monitor}; the median was {training.best_epoch}."
        mean = f"The curves are the mean of {report.members} networks."
        best = f"{mean} {own if training.kept_best else best}"
    return [stopped, best, _overfitting(report)]


def _overfitting(report: Report) -> str:
    """It speaks of the curves' last points, which a reader can check."""
    points = [
        (validation, record["epoch"], loss)
        for record in report.history
        if (validation := record.get("val_loss")) is not None
        and (loss := record["loss"]) is not None
    ]
    if not points:
        return "Without validation rows, overfitting cannot be seen."
    (lowest, epoch, loss_then), (last, _, last_loss) = min(points), points[-1]
    rise, fall = _change(lowest, last), -_change(loss_then, last_loss)
    rose = f"validation loss rose from {figure(lowest)} to {figure(last)}"
    if fall > 0 and rise > 0 and max(rise, fall) > _CLEAR_CHANGE:
        advice = (
            "The epochs after the best were discarded."
            if report.training.kept_best
            else "Add early stopping, or train for fewer epochs."
        )
        return (
            f"Overfitting: after epoch {epoch}, {rose}, while training loss fell from "
            f"{figure(loss_then)} to {figure(last_loss)}. {advice}"
        )
    if rise > _CLEAR_CHANGE:
        return (
            f"Unstable: after epoch {epoch}, {rose}, and training loss did not fall. Try a lower "
            "learning rate."
        )
    ended = f"within {math.ceil(100 * rise)}% of its lowest" if rise else "at its lowest"
    if _change(last_loss, last) > _CLEAR_DISTANCE:
        return (
            f"The curves are apart: validation loss ended {ended}, but at {figure(last)} against "
            f"a training loss of {figure(last_loss)}. The model fits its own rows better than "
            "new ones."
        )
    return f"No sign of overfitting: validation loss ended {ended}."


def _change(before: float, after: float) -> float:
    return (after - before) / (abs(before) or 1)
