"""`[train]` and its callbacks."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from specnet.diagnostics.wording import quoted
from specnet.spec import limits
from specnet.spec.base import (
    ByType,
    Choice,
    Count,
    Natural,
    NonNegative,
    Positive,
    Section,
    invalid,
)
from specnet.spec.losses import Loss
from specnet.spec.metrics import Metric
from specnet.spec.optimizers import Adam, Optimizer


class Monitor(Choice):
    """A member of `keras.callbacks` that watches one score."""

    monitor: str = Field(
        "val_loss", description="Such as `val_mae`, or with several targets `val_<target>_mae`."
    )
    mode: Literal["auto", "min", "max"] = Field("auto", description="Which way is better.")


class EarlyStopping(Monitor):
    """Stops when the score stops improving."""

    type: Literal["early_stopping"] = "early_stopping"
    min_delta: NonNegative = Field(0.0, description="The least change that counts.")
    patience: Natural = Field(0, description="Epochs to wait for an improvement.")
    baseline: float | None = Field(None, description="A score that the model has to beat.")
    start_from_epoch: Natural = Field(0, description="Epochs before watching begins.")
    restore_best_weights: bool = Field(True, description="End with the best epoch's weights.")


class ReduceLROnPlateau(Monitor):
    """Lowers the learning rate when the score stops improving."""

    type: Literal["reduce_lr_on_plateau"] = "reduce_lr_on_plateau"
    factor: float = Field(0.1, gt=0, lt=1, description="Multiplies the rate.")
    patience: Natural = Field(10, description="Epochs to wait for an improvement.")
    min_delta: NonNegative = Field(1e-4, description="The least change that counts.")
    cooldown: Natural = Field(0, description="Epochs to rest after a cut.")
    min_lr: NonNegative = Field(0.0, description="The lowest rate.")


class TimeLimit(Choice):
    """Stops after the epoch in which the time runs out."""

    type: Literal["time_limit"] = "time_limit"
    seconds: Positive = Field(description="How long training may take.")


class TensorBoard(Choice):
    """Logs each epoch's scores for TensorBoard. Needs the `tensorboard` extra."""

    type: Literal["tensorboard"] = "tensorboard"
    log_dir: str | None = Field(None, description="Where to log; else `tensorboard` in the run.")


Callback = Annotated[EarlyStopping | ReduceLROnPlateau | TimeLimit | TensorBoard, ByType()]


def _bytes_in(size: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([kmgt])(i?)b", size.lower())):
        return 0
    unit: int = (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1)
    return round(float(found[1]) * unit)


def _checked_size(size: str) -> str:
    if not _bytes_in(size):
        raise invalid(
            f"{quoted(size)} is not an amount of memory", 'write it like "2GB" or "500MB"'
        )
    return size


class Train(Section):
    """How to train. Under `auto`, whatever is left out is chosen to suit the table."""

    loss: Loss | None = Field(None, description="What to minimise; else what suits the target.")
    metrics: list[Metric] = Field([], description="Scores to follow, beside the usual ones.")
    optimizer: Optimizer = Field(default_factory=Adam, description="Adam when left out.")
    epochs: int = Field(100, ge=1, le=limits.EPOCHS, description="Passes over the training rows.")
    batch_size: Count = Field(32, description="Rows in each step.")
    class_weight: Literal["balanced"] | dict[str, NonNegative] | None = Field(
        None, description='"balanced", or a weight for each label.'
    )
    callbacks: list[Callback] = Field([], description="What happens between epochs.")
    device: Literal["cpu", "gpu"] = Field("cpu", description="Where the networks train.")
    memory: Annotated[str, AfterValidator(_checked_size)] | None = Field(
        None,
        description='What the table may take, such as "2GB"; else what is free. A larger table '
        "streams from disk.",
    )

    @property
    def memory_bytes(self) -> int | None:
        return None if self.memory is None else _bytes_in(self.memory)
