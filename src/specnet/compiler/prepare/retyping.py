"""Types that a few test cells alone would have decided. Test rows must decide nothing."""

import re
from dataclasses import replace

import numpy as np

from specnet.columns.category import as_category
from specnet.columns.cells import SHOWN_STRAYS, Stray, stray_problem
from specnet.columns.number import NUMBER
from specnet.columns.table import Column, Table
from specnet.compiler.prepare.entries import Entry
from specnet.diagnostics.wording import counted, quoted
from specnet.parsing.levels import are_numbers
from specnet.parsing.numbers import is_gap, parse_number
from specnet.records.arrays import Rows
from specnet.spec.root import Spec

_TWO_READINGS = re.compile(r"\.[0-9]{3}$")
_RARE = 0.002
_FEWEST_IN_A_CLASS = 10


def odd_labels(entry: Entry, target: Column, rows: Rows) -> Rows:
    """The few rows without which a target of numbers would have two classes."""
    if entry.settings.type or entry.settings.encoding or not target.type.is_amount:
        return rows[:0]
    if len(np.unique(target.values[rows[:: len(rows) // 1000 + 1]])) > 10:
        return rows[:0]
    _, members, counts = np.unique(target.values[rows], return_inverse=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:2]
    odd = rows[~np.isin(members, commonest)]
    is_rare = len(odd) <= max(1, _RARE * len(rows))
    is_clear = counts[commonest[-1]] >= _FEWEST_IN_A_CLASS * len(odd)
    return odd if is_rare and is_clear else rows[:0]


def retyped(
    spec: Spec, table: Table, entries: dict[str, Entry], fitting: Rows, test: Rows
) -> Table:
    """The table with each inferred type as the non-test rows alone would give it."""
    columns, notices = list(table.columns), list(table.notices)
    for at, column in enumerate(columns):
        entry = entries[column.name]
        is_declared = entry.settings.type or (entry.role == "feature" and spec.defaults.type)
        if is_declared or entry.is_source:  # Formulas have already relied on a source's type.
            continue
        # A sample cannot show that no other row to be learned from has a word.
        if entry.role == "feature" and column.type.keeps_levels and not table.memory:
            columns[at], odd = _as_numbers(table, column, fitting, test)
        elif entry.role == "target" and column.type.is_amount:
            columns[at], odd = _as_two_classes(column, fitting, test)
        else:
            continue
        if odd.size and not columns[at].problem:
            notices.append(
                f"{quoted(column.name)} is a {columns[at].type}, as in the rows that are learned "
                f"from, but has another kind of value in {counted(len(odd), 'test row')}, as on "
                f"{table.place(int(odd[0]))}"
            )
    is_same = all(new is old for new, old in zip(columns, table.columns, strict=True))
    return table if is_same else replace(table, columns=columns, notices=notices)


def _as_two_classes(column: Column, fitting: Rows, test: Rows) -> tuple[Column, Rows]:
    values = column.values[fitting]
    ends = [values.min(), values.max()]
    if ends[0] == ends[1] or not np.isin(values, ends).all():
        return column, test[:0]
    odd = test[~np.isin(column.values[test], ends)]
    return as_category(column) if odd.size else column, odd


def _as_numbers(table: Table, column: Column, fitting: Rows, test: Rows) -> tuple[Column, Rows]:
    seen = np.flatnonzero(column.level_counts(fitting))
    learned = [level for code in seen if not is_gap(level := column.levels[code])]
    has_commas = table.detected.get("decimal") == ","
    if (
        not learned
        or not are_numbers(learned)
        or any(len(x) > 15 or (has_commas and _TWO_READINGS.search(x)) for x in learned)
    ):
        return column, test[:0]
    is_odd = [not is_gap(level) and not are_numbers([level]) for level in column.levels]
    odd = test[np.append(is_odd, False)[column.codes(test)]]
    if not odd.size:
        return column, odd
    numbers = [parse_number(level) for level in column.levels]
    values = np.array([*numbers, None], dtype=float)[column.codes()]
    typed = Column(column.name, NUMBER, values)
    if (words := odd[np.isnan(values[odd])]).size:
        shown = [
            Stray(table.place, row, column.levels[int(column.values[row])])
            for row in words[:SHOWN_STRAYS].tolist()
        ]
        help = 'mend these test cells, or set type = "category"'
        typed = replace(
            typed, problem=stray_problem(column.name, "numbers", shown, len(words), help)
        )
    return typed, odd
