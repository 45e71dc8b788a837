"""The whole spec, with its smaller tables: `[report]`, `[lint]` and `[tune]`."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from specnet.spec import limits
from specnet.spec.base import Natural, Section, invalid
from specnet.spec.columns import ColumnSpec, Defaults
from specnet.spec.data import Data, Split
from specnet.spec.model import Auto, Model
from specnet.spec.train import Train


class Format(BaseModel):
    """A report format, with any options of its own."""

    model_config = ConfigDict(extra="allow", frozen=True, strict=True, defer_build=True)
    type: str = Field(description="The format's name, from `specnet plugins`.")


_BareName = BeforeValidator(
    lambda value: {"type": value} if isinstance(value, str) else value,
    json_schema_input_type=str | Format,
)


class Reports(Section):
    """Which reports to write."""

    formats: list[Annotated[Format, _BareName]] = Field(
        default_factory=lambda: [Format(type="html")], description='["html"] when left out.'
    )
    rows: bool = Field(False, description="Show raw rows, ids, text and folders in reports.")


class Lint(Section):
    """Which warnings to silence."""

    ignore: list[str] = Field([], description="Warnings, by code or name.")


class Dimension(Section):
    """The values to try for one key: a range, or `choices`."""

    low: int | float | None = Field(None, description="The lowest value.")
    high: int | float | None = Field(None, description="The highest; whole if both bounds are.")
    log: bool = Field(False, description="Search the range on a log scale.")
    choices: list[Any] | None = Field(None, min_length=1, description="The values to try.")

    @model_validator(mode="after")
    def _is_a_range_or_choices(self) -> Self:
        if self.choices is not None and self.model_fields_set == {"choices"}:
            return self
        if self.choices is not None or self.low is None or self.high is None:
            raise invalid("give `low` and `high`, or `choices`", "write { low = 1, high = 9 }")
        if self.low >= self.high:
            raise invalid("`low` must be below `high`", "swap them, or use `choices`")
        if self.log and self.low <= 0:
            raise invalid("a log scale starts above zero", "raise `low`, or remove `log`")
        return self


class Tune(Section):
    """What `specnet tune` searches."""

    trials: int = Field(20, ge=1, le=limits.TRIALS, description="How many settings to try.")
    metric: str = Field(
        "loss", description="The validation score to improve; with several targets `<target>_mae`."
    )
    prune: bool = Field(True, description="Stop trials that trail the others.")
    space: dict[str, Dimension] = Field(
        {}, description="Keyed as `--set` is. Without any, a space that suits the model."
    )


class Spec(Section):
    """A table, what to predict from it, and how."""

    name: str = Field(
        "model",
        pattern=r'^[^/\\:*?"<>|\x00-\x1f]*[^/\\:*?"<>|\x00-\x1f. ]$',
        max_length=100,
        description="Names the folder under `runs/`; else the file's stem.",
    )
    seed: Natural = Field(0, description="Seeds the weights and the order of rows.")
    extends: str | None = Field(None, description="Another spec to start from.")
    data: Data = Field(default_factory=Data, description="Where the table comes from.")
    columns: dict[str, ColumnSpec] = Field({}, description="Settings for columns, by name.")
    defaults: Defaults = Field(default_factory=Defaults, description="For all other columns.")
    split: Split = Field(default_factory=Split, description="Training, validation and test rows.")
    model: Model = Field(default_factory=Auto, description="The network; `auto` when left out.")
    train: Train = Field(default_factory=Train, description="How to train.")
    report: Reports = Field(default_factory=Reports, description="Which reports to write.")
    lint: Lint = Field(default_factory=Lint, description="Which warnings to silence.")
    tune: Tune = Field(default_factory=Tune, description="What `specnet tune` searches.")
