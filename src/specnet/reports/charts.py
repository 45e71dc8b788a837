"""The geometry of the report's figures. The templates turn it into SVG.

Drawing them with matplotlib would take longer than training a small network, and would set text
in its own fonts, which lack most scripts.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from specnet.diagnostics.figures import amount, percent
from specnet.diagnostics.wording import joined
from specnet.records.outcome import VALIDATION, Epoch
from specnet.records.report import Curve, Effect, Histogram, NumberFindings, Pairs, Search
from specnet.reports.axes import Axis

WIDTH, HEIGHT = 360, 250
LEFT, RIGHT, TOP, BOTTOM = 60, 346, 10, 208
_LINE_POINTS = 400
_ROW_POINTS = 80
_FEWEST_CURVE_POINTS = 4
_SPREAD_HEIGHT = 36
_SAME_CURVE = 0.002

Values = Sequence[float | None]


@dataclass(frozen=True)
class Mark:
    kind: str
    """`line`, `dots`, `bars`, `spread` or `guide`, as the style sheet knows them."""
    path: str
    colour: int = 0
    label: str = ""


@dataclass
class Chart:
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    note: str = ""

    @classmethod
    def over(
        cls, xs: Iterable[float | None], ys: Iterable[float | None], *, may_be_log: bool = False
    ) -> Chart:
        return cls(Axis.over(xs, LEFT, RIGHT), Axis.over(ys, BOTTOM, TOP, may_be_log=may_be_log))

    def add(self, kind: str, xs: Values, ys: Values, colour: int = 0, label: str = "") -> Chart:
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

    def upright(self, x: float, label: str = "") -> Chart:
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


def followed_scores(history: list[Epoch]) -> dict[str, str]:
    """The scores to draw, and their titles. Those that differ only in scale share a chart."""
    drawn: dict[str, list[str]] = {}
    for name in history[0]:
        is_validation = name.startswith(VALIDATION) and VALIDATION + name not in history[0]
        if name not in ("epoch", "learning_rate") and not is_validation:
            same = (other for other in drawn if _same_shape(history, name, other))
            drawn.setdefault(next(same, name), []).append(name)
    return {
        name: f"{name} (the same curve as {joined(alike[1:])})" if alike[1:] else name
        for name, alike in drawn.items()
    }


def _same_shape(history: list[Epoch], *names: str) -> bool:
    """By validation scores if there are any, since training scores come from a sample."""
    prefix = VALIDATION if VALIDATION + names[0] in history[0] else ""
    one, other = (np.array([r.get(prefix + name) for r in history], float) for name in names)
    # So few points can be in proportion by chance.
    scale = one[0] / other[0] if len(history) > 2 and other[0] else 1
    return bool(np.allclose(one, other * scale, rtol=_SAME_CURVE, atol=0))


def is_curve(effect: Effect) -> bool:
    """Categories, and a few numbers, read better as a table."""
    return sum(point.at is not None for point in effect.points) >= _FEWEST_CURVE_POINTS


def effect_range(effects: list[Effect]) -> tuple[float, float]:
    """One scale for all of a target's effects, so that a slight one looks slight."""
    values = [x for effect in effects for point in effect.points for x in point.predictions]
    return min(values, default=0), max(values, default=0)


def effect_curves(effect: Effect, ends: tuple[float, float]) -> Chart:
    """The curves stand clear of a histogram of the column, which runs along the foot."""
    points = [(point.at, point) for point in effect.points if point.at is not None]
    xs = [at for at, _ in points]
    x, y = Axis.over(xs, LEFT, RIGHT), Axis.over(ends, BOTTOM - _SPREAD_HEIGHT, TOP)
    if not effect.is_amount:
        wanted = np.interp([0.2, 0.8], [0, 1], [xs[0], xs[-1]])
        nearest = (points[np.abs(np.array(xs) - at).argmin()] for at in wanted)
        x = replace(x, named=[(at, point.name) for at, point in nearest])
    chart = Chart(x, replace(y, is_share=bool(effect.labels)))
    for colour, label in enumerate(effect.labels if effect.labels[1:] else [""]):
        ys = [point.predictions[colour] for _, point in points]
        chart.add("line", xs, ys, colour, label).add("dots", xs, ys, colour)
    if spread := effect.spread:
        outline = bars(spread.counts, x(spread.low), x(spread.high), BOTTOM, y.start + 2)
        chart.marks.append(Mark("spread", outline, label="where the rows are"))
    if (last := effect.points[-1]).at is None:
        values = joined(map(percent if effect.labels else amount, last.predictions))
        chart.note = f"With a missing value, as in {percent(last.share)} of rows: {values}."
    return chart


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
