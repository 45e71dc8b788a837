"""`[columns]` and `[defaults]`: each column's role, type, encoding and gap rule."""

import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from pydantic import Field, create_model

from specnet.spec.base import ByType, Cell, Choice, Count, NonNegative, OneOrMore, Positive, Section
from specnet.spec.column_types import COLUMN_TYPES, TypeName, types_with
from specnet.spec.metrics import ThresholdGoal, ThresholdMetric

Role = Literal["feature", "target", "id", "weight", "ignore"]


class ColumnChoice(Choice):
    """An encoding or a gap rule, which suits some types of column."""

    def suits(self, type_name: str) -> bool:
        return type_name in types_with(self.type)


class Standard(ColumnChoice):
    """Subtracts the mean and divides by the standard deviation."""

    type: Literal["standard"] = "standard"


class MinMax(ColumnChoice):
    """Maps the training range onto 0 to 1."""

    type: Literal["minmax"] = "minmax"


class Robust(ColumnChoice):
    """Subtracts the median and divides by the interquartile range."""

    type: Literal["robust"] = "robust"


class Quantile(ColumnChoice):
    """Replaces a value by its rank among the training values, from 0 to 1."""

    type: Literal["quantile"] = "quantile"


class Log(ColumnChoice):
    """Takes a signed log1p, then standardises it."""

    type: Literal["log"] = "log"


class Cyclic(ColumnChoice):
    """A sine and a cosine, so that the end of a cycle lies beside its start."""

    type: Literal["cyclic"] = "cyclic"
    period: Positive = Field(description="The length of one cycle, such as 12 for months.")


class Unchanged(ColumnChoice):
    """Leaves the number as it is."""

    type: Literal["none"] = "none"


class LevelEncoding(ColumnChoice):
    min_count: Count = Field(1, description="Levels with fewer training rows fold together.")
    max_levels: Count | None = Field(None, description="Only this many levels stay apart.")


class OneHot(LevelEncoding):
    """A flag for each level."""

    type: Literal["one_hot"] = "one_hot"
    max_levels: Count | None = Field(1000, description="Only this many levels stay apart.")
    drop_first: bool = Field(False, description="Leave out the first level's flag.")


class Ordinal(LevelEncoding):
    """The level's position, counted from 0."""

    type: Literal["ordinal"] = "ordinal"
    order: list[Cell] | None = Field(None, description="The levels, lowest first; else sorted.")


class Embedded(LevelEncoding):
    """A learned vector for each level."""

    type: Literal["embedding"] = "embedding"
    size: Count | None = Field(None, description="The vector's length; else it suits the levels.")


class TargetMeans(ColumnChoice):
    """The target's mean for each level, fitted out of fold. It suits many levels."""

    type: Literal["target"] = "target"
    smoothing: NonNegative | None = Field(
        None,
        description="Rows at the overall mean that each level starts with; else estimated.",
    )
    others: Annotated[list[str], OneOrMore] = Field(
        [], alias="with", description="Other category features, for a mean of each combination."
    )


class NGrams(ColumnChoice):
    """A short vector from a text's words, pairs of words and runs of letters."""

    type: Literal["ngrams"] = "ngrams"
    topics: int = Field(
        24, ge=0, le=256, description="How many values sum up what a text is about."
    )
    min_count: int = Field(
        5, ge=3, description="A term must be in this many different texts, so that it names no one."
    )
    max_terms: int = Field(30_000, ge=1, le=200_000, description="Only the commonest are kept.")


class Calendar(ColumnChoice):
    """Elapsed time, and whichever of the yearly, weekly and daily cycles vary in the data."""

    type: Literal["calendar"] = "calendar"


Encoding = Annotated[
    Standard
    | MinMax
    | Robust
    | Quantile
    | Log
    | Cyclic
    | Unchanged
    | OneHot
    | Ordinal
    | Embedded
    | TargetMeans
    | NGrams
    | Calendar,
    ByType(),
]


class Median(ColumnChoice):
    """Fills gaps with the training median."""

    type: Literal["median"] = "median"


class Mean(ColumnChoice):
    """Fills gaps with the training mean."""

    type: Literal["mean"] = "mean"


