"""`compare`: runs side by side, and whether their differences exceed the noise."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from specnet.api.run import PathLike, Run, load
from specnet.columns.level_codes import LevelCodes
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, figure, joined, quoted
from specnet.displays import Displayed
from specnet.evaluation import bootstrap
from specnet.evaluation.metrics import Predictions
from specnet.pipeline.model import place_column
from specnet.records.arrays import Floats, thinned
from specnet.records.outcome import Scores
from specnet.records.report import Outcome
from specnet.runs import layout

if TYPE_CHECKING:
    from specnet.displays.elements import Elements, Grid

_MOST_ROWS = 200_000
_OUTCOMES = {
    "better": "better, beyond the noise",
    "worse": "worse, beyond the noise",
    "unclear": "within the noise",
}


@dataclass(frozen=True)
class Difference:
    """A run's error less the first run's, on the test rows that they share."""

    run: str
    target: str
    metric: str
    difference: float
    low: float | None
    high: float | None
    outcome: Outcome

    def sentence(self, first_run: str) -> str:
        span = f" (95% interval {figure(self.low)} to {figure(self.high)})"
        return (
            f"{self.run} against {first_run}: {self.metric} of {quoted(self.target)} "
            f"{self.difference:+.3g}{'' if self.low is None else span}, {_OUTCOMES[self.outcome]}."
        )


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    runs: list[str]
    settings: dict[str, list[Any]]
    """The settings that differ, with a value, or None, for each run."""
    metrics: list[dict[str, Scores]]
    """Each run's test scores."""
    same_test_rows: bool
    differences: list[Difference]
    notices: list[str]

    def _title(self) -> str:
        outcomes = (f"{one.target} {_OUTCOMES[one.outcome]}" for one in self.differences)
        found = joined(outcomes, most=3) if self.same_test_rows else "their test rows differ"
        return f"Comparison of {counted(len(self.runs), 'run')}" + (f": {found}" if found else "")

    def grids(self) -> Iterator[Grid]:
        from specnet.displays.elements import Grid
        from specnet.displays.scores import score_grids

        if self.settings:
            rows = [
                [key, *("–" if value is None else str(value) for value in values)]
                for key, values in self.settings.items()
            ]
            yield Grid(["setting", *self.runs], rows)
        yield from score_grids(dict(zip(self.runs, self.metrics, strict=True)))

    def _elements(self) -> Elements:
        from specnet.displays.plots import difference_plot

        yield from (f"Note: {notice}." for notice in self.notices)
        yield from self.grids()
        yield from (one.sentence(self.runs[0]) for one in self.differences)
        for target, metric in {one.target: one.metric for one in self.differences}.items():
            own = (one for one in self.differences if one.target == target)
            intervals = {one.run: (one.low, one.difference, one.high) for one in own}
            yield difference_plot(target, metric, intervals)


def compare(*runs: Run | PathLike | Iterable[Run | PathLike]) -> Comparison:
    """Set runs side by side, each against the first.

    Parameters
    ----------
    runs : Run or path, or lists of them
    """
    given = [
        one for run in runs for one in ([run] if isinstance(run, Run | str | os.PathLike) else run)
    ]
    if not given:
        raise errors.NO_RUN.error("there are no runs to compare", "give two or more")
    opened = [run if isinstance(run, Run) else load(run) for run in given]
    first, notices, differences = opened[0], [], []
    written = [run.findings.settings for run in opened]
    keys = dict.fromkeys(key for settings in written for key in settings)
    values = {key: [settings.get(key) for settings in written] for key in keys}
    for run in opened[1:]:
        if run.manifest.provenance.test_rows_hash != first.manifest.provenance.test_rows_hash:
            notices.append(
                f"the test rows differ between {run.path} and {first.path}, so their scores "
                "are not comparable"
            )
        elif "test" not in first.metrics:
            notices.append(f"{run.path} and {first.path} have no test rows to compare on")
        else:
            differences += [
                _difference([first, run], target.name) for target in run.manifest.plan.targets
            ]
    return Comparison(
        runs=[str(run.path) for run in opened],
        settings={key: row for key, row in values.items() if any(value != row[0] for value in row)},
        metrics=[run.metrics.get("test", {}) for run in opened],
        same_test_rows=len({run.manifest.provenance.test_rows_hash for run in opened}) == 1,
        differences=differences,
        notices=notices,
    )


def _difference(pair: Sequence[Run], name: str) -> Difference:
    (first, groups), (second, other_groups) = (_test_rows(run, name) for run in pair)
    draws = bootstrap.resampled_errors([first, second], other_groups if groups is None else groups)
    low, high = (None, None) if draws is None else bootstrap.interval(draws[1] - draws[0])
    metric = first.target.error_metric
    before, after = (run.metrics["test"][name][metric] or 0.0 for run in pair)
    return Difference(
        str(pair[1].path), name, metric, after - before, low, high, bootstrap.outcome(draws, 1, 0)
    )


def _test_rows(run: Run, name: str) -> tuple[Predictions, Floats | None]:
    """One target's stored predictions and, for a group split, each row's group."""
    plan = run.manifest.plan
    target = plan.target(name)
    estimated = target.probability_columns or [target.prediction_column]
    grouping = [place_column("group", plan)] if plan.is_grouped else []
    types = dict.fromkeys([*estimated, *grouping], pa.float64())
    types[name] = pa.string() if target.has_classes else pa.float64()
    table = pyarrow.csv.read_csv(
        run.file(layout.PREDICTIONS),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    table = table.take(thinned(np.arange(len(table)), _MOST_ROWS))
    cells = table[name].combine_chunks()
    truth = LevelCodes(target.levels).codes(cells, ".") if target.has_classes else cells.to_numpy()
    predictions = Predictions(
        target, truth, np.column_stack([table[column] for column in estimated])
    )
    return predictions, table[grouping[0]].to_numpy() if grouping else None
