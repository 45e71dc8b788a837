"""Following widths through a wired network: checking each layer's, and expanding each block."""

from collections.abc import Mapping
from dataclasses import replace

from specnet.compiler.network import blocks
from specnet.compiler.network.wired import Wired
from specnet.compiler.network.wiring import wire
from specnet.diagnostics import Problems, SpecnetError, errors
from specnet.diagnostics.wording import joined, quoted
from specnet.spec.layers import Concatenate, Shape

UNKNOWN_SHAPE = (-(10**15),)
"""An input's shape when there is no data. It stays negative through any concatenation."""


def stock_layers(wired: list[Wired], inputs: Mapping[str, Shape]) -> list[Wired]:
    """The layers with blocks expanded, less any block whose input's shape is unknown."""
    shapes, problems, layers = dict(inputs), Problems(), []
    by_name = {one.name: one for one in wired}
    for one in wired:
        shapes[one.name], width = UNKNOWN_SHAPE, shapes[one.sources[0]][-1]
        with problems.gathering():
            if one.shares:
                _check_shared_width(one, width, shapes[by_name[one.shares].sources[0]][-1])
            if one.block and width < 0:
                continue
            for part in _expanded(one, width) if one.block else [one]:
                fed = [shapes[source] for source in part.sources]
                shapes[part.name] = part.layer.shape(fed)
                _check_merged_widths(part, fed)
                layers.append(part)
    problems.raise_any()
    return layers


def _expanded(one: Wired, width: int) -> list[Wired]:
    """The last layer takes the block's name, and the others such names as `block.gate`."""
    assert one.block
    found = replace(one.block, key=one.key)
    model = blocks.expansion(found, width)
    try:
        parts = stock_layers(wire(model, blocks.INPUT), {blocks.INPUT: (width,)})
    except SpecnetError as error:
        raise blocks.faulty_expansion(found, error.diagnostics[0]) from None

    def outer(inner: str, block: str = one.name) -> str:
        if inner == blocks.INPUT:
            return one.sources[0]
        return block if inner == parts[-1].name else f"{block}.{inner}"

    def owner(part: Wired) -> str | None:
        if part.shares or (one.shares and part.layer.has_weights):
            return outer(part.shares or part.name, one.shares or one.name)
        return None

    return [
        Wired(outer(p.name), p.layer, tuple(map(outer, p.sources)), one.key, shares=owner(p))
        for p in parts
    ]


def _check_shared_width(one: Wired, width: int, owners_width: int) -> None:
    if width != owners_width and min(width, owners_width) > 0:
        raise errors.BAD_SHARE.error(
            f"the weights of {quoted(one.shares)} take an input of width {owners_width}, "
            f"but {quoted(one.sources[0])} has {width}",
            "feed both from layers of one width, or remove `share`",
            (*one.key, "share"),
        )


def _check_merged_widths(one: Wired, fed: list[Shape]) -> None:
    known = {name: shape[-1] for name, shape in zip(one.sources, fed, strict=True) if shape[-1] > 0}
    if len(set(known.values())) > 1 and not isinstance(one.layer, Concatenate):
        sizes = joined(f"{quoted(name)} has {width}" for name, width in known.items())
        raise errors.SHAPE_MISMATCH.error(
            f"{one.layer.type} needs layers of one width, but {sizes}",
            'give them the same units, or use type = "concatenate"',
            (*one.key, "from"),
        )
