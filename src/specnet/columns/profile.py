"""Describing a table's columns and rows for people."""

import hashlib
import json
import math

import numpy as np

from specnet.columns.table import Column, Table
from specnet.records.arrays import Floats
from specnet.records.report import ColumnSummary, Row

_GAP_STRETCHES = 60


def summarise(column: Column, most_levels: int | None = None) -> ColumnSummary:
    missing = int(np.isnan(column.values).sum())
    return ColumnSummary(
        name=column.name,
        type=column.type.name,
        count=len(column.values) - missing,
        missing=missing,
        unit=column.unit or None,
        gaps=_gap_shares(column.values) if missing else [],
        **column.type.statistics(column, most_levels),
    )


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
    digest.update(np.ascontiguousarray(column.values).data)
    return digest.hexdigest()


def _gap_shares(values: Floats) -> list[float]:
    stretches = np.array_split(np.isnan(values), min(_GAP_STRETCHES, len(values)))
    return [math.ceil(stretch.mean() * 100) / 100 for stretch in stretches]
