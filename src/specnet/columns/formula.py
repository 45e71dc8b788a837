"""Columns that formulas make: the same arithmetic for a training table, new rows and ONNX."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from specnet.columns.level_codes import label_code
from specnet.columns.protocol import ColumnType
from specnet.columns.registry import type_named
from specnet.diagnostics import Key
from specnet.diagnostics.wording import quoted, suggestion
from specnet.encoding.primitives import NUMPY, Array, Backend
from specnet.formulas.binding import Kind, Operand, bind
from specnet.formulas.operations import evaluate, gap_beyond
from specnet.formulas.syntax import Term, fault, parse
from specnet.parsing import dates
from specnet.records.plan import UNSEEN, ColumnPlan, Plan
from specnet.spec import limits


def operand_for(
    name: str, type: ColumnType, levels: Sequence[str], at: Key | None = None
) -> Operand:
    def code_of(term: Term) -> float:
        if (code := label_code(levels, term.text)) is None:
            message = f"{quoted(name)} has no level {quoted(term.text)}"
            raise fault(message, suggestion(term.text, levels), at, term.offset)
        return code

    def seconds_of(term: Term) -> float:
        seconds = dates.parse_date(term.text, dates.ISO)
        if seconds is None or math.isnan(seconds):
            message = f"{quoted(term.text)} is not a date"
            raise fault(message, "write it like '2024-01-31'", at, term.offset)
        return seconds

    if type.has_levels:
        return Operand(name, Kind.CATEGORY, code_of)
    if type.is_moment:
        return Operand(name, Kind.DATE, seconds_of)
    return Operand(name, Kind.NUMBER if type.is_amount else Kind.TIME)


def computed(term: Term, values: Mapping[str, Array], xp: Backend = NUMPY) -> Array:
    """A result too large for a table's cell is a gap."""
    with np.errstate(all="ignore"):
        return gap_beyond(xp, evaluate(term, values, xp), limits.MAGNITUDE)


class Deriver:
    """Makes some of a Plan's columns from the raw ones that they need."""

    def __init__(self, plan: Plan, columns: Sequence[ColumnPlan]) -> None:
        self._columns = columns
        self.raw = plan.raw_columns(columns)
        operands = {c.name: operand_for(c.name, type_named(c.type), c.levels) for c in self.raw}
        self._terms: dict[str, Term] = {}
        for one in plan.formulas_for(columns):
            named = {written: operands[name] for written, name in one.reads.items()}
            self._terms[one.name], kind = bind(parse(one.formula), named)
            operands[one.name] = operand_for(one.name, type_named(kind), ())
        self._lookups = {
            c.name: _level_table(c.levels) for c in columns if c.levels and c.name in self._terms
        }

    def __call__(self, raw: Array, xp: Backend = NUMPY) -> Array:
        """`raw` has a column for each of `self.raw`, and the result one for each that is wanted."""
        if not self._terms:
            return raw
        values = {c.name: xp.columns(raw, [at]) for at, c in enumerate(self.raw)}
        for name, term in self._terms.items():
            values[name] = computed(term, values, xp)
        return xp.side_by_side([self._coded(c, values[c.name], xp) for c in self._columns])

    def _coded(self, column: ColumnPlan, x: Array, xp: Backend) -> Array:
        if column.name in self._lookups:
            return _codes(x, self._lookups[column.name], xp)
        if not type_named(column.type).has_levels:
            return x
        # A formula may quote levels that the feature never learnt. They come after its own.
        return xp.where(xp.abs(x) >= len(column.levels), UNSEEN, x)


def _level_table(levels: Sequence[str]) -> np.ndarray:
    """A row for each level of a category of numbers, lowest first: its number, and its code."""
    return np.array(sorted((float(level), code) for code, level in enumerate(levels)))


def _codes(x: Array, table: np.ndarray, xp: Backend) -> Array:
    ranks = np.arange(len(table), dtype=float)
    rank = xp.interpolate(xp.where(xp.isnan(x), 0.0, x), [(table[:, 0], ranks)])
    nearest = xp.rows_of(table, xp.floor(rank + 0.5))
    number, code = (xp.columns(nearest, [at]) for at in (0, 1))
    # Backends may differ in a result's last digit.
    is_level = xp.abs(x - number) <= xp.abs(number) * 1e-12
    return xp.where(xp.isnan(x), math.nan, xp.where(is_level, code, UNSEEN))
