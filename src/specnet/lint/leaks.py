"""Features that give the target away."""

import itertools
from collections.abc import Iterator

import numpy as np

from specnet.columns.profile import shown
from specnet.columns.table import Column
from specnet.diagnostics.wording import listed, quoted
from specnet.lint.quoting import quoting
from specnet.lint.rule import Checks, Finding
from specnet.lint.sample import Sample
from specnet.parsing.words import are_wordy
from specnet.records.arrays import Floats, thinned

CHECKS = Checks[Sample]()

_HELP = 'if that is not known when you predict, give it role = "ignore"'
_QUOTED_ROWS, _GLANCED_ROWS = 1_000, 100
_SUM_ROWS, _SUM_COLUMNS = 1_000, 300
_EXACT = 1e-6
"""The share of the target's variance that rounding may leave unexplained."""


def _leak(sample: Sample, columns: list[Column], message: str) -> Finding:
    remedy = {column.name: {"role": "ignore"} for column in columns}
    return Finding(message, _HELP, sample.key(columns[0]), remedy)


@CHECKS.rule("W001")
def target_leak(sample: Sample) -> Iterator[Finding]:
    """One feature settles the target on its own: it is a copy, a rescaling, a relabelling, the
    number that the classes were cut from, or blank for just one of two classes. Such a column is
    usually recorded after the outcome, so the scores will be superb and the model useless.
    """
    for target in sample.targets:
        for feature in sample.features:
            if feature.name not in sample.counters and _settles(sample, feature, target):
                how = "one follows exactly from the other"
            elif label := _label_of_gaps(sample, feature, target):
                how = f"it is blank just where that is {quoted(label)}"
            else:
                continue
            message = f"{quoted(feature.name)} gives the target {quoted(target.name)} away: {how}"
            yield _leak(sample, [feature], message)


