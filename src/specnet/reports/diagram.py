"""Laying out the network's graph, top to bottom."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from specnet.records.report import Layer

BOX_WIDTH, BOX_HEIGHT = 150, 38
_SPACE, _ROW = 16, 62
_MOST_LAYERS, _MOST_ACROSS = 60, 8

Stop = tuple[str, int]
"""A layer's name and a row: its box or, further down, a lane that carries its output past."""


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    boxes: list[tuple[Layer, float, int]]
    """Each layer, with the middle of its box's top edge."""
    edges: str


def lay_out(layers: list[Layer]) -> Diagram | None:
    """None for a graph that is too large to read as a picture.

    An edge gets a lane of its own in each row that it passes, so it never runs behind a box.
    """
    depth = _depths(layers)
    feeders: dict[Stop, list[Stop]] = {}
    for layer in layers:
        row = depth[layer.name]
        feeders[layer.name, row] = [(source, row - 1) for source in layer.sources]
        for source in layer.sources:
            feeders |= {(source, at): [(source, at - 1)] for at in range(depth[source] + 1, row)}
    boxes = set(depth.items())
    rows: dict[int, list[Stop]] = defaultdict(list)
    for stop in feeders:
        rows[stop[1]].append(stop)
    widths = {stop: _SPACE + BOX_WIDTH * (stop in boxes) for stop in feeders}
    width = max(sum(widths[stop] for stop in row) for row in rows.values())
    if len(layers) > _MOST_LAYERS or width > (_MOST_ACROSS + 0.5) * (BOX_WIDTH + _SPACE):
        return None
    x: dict[Stop, float] = {}
    for _, stops in sorted(rows.items()):
        left = (width - sum(widths[stop] for stop in stops)) / 2
        for stop in sorted(stops, key=lambda one: fmean([x[s] for s in feeders[one]] or [width])):
            x[stop], left = left + widths[stop] / 2, left + widths[stop]
    edges = "".join(
        _edge(x[source], x[stop], _top(stop[1]), is_lane=stop not in boxes)
        for stop, sources in feeders.items()
        for source in sources
    )
    placed = [(one, x[one.name, depth[one.name]], _top(depth[one.name])) for one in layers]
    return Diagram(width, _top(max(rows)) + BOX_HEIGHT + 1, placed, edges)


def _depths(layers: list[Layer]) -> dict[str, int]:
    depth: dict[str, int] = {}
    for layer in layers:
        depth[layer.name] = max((depth[source] + 1 for source in layer.sources), default=0)
    # Each layer sits just above the first one that it feeds, which keeps edges short.
    for layer in reversed(layers):
        fed = [depth[other.name] for other in layers if layer.name in other.sources]
        depth[layer.name] = min(fed) - 1 if fed else depth[layer.name]
    return depth


def _top(row: int) -> int:
    return row * _ROW + 1


def _edge(start: float, end: float, top: int, *, is_lane: bool) -> str:
    """From the foot of the row above to `top` and, for a lane, on through its row."""
    foot = top - _ROW + BOX_HEIGHT
    middle = (foot + top) / 2
    curve = f"M{start:g} {foot}C{start:g} {middle:g} {end:g} {middle:g} {end:g} {top}"
    return f"{curve}v{BOX_HEIGHT}" if is_lane else curve