class ConstantFill(ColumnChoice):
    """Fills gaps with one value."""

    type: Literal["constant"] = "constant"
    value: float | datetime.datetime | datetime.date = Field(description="What a gap becomes.")


class OwnLevel(ColumnChoice):
    """Makes a gap a level of its own."""

    type: Literal["level"] = "level"


class Mode(ColumnChoice):
    """Fills gaps with the commonest training level."""

    type: Literal["mode"] = "mode"


class Drop(ColumnChoice):
    """Leaves rows with a gap out of training. Prediction fills the gap."""

    type: Literal["drop"] = "drop"


class Refuse(ColumnChoice):
    """Refuses a table with a gap, in training and in prediction."""

    type: Literal["error"] = "error"


GapRule = Annotated[Median | Mean | ConstantFill | OwnLevel | Mode | Drop | Refuse, ByType()]
Bound = float | datetime.datetime | datetime.date


class Keep(Section):
    """Which rows to use. Not applied when predicting."""

    min: Bound | None = Field(None, description="The lowest value to keep.")
    max: Bound | None = Field(None, description="The highest value to keep.")
    values: list[Cell | datetime.date] | None = Field(None, description="The values to keep.")


class Treatment(Section):
    """How a feature reaches the network."""

    encoding: Encoding | None = Field(None, description="How values become network inputs.")
    missing: GapRule | None = Field(None, description="What to do with a gap.")


class ColumnSpec(Treatment):
    """One column, or with `match` several."""

    role: Role | None = Field(None, description='What the column is for; usually "feature".')
    type: TypeName | None = Field(None, description="Inferred when left out.")
    formula: str | None = Field(
        None, description='Makes a new column from others in the row, such as "price / area".'
    )
    missing_values: list[Cell] = Field([], description="Values that mark a gap.")
    keep: Keep | None = Field(None, description="Which rows to use.")
    format: str | None = Field(
        None,
        description='How dates are written: such as "%d/%m/%Y", or "epoch_seconds", '
        '"epoch_milliseconds", "epoch_microseconds" or "spreadsheet".',
    )
    unit: str | None = Field(
        None,
        description='What the numbers may be written with, such as "kg". Inferred when left out.',
    )
    positive: Cell | None = Field(
        None, description="A two-class target's positive label; else the last in sorted order."
    )
    threshold: Annotated[float, Field(gt=0, lt=1)] | ThresholdMetric | ThresholdGoal = Field(
        0.5,
        description="The probability from which the positive label is predicted. Validation rows "
        "can choose it, for a metric to maximise, the two errors' costs or a recall.",
    )
    min: float | None = Field(
        None,
        description="The lowest prediction for a number target. Under `auto` it is 0 unless a "
        "training value is negative.",
    )
    max: float | None = Field(None, description="The highest prediction for a number target.")
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = Field(
        [], max_length=99, description="Quantiles to predict too, such as [0.1, 0.5, 0.9]."
    )
    match: Annotated[list[str], OneOrMore] | None = Field(
        None, description="Names or patterns (`*`, `?`) of the columns that this entry covers."
    )


class _Defaults(Section):
    role: Literal["feature", "ignore"] = Field(
        "feature", description='With "ignore", listing a column opts it in.'
    )
    type: TypeName | None = Field(None, description="The type of every feature that gives none.")

    def of(self, type_name: str) -> Treatment:
        treatment: Treatment = getattr(self, type_name)
        return treatment


if TYPE_CHECKING:
    Defaults = _Defaults
else:
    Defaults = create_model(
        "Defaults",
        __base__=_Defaults,
        __doc__="Settings for columns that say nothing.",
        **{
            name: (Treatment, Field(default_factory=Treatment, description=f"For {name} features."))
            for name in COLUMN_TYPES
        },
    )


@cache
def choice_named(name: str) -> ColumnChoice:
    """The encoding or gap rule of that name, with its default options."""
    kinds = (kind for union in (Encoding, GapRule) for kind in get_args(get_args(union)[0]))
    choice: ColumnChoice = next(kind for kind in kinds if name in kind.names())()
    return choice
