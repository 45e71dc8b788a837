"""The tables that the HTML and Markdown reports share, as text ready to be laid out."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from specnet.diagnostics.figures import percent
from specnet.diagnostics.wording import counted
from specnet.records.report import (
    CategoryFindings,
    Effect,
    NumberFindings,
    Report,
    Row,
    Search,
    Segment,
    Verdict,
    Words,
)
from specnet.reports.cells import amount, cell, exact, share

_MOST_CLASSES, _MOST_COLUMNS, _MOST_TRIALS = 100, 15, 200


@dataclass(frozen=True)
class ReportTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text: Collection[int] = (0,)
    """The columns that hold words. The others hold numbers, which never wrap."""
    marked: Collection[int] = ()
    """The rows to show in bold."""
    bars: Sequence[float] = ()
    """A length from 0 to 1 to draw after each row."""
    note: str = ""


def more(shown: int, count: int, noun: str) -> str:
    if count <= shown:
        return ""
    return f"And {counted(count - shown, f'more {noun}')}, which findings.json holds."


def scores(report: Report, target: str) -> ReportTable:
    rows = [[part, *map(cell, by[target].values())] for part, by in report.metrics.items()]
    return ReportTable(["rows", *report.metrics["train"][target]], rows)


def importance(report: Report, verdict: Verdict) -> ReportTable:
    ranked = [one for one in report.importance if one.target == verdict.target]
    shown = ranked[:_MOST_COLUMNS]
    largest = max((abs(one.increase) for one in shown), default=0)
    decimals = max(0, 2 - math.floor(math.log10(largest or 1)))
    return ReportTable(
        ["column", f"rise in {verdict.metric} when shuffled"],
        [[cell(one.column), f"{one.increase:z,.{decimals}f}"] for one in shown],
        bars=_lengths(one.increase for one in shown),
        note=more(_MOST_COLUMNS, len(ranked), "column"),
    )


def effect(one: Effect, most: float = 0) -> ReportTable:
    """A bar is full at `most`."""
    written = percent if one.labels else amount
    subjects = [f"chance of {cell(label)}" for label in one.labels] or ["mean prediction"]
    rows = [[cell(p.name), percent(p.share), *map(written, p.predictions)] for p in one.points]
    first = [point.predictions[0] for point in one.points]
    has_bars = len(subjects) == 1 and min(first) >= 0
    bars = _lengths(first, most) if has_bars else []
    return ReportTable([cell(one.column), "share of rows", *subjects], rows, bars=bars)


def words(one: Words) -> ReportTable:
    pairs = zip_longest(one.raising, one.lowering, fillvalue=("", ""))
    rows = [list(map(cell, (*up, *down))) for up, down in pairs]
    return ReportTable(["raises it", "weight", "lowers it", "weight"], rows, text=(0, 2))


def cutoffs(found: CategoryFindings) -> ReportTable:
    rows = [
        [
            f"{one.threshold:.4g}" + (" (in use)" if one.threshold == found.threshold else ""),
            *map(cell, (one.caught, one.missed, one.false_alarms)),
            share(one.caught, one.caught + one.missed),
            share(one.caught, one.caught + one.false_alarms),
        ]
        for one in found.cutoffs
    ]
    in_use = [at for at, one in enumerate(found.cutoffs) if one.threshold == found.threshold]
    headings = ["cut-off", "caught", "missed", "false alarms", "recall", "precision"]
    return ReportTable(headings, rows, marked=in_use)


def confused(found: CategoryFindings) -> ReportTable:
    rows = [
        list(map(cell, (one.first, one.second, one.first_as_second, one.second_as_first)))
        for one in found.confused
    ]
    return ReportTable(
        ["true class", "taken for", "rows", "the other way round"], rows, text=(0, 1)
    )


def classes(found: CategoryFindings, part: str) -> ReportTable:
    rows = [
        list(map(cell, (one.label, one.trained, one.judged, one.precision, one.recall, one.f1)))
        for one in found.classes[:_MOST_CLASSES]
    ]
    headings = ["class", "rows learned from", f"{part} rows", "precision", "recall", "f1"]
    return ReportTable(headings, rows, note=more(_MOST_CLASSES, len(found.classes), "class"))


def intervals(found: NumberFindings) -> ReportTable:
    rows = [[percent(one.level), percent(one.covered), cell(one.width)] for one in found.coverage]
    return ReportTable(["interval", "test rows covered", "typical width"], rows)


def segments(verdict: Verdict) -> list[ReportTable]:
    """One for each column, all with bars on one scale."""
    most = max((one.score or 0 for one in verdict.segments), default=0)
    last = "accuracy" if verdict.category else "bias"
    tables = []
    for column in dict.fromkeys(one.column for one in verdict.segments):
        own = [one for one in verdict.segments if one.column == column]
        tables.append(
            ReportTable(
                [cell(column), "rows", verdict.metric, "95% interval", last],
                list(map(_segment, own)),
                marked=[at for at, one in enumerate(own) if one.is_weak],
                bars=_lengths((one.score or 0 for one in own), most),
            )
        )
    return tables


def worst(verdict: Verdict) -> ReportTable:
    """Each row by its place in the file, and under headings that say what a figure is."""
    name, positive = verdict.target, verdict.category and verdict.category.positive
    confidence = ("confidence in that", percent)
    own = {
        name: ("true", exact),
        f"{name}_pred": ("predicted", exact if verdict.category else amount),
        f"{name}_error": ("error", amount),
        f"{name}_prob_{positive}": (f"chance of {cell(positive)}", percent),
        f"{name}_pred_prob": confidence,
        f"{name}_prob": confidence,  # Its name in older runs.
    }
    keys = list(verdict.worst[0])
    keys = keys[1:] if keys[1] in ("place", "source_place") else keys
    columns = [(key, *own.get(key, (cell(key), exact))) for key in keys]
    rows = [
        [cell(None) if row[key] is None else written(row[key]) for key, _, written in columns]
        for row in verdict.worst
    ]
    text = [at for at, key in enumerate(keys) if isinstance(verdict.worst[0][key], str)]
    return ReportTable([heading for _, heading, _ in columns], rows, text)


def first_rows(rows: list[Row]) -> ReportTable:
    """Turned on its side, so that it fits a page however many columns there are."""
    headings = ["column", *(f"row {number}" for number in range(1, len(rows) + 1))]
    turned = [[cell(name), *(exact(row[name]) for row in rows)] for name in rows[0]]
    return ReportTable(headings, turned, text=range(len(headings)))


def layers(report: Report) -> ReportTable:
    rows = [
        [cell(one.name), one.type, "×".join(map(str, one.shape)), cell(one.parameters), one.detail]
        for one in report.layers
    ]
    return ReportTable(["layer", "type", "shape", "parameters", "detail"], rows, text=(0, 1, 4))


def blend(report: Report) -> ReportTable:
    rows = [[one.name, cell(one.target), percent(one.share)] for one in report.blend]
    shares = [one.share for one in report.blend]
    return ReportTable(["part", "target", "share"], rows, text=(0, 1), bars=shares)


def trials(search: Search) -> ReportTable:
    """The winner first, however late it came."""
    shown = sorted(search.trials, key=lambda trial: trial.number != search.best)[:_MOST_TRIALS]
    keys = list(dict.fromkeys(key for trial in shown for key in trial.settings))
    rows = [
        [
            str(trial.number),
            "winner" if trial.number == search.best else trial.state,
            cell(trial.value),
            *(amount(trial.settings.get(key)) for key in keys),
        ]
        for trial in shown
    ]
    note = more(_MOST_TRIALS, len(search.trials), "trial")
    return ReportTable(
        ["trial", "state", search.metric, *keys], rows, (0, 1), marked=[0], note=note
    )


def settings(search: Search) -> ReportTable:
    rows = [[cell(key), percent(part)] for key, part in search.importance.items()]
    headings = ["setting", "share of the differences"]
    return ReportTable(headings, rows, bars=list(search.importance.values()))


def _segment(one: Segment) -> list[str]:
    name = cell(one.name) + (" (weak)" if one.is_weak else "")
    if one.score is None:
        return [name, cell(one.rows), cell(None), "too few rows", cell(None)]
    ends = [cell(float(f"{end:.3g}")) for end in (one.low, one.high) if end is not None]
    span = "–".join(ends) or "too few groups"
    last = cell(one.bias) if one.accuracy is None else percent(one.accuracy)
    return [name, cell(one.rows), cell(one.score), span, last]


def _lengths(values: Iterable[float], most: float = 0) -> list[float]:
    sizes = [max(value, 0) for value in values]
    return [size / (max(most, *sizes) or 1) for size in sizes]
