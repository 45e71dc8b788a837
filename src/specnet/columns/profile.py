"""Describing a table's columns and rows for people."""

import hashlib
import json
import math
from dataclasses import replace
from typing import Any

import numpy as np

from specnet.columns.stored import is_stored, pieces
from specnet.columns.table import Column, Table
from specnet.records.arrays import Mask
from specnet.records.report import ColumnSummary, Row

_GAP_STRETCHES = 60
_DESCRIBED_ROWS = 500_000


def summarise(column: Column, most_levels: int | None = None) -> ColumnSummary:
    gaps = column.where(np.isnan)
    missing = int(gaps.sum())
    return ColumnSummary(
        name=column.name,
        type=column.type.name,
        count=len(column.values) - missing,
        missing=missing,
        unit=column.unit or None,
        gaps=_gap_shares(gaps) if missing else [],
        **_statistics(column, most_levels),
    )


def _statistics(column: Column, most_levels: int | None) -> dict[str, Any]:
    """On disk, levels and extremes are exact, and the rest comes from rows drawn at random."""
    if column.type.has_levels or not is_stored(column.values):
        return column.type.statistics(column, most_levels)
    random, share = np.random.default_rng(0), min(1, _DESCRIBED_ROWS / len(column.values))
    drawn, ends = [], []
    for values in pieces(column.values):
        drawn.append(values[random.integers(len(values), size=math.ceil(share * len(values)))])
        ends += [np.fmin.reduce(values), np.fmax.reduce(values)]
    of_ends, of_drawn = (
        column.type.statistics(replace(column, values=values), most_levels)
        for values in (np.array(ends), np.concatenate(drawn))
    )
    return of_ends | {key: x for key, x in of_drawn.items() if key not in ("min", "max")}


def shown(column: Column, row: int) -> int | float | str | None:
    value = float(column.values[row])
    return None if math.isnan(value) else column.type.shown(value, column.levels)


def shown_row(table: Table, names: list[str], row: int) -> Row:
    return {
        name: table.verbatim[name][row].as_py()
        if name in table.verbatim
        else shown(table[name], row)
        for name in names
    }


def fingerprint(column: Column) -> str:
    """A hash of the values, whatever file they came from."""
    digest = hashlib.sha256(json.dumps([column.name, column.type.name, column.levels]).encode())
    for values in pieces(column.values):
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _gap_shares(gaps: Mask) -> list[float]:
    stretches = np.array_split(gaps, min(_GAP_STRETCHES, len(gaps)))
    return [math.ceil(stretch.mean() * 100) / 100 for stretch in stretches]
