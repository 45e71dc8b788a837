"""Choosing the rows of a streamed table on which the split is made."""

import datetime
from collections.abc import Iterator

import numpy as np

from specnet.columns.stored import row_pieces
from specnet.columns.table import Column, Table
from specnet.compiler.prepare.columns import split_column
from specnet.compiler.prepare.rows import value_in
from specnet.records.arrays import Floats, Mask, Rows
from specnet.spec import limits
from specnet.spec.root import Spec

_COPIES, _OVERHEAD_CELLS, _FEWEST_ROWS = 24, 10, 500
"""Held-out rows double the sample, which is then encoded. The libraries need the rest."""

_ROWS_OF_A_CLASS, _FEW_VALUES = 10, 12
_SALT = 0x5A3B1E


def random_draws(spec: Spec, stage: int) -> np.random.Generator:
    """Salted, since a table that was made with the same seed would get a sample of its lowest."""
    return np.random.default_rng([spec.split.seed, _SALT, stage])


def sample_size(table: Table) -> int:
    row_bytes = 8 * (len(table.columns) + len(table.verbatim) + _OVERHEAD_CELLS)
    return max(_FEWEST_ROWS, (table.memory or 0) // (_COPIES * row_bytes))


def sample_rows(spec: Spec, table: Table, targets: list[Column], used: Mask, wild: Rows) -> Rows:
    """Rows drawn at random, and the rare ones without which the compiler would decide otherwise.

    `wild` rows may yet be left out, so none is drawn to lead others.
    """
    tame = used.copy()
    tame[wild] = False
    random, share = random_draws(spec, 0), sample_size(table) / tame.sum()
    drawn = np.concatenate(
        [rows[random.random(len(rows)) < share] for rows in row_pieces(table.row_count, tame)]
    )
    rare = [rows for target in targets for rows in _rare_classes(target, tame, drawn)]
    if by := split_column(spec, table.names):
        rare += _edges_of_the_split(spec, table[by], used, drawn)
    return np.unique(np.concatenate([drawn, *rare]))


def _rare_classes(target: Column, used: Mask, drawn: Rows) -> Iterator[Rows]:
    """A target of a few numbers may turn out to be a category."""
    most = limits.CLASSES if target.type.has_levels else _FEW_VALUES
    if len(values := target.distinct(used, most)) <= most or target.type.has_levels:
        yield from some_of_each(target, values, row_pieces(len(used), used), drawn)


def _edges_of_the_split(spec: Spec, by: Column, used: Mask, drawn: Rows) -> Iterator[Rows]:
    """A row that has no part, some of each marked part, and the first of the test dates."""
    if (blank := used & by.where(np.isnan)).any():
        yield np.array([blank.argmax()])
    if spec.split.method == "column":
        yield from some_of_each(
            by, by.distinct(used, _FEW_VALUES), row_pieces(len(used), used), drawn
        )
    if isinstance(spec.split.test, datetime.date) and not by.type.has_levels:
        yield _first_from(by, used, value_in(by, spec.split.test, ("split", "test")))


def some_of_each(
    column: Column, values: Floats, pieces: Iterator[Rows], taken: Rows
) -> Iterator[Rows]:
    """The first rows with each of the values, for those values that `taken` has few of."""
    own = np.sort(column.values[taken])
    counts = own.searchsorted(values, "right") - own.searchsorted(values)
    pairs = zip(values.tolist(), (_ROWS_OF_A_CLASS - counts).tolist(), strict=True)
    lacking = {value: count for value, count in pairs if count > 0}
    while lacking and (rows := next(pieces, None)) is not None:
        found = column.values[rows]
        for value in np.intersect1d(found, list(lacking)).tolist():
            yield (some := rows[found == value][: lacking[value]])
            lacking[value] -= len(some)
        lacking = {value: count for value, count in lacking.items() if count}


def _first_from(column: Column, used: Mask, least: float) -> Rows:
    """The row, if any, with the lowest value from `least` on."""
    found, lowest = np.arange(0), np.inf
    for rows in row_pieces(len(used), used):
        values = np.where((own := column.values[rows]) >= least, own, np.inf)
        if values.min() < lowest:
            found, lowest = rows[[values.argmin()]], values.min()
    return found
