"""Recognising the row of totals with which a spreadsheet may close."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.io.cells import Batch
from specnet.parsing.numbers import Decimal, is_number, parse_numbers
from specnet.records.arrays import Rows

_LABEL = re.compile(
    r"((grand )?totals?|total g[eé]n[eé]ral|sum|summe|gesamt(ergebnis|summe)?|totale|totaal"
    r"|합계|총계|총합계|合計|総計|合计|总计|итого):?",
    re.IGNORECASE,
)
MOST_NOTES = 3
_FEWEST_TERMS = 12
_GLANCED_ROWS, _GLANCED_COLUMNS = 200, 10
_OUTSIZE = 3
"""Totals without a telling label must be this many times the largest term."""


@dataclass
class _Sum:
    """One column, read with one decimal mark, added up to be held against its last cell."""

    column: int
    mark: Decimal
    claimed: float
    total: float = 0.0
    terms: int = 0
    largest: float = 0.0

    def add(self, cells: pa.Array) -> None:
        values = parse_numbers(cells, self.mark)[0]
        terms = values[np.abs(values) > 0]
        self.total += float(terms.sum())
        self.terms += len(terms)
        self.largest = max(self.largest, float(np.abs(terms).max(initial=0)))

    @property
    def is_outsize(self) -> bool:
        return abs(self.claimed) > _OUTSIZE * self.largest


def closing_row(
    last: list[Batch], filled: Rows, rows_before: int, read: Callable[[], Iterable[Batch]]
) -> int | None:
    """Where a row of totals stands in the `last` batches, with only one-cell notes below it.

    `filled` are their rows that are not empty, and `read` gives the whole table.
    """
    columns = [pa.chunked_array(chunks) for chunks in zip(*(b.arrays for b in last), strict=True)]
    for row in filled[::-1][: MOST_NOTES + 1].tolist():
        texts = {
            at: text
            for at, cells in enumerate(columns)
            if (text := (cells[row].as_py() or "").strip())
        }
        amounts = [at for at, text in texts.items() if is_number(text)]
        at, first = next(iter(texts.items()), (0, ""))
        has_label = (
            at not in amounts and pc.sum(pc.equal(columns[at], columns[at][row])).as_py() == 1
        )
        if amounts and len(amounts) + has_label == len(texts) and len(amounts) < len(columns):
            is_named = has_label and _LABEL.fullmatch(first) is not None
            claims = pa.array([texts[at] for at in amounts])
            # A glance spares an ordinary table the adding up, and a long one a second reading.
            some = amounts[:_GLANCED_COLUMNS]
            glanced = _sums(last[:1], min(row, _GLANCED_ROWS), some, claims[: len(some)])
            outsize = len({one.column for one in glanced if one.is_outsize})
            if is_named or outsize * 2 >= (len(some) if rows_before else 1):
                sums = _sums(read() if rows_before else last, rows_before + row, amounts, claims)
                if _add_up(sums, len(amounts), is_named):
                    return int(row)
        if len(texts) > 1 or amounts:
            break
    return None


def _sums(batches: Iterable[Batch], rows: int, amounts: list[int], claims: pa.Array) -> list[_Sum]:
    """The sums of the first `rows` rows."""
    marks: tuple[Decimal, ...] = (".", ",")
    sums = [
        _Sum(at, mark, float(claimed))
        for mark in marks
        for at, claimed in zip(amounts, parse_numbers(claims, mark)[0], strict=True)
    ]
    for batch in batches:
        for one in sums:
            one.add(batch.arrays[one.column][:rows])
        rows = max(0, rows - len(batch))
    return sums


def _add_up(sums: list[_Sum], amounts: int, is_named: bool) -> bool:
    right = {
        one.column: one for one in reversed(sums) if np.isclose(one.total, one.claimed, 1e-3)
    }.values()
    terms = sum(one.terms for one in right if one.terms > 1)
    is_beyond_chance = terms >= _FEWEST_TERMS and any(one.is_outsize for one in right)
    if is_named:  # Its other columns may hold averages.
        return is_beyond_chance or (terms > 0 and len(right) * 2 >= amounts)
    return is_beyond_chance and len(right) == amounts
