"""Dividing rows into segments by one column's cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted
from specnet.parsing import numbers
from specnet.parsing.levels import in_order, text_of
from specnet.records.arrays import Floats, Rows

_MOST_SEGMENTS = 1000
_MOST_NUMBERS, _RANGES = 50, 5
"""A column with more different numbers is cut into ranges with about as many rows each."""


def segments_of(name: str, cells: pa.ChunkedArray) -> list[tuple[str | None, Rows]]:
    """Each segment's value and rows, in the values' order. Last come gaps, whose value is None."""
    coded = pc.utf8_trim_whitespace(cells.fill_null("")).combine_chunks().dictionary_encode()
    texts, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    if len(texts) > _MOST_NUMBERS and (amounts := _amounts(texts)) is not None:
        return _ranges(amounts[codes])
    if len(texts) > _MOST_SEGMENTS:
        raise errors.UNSUITED_REQUEST.error(
            f"{quoted(name)} has {len(texts):,} different values, and scores are given for at "
            f"most {_MOST_SEGMENTS:,} segments",
            "choose a column with fewer, or one of numbers",
        )
    pieces = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    rows = dict(zip(texts, pieces, strict=True))
    gaps = [(None, rows.pop(""))] if "" in rows else []
    return [*((text, rows[text]) for text in in_order(rows)), *gaps]


def _amounts(texts: list[str]) -> Floats | None:
    try:
        return np.array([np.nan if numbers.is_gap(text) else float(text) for text in texts])
    except ValueError:
        return None


def _ranges(values: Floats) -> list[tuple[str | None, Rows]]:
    gaps = np.isnan(values)
    tops = np.unique(np.quantile(values[~gaps], np.linspace(0, 1, _RANGES + 1)[1:], method="lower"))
    codes = tops.searchsorted(values)  # A gap sorts past the last range.
    found: list[tuple[str | None, Rows]] = []
    for code, top in enumerate(tops):
        rows = np.flatnonzero(codes == code)
        found.append((" to ".join(map(text_of, sorted({values[rows].min(), top}))), rows))
    return [*found, (None, np.flatnonzero(gaps))] if gaps.any() else found
