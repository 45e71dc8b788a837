"""What is compared for each of a run's features and predictions, and one pass over new rows."""

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np

from specnet.columns.protocol import ColumnType
from specnet.columns.registry import type_named
from specnet.diagnostics import errors
from specnet.diagnostics.figures import amount
from specnet.diagnostics.wording import counted, figure, listed, quoted
from specnet.encoding.numbers import DAY
from specnet.io.cells import Cells
from specnet.observer import Observer
from specnet.parsing.names import Names
from specnet.predict.distributions import predicted
from specnet.predict.drift.clocks import Clocks
from specnet.predict.drift.counters import BinCounter, GapCounter, LevelCounter, RangeCounter
from specnet.predict.drift.groups import GroupSizes
from specnet.predict.drift.verdict import Watched, judged
from specnet.predict.scoring import Scorer
from specnet.records.arrays import Floats
from specnet.records.distributions import Distribution, Distributions
from specnet.records.drift import ColumnDrift, Drift
from specnet.records.plan import Feature, Plan, Target

_ROUGH_EFFECT = 0.3
"""For predictions whose reference came from a slightly different model."""

_FEW_ROWS = 100
_MONTH = 30 * DAY


def watch(
    scorer: Scorer,
    known: Distributions,
    cells: Cells,
    shown_levels: Mapping[str, Collection[str]],
    observer: Observer,
) -> Drift:
    plan, rows, sizes = scorer.plan, 0, GroupSizes()
    clocks = Clocks(plan, known.time_column)
    features = [
        _feature(one, plan, known, clocks, shown_levels.get(one.name, ())) for one in plan.features
    ]
    predictions = [_prediction(target, known, clocks) for target in plan.targets]
    dated = [_prediction(target, known, clocks) for target in plan.targets] if clocks else []
    group = Names(cells.names).find(known.group_column) if known.group_column else None
    for batch, values in scorer.values(cells):
        for column in features:
            _count(column, values)
        _count_predictions(predictions, scorer, clocks.stopped(values))
        if dated:
            _count_predictions(dated, scorer, values)
        if group:
            sizes.add(batch.arrays[cells.names.index(group)])
        rows += len(batch)
        observer.progress("Comparing", rows, max(rows, cells.estimated_rows), f"{rows:,} rows")
    if not rows:
        raise errors.NOTHING_TO_LEARN.error(f"{cells.label} has no rows", "give rows to compare")
    size = sizes.size or known.group_size
    found = judged([*features, *predictions], size)
    by_date = [
        f"the dates alone move {quoted(one.name)}, which is not counted as drift: {one.change}"
        for one, stopped in zip(judged(dated, size), found[len(features) :], strict=False)
        if one.moved and not stopped.moved
    ]
    columns, answered = found[: len(features)], found[len(features) :]
    return Drift(
        run=plan.name,
        rows=rows,
        moved=[one.name for one in found if one.moved],
        verdict=_verdict(rows, columns, answered),
        columns=columns,
        predictions=answered,
        notes=[*by_date, *_notes(rows, sizes.size, known)],
    )


def _count(column: Watched, values: Floats) -> None:
    if column.second:
        _count(column.second, values)
    for at, counter in column.counters:
        counter.add(values[:, at])
    for at, counter, _ in column.indirect:  # They describe only the rows that have a value.
        counter.add(np.where(np.isnan(values[:, column.counters[0][0]]), np.nan, values[:, at]))


def _count_predictions(columns: list[Watched], scorer: Scorer, values: Floats) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        answers = predicted(scorer.predictor, scorer.predictor.outputs(values))
        for column, answer in zip(columns, answers, strict=True):
            _count(column, answer)


