"""Numbers as people write them: with separators, currency, percent signs and brackets."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.records.arrays import Floats, Mask, Rows

Decimal = Literal[".", ","]
NumberParser = Callable[[str, Decimal], float | None]

GAP_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "<na>", "\\n", "?"}
    | {".", "..", "-", "--", "–", "—", "#n/a", "#na", "#n/a n/a", "#nv"}
    | {"#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₩₹₽₺₪₫฿￦￥円원元]|USD|EUR|GBP|CHF|JPY|KRW|CNY|INR|CAD|AUD)"
_DRESSED = re.compile(
    rf"(?P<before>[-+(\s]*(?:{_CURRENCY}[-+(\s]*)?)(?P<digits>[0-9.,][0-9.,'’\s]*?(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<after>[)\s]*(?:(?:%|{_CURRENCY})[)\s]*)?-?)"
)
_SIGN = re.compile(f"%|{_CURRENCY}")
_PLAIN = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?")
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY}\s*-\s*(?:\?\?)?|-\s*{_CURRENCY}")
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_SHORT, _LONGEST = 40, 400
_FEW_CELLS = 4096
_TO_FLOATS = pc.CastOptions(pa.float64())
_SHAPE = str.maketrans("23456789", "1" * 8)
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0xA0: 0x20, 0x3000: 0x20}


def narrowed(text: str) -> str:
    """With ordinary letters, digits and spaces for the full-width ones of East Asian keyboards."""
    return text if text.isascii() else text.translate(_NARROW)


def is_gap(text: str) -> bool:
    """Whether the text marks a gap in a number or date column."""
    return text.strip().casefold() in GAP_MARKERS


@cache
def _digits(decimal: Decimal) -> re.Pattern[str]:
    group = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    # Groups of two are the Indian style: 12,34,567.
    whole = (
        rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|[0-9]*"
    )
    return re.compile(rf"({whole})(?:\{decimal}([0-9]*))?(?:[eE]([-+]?[0-9]{{1,4}}))?")


def parse_number(text: str, decimal: Decimal = ".") -> float | None:
    """The value, NaN for a gap, or None if the text is no number."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    text = narrowed(text).strip().replace("−", "-")
    if is_gap(text):
        return math.nan
    dressed = _DRESSED.fullmatch(text) if len(text) < _LONGEST else None
    if dressed is None:
        if _INFINITY.fullmatch(text):
            return math.inf
        return 0.0 if _ACCOUNTING_ZERO.fullmatch(text) else None
    digits = _digits(decimal).fullmatch(dressed["digits"])
    signs = dressed["before"] + dressed["after"]
    negatives = signs.count("-") + signs.count("(")
    if not digits or not (digits[1] or digits[2]):
        return None
    if signs.count("(") != signs.count(")") or negatives + signs.count("+") > 1:
        return None
    exponent = int(digits[3] or 0) - (2 if "%" in signs else 0)
    value = float(f"0{re.sub('[^0-9]', '', digits[1])}.{digits[2] or 0}e{exponent}")
    return -value if negatives else value


def sign_of(text: str) -> str:
    """A number's currency or percent sign, or a blank."""
    return sign[0] if (sign := _SIGN.search(narrowed(text))) else ""


def is_number(text: str) -> bool:
    """Texts that differ only in their digits have one answer, and a column has few such shapes."""
    return _is_number(text) if len(text) > _SHORT else _is_shape_of_number(text.translate(_SHAPE))


def _is_number(text: str) -> bool:
    marks: tuple[Decimal, ...] = (".", ",")
    return not is_gap(text) and any(parse_number(text, mark) is not None for mark in marks)


_is_shape_of_number = lru_cache(maxsize=4096)(_is_number)


def as_single(value: float) -> float:
    """The value once it has been stored as a float32."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def at_other_widths(value: float) -> set[float]:
    """What a float32 makes of the value, widened and printed, unless that is another integer."""
    single = as_single(value)
    if not math.isfinite(single) or (single.is_integer() and abs(single) < 2**53):
        return set()
    return {single, float(str(np.float32(single)))}


def parse_numbers(
    cells: pa.Array, decimal: Decimal, parse: NumberParser = parse_number
) -> tuple[Floats, Mask | None]:
    """The values of an array of text, and which cells, if any, are no number.

    `parse` is called only if some cells are neither plain numbers nor gaps.
    """
    plain = cells
    if decimal == ",":
        plain = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    with suppress(pa.ArrowInvalid):
        return _cast(plain, lambda some: some), None
    with suppress(pa.ArrowInvalid):
        return _cast(plain, _without_gaps), None
    return parse_each(cells, lambda text: parse(text, decimal))


def parse_each(cells: pa.Array, parse: Callable[[str], float | None]) -> tuple[Floats, Mask | None]:
    """Parses each different text once. Gives the values, and which cells, if any, gave None."""
    texts, positions = distinct(cells)
    parsed = list(map(parse, texts))
    strays = np.array([value is None for value in parsed])[positions]
    return np.array(parsed, dtype=float)[positions], strays if strays.any() else None


def distinct(cells: pa.Array) -> tuple[list[str], Rows]:
    """The different texts, with a null as a blank, and which of them each cell holds."""
    coded = cells.dictionary_encode(null_encoding="encode")
    return [text or "" for text in coded.dictionary.to_pylist()], coded.indices.to_numpy()


def shown_decimal(cells: Iterable[str]) -> Decimal | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    shapes = Counter(text.translate(_SHAPE) for text in cells if "." in text or "," in text)
    lead = sum(
        count * ((parse_number(shape, ",") is None) - (parse_number(shape, ".") is None))
        for shape, count in shapes.items()
    )
    return None if lead == 0 else "." if lead > 0 else ","


def _cast(cells: pa.Array, tidied: Callable[[pa.Array], pa.Array]) -> Floats:
    if len(cells) > _FEW_CELLS:  # Arrow's cast is slow to fail, so a few cells go first.
        _cast(cells[:64], tidied)
    cast = pc.call_function("cast", [tidied(cells)], _TO_FLOATS)
    values: Floats = cast.to_numpy(zero_copy_only=False)
    return values


def _without_gaps(cells: pa.Array) -> pa.Array:
    trimmed = pc.ascii_trim_whitespace(cells)
    gaps = pc.is_in(pc.ascii_lower(trimmed), pa.array(sorted(GAP_MARKERS)))
    return pc.if_else(gaps, None, trimmed)
