"""Which rows are used, and why the others are left out."""

import datetime
from functools import partial
from typing import Any

import numpy as np

from specnet.columns.level_codes import LevelCodes
from specnet.columns.ordered import Ordered
from specnet.columns.table import Column, Table
from specnet.compiler.prepare.entries import Entry
from specnet.diagnostics import Key, Problems, errors
from specnet.diagnostics.wording import counted, joined, quoted
from specnet.encoding.numbers import DAY
from specnet.parsing.levels import text_of
from specnet.records.arrays import Floats, Mask
from specnet.spec import limits
from specnet.spec.columns import ColumnChoice, Keep, choice_named
from specnet.spec.root import Spec


def gap_rule(spec: Spec, entry: Entry, column: Column) -> ColumnChoice:
    """A feature's gap rule. A written one for another type has been reported, and is skipped."""
    for rule in (entry.settings.missing, spec.defaults.of(column.type.name).missing):
        if rule and rule.suits(column.type.name):
            return rule
    return choice_named(column.type.options.gap_rules[0])


def select_rows(
    spec: Spec, table: Table, entries: dict[str, Entry], problems: Problems
) -> tuple[Mask, dict[str, int]]:
    used, left_out = np.ones(table.row_count, dtype=bool), {}

    def leave_out(rows: Mask, reason: str) -> None:
        if count := int((used & rows).sum()):
            left_out[reason] = count
            used[rows] = False

    in_table = [(entry, table[name]) for name, entry in entries.items() if name in table]
    for entry, column in in_table:
        if entry.settings.keep:
            with problems.gathering():
                kept = column.where(partial(_kept, column, entry.settings.keep, entry.key("keep")))
                leave_out(~kept, f"outside `keep` of {quoted(entry.name)}")
    rules = [(entry, column, gap_rule_name(spec, entry, column)) for entry, column in in_table]
    for entry, column, rule in rules:
        if rule == "drop":
            what = "with no target" if entry.role == "target" else "with a gap"
            leave_out(column.where(np.isnan), f"{what} in {quoted(entry.name)}")
    for entry, column, rule in rules:
        if rule == "error" and not column.problem:
            help = "fill the gaps" + (
                "" if entry.settings.missing is None else ", or change `missing`"
            )
            refuse_rows(table, used & column.where(np.isnan), entry, "is blank", help, problems)
        if entry.role == "weight":
            help = "weights are zero or more"
            is_negative = column.where(lambda weights: weights < 0)
            refuse_rows(table, used & is_negative, entry, "is negative", help, problems)
    if not used.any():
        reasons = joined(f"{counted(count, 'row')} {why}" for why, count in left_out.items())
        raise errors.NOTHING_TO_LEARN.error(
            f"{table.label} has no usable rows" + (f", only {reasons}" if reasons else ""),
            "check the table, and any `keep` and `missing` in the spec",
            ("data",),
        )
    return used, left_out


def refuse_rows(
    table: Table, at_fault: Mask, entry: Entry, fault: str, help: str, problems: Problems
) -> None:
    if (rows := np.flatnonzero(at_fault)).size:
        places = joined(table.place(row) for row in rows[:3].tolist())
        message = f"{quoted(entry.name)} {fault} in {counted(len(rows), 'row')}, as on {places}"
        problems.append(errors.BAD_CELL(message, help, entry.key("missing")))


def value_in(column: Column, written: Any, at: Key) -> float:
    """A value from the spec, as a column of an ordered type holds it."""
    assert isinstance(column.type, Ordered)
    value = column.type.value_of(column, written)
    if value is None or not abs(value) < limits.MAGNITUDE:
        message = f"{quoted(column.name)} holds {column.type}s, and {quoted(written)} is not one"
        raise errors.BAD_VALUE.error(message, column.type.how_to_write, at)
    return value


def gap_rule_name(spec: Spec, entry: Entry, column: Column) -> str:
    """For a column of any role. It is blank where a gap does not matter."""
    if entry.role == "feature":
        return gap_rule(spec, entry, column).type
    usual = {"target": "drop", "weight": "error"}.get(entry.role, "")
    written = entry.settings.missing
    return written.type if usual and written and written.type in ("drop", "error") else usual


def _kept(column: Column, keep: Keep, at: Key, values: Floats) -> Mask:
    kept = ~np.isnan(values)
    if keep.values is not None and column.type.has_levels:
        codes = LevelCodes(column.levels)
        kept &= np.isin(values, [codes.code(text_of(value)) for value in keep.values])
    elif keep.values is not None:
        kept &= np.isin(values, [value_in(column, x, (*at, "values")) for x in keep.values])
    if keep.min is not None and not column.type.has_levels:
        kept &= values >= value_in(column, keep.min, (*at, "min"))
    if keep.max is not None and not column.type.has_levels:
        highest = value_in(column, keep.max, (*at, "max"))
        # A bare date as the upper bound includes the whole of its day.
        is_day = type(keep.max) is datetime.date
        kept &= values < highest + DAY if is_day else values <= highest
    return kept
