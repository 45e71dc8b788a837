"""The run that a training starts from, and which rows it has seen."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from specnet.columns.table import Column, Table
from specnet.compiler.prepare.duplicates import mixed
from specnet.parsing.levels import are_numbers
from specnet.records.arrays import Mask, Rows, thinned
from specnet.records.plan import Plan
from specnet.runs.seen import Hashes, SeenRows

if TYPE_CHECKING:
    from specnet.compiler.prepare.prepared import Prepared

_JUDGED_ROWS, _BITS = 2_000, 80


@dataclass(frozen=True)
class EarlierRun:
    name: str
    plan: Plan
    seen: SeenRows
    model: Path
    """Its Keras model, which holds the weights to start from."""

    def copies(self, table: Table, rows: Rows) -> Mask:
        """The rows that it learned from."""
        [hashes] = _hashes(table, self.seen.columns, iter([rows]))
        return np.isin(hashes, self.seen.rows)

    def relatives(self, table: Table, rows: Rows) -> Mask:
        """The rows of a group that it learned from, or from before its latest time."""
        seen, table = self.seen, table.with_spare(self.seen.by)
        if seen.by is None or seen.by not in table:
            return np.zeros(len(rows), bool)
        if seen.latest is not None:
            return ~(table[seen.by].values[rows] > seen.latest)
        [hashes] = _hashes(table, [seen.by], iter([rows]), np.float64)
        return np.isin(hashes, seen.groups) & ~np.isnan(table[seen.by].values[rows])


def seen_rows(prepared: Prepared, rows: Rows) -> SeenRows:
    """These rows and their followers on disk, with all that an earlier run had seen."""
    table, splitting, before = prepared.whole_table, prepared.splitting, prepared.earlier

    def pieces() -> Iterator[Rows]:
        yield prepared.source_rows(rows)
        if prepared.overflow:
            yield from (some for some, _ in prepared.overflow.following(rows))

    none = np.zeros(0, np.uint32)
    known = before.seen if before else SeenRows(_telling_columns(prepared), none, None, none, None)
    hashes = np.concatenate([known.rows, *_hashes(table, known.columns, pieces())])
    if not splitting.by or splitting.method not in ("group", "time"):
        return SeenRows(known.columns, hashes, known.by, known.groups, known.latest)
    by = splitting.by.name
    groups, latest = (known.groups, known.latest) if known.by == by else (none, None)
    if splitting.method == "time":
        ends = [table[by].observed(some).max(initial=-np.inf) for some in pieces()]
        return SeenRows(
            known.columns, hashes, by, none, float(max(ends if latest is None else [latest, *ends]))
        )
    if prepared.overflow and splitting.reason:  # Such ids were hashed as they were read.
        return SeenRows(known.columns, hashes, by, none, None)
    own = map(np.unique, _hashes(table, [by], pieces(), np.float64))
    return SeenRows(known.columns, hashes, by, np.unique(np.concatenate([groups, *own])), None)


def _telling_columns(prepared: Prepared) -> list[str]:
    """The most varied features. Where equal features are mere chance, the targets count too."""
    rows, bits = thinned(prepared.parts.fitting, _JUDGED_ROWS), {}
    for column in prepared.columns("feature"):
        shares = np.unique(column.values[rows], return_counts=True)[1] / len(rows)
        bits[column.name] = float(-shares @ np.log2(shares))
    names = sorted(bits, key=lambda name: -bits[name])
    enough = int(np.cumsum([bits[name] for name in names]).searchsorted(_BITS)) + 1
    targets = [] if prepared.splitting.split.group_duplicates else prepared.named("target")
    return [*names[:enough], *targets]


def _hashes(
    table: Table, names: Sequence[str], pieces: Iterator[Rows], width: type = np.float32
) -> Iterator[Hashes]:
    """Another file of the same rows may hold their measurements at the narrower width."""
    columns = [_portable(table[name]) for name in names]
    for rows in pieces:
        with np.errstate(over="ignore"):
            values = [one.values[rows].astype(width).astype(float) for one in columns]
        yield mixed(np.zeros(len(rows), np.uint64), values).astype(np.uint32)


def _portable(column: Column) -> Column:
    """A level's code depends on the table's other levels, and a hash of its text does not."""
    if not column.type.has_levels:
        return column
    keys = [float(x) if are_numbers([x]) else zlib.crc32(x.encode()) for x in column.levels]
    return column.looked_up(np.array(keys, float))
