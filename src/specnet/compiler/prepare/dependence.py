"""How a table's rows depend on each other. A random split of such rows flatters a model."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from specnet.columns.table import Column, Table
from specnet.compiler.prepare.duplicates import duplicate_groups
from specnet.compiler.prepare.entries import Entry, names_an_id
from specnet.parsing.names import names_a_birth
from specnet.records.arrays import Floats, Rows, thinned

_SAMPLE_ROWS = 20_000
_MOST_TARGETS, _MOST_DATES, _MOST_COVARIATES = 5, 10, 30
_FEWEST_SUBJECTS, _FEWEST_DATES, _FEWEST_DATED_ROWS = 20, 8, 30
_LARGEST_SUBJECT = 0.25
_SHARE, _SHARE_OF_THE_REST = 0.1, 0.25
"""What must be explained: of the target's variance, or of what the features leave of it."""

_STANDARD_ERRORS = 3.5


class Dependence:
    """Each kind is looked for only when it is asked about."""

    def __init__(self, table: Table, entries: dict[str, Entry], rows: Rows) -> None:
        self._entries, self._rows = entries, rows
        roles = {column.name: entries[column.name].role for column in table.columns}
        self.features = [table[name] for name in roles if roles[name] == "feature"]
        self._targets = [table[name] for name in roles if roles[name] == "target"][:_MOST_TARGETS]
        others = [table[name] for name in roles if roles[name] not in ("target", "weight")]
        # By name, so that the choice is the same once a spare column has been taken into use.
        keys = {column.name: column for column in [*others, *table.spare] if not column.problem}
        self._keys = [keys[name] for name in entries if name in keys]

    @cached_property
    def duplicates(self) -> Rows | None:
        """For each row of the table, the first one with the same features."""
        return duplicate_groups(self.features, self._targets, self._rows)

    @cached_property
    def subject(self) -> Column | None:
        """An id that repeats: one with that role, or one so named whose rows are alike."""
        strengths = {}
        for at, column in enumerate(self._keys):
            has_role = self._entries[column.name].role == "id"
            if column.type.is_moment or not (has_role or names_an_id(column.name)):
                continue
            sizes = np.unique(column.observed(self._rows), return_counts=True)[1]
            fewest = 5 if has_role else _FEWEST_SUBJECTS
            if len(sizes) >= fewest and 1 < sizes.max() <= _LARGEST_SUBJECT * len(self._rows):
                rows = self._rows[~np.isnan(column.values[self._rows])]
                share = max(
                    share_explained(column.values[rows], y) for y in outcomes(self._targets, rows)
                )
                if has_role or share >= _SHARE:
                    strengths[at] = share
        return self._keys[max(strengths, key=strengths.__getitem__)] if strengths else None

    @cached_property
    def time(self) -> Column | None:
        """The date that a target follows most closely, if any does."""
        dates = [c for c in self._keys if c.type.is_moment and not names_a_birth(c.name)]
        strengths = [self._strength_of(date) for date in dates[:_MOST_DATES]]
        return dates[int(np.argmax(strengths))] if max(strengths, default=0) >= 1 else None

    def _strength_of(self, date: Column) -> float:
        """1 or more if rows that are close in time are alike."""
        rows = self._rows[~np.isnan(date.values[self._rows])]
        if len(rows) < max(_FEWEST_DATED_ROWS, len(self._rows) / 2):
            return 0
        # Copies, and the visits of one subject, are alike whenever they happen.
        rows = rows if self.duplicates is None else rows[self.duplicates[rows] == rows]
        rows = apart = thinned(rows, _SAMPLE_ROWS)
        if len(np.unique(date.values[rows])) < _FEWEST_DATES:
            return 0
        if self.subject:
            shuffled = np.random.default_rng(0).permutation(rows)
            apart = shuffled[np.unique(self.subject.values[shuffled], return_index=True)[1]]
        plain = (_share_over_time(date.values[apart], y) for y in outcomes(self._targets, apart))
        rest = (
            _share_over_time(date.values[rows], self._residuals(y, rows))
            for y in outcomes(self._targets, rows)
        )
        return max(max(plain) / _SHARE, max(rest) / _SHARE_OF_THE_REST)

    def _residuals(self, y: Floats, rows: Rows) -> Floats:
        """What the features leave. One store's sales follow the date, however stores differ."""
        others = [c for c in self.features if not c.type.is_moment][:_MOST_COVARIATES]
        slopes, rest = [np.ones(len(rows))], y
        for column in [*filter(None, [self.subject]), *others]:
            values = np.nan_to_num(column.values[rows])
            members = np.unique(values, return_inverse=True)[1]
            if column is self.subject or members.max() < min(len(rows) / 20, 200):
                rest = rest - _group_means(members, rest)[members]
            elif not column.type.has_levels:
                slopes.append(_rows_below(values) / len(rows))
        design = np.column_stack(slopes)
        rest = rest - design @ np.linalg.lstsq(design, rest)[0]
        return rest if rest.var() > 1e-9 * y.var() else np.zeros(len(rows))


def outcomes(targets: list[Column], rows: Rows) -> Iterator[Floats]:
    """Each number target's ranks, which outliers cannot sway, and flags of common classes."""
    for target in targets[:_MOST_TARGETS]:
        values = target.values[rows]
        if target.type.has_levels:
            commonest = np.argsort(-target.level_counts(rows), kind="stable")
            yield from (1.0 * (values == code) for code in commonest[:-1][:3])
        else:
            yield _rows_below(values).astype(float)


def _rows_below(values: Floats) -> Rows:
    return np.searchsorted(np.sort(values), values)


def _group_means(members: Rows, y: Floats) -> Floats:
    return np.asarray(np.bincount(members, y) / np.bincount(members))


def _share_over_time(times: Floats, y: Floats) -> float:
    """The most that short, middling or long stretches of time explain."""
    places = _rows_below(times) / len(times)
    return max(share_explained(np.floor(places * count), y) for count in (len(y) / 4, 50, 8))


def share_explained(groups: Floats | Rows, y: Floats) -> float:
    """Of the variance of `y`, by the groups' means; 0 unless an F-test puts it beyond chance."""
    members = np.unique(groups, return_inverse=True)[1]
    between, within = int(members.max()), len(y) - int(members.max()) - 1
    if between < 1 or within < 5 or not np.ptp(y):
        return 0
    means = _group_means(members, y)[members]
    noise, signal = np.sum((y - means) ** 2) / within, np.sum((means - y.mean()) ** 2) / between
    is_real = signal > noise * math.exp(_STANDARD_ERRORS * math.sqrt(2 / between + 2 / within))
    return float(1 - noise / y.var(ddof=1)) if is_real else 0
