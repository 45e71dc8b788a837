"""Recognising the row of totals with which a spreadsheet may close."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.data.numbers import is_number, parse_numbers
from specnet.data.table import Batch, Decimal
from specnet.records.arrays import Floats

_LABEL = re.compile(
    r"((grand )?totals?|total g[eé]n[eé]ral|sum|summe|gesamt(ergebnis|summe)?|totale|totaal"
    r"|합계|총계|총합계|合計|総計|合计|总计|итого):?",
    re.IGNORECASE,
)
_MOST_NOTES = 3
_FEWEST_TERMS = 12


def closing_rows(batch: Batch, is_whole_table: bool) -> int:
    """How many rows at the end are a row of totals and the one-cell notes below it."""
    for notes in range(min(_MOST_NOTES + 1, len(batch))):
        arrays = [cells[: len(cells) - notes] for cells in batch.arrays]
        filled = [(cells, text) for cells in arrays if (text := (cells[-1].as_py() or "").strip())]
        if _is_total(filled, len(arrays), batch.decimals, is_whole_table):
            return notes + 1
        if len(filled) > 1 or is_number(filled[0][1]):
            break
    return 0


def _is_total(
    filled: list[tuple[pa.Array, str]],
    width: int,
    decimals: tuple[Decimal, ...],
    is_whole_table: bool,
) -> bool:
    labels, first = filled[0]
    amounts = [cells for cells, text in filled if is_number(text)]
    has_label = not is_number(first) and pc.sum(pc.equal(labels, labels[-1])).as_py() == 1
    if not amounts or len(amounts) + has_label < len(filled) or len(amounts) == width:
        return False
    is_named = has_label and _LABEL.fullmatch(first) is not None
    if not is_whole_table:
        return is_named
    sums = [terms for cells in amounts if (terms := _summed(cells, decimals)) is not None]
    if is_named:
        return bool(sums)
    # Without a telling label, the arithmetic must be beyond chance.
    return (
        len(sums) == len(amounts)
        and sum(map(len, sums)) >= _FEWEST_TERMS
        and any(abs(terms.sum()) > 3 * np.abs(terms).max(initial=0) for terms in sums)
    )


def _summed(cells: pa.Array, decimals: tuple[Decimal, ...]) -> Floats | None:
    """The terms other than zero, if the last cell is the sum of those above it."""
    for mark in decimals:
        values = parse_numbers(cells, mark)[0]
        terms = values[:-1][np.abs(values[:-1]) > 0]
        if np.isclose(terms.sum(), values[-1], 1e-3):
            return np.asarray(terms)
    return None
