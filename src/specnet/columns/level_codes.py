"""Levels and their codes: collecting them from a table, and finding a cell among known ones."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from specnet.columns.cells import (
    Markers,
)
from specnet.parsing import numbers
from specnet.parsing.levels import (
    are_numbers,
    as_text,
    level_of,
    loosely,
    text_of,
    truth_of,
)
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats
from specnet.records.plan import UNSEEN
from specnet.spec.base import Cell

_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
"""A level that Python may have printed, and that has no more digits than a float tells apart."""

_BYTES_FOR_A_LEVEL = 400
"""A short string, and its places in the tables that look it up."""


class LevelCollector:
    """Gives each different level a code, in the order in which they come."""

    def __init__(self, markers: Markers) -> None:
        self._gaps, self.codes = markers.texts, dict[str, int]()

    @property
    def held_bytes(self) -> int:
        return len(self.codes) * _BYTES_FOR_A_LEVEL

    def __call__(self, cells: pa.Array, decimal: Decimal) -> Floats:
        texts, positions = numbers.distinct(as_text(cells))
        coded = np.array(list(map(self.codes.get, texts)), dtype=float)
        for at in np.flatnonzero(np.isnan(coded)).tolist():
            if (level := level_of(texts[at], decimal)) and level not in self._gaps:
                coded[at] = self.codes.setdefault(level, len(self.codes))
        return coded.take(positions)


class LevelCodes:
    """Finds a cell's position among known levels: NaN for a gap, `UNSEEN` for a stranger.

    A cell that is only spelt in another way finds its level, if just one fits.
    """

    def __init__(self, levels: Sequence[str], markers: Markers | None = None) -> None:
        self._levels = levels
        self.by_text = {level: float(code) for code, level in enumerate(levels)}
        self.by_text |= dict.fromkeys(["", *(markers.texts if markers else ())], math.nan)

    def code(self, text: str, decimal: Decimal = ".") -> float:
        return self.match(text, decimal)[0]

    def match(self, text: str, decimal: Decimal = ".") -> tuple[float, bool]:
        """The code, and whether it is a guess: `mW` may not mean `MW`, nor `3.10` mean `3.1`."""
        if (code := self.by_text.get(text)) is not None:
            return code, False
        level = level_of(text, decimal)
        if (code := self.by_text.get(level)) is not None:
            return code, False
        if numbers.is_gap(level) and self.are_numbers:
            return math.nan, False
        if (code := self._at_another_width(level)) is not None:
            return code, False
        code = self._same_amount(text, decimal)
        if code is None:
            code = self.by_loose.get(loosely(level), self.by_truth.get(truth_of(level), UNSEEN))
        # A boolean has no letter case of its own: each program prints it in its way.
        is_boolean = level.casefold() in self.booleans
        return code, code != UNSEEN and not is_boolean

    @cached_property
    def are_numbers(self) -> bool:
        return are_numbers(self._levels) or bool(self._by_amount)

    @cached_property
    def by_loose(self) -> dict[str, float]:
        return _codes_by(map(loosely, self._levels))

    @cached_property
    def by_truth(self) -> dict[bool | None, float]:
        codes = _codes_by(map(truth_of, self._levels))
        return codes if len(self._levels) == 2 and set(codes) == {False, True} else {}

    @cached_property
    def booleans(self) -> dict[str, float]:
        words = _codes_by(level.casefold() for level in self._levels)
        return words if set(words) <= {"true", "false"} else {}

    @cached_property
    def _by_amount(self) -> dict[float, float]:
        are_floats = all(map(_FLOAT.fullmatch, self._levels))
        return _codes_by(map(float, self._levels)) if are_floats else {}

    @cached_property
    def _by_single(self) -> dict[float, float]:
        return _codes_by(map(numbers.as_single, map(float, self._levels)))

    def _same_amount(self, text: str, decimal: Decimal) -> float | None:
        """Among levels that are numbers, `$1,000` is 1000."""
        marks: tuple[Decimal, ...] = (decimal, "," if decimal == "." else ".")
        amounts = (numbers.parse_number(text, mark) for mark in marks if self._by_amount)
        return next((self._by_amount[x] for x in amounts if x in self._by_amount), None)

    def _at_another_width(self, level: str) -> float | None:
        """The level that a float would be, had both been stored as float32."""
        if not (self._by_amount and _FLOAT.fullmatch(level)):
            return None
        value = float(level)
        if (code := self._by_amount.get(value)) is not None:
            # NumPy prints a float32 million as 1e+06.
            return code if "e" in level + self._levels[int(code)] else None
        if not numbers.at_other_widths(value):
            return None
        return self._by_single.get(numbers.as_single(value))

    def codes(self, cells: pa.Array, decimal: Decimal) -> Floats:
        texts, positions = numbers.distinct(as_text(cells))
        return np.array([self.code(text, decimal) for text in texts], dtype=float)[positions]


def label_code(labels: Sequence[str], written: Cell) -> int | None:
    """The position of a level that the spec names."""
    code = LevelCodes(labels).code(text_of(written))
    return int(code) if code >= 0 else None


def _codes_by[Key: Hashable](keys: Iterable[Key]) -> dict[Key, float]:
    """Each key's position. A key that several levels share stands for none of them."""
    codes: dict[Key, float] = {}
    for code, key in enumerate(keys):
        codes[key] = UNSEEN if key in codes else float(code)
    return codes
