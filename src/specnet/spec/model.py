"""`[model]`: a network that specnet chooses, or one that is written out."""

from typing import Annotated, Literal

from pydantic import Field, GetJsonSchemaHandler, model_validator
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from specnet.spec import limits
from specnet.spec.base import ByType, Choice, NonNegative, OneOrMore, Section
from specnet.spec.columns import Encoding
from specnet.spec.layers import Layer, Name, Units
from specnet.spec.losses import Loss
from specnet.spec.metrics import Metric

Preset = Literal["fast", "balanced", "best"]
ColumnNames = Annotated[list[str], Field(min_length=1), OneOrMore]


class Auto(Choice):
    """Several networks whose encodings, layers and schedule suit the table."""

    type: Literal["auto"] = "auto"
    preset: Preset = Field("balanced", description="How much time to spend for accuracy.")
    blend: bool = Field(True, description="Whether a linear model and boosted trees join in.")
    members: int | None = Field(None, ge=1, le=limits.MEMBERS, description="How many networks.")
    units: Units | None = Field(None, description="The width of each hidden layer.")
    depth: int | None = Field(None, ge=1, le=16, description="How many hidden layers.")


class Written(Choice):
    layers: list[Layer] = Field(
        min_length=1, max_length=limits.LAYERS, description="In order, the output layer included."
    )


class Sequential(Written):
    """A stack of layers, each fed by the one before."""

    type: Literal["sequential"] = "sequential"


class InputSpec(Section):
    """Columns that enter the network together. A bare list is short for `{ columns = … }`."""

    columns: ColumnNames = Field(description="The features' names or patterns.")
    encoding: Encoding | None = Field(None, description="In place of the columns' own.")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        return {"columns": value} if isinstance(value, list) else value

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, build: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        table = build.resolve_ref_schema(build(schema))
        table.update(type=["object", "array"], items={"type": "string"})
        return table


class OutputSpec(Section):
    """A layer that predicts targets."""

    targets: ColumnNames = Field(description="The targets, in the order of the layer's units.")
    loss: Loss | None = Field(None, description="In place of `train.loss`.")
    loss_weight: NonNegative = Field(1.0, description="This output's share of the total loss.")
    metrics: list[Metric] = Field([], description="Scores to follow for these targets.")


class Functional(Written):
    """A graph of layers, with any number of inputs and outputs."""

    type: Literal["functional"] = "functional"
    inputs: dict[Name, InputSpec] = Field(
        {}, description="Named inputs. `features` holds every feature that none of them claims."
    )
    outputs: dict[str, OutputSpec] = Field(
        {}, description="Layers by name. Without any, the last layer predicts all targets."
    )


Model = Annotated[Auto | Sequential | Functional, ByType(default="auto")]