@CHECKS.rule("W002")
def target_from_parts(sample: Sample) -> Iterator[Finding]:
    """The target is exactly the sum, difference, product or ratio of some features, as a total is
    of its parts. The network will learn the arithmetic, and nothing about the world.
    """
    rows = sample.rows[:: len(sample.rows) // _SUM_ROWS + 1]
    numbers = [
        c for c in sample.features if c.type.is_amount and np.isnan(c.values[rows]).mean() < 0.1
    ]
    for target in sample.targets:
        if not target.type.is_amount or len(numbers) < 2:
            continue
        others = (c for c in numbers if not _settles(sample, c, target))
        columns = list(itertools.islice(others, _SUM_COLUMNS))
        matrix = np.array([column.values[rows] for column in [target, *columns]]).T
        matrix = matrix[~np.isnan(matrix).any(axis=1)]
        logs = np.log(np.where((matrix > 0).all(axis=0), matrix, 1))
        for values, signs in ((matrix, "+−"), (logs, "×÷")):
            if terms := _exact_terms(values[:, 1:], values[:, 0]):
                parts = " ".join(
                    f"{signs[sign < 0]} {quoted(columns[at].name)}" for at, sign in terms
                )
                message = (
                    f"the target {quoted(target.name)} is {parts.removeprefix(signs[0] + ' ')}"
                )
                finding = _leak(sample, [columns[at] for at, _ in terms], message)
                help = (
                    f"if they are not known when you predict, give {listed(finding.remedy)} "
                    'role = "ignore"'
                )
                yield Finding(message, help, finding.at, finding.remedy)
                break


@CHECKS.rule("W003")
def row_number_leak(sample: Sample) -> Iterator[Finding]:
    """A feature numbers the rows, and the file is sorted by the target. The number then predicts
    the target in this file, and in no other.
    """
    for target in sample.targets:
        values = sample.values(target)
        steps = np.diff(values)
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        in_blocks = target.type.has_levels and np.count_nonzero(steps) < min(
            2 * len(target.levels), len(values) / 5
        )
        if not is_sorted and not in_blocks:
            continue
        for counter in sample.counters.values():
            yield Finding(
                f"{quoted(counter.name)} numbers the rows of a file that is sorted by "
                f"{quoted(target.name)}",
                'give it role = "id"',
                sample.key(counter),
                {counter.name: {"role": "id"}},
            )


@CHECKS.rule("W024")
def quoted_target(sample: Sample) -> Iterator[Finding]:
    """A text often quotes its own row's label or number, and hardly ever another, as in "Closed:
    fraud". Such a text was usually written after the outcome, so new rows will not have it.
    """
    rows = thinned(sample.rows, _QUOTED_ROWS)
    for feature in sample.features:
        if not (sample.is_read_as_text(feature) or are_wordy(feature.levels[:_QUOTED_ROWS])):
            continue
        texts = [feature.levels[code] if code >= 0 else "" for code in feature.codes(rows)]
        for target in sample.targets:
            answers = [str(shown(target, row)) for row in rows.tolist()]
            if count := quoting(texts, answers):
                message = (
                    f"{quoted(feature.name)} gives the target {quoted(target.name)} away: it "
                    f"quotes the answer in {count / len(rows):.0%} of rows"
                )
                yield _leak(sample, [feature], message)


def _label_of_gaps(sample: Sample, feature: Column, target: Column) -> str | None:
    """Of two classes, the one whose rows are exactly the feature's gaps."""
    labels, counts = sample.distinct(target)
    if not target.type.has_levels or len(labels) != 2 or counts.min() < 8:
        return None
    gaps, y = np.isnan(sample.values(feature)), sample.values(target)
    return next((target.levels[int(x)] for x in labels if np.array_equal(gaps, y == x)), None)


def _settles(sample: Sample, feature: Column, target: Column) -> bool:
    x, y = sample.values(feature), sample.values(target)
    if (gaps := np.isnan(x)).any():
        x, y = x[~gaps], y[~gaps]
    if len(x) < max(5, len(gaps) / 2) or x.min() == x.max() or y.min() == y.max():
        return False
    are_ordered = not feature.type.has_levels and not target.type.has_levels
    if are_ordered and len(x) ** 2 >= 4 * len(sample.features) and _is_line(x, y):
        return True
    # What holds of all the rows holds of a few, and those rule out nearly every feature.
    if len(x) < 30 or not all(
        _follows(x[:end], y[:end], feature, target) for end in (_GLANCED_ROWS, None)
    ):
        return False
    if feature.type.has_levels:
        return len(sample.distinct(feature)[0]) * 5 <= len(x)
    return not target.type.has_levels or np.sort(np.unique(y, return_counts=True)[1])[-2] >= 8


def _is_line(x: Floats, y: Floats) -> bool:
    dx, dy = x - x.mean(), y - y.mean()
    correlation = float(dx @ dy / np.sqrt(dx @ dx) / np.sqrt(dy @ dy))
    if (misfit := np.sqrt(max(0, 1 - correlation**2))) >= 0.01:
        return False
    # Against the middle half's spread, since a few giants make any two sizes correlate.
    return bool(y.std() * misfit < 0.01 * (np.ptp(np.quantile(y, [0.25, 0.75])) or y.std()))


def _follows(x: Floats, y: Floats, feature: Column, target: Column) -> bool:
    """Whether each `x` has one `y`, which along an ordered `x` never returns to where it was."""
    order = np.argsort(x)
    steps = np.diff(y[order])
    if steps[np.diff(x[order]) == 0].any():
        return False
    if feature.type.has_levels:
        return True
    if target.type.has_levels:
        return bool(np.count_nonzero(steps) == len(np.unique(y)) - 1)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _exact_terms(x: Floats, y: Floats) -> list[tuple[int, int]]:
    """Columns and signs whose sum is `y`, added ones first; none if there are no such columns."""
    if len(y) < 10 or x.shape[1] < 2 or not np.ptp(y):
        return []
    x, y = x - x.mean(axis=0), y - y.mean()
    gram, reach, total = x.T @ x, x.T @ y, y @ y
    # Every pair is tried, since related columns blur least squares; that then finds longer sums.
    candidates = []
    for one, other in ((1, 1), (1, -1)):
        alone = [np.diag(gram) - 2 * sign * reach for sign in (one, other)]
        misfit = alone[0][:, None] + alone[1] + 2 * one * other * gram
        np.fill_diagonal(misfit, np.inf)
        weights = np.zeros(len(gram))
        weights[list(np.unravel_index(misfit.argmin(), misfit.shape))] = one, other
        candidates.append(weights)
    candidates.append(np.linalg.lstsq(x, y)[0].round())
    for weights in candidates:
        used = np.flatnonzero((weights != 0) & (np.diag(gram) > 0))
        if (
            len(used) > 1
            and np.abs(weights).max() == 1
            and np.sum((x @ weights - y) ** 2) < _EXACT * total
        ):
            return sorted(((int(at), int(weights[at])) for at in used), key=lambda term: -term[1])
    return []
