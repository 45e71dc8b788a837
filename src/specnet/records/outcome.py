"""What training finds out, beside the weights."""

from typing import Literal

from specnet.records import Record

Scores = dict[str, float | None]
Metrics = dict[str, dict[str, Scores]]
"""By split, then target, then metric."""

VALIDATION = "val_"
"""What starts the name of a validation score in an epoch's record."""

Epoch = dict[str, int | float | None]
StopReason = Literal["epochs", "early_stopping", "time_limit"]


class Training(Record):
    epochs: int
    best_epoch: int
    """By `monitor`, counted from 1. With several members, the median of theirs."""
    monitor: str
    kept_best: bool
    stopped_by: StopReason
    seconds: float
    refitted_on: int | None = None
    """The rows on which the stored model was trained again, after it had been scored."""


class Residuals(Record):
    """The sizes of a number target's errors on rows that the model did not train on.

    Where the network learns a spread, each error is counted in its own row's spread.
    """

    count: int
    quantiles: tuple[float, ...]
    """In the target's encoded units: every size in order or, past a thousand, evenly spaced."""
    offsets: tuple[float, ...] = ()
    """How far each of the target's `quantiles` lies from the prediction, in the same units."""


class Calibration(Record):
    """What validation rows settled after training."""

    thresholds: dict[str, float] = {}
    residuals: dict[str, Residuals] = {}


class Provenance(Record):
    """What it takes to repeat a run."""

    created: str
    seed: int
    versions: dict[str, str]
    data_hash: str
    """Of the values in use, so the same table has the same hash in every file format."""
    test_rows_hash: str
