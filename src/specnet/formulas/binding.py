"""Giving a formula's names and quotes their meaning, and checking that each operation suits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from specnet.diagnostics import Key
from specnet.diagnostics.wording import joined, quoted
from specnet.formulas.syntax import COMPARISONS, Term, fault


class Kind(StrEnum):
    """What a value stands for, which settles the operations that suit it."""

    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    CATEGORY = auto()


_ORDERED: tuple[Kind, ...] = (Kind.NUMBER, Kind.DATE, Kind.TIME)
_TAKES: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(("-", "<", "<=", ">", ">=", "min", "max", "clip", "where"), _ORDERED),
    **dict.fromkeys(("==", "!=", "is_gap"), (*_ORDERED, Kind.CATEGORY)),
    **dict.fromkeys(("year", "month", "weekday"), (Kind.DATE,)),
    "hour": (Kind.DATE, Kind.TIME),
    "days": (Kind.NUMBER, Kind.DATE),
}
"""All the arguments of one call are of one kind. Other operations take numbers."""

_KEEP_THEIR_KIND = ("min", "max", "clip", "where")
_HELP = {
    Kind.CATEGORY: 'compare it with a quoted level, or give its column type = "number"',
    Kind.DATE: "take one date from another, as in days(end - start), or use year(…) and the like",
    Kind.TIME: "take one time from another, or use hour(…)",
    Kind.NUMBER: "check the column's type with `specnet inspect`",
}


@dataclass(frozen=True)
class Operand:
    """What a name in a formula stands for."""

    name: str
    kind: Kind
    value_of: Callable[[Term], float] | None = None
    """Reads a level or a date that it is compared with, or raises an error."""


def bind(term: Term, operands: Mapping[str, Operand], at: Key | None = None) -> tuple[Term, Kind]:
    """The term with its operands' own names and a constant for each quote, and what it gives."""
    if term.operation == "name":
        return replace(term, text=operands[term.text].name), operands[term.text].kind
    if term.operation == "constant":
        return term, Kind.NUMBER
    if term.operation == "quote":
        message = f"{quoted(term.text)} is in quotes, but is not compared with a category or a date"
        raise fault(message, "a column's name goes in `backticks`", at, term.offset)
    if term.operation in COMPARISONS and (compared := _with_literal(term, operands, at)):
        return compared, Kind.NUMBER
    arguments, kinds = zip(*(bind(one, operands, at) for one in term.arguments), strict=True)
    alike = list(zip(arguments, kinds, strict=True))
    if term.operation == "where":
        _require(term, *alike.pop(0), (Kind.NUMBER,), at)
    first, kind = alike[0]
    _require(term, first, kind, _TAKES.get(term.operation, (Kind.NUMBER,)), at)
    for other in alike[1:]:
        _require(term, *other, (kind,), at)
        if kind is Kind.CATEGORY:
            raise fault("two categories cannot be compared", _HELP[kind], at, term.offset)
    gives = kind if term.operation in _KEEP_THEIR_KIND else Kind.NUMBER
    return replace(term, arguments=arguments), gives


def _with_literal(term: Term, operands: Mapping[str, Operand], at: Key | None) -> Term | None:
    """A comparison of a column with one of its own values, such as `town == 'Bath'`."""
    for order in (1, -1):
        column, literal = term.arguments[::order]
        operand = operands[column.text] if column.operation == "name" else None
        if not operand or not operand.value_of:
            continue
        is_level = operand.kind is Kind.CATEGORY and literal.operation in ("constant", "negative")
        if is_level or literal.operation == "quote":
            _require(term, column, operand.kind, _TAKES[term.operation], at)
            constant = Term("constant", literal.offset, value=operand.value_of(literal))
            return replace(term, arguments=(replace(column, text=operand.name), constant)[::order])
    return None


def _require(call: Term, given: Term, kind: Kind, takes: tuple[Kind, ...], at: Key | None) -> None:
    if kind not in takes:
        wanted = joined((f"a {one}" for one in takes), "or")
        message = f"`{call.operation}` needs {wanted} here, but {quoted(given.text)} is a {kind}"
        raise fault(message, _HELP[kind], at, given.offset)
