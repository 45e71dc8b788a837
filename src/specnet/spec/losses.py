"""Keras's losses, each with the kind of target that it measures."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from specnet.spec.base import ByType, Choice, Fraction, NonNegative, Positive

Task = Literal["regression", "binary", "multiclass"]
"""What an output's units mean: a number each, a two-class target each, or a class each."""


class KerasLoss(Choice):
    """A member of `keras.losses`."""

    task: ClassVar[Task] = "regression"
    needs_own_units: ClassVar[bool] = False
    """Whether the loss means nothing on a standardised target."""
    needs_non_negative: ClassVar[bool] = False

    def suits(self, task: Task) -> bool:
        return task == self.task


class MeanSquaredError(KerasLoss):
    type: Literal["mean_squared_error", "mse"] = "mean_squared_error"


class MeanAbsoluteError(KerasLoss):
    type: Literal["mean_absolute_error", "mae"] = "mean_absolute_error"


class Huber(KerasLoss):
    type: Literal["huber"] = "huber"
    delta: Positive = Field(1.0, description="Where the loss turns from squared to linear.")


class LogCosh(KerasLoss):
    type: Literal["log_cosh"] = "log_cosh"


class MeanAbsolutePercentageError(KerasLoss):
    needs_own_units = True
    type: Literal["mean_absolute_percentage_error", "mape"] = "mean_absolute_percentage_error"


class MeanSquaredLogarithmicError(KerasLoss):
    needs_own_units = needs_non_negative = True
    type: Literal["mean_squared_logarithmic_error", "msle"] = "mean_squared_logarithmic_error"


class Poisson(KerasLoss):
    needs_own_units = needs_non_negative = True
    type: Literal["poisson"] = "poisson"


class Pinball(KerasLoss):
    """The pinball loss, with which the network predicts a quantile. Keras has no such class."""

    type: Literal["quantile"] = "quantile"
    at: float = Field(0.5, gt=0, lt=1, description="The quantile, such as 0.9.")


class FormulaLoss(KerasLoss):
    """A row's loss over `true` and `pred`, for a number in its own units or for two classes."""

    needs_own_units = True
    type: Literal["formula"] = "formula"
    formula: str = Field(description='Such as "abs(true - pred) / (true + 1)".')

    def suits(self, task: Task) -> bool:
        return task != "multiclass"


class Crossentropy(KerasLoss):
    task: ClassVar[Task] = "multiclass"
    from_logits: bool = Field(False, description="Whether the output layer has no activation.")
    label_smoothing: Fraction = Field(0.0, description="Moves labels towards even odds.")


class _Focal(Crossentropy):
    alpha: Fraction = Field(0.25, description="Weighs the positive class.")
    gamma: NonNegative = Field(2.0, description="How much less an easy row counts.")


class BinaryCrossentropy(Crossentropy):
    task: ClassVar[Task] = "binary"
    type: Literal["binary_crossentropy", "bce"] = "binary_crossentropy"


class BinaryFocalCrossentropy(_Focal):
    task: ClassVar[Task] = "binary"
    type: Literal["binary_focal_crossentropy"] = "binary_focal_crossentropy"
    apply_class_balancing: bool = Field(False, description="Whether `alpha` applies.")


class CategoricalCrossentropy(Crossentropy):
    """specnet encodes the labels, so the sparse form is the same loss."""

    type: Literal["categorical_crossentropy", "sparse_categorical_crossentropy"] = (
        "categorical_crossentropy"
    )


class CategoricalFocalCrossentropy(_Focal):
    type: Literal["categorical_focal_crossentropy"] = "categorical_focal_crossentropy"


class KLDivergence(KerasLoss):
    task: ClassVar[Task] = "multiclass"
    type: Literal["kl_divergence", "kld"] = "kl_divergence"


Loss = Annotated[
    MeanSquaredError
    | MeanAbsoluteError
    | Huber
    | LogCosh
    | MeanAbsolutePercentageError
    | MeanSquaredLogarithmicError
    | Poisson
    | Pinball
    | FormulaLoss
    | BinaryCrossentropy
    | BinaryFocalCrossentropy
    | CategoricalCrossentropy
    | CategoricalFocalCrossentropy
    | KLDivergence,
    ByType(),
]


def takes_logits(loss: KerasLoss) -> bool:
    return isinstance(loss, Crossentropy) and loss.from_logits
