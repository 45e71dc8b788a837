"""Formulas as pandas expressions."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from specnet.columns.formula import computed, operand_for
from specnet.columns.registry import type_named
from specnet.columns.table import Column
from specnet.encoding.numbers import DAY
from specnet.formulas.binding import bind
from specnet.formulas.syntax import COMPARISONS, Term, parse
from specnet.records.arrays import Mask
from specnet.scripts.code import call, cells, number
from specnet.scripts.support import refusal

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
"""How tightly Python binds an expression."""
_BINDINGS = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "//": PRODUCT, "%": PRODUCT}
ARITHMETIC = (*_BINDINGS, "negative", "days")
"""The operations that are written alike for pandas and for Keras."""
_TEMPLATES = {
    **{name: f"np.{name}({{}})" for name in ("abs", "log", "log1p", "exp", "sqrt", "floor")},
    **{x: f'pd.to_datetime({{}}, unit="s").dt.{x}' for x in ("year", "month", "weekday", "hour")},
    "is_gap": "pd.isna({}).astype(float)",
    "clip": "np.minimum(np.maximum({}, {}), {})",
    "where": "pd.Series(np.where({}, {}, {}), table.index)",
}
_FOLDS = {"min": "np.minimum", "max": "np.maximum", "and": "np.logical_and", "or": "np.logical_or"}


class Expression(NamedTuple):
    code: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.code if self.binding >= binding else f"({self.code})"


def constant(value: float) -> Expression:
    return Expression(number(value), SIGN if value < 0 else ATOM)


def arithmetic(operation: str, arguments: Sequence[Expression]) -> Expression:
    """One of `ARITHMETIC`, with no more brackets than it needs."""
    if operation == "days":
        return arithmetic("/", [*arguments, constant(DAY)])
    if operation == "negative":
        return Expression(f"-{arguments[0].within(POWER)}", SIGN)
    (left, right), binding = arguments, _BINDINGS[operation]
    return Expression(f"{left.within(binding)} {operation} {right.within(binding + 1)}", binding)


def folded(function: str, codes: Sequence[str]) -> str:
    return functools.reduce(lambda left, right: call(function, left, right), codes)


class ColumnFormulas:
    """Gaps are given code of their own only where the table has some."""

    def __init__(self, raw: Sequence[Column], code_for: Callable[[Column, float], str]) -> None:
        self._columns, self._code_for = {column.name: column for column in raw}, code_for

    def code(self, name: str, formula: str, reads: Mapping[str, str]) -> str:
        """Formulas must come after those that they read."""
        sources = {written: self._columns[source] for written, source in reads.items()}
        operands = {
            written: operand_for(c.name, c.type, c.levels) for written, c in sources.items()
        }
        term, kind = bind(parse(formula), operands)
        code = self._expression(term).code
        self._columns[name] = Column(name, type_named(kind), self._values(term))
        return code

    def _values(self, term: Term) -> np.ndarray:
        return np.asarray(computed(term, {n: column.values for n, column in self._columns.items()}))

    def _gaps(self, term: Term) -> Mask:
        return np.asarray(np.isnan(self._values(term)))

    def _expression(self, term: Term) -> Expression:
        if term.operation == "name":
            return Expression(cells(term.text))
        if not any(term.find("name")):
            return constant(float(self._values(term)))
        arguments = [self._argument(one, term) for one in term.arguments]
        result = _operation(term.operation, arguments)
        if term.operation in (*COMPARISONS, "and", "or", "not", "where"):
            # pandas would take a gap for true or false.
            tested = zip(
                term.arguments[: 1 if term.operation == "where" else None], arguments, strict=False
            )
            masks = (f".mask(pd.isna({x.code}))" for one, x in tested if self._gaps(one).any())
            return Expression(result.code + "".join(masks))
        inherited = functools.reduce(np.logical_or, map(self._gaps, term.arguments))
        return (
            Expression(call("finite", result.code))
            if (self._gaps(term) & ~inherited).any()
            else result
        )

    def _argument(self, term: Term, parent: Term) -> Expression:
        """A level or a date that a column is compared with is written as such."""
        if term.operation == "constant" and parent.operation in COMPARISONS:
            for other in parent.arguments:
                if other.operation == "name":
                    code = self._code_for(self._columns[other.text], term.value)
                    return Expression({"True": "1", "False": "0"}.get(code, code))
        return self._expression(term)


def _operation(operation: str, arguments: list[Expression]) -> Expression:
    codes = [one.code for one in arguments]
    if operation in ARITHMETIC:
        return arithmetic(operation, arguments)
    if operation == "**":
        return Expression(f"{arguments[0].within(ATOM)} ** {arguments[1].within(SIGN)}", POWER)
    if operation in COMPARISONS:
        return Expression(f"({codes[0]} {operation} {codes[1]}).astype(float)")
    if operation == "not":
        return Expression(f"({codes[0]} == 0).astype(float)")
    if operation in _FOLDS:
        cast = ".astype(float)" if operation in ("and", "or") else ""
        return Expression(folded(_FOLDS[operation], codes) + cast)
    if operation in _TEMPLATES:
        return Expression(_TEMPLATES[operation].format(*codes))
    raise refusal(f"`{operation}` in a formula", "compute that column in the file", ("columns",))
