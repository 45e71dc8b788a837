"""Keras's learning-rate schedules. They count steps, which are batches, not epochs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from specnet.spec.base import ByType, Choice, Count, Natural, NonNegative, Positive, invalid


class KerasSchedule(Choice):
    """A member of `keras.optimizers.schedules`."""

    @property
    def peak(self) -> float:
        """The highest rate that the schedule is set to reach."""
        raise NotImplementedError


class _Decay(KerasSchedule):
    initial_learning_rate: NonNegative = Field(description="The rate at the first step.")

    @property
    def peak(self) -> float:
        return self.initial_learning_rate


class _RateDecay(_Decay):
    decay_steps: Count = Field(description="The steps over which `decay_rate` applies once.")
    decay_rate: Positive = Field(description="How fast the rate falls.")
    staircase: bool = Field(False, description="Fall in jumps rather than smoothly.")


class ExponentialDecay(_RateDecay):
    type: Literal["exponential_decay"] = "exponential_decay"


class InverseTimeDecay(_RateDecay):
    type: Literal["inverse_time_decay"] = "inverse_time_decay"


class PolynomialDecay(_Decay):
    type: Literal["polynomial_decay"] = "polynomial_decay"
    decay_steps: Count = Field(description="The steps until the end rate.")
    end_learning_rate: NonNegative = Field(1e-4, description="The last rate.")
    power: Positive = Field(1.0, description="1 is a straight line.")
    cycle: bool = Field(False, description="Start again after `decay_steps`.")


class CosineDecay(_Decay):
    type: Literal["cosine_decay"] = "cosine_decay"
    decay_steps: Count = Field(description="The steps of decay, after any warm-up.")
    alpha: NonNegative = Field(0.0, description="The last rate, as a share of the highest.")
    warmup_target: Positive | None = Field(None, description="The rate to warm up to.")
    warmup_steps: Natural = Field(0, description="The steps of warm-up.")

    @property
    def peak(self) -> float:
        return max(self.initial_learning_rate, self.warmup_target or 0)


class CosineDecayRestarts(_Decay):
    type: Literal["cosine_decay_restarts"] = "cosine_decay_restarts"
    first_decay_steps: Count = Field(description="The steps of the first cycle.")
    t_mul: Positive = Field(2.0, description="Multiplies each cycle's length.")
    m_mul: Positive = Field(1.0, description="Multiplies each cycle's first rate.")
    alpha: NonNegative = Field(0.0, description="The lowest rate, as a share of the first.")


class PiecewiseConstantDecay(KerasSchedule):
    type: Literal["piecewise_constant_decay"] = "piecewise_constant_decay"
    boundaries: list[Natural] = Field(min_length=1, description="The steps where the rate changes.")
    values: list[NonNegative] = Field(description="The rates, one more than the boundaries.")

    @model_validator(mode="after")
    def _has_a_rate_for_each_stretch(self) -> Self:
        if len(self.values) != len(self.boundaries) + 1:
            raise invalid(
                "`values` needs one more item than `boundaries`",
                f"give {len(self.boundaries) + 1} rates",
            )
        return self

    @property
    def peak(self) -> float:
        return max(self.values)


LearningRate = Annotated[
    Positive
    | ExponentialDecay
    | InverseTimeDecay
    | PolynomialDecay
    | CosineDecay
    | CosineDecayRestarts
    | PiecewiseConstantDecay,
    ByType(),
]
