"""The spec language as a JSON Schema, for editors."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from specnet.spec.layers import STOCK_LAYERS, Deferred
from specnet.spec.root import Spec

_FROM_ENVIRONMENT = {
    "type": "object",
    "description": "Taken from an environment variable, and never stored or shown.",
    "properties": {"env": {"type": "string", "description": "The variable's name."}},
    "required": ["env"],
    "additionalProperties": False,
}


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is either given or left out."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if value is not None}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> JsonSchemaValue:
        return {}  # A plugin's option may be of a type that JSON cannot describe.


def json_schema() -> dict[str, Any]:
    """It knows no blocks, so it takes any type of layer that is not a stock one for a block."""
    schema = Spec.model_json_schema(schema_generator=_ForToml)
    for table in ("Data", "File"):
        for field in schema["$defs"][table]["properties"].values():
            if field.get("type") == "string":
                field["anyOf"] = [{"type": field.pop("type")}, _FROM_ENVIRONMENT]
    models = (
        model["properties"]
        for model in schema["properties"]["model"]["anyOf"]
        if "properties" in model
    )
    for kinds in (model["layers"]["items"]["anyOf"] for model in models if "layers" in model):
        [deferred] = (kind for kind in kinds if kind.get("title") == Deferred.__name__)
        deferred.update(title="Shared", required=["type", "share"])
        kinds.append({"$ref": "#/$defs/Block"})
    other = {"type": "string", "not": {"enum": list(STOCK_LAYERS)}}
    block = {"type": "object", "properties": {"type": other}, "required": ["type"]}
    schema["$defs"]["Block"] = {"anyOf": [block, other]}
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "specnet spec"}


def block_table(
    name: str, description: str, options: type[BaseModel] | None
) -> tuple[JsonSchemaValue, dict[str, JsonSchemaValue]]:
    """The schema of a block's table, and the definitions that it refers to."""
    template = f"#/$defs/{name}.{{model}}"
    own = (
        options.model_json_schema(ref_template=template, schema_generator=_ForToml)
        if options
        else {}
    )
    wiring = Deferred.model_json_schema(schema_generator=_ForToml)["properties"]
    table = {
        "type": "object",
        "title": name,
        "description": description,
        "properties": wiring | {"type": {"const": name}} | own.get("properties", {}),
        "required": ["type", *own.get("required", [])],
        "additionalProperties": own.get("additionalProperties", False),
    }
    return table, {f"{name}.{key}": one for key, one in own.get("$defs", {}).items()}
