"""The figures that no report has, since they span several models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from specnet.displays.elements import Plot
from specnet.reports.charts import Chart

_COLOURS = 6
_MOST_TICKS = 10


def fold_plot(target: str, metric: str, scores: Sequence[float | None], mean: float) -> Plot:
    folds = range(1, len(scores) + 1)
    chart = Chart.over([0, len(scores) + 1], [0.0, *scores])
    ticks = [(at, str(at)) for at in folds[:: (len(folds) - 1) // _MOST_TICKS + 1]]
    chart = replace(chart, x=replace(chart.x, named=ticks))
    chart.add("guide", [chart.x.low, chart.x.high], [mean, mean], label="mean")
    return Plot(chart.add("dots", folds, scores), f"{target}, fold by fold", "fold", metric)


def difference_plot(
    target: str, metric: str, intervals: Mapping[str, tuple[float | None, float, float | None]]
) -> Plot:
    """`intervals` has each later run's difference from the first, between its two ends."""
    shown = list(intervals.items())[:_COLOURS]
    chart = Chart.over([0, len(shown) + 1], [0.0, *(x for _, ends in shown for x in ends)])
    chart = replace(chart, x=replace(chart.x, named=[(chart.x.low, "")]))
    chart.add("guide", [chart.x.low, chart.x.high], [0, 0], label="the first run")
    for at, (run, (low, difference, high)) in enumerate(shown):
        chart.add("line", [at + 1] * 2, [low, high], at)
        chart.add("dots", [at + 1], [difference], at, run)
    title = f"{target}: differences, with 95% intervals"
    return Plot(chart, title, "below the dashed line is better", f"change in {metric}")
