"""Extending a sample's split to every row: each follows a row of the sample, its leader."""

from collections.abc import Callable

import numpy as np

from specnet.columns.stored import row_pieces
from specnet.columns.table import Table
from specnet.compiler.prepare.duplicates import row_hashes
from specnet.compiler.prepare.prepared import Prepared
from specnet.io.scratch import DiskArray, Scratch
from specnet.io.threads import in_threads
from specnet.records.arrays import Floats, Rows
from specnet.spec import limits

Leaders = Callable[[Rows], Rows]
"""From rows of the whole table to rows of the sample."""


class KeyIndex:
    """Finds the first position of each key, or else -1."""

    def __init__(self, keys: np.ndarray) -> None:
        self._keys, self._first = np.unique(keys, return_index=True)

    def __call__(self, keys: np.ndarray) -> Rows:
        order, found = np.argsort(keys), np.empty(len(keys), np.intp)  # In order, it is faster.
        found[order] = self._keys.searchsorted(keys[order]).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, self._first[found], -1)


def identities(sample: Prepared, whole: Table) -> DiskArray:
    """A number for each row of the table, which only its duplicates share.

    As in memory, rows that are equal by chance, or that are a common case, are no duplicates.
    """
    features, groups = sample.dependence.features, sample.dependence.duplicates
    own = row_hashes(sample.table.row_count, (column.values for column in features))
    apart = own if groups is None else own[groups == np.arange(len(own))]
    hashes, counts = np.unique(apart, return_counts=True)
    common, are_by_chance = hashes[counts > 1], groups is None and (counts == 2).any()

    def keys(rows: Rows) -> np.ndarray:
        if are_by_chance:
            return _by_position(rows)
        alike = row_hashes(len(rows), (whole[column.name].values[rows] for column in features))
        is_common = np.isin(alike, common)
        alike[is_common] = _by_position(rows[is_common])
        return alike

    found = DiskArray(Scratch(), np.uint64)
    for piece in in_threads(keys, row_pieces(whole.row_count)):
        found.append(piece)
    return found


def keeps_duplicates_together(sample: Prepared) -> bool:
    """Where specnet chooses the split, also those that the sample was too small to show."""
    split = sample.spec.split
    return split.group_duplicates or not (split.method or split.says("group_duplicates"))


def leaders_for(sample: Prepared, whole: Table, sources: Rows, identity: DiskArray) -> Leaders:
    """`sources` says where the sample's rows stand in the whole table."""
    method, by = sample.splitting.method, sample.splitting.by

    def placing(rows: Rows) -> Floats:
        return whole[by.name].values[rows] if by else rows.astype(float)

    def keys(rows: Rows) -> np.ndarray:
        own = identity.take(rows) if keeps_duplicates_together(sample) else _by_position(rows)
        if method not in ("group", "column"):
            return own
        named = row_hashes(len(rows), [values := placing(rows)])
        return own ^ named if method == "column" else np.where(np.isnan(values), own, named)

    def marks(rows: Rows) -> Floats:
        return placing(rows) if method == "column" else np.zeros(len(rows))

    if method == "time":
        return _by_time(lambda rows: np.nan_to_num(placing(rows), nan=-limits.MAGNITUDE), sources)
    return _by_key(keys, marks, sources)


def _by_time(times: Callable[[Rows], Floats], sources: Rows) -> Leaders:
    """The latest row of the sample that is no later, so that each part is one stretch of time."""
    order = np.argsort(own := times(sources), kind="stable")
    ordered = own[order]
    return lambda rows: order[(ordered.searchsorted(times(rows), "right") - 1).clip(0)]


def _by_key(
    keys: Callable[[Rows], np.ndarray], marks: Callable[[Rows], Floats], sources: Rows
) -> Leaders:
    """A row of the sample with the same key; or else the key draws one that has the same mark."""
    index, own = KeyIndex(keys(sources)), marks(sources).astype(np.intp)
    order, counts = np.argsort(own, kind="stable"), np.bincount(own)
    starts = np.cumsum(counts) - counts

    def leaders(rows: Rows) -> Rows:
        key, mark = keys(rows), marks(rows).astype(np.intp)
        drawn = order[starts[mark] + (key >> 1).astype(np.intp) % counts[mark]]
        return np.where((same := index(key)) >= 0, same, drawn)

    return leaders


def _by_position(rows: Rows) -> np.ndarray:
    """The first column keeps these apart from the hashes of a lone feature."""
    return row_hashes(len(rows), [np.full(len(rows), -np.inf), rows.astype(float)])
