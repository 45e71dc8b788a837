"""What each operation computes, written once against an array backend.

Every value is a float: true is 1, false is 0, a date is seconds since 1970, and a gap is NaN.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from specnet.formulas.syntax import COMPARISONS, Term

Array = Any
"""A backend's array. It needs `+`, `-`, `*`, `/`, `<`, `<=`, `>=` and `&`."""

_HOUR, _DAY = 3600, 86_400


class Arithmetic(Protocol):
    """All that a formula asks of a backend. Those with NumPy's names do as NumPy's do."""

    def constant(self, value: float, like: Array) -> Array: ...
    def as_float(self, flags: Array) -> Array: ...
    def where(self, condition: Array, yes: Array, no: Array) -> Array: ...
    def isnan(self, x: Array) -> Array: ...
    def abs(self, x: Array) -> Array: ...
    def sign(self, x: Array) -> Array: ...
    def floor(self, x: Array) -> Array: ...
    def sqrt(self, x: Array) -> Array: ...
    def exp(self, x: Array) -> Array: ...
    def log(self, x: Array) -> Array: ...
    def log1p(self, x: Array) -> Array: ...
    def power(self, x: Array, y: Array) -> Array: ...
    def fmod(self, x: Array, y: Array) -> Array: ...


def evaluate(
    term: Term,
    values: Mapping[str, Array],
    xp: Arithmetic,
    guard: Callable[[Array], Array] = lambda x: x,
) -> Array:
    """`term` has been bound, and `values` has an array for each of its names.

    Every argument of every operation passes through `guard`, where training mends its gradient.
    """
    if term.operation == "name":
        return values[term.text]
    if term.operation == "constant":
        return xp.constant(term.value, next(iter(values.values())))
    arguments = [guard(evaluate(argument, values, xp, guard)) for argument in term.arguments]
    result = _OPERATIONS[term.operation](xp, *arguments)
    for argument in arguments[_CHECKED.get(term.operation, slice(None))]:
        result = xp.where(xp.isnan(argument), math.nan, result)
    return result if term.operation in _FLAGS else gap_beyond(xp, result, math.inf)


def gap_beyond(xp: Arithmetic, x: Array, limit: float) -> Array:
    return xp.where(xp.abs(x) >= limit, math.nan, x)


def _is_true(xp: Arithmetic, x: Array) -> Array:
    return xp.abs(xp.sign(x))


def _equals(xp: Arithmetic, x: Array, y: Array) -> Array:
    return xp.as_float((x <= y) & (y <= x))


def _least(xp: Arithmetic, *values: Array) -> Array:
    return functools.reduce(lambda x, y: xp.where(y < x, y, x), values)


def _greatest(xp: Arithmetic, *values: Array) -> Array:
    return functools.reduce(lambda x, y: xp.where(x < y, y, x), values)


def _remainder(xp: Arithmetic, x: Array, y: Array) -> Array:
    """With the sign of `y`, as in Python."""
    rest = xp.fmod(x, y)
    return xp.where(xp.sign(rest) * xp.sign(y) < 0, rest + y, rest)


def _cycle(xp: Arithmetic, count: Array, length: int) -> Array:
    return count - xp.floor(count / length) * length


def _year_and_month(xp: Arithmetic, seconds: Array) -> tuple[Array, Array]:
    """Hinnant's `civil_from_days`. Its years start in March, so that a leap day comes last."""
    floor = xp.floor
    days = floor(seconds / _DAY) + 719_468
    era, day = floor(days / 146_097), _cycle(xp, days, 146_097)
    year = floor((day - floor(day / 1460) + floor(day / 36_524) - floor(day / 146_096)) / 365)
    day_of_year = day - (year * 365 + floor(year / 4) - floor(year / 100))
    since_january = floor((day_of_year * 5 + 2) / 153) + 2
    return era * 400 + year + floor(since_january / 12), _cycle(xp, since_january, 12) + 1


_OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": lambda xp, x, y: x + y,
    "-": lambda xp, x, y: x - y,
    "*": lambda xp, x, y: x * y,
    "/": lambda xp, x, y: x / y,
    "//": lambda xp, x, y: xp.floor((x - _remainder(xp, x, y)) / y + 0.5),
    "%": _remainder,
    "**": lambda xp, x, y: xp.power(x, y),
    "negative": lambda xp, x: 0 - x,
    "<": lambda xp, x, y: xp.as_float(x < y),
    "<=": lambda xp, x, y: xp.as_float(x <= y),
    ">": lambda xp, x, y: xp.as_float(y < x),
    ">=": lambda xp, x, y: xp.as_float(y <= x),
    "==": _equals,
    "!=": lambda xp, x, y: 1 - _equals(xp, x, y),
    "and": lambda xp, *values: _least(xp, *(_is_true(xp, x) for x in values)),
    "or": lambda xp, *values: _greatest(xp, *(_is_true(xp, x) for x in values)),
    "not": lambda xp, x: 1 - _is_true(xp, x),
    "where": lambda xp, condition, yes, no: xp.where(xp.abs(condition) <= 0, no, yes),
    "is_gap": lambda xp, x: xp.as_float(xp.isnan(x)),
    "abs": lambda xp, x: xp.abs(x),
    "min": _least,
    "max": _greatest,
    "clip": lambda xp, x, low, high: _least(xp, _greatest(xp, x, low), high),
    "log": lambda xp, x: xp.log(x),
    "log1p": lambda xp, x: xp.log1p(x),
    "exp": lambda xp, x: xp.exp(x),
    "sqrt": lambda xp, x: xp.sqrt(x),
    "floor": lambda xp, x: xp.floor(x),
    "days": lambda xp, x: x / _DAY,
    "year": lambda xp, x: _year_and_month(xp, x)[0],
    "month": lambda xp, x: _year_and_month(xp, x)[1],
    "weekday": lambda xp, x: _cycle(xp, xp.floor(x / _DAY) + 3, 7),  # 1970 began on a Thursday.
    "hour": lambda xp, x: _cycle(xp, xp.floor(x / _HOUR), 24),
}

_KEEP_GAPS = ("+", "-", "*", "/", "//", "%", "negative", "abs", "floor", "days")
"""Their arithmetic turns NaN into NaN on every backend."""

_CHECKED = dict.fromkeys(("is_gap", *_KEEP_GAPS), slice(0)) | {"where": slice(1)}
"""The arguments to check for a gap that makes the result one, where that is not all of them."""

_FLAGS = (*COMPARISONS, "and", "or", "not", "is_gap")
"""They give 0 or 1, so they cannot overflow."""

STEPWISE = (*_FLAGS, "floor", "//")
"""The operations on numbers that have no slope."""
