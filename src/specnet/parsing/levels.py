"""Levels: the one spelling that stands for all the ways of typing a category's value."""

import datetime
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.parsing.numbers import Decimal, narrowed

_DECIMAL_NUMBER = {mark: re.compile(rf"(-?(?:0|[1-9][0-9]*))\{mark}([0-9]*)") for mark in ".,"}
_PADDED_NUMBER = re.compile(r"(-?)([0-9]+)(?:\.([0-9]*))?")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,20})?")
_FLOATS = float | np.floating
TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)


def text_of(value: Any) -> str:
    """A typed value as a clean CSV file would spell it. A gap is a blank."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # A lone surrogate is not text.
    if isinstance(value, np.float32):  # NumPy would print a million with an exponent.
        value = float(str(value))
    if isinstance(value, _FLOATS):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_string(cells.type):
        return cells
    if pa.types.is_integer(cells.type) or pa.types.is_large_string(cells.type):
        return cells.cast(pa.string())
    coded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    is_single = pa.types.is_float32(coded.dictionary.type)
    values = coded.dictionary.to_numpy(False) if is_single else coded.dictionary.to_pylist()
    return text_array(values).take(coded.indices)


def text_array(values: Iterable[Any], decimal: Decimal = ".") -> pa.Array:
    if decimal == ",":
        values = (text_of(x).replace(".", ",") if isinstance(x, float) else x for x in values)
    cells = list(values)
    kinds = set(map(type, cells)) - {type(None)}
    # Arrow spells these as `text_of` does, and refuses what it cannot.
    with suppress(OverflowError, UnicodeError):
        if kinds == {int}:
            return pa.array(cells, pa.int64()).cast(pa.string())
        if kinds == {str}:
            return pa.array([cell or None for cell in cells], pa.string())
    return pa.array([text_of(cell) or None for cell in cells], pa.string())


def level_of(text: str, decimal: Decimal = ".") -> str:
    """Trimmed and normalised, with `1.0` the same as `1`, but `3.10` not `3.1`. Blank is a gap."""
    level = text.strip()
    if not level.isascii():
        level = narrowed(unicodedata.normalize("NFC", level))
    if decimal in level and (number := _DECIMAL_NUMBER[decimal].fullmatch(level)):
        return f"{number[1]}.{number[2]}" if number[2].strip("0") else number[1]
    return level


def loosely(level: str) -> str:
    """Without what retyping can change: letter case, a last full stop, a number's outer zeros."""
    if number := _PADDED_NUMBER.fullmatch(level):
        return f"{number[1]}{number[2].lstrip('0')}.{(number[3] or '').rstrip('0')}"
    return level.casefold().rstrip(".") or level


def loose_pattern(level: str) -> str:
    """A regular expression for the texts that `loosely` takes for this level."""
    key = loosely(level)
    if _PADDED_NUMBER.fullmatch(level):
        whole, fraction = key.lstrip("-").split(".")
        start = ("-" if key[0] == "-" else "") + (f"0*{whole}" if whole else "0+")
        end = rf"\.{fraction}0*" if fraction else r"(?:\.0*)?"
        return f"{start}{end}|{re.escape(key)}" + (r"\.*" if fraction else "")
    # Without its full stop, `1.50.` would be a number.
    stops = "" if key.endswith(".") else r"\.+" if _PADDED_NUMBER.fullmatch(key) else r"\.*"
    return f"(?i:{_any_form(key, level.lower().rstrip('.') or key)}){stops}"


def level_pattern(level: str) -> str:
    """A regular expression for the trimmed texts of which `level_of` makes this level."""
    is_whole = _DECIMAL_NUMBER["."].fullmatch(f"{level}.")
    return f"(?:{_any_form(level)})" + (r"(?:\.0*)?" if is_whole else "")


def _any_form(*texts: str) -> str:
    forms = {*texts, *(unicodedata.normalize("NFD", text) for text in texts)}
    return "|".join(map(re.escape, sorted(forms)))


def are_numbers(levels: Iterable[str]) -> bool:
    return all(_PLAIN_NUMBER.fullmatch(level) for level in levels)


def in_order(levels: Iterable[str]) -> list[str]:
    """Sorted: by value if all are numbers, else as text."""
    ordered = sorted(levels)
    return sorted(ordered, key=float) if are_numbers(ordered) else ordered


def typed_labels(levels: Sequence[str]) -> np.ndarray:
    """Labels as a program would want them back: numbers or booleans if all are, else text."""
    if set(levels) == {"False", "True"}:
        return np.array([level == "True" for level in levels])
    if are_numbers(levels) and len(set(map(loosely, levels))) == len(levels):
        return np.array(levels).astype(float if any("." in level for level in levels) else np.int64)
    return np.array(levels, dtype=object)


def truth_of(level: str) -> bool | None:
    """Spreadsheets write TRUE, PostgreSQL t and SQLite 1, for the same value."""
    return TRUTH.get(level.casefold())
