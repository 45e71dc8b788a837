"""The metrics that a spec can name. `specnet.evaluation` computes them."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from specnet.spec.base import Positive, Section, invalid, plain_name

NumberMetric = Literal["rmse", "mae", "r2", "mse", "mape", "rmsle", "pinball"]
CategoryMetric = Literal[
    "accuracy", "log_loss", "f1", "auc", "precision", "recall", "balanced_accuracy"
]
ThresholdMetric = Literal["accuracy", "f1", "balanced_accuracy"]

SUITED: dict[str, tuple[str, ...]] = {
    "regression": ("loss", *get_args(NumberMetric)),
    "classification": ("loss", *get_args(CategoryMetric)),
}
ALWAYS_SCORED = {
    "regression": ("loss", "rmse", "mae", "r2"),
    "classification": ("loss", "accuracy", "log_loss", "f1", "auc"),
}
LOWER_IS_BETTER = {"loss", "rmse", "mae", "mse", "mape", "rmsle", "pinball", "log_loss"}

KERAS_NAMES = {
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "mean_absolute_percentage_error": "mape",
    "r2_score": "r2",
    "f1_score": "f1",
    "binary_crossentropy": "log_loss",
    "categorical_crossentropy": "log_loss",
    "sparse_categorical_crossentropy": "log_loss",
    "acc": "accuracy",
    "binary_accuracy": "accuracy",
    "categorical_accuracy": "accuracy",
    "sparse_categorical_accuracy": "accuracy",
}
_SPELLINGS = {plain_name(name): name for names in SUITED.values() for name in names} | {
    plain_name(spelling): name for spelling, name in KERAS_NAMES.items()
}


def usual_name(name: object) -> object:
    return _SPELLINGS.get(plain_name(name), name) if isinstance(name, str) else name


Metric = Annotated[Literal["loss", NumberMetric, CategoryMetric], BeforeValidator(usual_name)]


class ThresholdGoal(Section):
    """What validation rows choose a threshold for: the least total cost, or a recall."""

    false_positive: Positive | None = Field(None, description="The cost of a false alarm.")
    false_negative: Positive | None = Field(None, description="The cost of a missed positive.")
    recall: Annotated[float, Field(gt=0, le=1)] | None = Field(
        None, description="The share of positives to catch, with the fewest false alarms."
    )

    @model_validator(mode="after")
    def _has_one_goal(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given not in ({"false_positive", "false_negative"}, {"recall"}):
            raise invalid(
                "a threshold's table needs either both costs or a recall",
                "write { false_positive = 20, false_negative = 200 } or { recall = 0.7 }",
            )
        return self
