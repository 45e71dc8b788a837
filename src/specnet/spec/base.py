"""What every part of a spec shares: strictness, and choosing a model by its `type`."""

import inspect
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1, lt=2**31)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]
Cell = str | bool | int | float

OneOrMore = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value,
    json_schema_input_type=str | list[str],
)


@dataclass(frozen=True)
class Unexpected:
    """Takes the place of an unknown key's value, so that its error knows the right keys."""

    known: tuple[str, ...]


def keys_of(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in model.model_fields.items())


class Section(BaseModel):
    """A table of the spec."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, table: object) -> object:
        if not isinstance(table, dict) or cls.model_config["extra"] == "allow":
            return table
        known = keys_of(cls)
        return {key: value if key in known else Unexpected(known) for key, value in table.items()}

    def says(self, key: str) -> bool:
        """Whether the key was written, rather than left to its default."""
        return key in self.model_fields_set

    def model_dump(self, *, exclude_unset: bool = True, **options: Any) -> dict[str, Any]:
        """Only what was written, since a default that is written out can mean something else."""
        return super().model_dump(exclude_unset=exclude_unset, **options)

    def model_dump_json(self, *, exclude_unset: bool = True, **options: Any) -> str:
        return super().model_dump_json(exclude_unset=exclude_unset, **options)


class Choice(Section):
    """A thing with options. Its `type` lists its names, the usual one first.

    A choice that stands for a Keras object has that object's class name and arguments.
    """

    type: str = Field(description="Which kind this is.")

    def model_post_init(self, context: Any) -> None:
        self.model_fields_set.add("type")  # Choosing the class is a way of writing it.

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["type"].annotation)

    @classmethod
    def needs_options(cls) -> bool:
        return any(field.is_required() for field in cls.model_fields.values())

    @classmethod
    def claims(cls, table: dict[str, Any]) -> bool:
        """Whether this kind takes the table, whichever kind its `type` names."""
        return False

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "type"}


def plain_name(name: str) -> str:
    """Keras users write `RMSprop` and `EarlyStopping` as readily as the snake-case names."""
    return name.replace("_", "").lower()


@dataclass(frozen=True)
class ByType:
    """Marks a union of choices, given as `{ type = "adam", … }` or simply as `"adam"`.

    Pydantic never sees the union, so it builds only the choices that a spec uses, and its errors
    name the spec's own keys.
    """

    default: str | None = None

    def __get_pydantic_core_schema__(self, union: Any, build: GetCoreSchemaHandler) -> CoreSchema:
        kinds: list[Any] = [kind for kind in get_args(union) if inspect.isclass(kind)]
        choices = {plain_name(name): kind for kind in kinds for name in kind.names()}
        others = [member for member in get_args(union) if member not in kinds]

        def choose(value: object, validate_other: ValidatorFunctionWrapHandler) -> object:
            table = {"type": value} if isinstance(value, str) else value
            if not isinstance(table, dict):
                return value if isinstance(value, tuple(kinds)) else validate_other(value)
            if claimant := next((kind for kind in kinds if kind.claims(table)), None):
                return claimant.model_validate(table)
            name = table.get("type", self.default)
            if not isinstance(name, str) or plain_name(name) not in choices:
                known = [name for kind in kinds for name in kind.names()]
                error = PydanticCustomError("unknown_choice", "", {"known": known})
                raise ValidationError.from_exception_data(
                    "choice",
                    [{"type": error if name else "missing", "loc": ("type",), "input": name}],
                )
            kind = choices[plain_name(name)]
            return kind.model_validate({**table, "type": kind.names()[0]})

        return core_schema.no_info_wrap_validator_function(
            choose,
            build.generate_schema(others[0] if others else dict),
            serialization=core_schema.simple_ser_schema("any"),
            metadata={"kinds": kinds, "has_others": bool(others)},
        )

    def __get_pydantic_json_schema__(
        self, schema: Any, build: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        kinds: list[type[Choice]] = schema["metadata"]["kinds"]
        options = [build(TypeAdapter(kind).core_schema) for kind in kinds]
        bare = [name for kind in kinds if not kind.needs_options() for name in kind.names()]
        options += [{"enum": bare}] if bare else []
        options += [build(schema)] if schema["metadata"]["has_others"] else []
        return {"anyOf": options}


def invalid(message: str, help: str) -> PydanticCustomError:
    """An error for a model's own validator to raise."""
    return PydanticCustomError("invalid", "{message}", {"message": message, "help": help})
