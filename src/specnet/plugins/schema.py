"""The spec's JSON Schema, with the blocks that are installed."""

from typing import Any

from specnet.hooks import Block
from specnet.hooks.finding import offered
from specnet.spec.schema import block_table, json_schema


def installed_schema() -> dict[str, Any]:
    schema, tables = json_schema(), []
    for block in offered(Block):
        table, definitions = block_table(block.name, block.description, block.options)
        schema["$defs"] |= definitions
        tables += [table, {"const": block.name}] if table["required"] == ["type"] else [table]
    schema["$defs"]["Block"] = {"anyOf": tables}
    return schema
