"""Blocks: from a name and options in a spec to the stock layers that a plugin gives for them."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import ValidationError

from specnet.diagnostics import Diagnostic, Key, Problems, SpecnetError
from specnet.diagnostics.wording import quoted
from specnet.hooks import Block
from specnet.hooks.finding import Found, find, offered
from specnet.hooks.loading import built_in, described, installed
from specnet.spec.checking import explain, unknown_layer
from specnet.spec.layers import STOCK_LAYERS, Deferred
from specnet.spec.model import Functional

INPUT = "input"
"""What a block's layers call the layer that feeds the block."""


def find_block(
    layer: Deferred, at: Key, warn: Callable[[Diagnostic], None] = lambda _: None
) -> Found[Block]:
    if layer.type not in built_in(Block).names(Block):
        known = [block.name for block in offered(Block)]
        if layer.type not in known:
            unknown = unknown_layer(layer.type, [*STOCK_LAYERS, *known], at)
            broken = [plugin.warning.message for plugin in installed() if plugin.warning]
            Problems([replace(unknown, message="; ".join([unknown.message, *broken]))]).raise_any()
    return find(Block, layer.type, layer.options, at, at, warn)


def expansion(found: Found[Block], width: int) -> Functional:
    """The block's layers, as a model of their own that `INPUT` feeds."""
    try:
        tables = found.addition.expand(found.options, width)
    except (Exception, SystemExit) as error:
        raise found.failure(f"failed: {described(error)}") from None
    if not isinstance(tables, list):
        raise found.failure(f"returned a {type(tables).__name__}, not a list of layers")
    try:
        model = Functional.model_validate({"layers": tables})
    except ValidationError as error:
        first = explain(error, {"layers": tables}, (), [])[0]
        raise faulty_expansion(found, first) from None
    for layer in model.layers:
        if isinstance(layer, Deferred) and not layer.share:
            raise found.failure(f"gives a {quoted(layer.type)}, which is not a stock layer")
    return model


def faulty_expansion(found: Found[Block], fault: Diagnostic) -> SpecnetError:
    return found.failure(f"gives layers that are at fault: {fault.message}")
