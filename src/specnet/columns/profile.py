"""Describing a table's columns and rows for people."""

import hashlib
import json
import math

import numpy as np

from specnet.columns.table import Column, Table
from specnet.parsing.dates import iso_text
from specnet.records.arrays import Floats
from specnet.records.report import ColumnSummary, Histogram, Row

_BINS = 20
_GAP_STRETCHES = 60
_QUARTILE_ROWS = 500_000


def summarise(column: Column, most_levels: int | None = None) -> ColumnSummary:
    observed = column.observed()
    missing = len(column.values) - len(observed)
    facts: dict[str, object] = {"gaps": _gap_shares(column.values) if missing else []}
    if column.type == "category":
        counts = column.level_counts()
        commonest = np.argsort(-counts, kind="stable")[:most_levels]
        facts["levels"] = {column.levels[code]: int(counts[code]) for code in commonest}
        facts["distinct"] = len(counts)
    elif observed.size:
        sample = observed[:: len(observed) // _QUARTILE_ROWS + 1]
        spread = [observed.min(), *np.quantile(sample, [0.25, 0.5, 0.75]), observed.max()]
        places = zip(
            ("mean", "min", "q1", "median", "q3", "max"), [observed.mean(), *spread], strict=True
        )
        facts |= {name: (iso_text if column.type == "date" else float)(x) for name, x in places}
        facts["std"] = (
            float(observed.std(ddof=1)) if column.type == "number" and observed.size > 1 else None
        )
        facts["histogram"] = histogram(sample, _BINS)
    return ColumnSummary.model_validate(
        {"name": column.name, "type": column.type, "count": len(observed), "missing": missing}
        | facts
    )


def histogram(values: Floats, bins: int) -> Histogram:
    low, high = float(values.min()), float(values.max())
    places = (values - low) / (high - low or 1) * bins
    counts = np.bincount(np.minimum(places.astype(np.intp), bins - 1), minlength=bins)
    return Histogram(low=low, high=high, counts=counts.tolist())


def shown(column: Column, row: int) -> int | float | str | None:
    value = float(column.values[row])
    if math.isnan(value):
        return None
    if column.type == "number":
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return iso_text(value) if column.type == "date" else column.levels[int(value)]


def shown_row(table: Table, names: list[str], row: int) -> Row:
    return {
        name: table.verbatim[name][row].as_py()
        if name in table.verbatim
        else shown(table[name], row)
        for name in names
    }


def fingerprint(column: Column) -> str:
    """A hash of the values, whatever file they came from."""
    digest = hashlib.sha256(json.dumps([column.name, column.type, column.levels]).encode())
    digest.update(np.ascontiguousarray(column.values).data)
    return digest.hexdigest()


def _gap_shares(values: Floats) -> list[float]:
    stretches = np.array_split(np.isnan(values), min(_GAP_STRETCHES, len(values)))
    return [math.ceil(stretch.mean() * 100) / 100 for stretch in stretches]
