"""Keras's optimisers."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from specnet.spec.base import ByType, Choice, Fraction, NonNegative, Positive, invalid
from specnet.spec.schedules import KerasSchedule, LearningRate

Rate = Annotated[LearningRate, Field(description="A number, or a schedule.")]
Epsilon = Annotated[Positive, Field(description="Keeps a divisor above zero.")]
Beta1 = Annotated[float, Field(gt=0, lt=1, description="Decay of the gradients' running mean.")]
Beta2 = Annotated[Fraction, Field(description="Decay of the second running mean.")]
Momentum = Annotated[Fraction, Field(description="How much of the last step carries over.")]
Rho = Annotated[Fraction, Field(description="Decay of the squared gradients' running mean.")]
Accumulator = Annotated[NonNegative, Field(description="Where the sums of squares start.")]
WeightDecay = Annotated[NonNegative, Field(description="Shrinks the weights at each step.")]


class KerasOptimizer(Choice):
    """A member of `keras.optimizers`."""

    highest_sane_rate: ClassVar[float] = 0.1

    learning_rate: Rate = 0.001
    weight_decay: WeightDecay | None = None
    clipnorm: Positive | None = Field(None, description="Caps each gradient's norm.")
    clipvalue: Positive | None = Field(None, description="Caps each gradient's values.")
    global_clipnorm: Positive | None = Field(None, description="Caps all gradients' joint norm.")
    use_ema: bool = Field(False, description="Validate and keep a moving average of the weights.")
    ema_momentum: Fraction = Field(0.99, description="Of that moving average.")

    @model_validator(mode="after")
    def _clips_one_way(self) -> Self:
        if sum(map(bool, (self.clipnorm, self.clipvalue, self.global_clipnorm))) > 1:
            raise invalid(
                "gradients can be clipped in one way only",
                "keep one of clipnorm, clipvalue and global_clipnorm",
            )
        return self

    @property
    def peak_rate(self) -> float:
        rate = self.learning_rate
        return rate.peak if isinstance(rate, KerasSchedule) else rate


class SGD(KerasOptimizer):
    highest_sane_rate = 1.0
    type: Literal["sgd"] = "sgd"
    learning_rate: Rate = 0.01
    momentum: Momentum = 0.0
    nesterov: bool = Field(False, description="Use Nesterov's momentum.")


class RMSprop(KerasOptimizer):
    type: Literal["rmsprop"] = "rmsprop"
    rho: Rho = 0.9
    momentum: Momentum = 0.0
    epsilon: Epsilon = 1e-7
    centered: bool = Field(False, description="Divide by the gradients' variance.")


class _TwoMoments(KerasOptimizer):
    beta_1: Beta1 = 0.9
    beta_2: Beta2 = 0.999
    epsilon: Epsilon = 1e-7


class _Adam(_TwoMoments):
    amsgrad: bool = Field(False, description="Use the AMSGrad variant.")


class Adam(_Adam):
    type: Literal["adam"] = "adam"


class AdamW(_Adam):
    type: Literal["adamw"] = "adamw"
    weight_decay: WeightDecay = 0.004


class Adamax(_TwoMoments):
    type: Literal["adamax"] = "adamax"


class Nadam(_TwoMoments):
    type: Literal["nadam"] = "nadam"


class Lamb(_TwoMoments):
    type: Literal["lamb"] = "lamb"


class Lion(KerasOptimizer):
    highest_sane_rate = 0.03
    type: Literal["lion"] = "lion"
    beta_1: Beta1 = 0.9
    beta_2: Beta2 = 0.99


class Adagrad(KerasOptimizer):
    highest_sane_rate = 1.0
    type: Literal["adagrad"] = "adagrad"
    initial_accumulator_value: Accumulator = 0.1
    epsilon: Epsilon = 1e-7


class Adadelta(KerasOptimizer):
    highest_sane_rate = 10.0
    type: Literal["adadelta"] = "adadelta"
    rho: Rho = 0.95
    epsilon: Epsilon = 1e-7


class Adafactor(KerasOptimizer):
    highest_sane_rate = 1.0
    type: Literal["adafactor"] = "adafactor"


class Ftrl(KerasOptimizer):
    highest_sane_rate = 1.0
    type: Literal["ftrl"] = "ftrl"
    learning_rate_power: float = Field(-0.5, le=0, description="How the rate falls in training.")
    initial_accumulator_value: Accumulator = 0.1
    l1_regularization_strength: NonNegative = Field(0.0, description="The L1 penalty.")
    l2_regularization_strength: NonNegative = Field(0.0, description="The L2 penalty.")


AnyOptimizer = (
    SGD
    | RMSprop
    | Adam
    | AdamW
    | Adamax
    | Nadam
    | Lamb
    | Lion
    | Adagrad
    | Adadelta
    | Adafactor
    | Ftrl
)
Optimizer = Annotated[AnyOptimizer, ByType(default="adam")]
