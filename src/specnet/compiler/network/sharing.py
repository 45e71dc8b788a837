"""A layer's `share`: which layer owns the weights, and whether the two agree."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from specnet.compiler.network.blocks import find_block
from specnet.compiler.network.wired import Wired
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.spec.base import plain_name
from specnet.spec.checking import explain
from specnet.spec.layers import Deferred


def as_sharer(one: Wired, earlier: Mapping[str, Wired], names: list[str]) -> Wired:
    """`one` with its owner's layer or block. `names` are all that the spec gives its layers."""
    assert isinstance(one.layer, Deferred)
    owner = _owner(one, earlier, names)
    if owner.is_unresolved:
        return one
    if plain_name(one.layer.type) != plain_name(owner.layer.type):
        raise errors.BAD_SHARE.error(
            f"a layer of type {quoted(one.layer.type)} cannot share {quoted(owner.name)}, "
            f"whose type is {quoted(owner.layer.type)}",
            f"use type = {quoted(owner.layer.type)}, or remove `share`",
            (*one.key, "type"),
        )
    if not owner.block and not owner.layer.has_weights:
        message = f"{quoted(owner.name)} has no weights to share"
        raise errors.BAD_SHARE.error(message, "remove `share`", (*one.key, "share"))
    written = one.layer.options
    Problems(
        errors.BAD_SHARE(
            f"`{option}` differs from that of {quoted(owner.name)}, whose weights this layer uses",
            f"leave `{option}` out here, or make the two alike",
            (*one.key, option),
        )
        for option, value in written.items()
        if _differs(one, owner, {option: value})
    ).raise_any()
    return replace(one, layer=owner.layer, block=owner.block, shares=owner.name)


def _owner(one: Wired, earlier: Mapping[str, Wired], names: list[str]) -> Wired:
    name, at = one.layer.share or "", (*one.key, "share")
    if name in earlier:
        return earlier[earlier[name].shares or name]
    if name in names:
        message = f"`share` names an earlier layer, and {quoted(name)} does not come before this"
        raise errors.BAD_SHARE.error(message, "put `share` on the later of the two", at)
    raise errors.BAD_SHARE.error(f"no layer is named {quoted(name)}", suggestion(name, earlier), at)


def _differs(one: Wired, owner: Wired, option: dict[str, Any]) -> bool:
    """Whether writing this option in the owner would change what the owner means."""
    table = owner.layer.model_dump() | option
    if owner.block:
        block = find_block(Deferred.model_validate(table), one.key)
        return bool(block.options != owner.block.options)
    try:
        return type(owner.layer).model_validate(table).arguments() != owner.layer.arguments()
    except ValidationError as error:
        Problems(explain(error, table, one.key, [])).raise_any()
        raise
