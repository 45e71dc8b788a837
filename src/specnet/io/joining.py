"""Joining files end to end, each with its constant columns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import listed
from specnet.io.cells import Batch, Cells
from specnet.parsing.levels import text_of
from specnet.parsing.names import Names, matched_positions


def with_constants(cells: Cells, constants: Mapping[str, Any], at: Key) -> Cells:
    if taken := [name for name in constants if name in cells.names]:
        raise errors.COLUMN_MISMATCH.error(
            f"{cells.label} already has {listed(taken)}", "add it by another name", (*at, "add")
        )

    def extended(batch: Batch) -> Batch:
        # As text, a float's point could pass for a thousands mark.
        cells = (x if isinstance(x, float) else text_of(x) for x in constants.values())
        added = [pa.repeat(cell, len(batch)) for cell in cells]
        return replace(batch, arrays=[*batch.arrays, *added])

    return replace(cells, names=[*cells.names, *constants], batches=map(extended, cells.batches))


def joined(parts: list[Cells]) -> Cells:
    first = parts[0]
    header = next((part.replaced_header for part in parts if part.replaced_header), ())
    orders = [_order_like(first, _renamed_like(header, part)) for part in parts]
    notices: list[str] = []
    detected: dict[str, Any] = {}

    def batches() -> Iterator[Batch]:
        for part, order in zip(parts, orders, strict=True):
            for batch in part.batches:
                yield replace(batch, arrays=[batch.arrays[at] for at in order])
            notices.extend(part.notices)
        for key, value in first.detected.items():
            if all(part.detected.get(key) == value for part in parts):
                detected[key] = value

    rows = sum(part.estimated_rows for part in parts)
    return Cells(
        f"the {len(parts)} files",
        first.names,
        batches(),
        rows,
        detected,
        notices,
        first.unnamed,
        header,
    )


def _renamed_like(header: tuple[str, ...], part: Cells) -> Cells:
    """Where a file has the same header in another order, `names` follows its columns."""
    positions = matched_positions(header, part.replaced_header)
    if None in positions:
        return part
    moved = dict(zip(positions, part.names, strict=False))
    return replace(part, names=[moved.get(at, name) for at, name in enumerate(part.names)])


def _order_like(first: Cells, part: Cells) -> list[int]:
    """Where each of the first file's columns stands in another file."""
    if part.names == first.names:
        return list(range(len(first.names)))
    names = Names(part.names)
    found = [names.find(name) for name in first.names]
    odd = [name for name, match in zip(first.names, found, strict=True) if match is None]
    odd += [name for name in part.names if name not in found or names.is_repeated(name)]
    if odd:
        raise errors.COLUMN_MISMATCH.error(
            f"{first.label} and {part.label} do not both have {listed(odd)}",
            "files to join need the same columns; `add` supplies a constant one",
            ("data",),
        )
    return [part.names.index(str(name)) for name in found]
