"""Laying out the network's graph, top to bottom."""

from dataclasses import dataclass

from specnet.records.report import Layer

BOX_WIDTH, BOX_HEIGHT = 150, 38
_COLUMN, _ROW = 166, 56
_MOST_LAYERS, _MOST_ACROSS = 60, 8


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    boxes: list[tuple[Layer, float, float]]
    """Each layer, with the middle of its box's top edge."""
    edges: str


def lay_out(layers: list[Layer]) -> Diagram | None:
    """None for a graph that is too large to read as a picture."""
    depth: dict[str, int] = {}
    for layer in layers:
        depth[layer.name] = max((depth[source] + 1 for source in layer.sources), default=0)
    # Each layer sits just above the first one that it feeds, which keeps edges short.
    for layer in reversed(layers):
        fed = [depth[other.name] for other in layers if layer.name in other.sources]
        depth[layer.name] = min(fed) - 1 if fed else depth[layer.name]
    rows = [
        [layer for layer in layers if depth[layer.name] == at]
        for at in range(max(depth.values()) + 1)
    ]
    across = max(map(len, rows))
    if len(layers) > _MOST_LAYERS or across > _MOST_ACROSS:
        return None
    width, places = across * _COLUMN + _COLUMN // 2, dict[str, tuple[float, float]]()
    for at, row in enumerate(rows):
        row.sort(
            key=lambda layer: (
                sum(places[s][0] for s in layer.sources) / len(layer.sources)
                if layer.sources
                else width
            )
        )
        for position, layer in enumerate(row):
            places[layer.name] = (
                width / 2 + (position - (len(row) - 1) / 2) * _COLUMN,
                at * _ROW + 1,
            )
    edges = "".join(
        _edge(places[source], places[layer.name]) for layer in layers for source in layer.sources
    )
    boxes = [(layer, *places[layer.name]) for layer in layers]
    return Diagram(width, (len(rows) - 1) * _ROW + BOX_HEIGHT + 2, boxes, edges)


def _edge(source: tuple[float, float], target: tuple[float, float]) -> str:
    (x1, y1), (x2, y2) = source, target
    y1 += BOX_HEIGHT
    swing = 0.85 * _COLUMN if y2 - y1 > _ROW and x1 == x2 else 0  # Round the boxes in between.
    return f"M{x1:g} {y1:g}C{x1 + swing:g} {y1 + 12:g} {x2 + swing:g} {y2 - 12:g} {x2:g} {y2:g}"
