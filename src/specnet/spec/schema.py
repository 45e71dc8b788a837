"""The spec language as a JSON Schema, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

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


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_ForToml)
    for table in ("Data", "File"):
        for field in schema["$defs"][table]["properties"].values():
            if field.get("type") == "string":
                field["anyOf"] = [{"type": field.pop("type")}, _FROM_ENVIRONMENT]
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "specnet spec"}
