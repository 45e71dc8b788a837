"""The geometry of the report's figures. The templates turn it into SVG.

Drawing them with matplotlib would take longer than training a small network, and would set text
in its own fonts, which lack most scripts.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from specnet.records.outcome import Epoch
from specnet.records.report import Curve, Histogram, NumberFindings, Pairs, Search

WIDTH, HEIGHT = 360, 250
LEFT, RIGHT, TOP, BOTTOM = 54, 346, 10, 208
_LINE_POINTS = 400
_ROW_POINTS = 80

Values = Sequence[float | None]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float
    is_log: bool = False
    is_whole: bool = False

    @classmethod
    def over(
        cls, values: Iterable[float | None], start: float, end: float, *, may_be_log: bool = False
    ) -> "Axis":
        known = [value for value in values if value is not None] or [0]
        low, high = min(known), max(known)
        if may_be_log and low > 0 and high / low > 30:
            return cls(low / 1.15, high * 1.15, start, end, is_log=True)
        margin = (high - low) * 0.04 or abs(high) * 0.1 or 1
        return cls(
            low - margin, high + margin, start, end, is_whole=all(isinstance(x, int) for x in known)
        )

    def __call__(self, value: float) -> float:
        low, high, at = map(math.log if self.is_log else float, (self.low, self.high, value))
        return round(self.start + (at - low) / (high - low or 1) * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        if self.is_log:
            first, last = math.ceil(math.log10(self.low)), math.floor(math.log10(self.high))
            values = [10.0**power for power in range(first, last + 1, (last - first) // 5 + 1)]
            return [(self(value), _tick_label(value, value)) for value in values]
        rough = max((self.high - self.low) / 6, 1 if self.is_whole else 1e-300)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)[:7]
        return [(self(count * step), _tick_label(count * step, step)) for count in counts]


def _tick_label(value: float, step: float) -> str:
    for size, suffix in ((1e15, None), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if suffix and step >= size / 10 and 10 * size <= abs(value) * 10 < 1e16:
            return f"{value / size:.6g}{suffix}"
    return f"{value:.6g}"


@dataclass(frozen=True)
class Mark:
    kind: str
    """`line`, `dots`, `bars` or `guide`, as the style sheet knows them."""
    path: str
    colour: int = 0
    label: str = ""


@dataclass
class Chart:
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)

    @classmethod
    def over(
        cls, xs: Iterable[float | None], ys: Iterable[float | None], *, may_be_log: bool = False
    ) -> "Chart":
        return cls(Axis.over(xs, LEFT, RIGHT), Axis.over(ys, BOTTOM, TOP, may_be_log=may_be_log))

    def add(self, kind: str, xs: Values, ys: Values, colour: int = 0, label: str = "") -> "Chart":
        points = [
            f"{self.x(x):g} {self.y(y):g}"
            for x, y in zip(xs, ys, strict=True)
            if x is not None and y is not None
        ]
        path = (
            "".join(f"M{point}h0" for point in points)
            if kind == "dots"
            else "M" + "L".join(points) + "h0"
        )
        self.marks += [Mark(kind, path, colour, label)] if points else []
        return self

    def upright(self, x: float, label: str = "") -> "Chart":
        return self.add("guide", [x, x], [self.y.low, self.y.high], label=label)


def learning_curves(history: list[Epoch], name: str, best_epoch: int) -> Chart:
    stride = len(history) // _LINE_POINTS + 1
    kept = [
        r
        for at, r in enumerate(history)
        if at % stride == 0 or at + 1 in (best_epoch, len(history))
    ]
    epochs = [record["epoch"] for record in kept]
    lines = {
        label: [r.get(prefix + name) for r in kept]
        for label, prefix in (("training", ""), ("validation", "val_"))
    }
    chart = Chart.over(
        epochs, [value for line in lines.values() for value in line], may_be_log=True
    )
    for colour, (label, line) in enumerate(lines.items()):
        chart.add("line", epochs, line, colour, label)
    return chart.upright(best_epoch, "best epoch")


def followed_scores(history: list[Epoch]) -> list[str]:
    names = [name for name in history[0] if name not in ("epoch", "learning_rate")]
    return [name for name in names if not name.startswith("val_") or f"val_{name}" in names]


def predicted_against_true(findings: NumberFindings) -> Chart:
    both = findings.true + findings.predicted
    ends = [min(both), max(both)]
    return (
        Chart.over(both, both)
        .add("guide", ends, ends)
        .add("dots", findings.true, findings.predicted)
    )


def row_by_row(findings: NumberFindings) -> Chart:
    true, predicted = findings.true[:_ROW_POINTS], findings.predicted[:_ROW_POINTS]
    rows = list(range(1, len(true) + 1))
    return (
        Chart.over(rows, true + predicted)
        .add("line", rows, true, 0, "true")
        .add("line", rows, predicted, 1, "predicted")
    )


def error_histogram(errors: Histogram) -> Chart:
    chart = Chart.over([errors.low, errors.high, 0], [0, *errors.counts])
    chart.marks.append(
        Mark(
            "bars",
            bars(
                errors.counts,
                chart.x(errors.low),
                chart.x(errors.high),
                chart.y(0),
                chart.y(max(errors.counts)),
            ),
        )
    )
    return chart.upright(0)


def unit_curves(curves: list[Curve], *, diagonal: bool, dotted: bool = False) -> Chart:
    chart = Chart.over([0.0, 1.0], [0.0, 1.0])
    if diagonal:
        chart.add("guide", [0, 1], [0, 1])
    for colour, curve in enumerate(curves):
        chart.add("line", curve.x, curve.y, colour, curve.label)
        if dotted:
            chart.add("dots", curve.x, curve.y, colour)
    return chart


def trial_scores(search: Search) -> Chart:
    chart = Chart.over(
        [t.number for t in search.trials], [t.value for t in search.trials], may_be_log=True
    )
    for colour, state in enumerate(("complete", "pruned")):
        trials = [trial for trial in search.trials if trial.state == state]
        chart.add("dots", [t.number for t in trials], [t.value for t in trials], colour, state)
    return chart.upright(search.best, "winner")


def pair(pairs: Pairs, across: str, up: str) -> Chart:
    """One cell of the pair plot, in a square of 100."""
    xs, ys = pairs.columns[across], pairs.columns[up]
    chart = Chart(Axis.over(xs, 0, 100), Axis.over(ys, 100, 0))
    classes = pairs.classes or [0] * len(xs)
    for colour in sorted(set(classes)):
        chart.add(
            "dots",
            [x if at == colour else None for x, at in zip(xs, classes, strict=True)],
            ys,
            colour,
        )
    return chart


def bars(
    counts: Sequence[float],
    left: float = 0,
    right: float = 100,
    floor: float = 24,
    top: float = 0,
    most: float = 0,
) -> str:
    """The outline of touching bars. One that is not empty is always tall enough to see."""
    width, tallest = max(right - left, 4) / len(counts), most or max(counts) or 1
    heights = (max(1.0, count / tallest * (floor - top)) if count else 0 for count in counts)
    return (
        f"M{left:g} {floor:g}"
        + "".join(f"V{floor - height:.4g}h{width:.4g}" for height in heights)
        + f"V{floor:g}z"
    )