def _feature(
    feature: Feature, plan: Plan, known: Distributions, clocks: Clocks, shown: Collection[str]
) -> Watched:
    kind, found = type_named(feature.type), known.features[feature.name]
    own, *further = plan.value_columns[feature.name]
    dropped = _share_left_out(plan) if feature.missing == "drop" else 0.0
    column = Watched(feature.name, [(own, GapCounter(found, known.rows, dropped))])
    counter: BinCounter | None = None
    if feature.vocabulary:
        column.indirect = [
            (at, RangeCounter(part, known.predicted_rows), "the texts differ in words or length")
            for at, part in zip(further, found.components, strict=False)
            if part.quantiles
        ]
        if not column.indirect:
            column.note = "only gaps are compared, since the model has seen the test rows' texts"
    elif clocks.is_calendar(feature):
        column.note = "only gaps are compared, since it follows the calendar"
    elif kind.has_levels:
        counter = LevelCounter(found, known.rows, feature.levels, shown)
    elif found.quantiles:
        is_clock = clocks.advances(feature)
        counter = RangeCounter(found, known.rows, partial(_shown, kind, feature), may_rise=is_clock)
        column.note = "later values are expected, and are no drift" if is_clock else ""
    else:
        column.note = "only gaps are compared, since training had too few values"
    column.counters[:0] = [(own, counter)] if counter else []
    return column


def _prediction(target: Target, known: Distributions, clocks: Clocks) -> Watched:
    column = _beside(target, known.predictions[target.name], known.predicted_rows)
    notes = ["compared as if every row had the same date"] if clocks else []
    if not known.is_tested:
        # One reference is another model's, and the other is overfitted. Neither will do alone.
        own = known.own_predictions.get(target.name)
        column.second = _beside(target, own, known.predicted_rows) if own else None
        column.smallest_effect = _ROUGH_EFFECT
        notes.append("only large moves count, since the model has no test rows")
    column.note = "; ".join(notes)
    return column


def _beside(target: Target, reference: Distribution, rows: int) -> Watched:
    counters: list[tuple[int, BinCounter]] = []
    if reference.quantiles:
        shown = partial(_chance, target) if target.has_classes else amount
        counters.append((0, RangeCounter(reference, rows, shown)))
    if target.has_classes:
        counters.append((1, LevelCounter(reference, rows, target.levels, target.levels)))
    return Watched(target.prediction_column, counters)


def _share_left_out(plan: Plan) -> float:
    left_out = sum(plan.left_out.values())
    return left_out / (left_out + plan.rows.train + plan.rows.validation + plan.rows.test)


def _shown(kind: ColumnType, feature: Feature, value: float) -> str:
    if kind.is_moment and feature.high - feature.low > _MONTH:  # Its hour would be noise.
        value -= value % DAY
    shown = kind.shown(value if kind.is_amount else float(round(value)), ())
    return shown if isinstance(shown, str) else amount(shown)


def _chance(target: Target, value: float) -> str:
    return f"P({target.levels[target.positive]}) = {figure(value)}"


def _verdict(rows: int, columns: list[ColumnDrift], predictions: list[ColumnDrift]) -> str:
    moved = [one.name for one in columns if one.moved]
    start = f"In {counted(rows, 'row')},"
    have_moved = any(one.moved for one in predictions)
    if not moved and not have_moved:
        return f"{start} no column has moved since training, and neither have the predictions."
    if not moved:
        return f"{start} the predictions have moved since training, though no one column has."
    return (
        f"{start} {len(moved):,} of {counted(len(columns), 'column')} "
        f"{'have' if moved[1:] else 'has'} moved since training: {listed(moved)}. "
        f"The predictions have {'moved too' if have_moved else 'not'}."
    )


def _notes(rows: int, size: float | None, known: Distributions) -> list[str]:
    notes = []
    if size is None and known.group_column and known.group_size >= 1.5:
        notes.append(
            f"the rows have no {quoted(known.group_column)}, so they are taken to come in groups "
            f"of about {known.group_size:,.0f}, as in training"
        )
    elif size and size >= 1.5:
        notes.append(
            f"about {size:,.0f} rows share each {quoted(known.group_column)}, so they count for "
            "fewer where they are alike"
        )
    if rows < _FEW_ROWS:
        notes.append(f"only a very large change can show in {counted(rows, 'row')}")
    return notes
