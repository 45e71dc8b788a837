"""A forecaster's baselines, for a split by time: each series' last value, and its last season."""

from collections.abc import Sequence

import numpy as np

from specnet.columns.table import Column
from specnet.diagnostics.wording import listed
from specnet.encoding.numbers import DAY
from specnet.evaluation.baselines import Estimate
from specnet.records.arrays import Floats, Rows

LAST_VALUE, LAST_SEASON = "last value", "last season"

_YEAR = 365.2425 * DAY
_MOST_KEYS, _MOST_CANDIDATES, _SAMPLE_ROWS = 3, 50, 50_000
_LEAST_FILL = 0.3
"""The share of all pairs of a series and a time that must have a row."""


def series_keys(
    times: Floats, candidates: Sequence[Column], subject: Column | None, rows: Rows
) -> list[Column]:
    """The columns that tell apart rows of one time, as a store does among weekly sales."""
    rows = rows[np.argsort(times[rows], kind="stable")[-_SAMPLE_ROWS:]]
    slots = _numbered([times[rows]])
    keys = [subject] if subject else []
    whole = [c for c in candidates if not c.type.is_moment and not (c.observed(rows) % 1).any()]

    def separation(columns: list[Column]) -> tuple[int, int]:
        """The pairs of a series and a time that have rows; and fewer series are better."""
        series = _numbered([np.zeros(len(rows)), *(column.values[rows] for column in columns)])
        pairs = int(_numbered([slots, series]).max()) + 1
        is_filled = pairs >= _LEAST_FILL * (slots.max() + 1) * (series.max() + 1)
        return pairs if is_filled or columns is keys else 0, -int(series.max())

    for _ in range(_MOST_KEYS):
        if separation(keys)[0] >= 0.98 * len(rows):
            return keys
        options = [[*keys, column] for column in whole[:_MOST_CANDIDATES]]
        keys = max([keys, *options], key=separation)
    return keys if separation(keys)[0] >= 0.98 * len(rows) else [subject] if subject else []


def forecasts(
    times: Floats,
    is_date: bool,
    keys: Sequence[Column],
    truth: Floats,
    classes: int,
    known: Rows,
    asked: Rows,
) -> dict[str, Estimate]:
    """`times` and `truth` cover the whole table. No asked row's truth is seen."""
    series = _numbered([np.zeros(len(times)), *(key.values for key in keys)])
    each = f" for each {listed(key.name for key in keys)}" if keys else ""
    repeats = {LAST_VALUE: ([series], f"the last known value{each}")}
    if is_date and (season := _season(np.unique(times[known]))):
        name, step, steps = season
        phases = np.round((times - times[known].max()) / step) % steps
        description = f"the same point of the last known {name}{each}"
        repeats[LAST_SEASON] = [series, _numbered([series, phases])], description
    return {
        name: Estimate(_repeated(times, groupings, truth, classes, known, asked), description)
        for name, (groupings, description) in repeats.items()
    }


def _season(times: Floats) -> tuple[str, float, int] | None:
    """If the times are evenly spaced: the season's name, the spacing, and its steps in a season."""
    gaps = np.diff(times)
    if not gaps.size or np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.12) < 0.6:
        return None
    step = float(np.median(gaps))
    if step > 27 * DAY:  # Months differ in length.
        step = _YEAR / 12 * round(step * 12 / _YEAR)
    seasons = {"week": 7 * DAY, "day": DAY} if step <= DAY else {"year": _YEAR}
    for name, length in seasons.items():
        if (steps := round(length / step)) > 1 and np.ptp(times) + step >= steps * step:
            return name, step, steps
    return None


def _repeated(
    times: Floats, groupings: list[Rows], truth: Floats, classes: int, known: Rows, asked: Rows
) -> Floats:
    if not classes:
        latest = _latest(times, groupings, truth, known, asked)
        return np.where(np.isnan(latest), truth[known].mean(), latest).reshape(-1, 1)
    shares = np.bincount(truth[known].astype(int), minlength=classes) / len(known)

    def flags(learned: Rows, rows: Rows) -> Floats:
        latest = _latest(times, groupings, truth, learned, rows, is_label=True)[:, None]
        return np.where(np.isnan(latest), shares, latest == np.arange(classes))

    # A label is not repeated for certain: how far to trust it is tried on the latest known rows.
    ordered = known[np.argsort(times[known], kind="stable")]
    earlier, later = np.split(ordered, [max(len(known) - len(asked), len(known) // 2)])
    right = truth[later].astype(int)
    repeated = flags(earlier, later)[np.arange(len(later)), right]
    trust = max(
        np.linspace(0, 0.98, 15),
        key=lambda share: np.log(share * repeated + (1 - share) * shares[right]).mean(),
    )
    return np.asarray(trust * flags(known, asked) + (1 - trust) * shares)


def _latest(
    times: Floats,
    groupings: list[Rows],
    truth: Floats,
    known: Rows,
    asked: Rows,
    *,
    is_label: bool = False,
) -> Floats:
    """The latest truth in each asked row's group, by the last grouping that has any; else NaN."""
    result = np.full(len(asked), np.nan)
    for groups in groupings:
        last_time, value = np.full((2, groups.max() + 1), [[-np.inf], [np.nan]])
        np.maximum.at(last_time, groups[known], times[known])
        last = known[times[known] == last_time[groups[known]]]
        value[groups[last]] = truth[last]
        if not is_label:  # Several rows may share the last time.
            counts, sums = (np.bincount(groups[last], x, len(value)) for x in (None, truth[last]))
            np.divide(sums, counts, out=value, where=counts > 0)
        result = np.where(np.isnan(value[groups[asked]]), result, value[groups[asked]])
    return result


def _numbered(columns: Sequence[np.ndarray]) -> Rows:
    """A number, from 0, for each different combination of the columns' values."""
    numbers = np.zeros(len(columns[0]), dtype=np.intp)
    for values in columns:
        different, codes = np.unique(values, return_inverse=True)
        numbers = np.unique(numbers * len(different) + codes, return_inverse=True)[1]
    return numbers
