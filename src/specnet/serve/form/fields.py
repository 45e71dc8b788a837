"""A field for each column that a new row must have."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from specnet.columns.registry import reader_for, type_named
from specnet.encoding.numbers import DAY
from specnet.parsing import dates
from specnet.parsing.clock import parse_time
from specnet.parsing.levels import in_order
from specnet.predict.rows import read_rows
from specnet.records.plan import Feature, Plan, Source
from specnet.serve.form.notation import Notation

Widget = Literal["list", "search", "amount", "day", "moment", "clock", "prose", "line"]

UNKNOWN = "unknown"

_LONGEST_LIST = 100
"""With more categories than this, a visitor types and the browser suggests."""

_MOST_SUGGESTIONS = 5000
_MINUTE = 60


@dataclass(frozen=True)
class FieldValue:
    """What a visitor typed, once it has been read."""

    cell: Any
    """As `POST /predict` takes it, with None for a missing value."""
    value: float
    shown: str
    guessed_from: str | None = None
    """What was typed, if it took a guess to find its category."""


class FormField:
    def __init__(self, column: Feature, plan: Plan) -> None:
        self.column, self.name = column, column.name
        self._type = type_named(column.type)
        self._reader = reader_for(column, plan.reading.decimal)
        self.notation = Notation(plan.reading.decimal, column.unit)
        self.is_required = column.missing == "error" and not column.had_gaps
        # A run keeps no categories of a column that a formula only tests for missing values.
        self._takes_anything = (
            self._type.has_levels
            and isinstance(column, Source)
            and not column.is_compared
            and all(feature.name != column.name for feature in plan.features)
        )

    @cached_property
    def widget(self) -> Widget:
        column, kind = self.column, self._type
        if kind.json_schema(column).get("contentMediaType") == "text/plain":
            return "prose"
        if self._takes_anything:
            return "line"
        if kind.has_levels:
            return "list" if len(column.levels) <= _LONGEST_LIST else "search"
        if kind.is_amount:
            return "amount"
        if kind.is_moment:
            # The median of two days may fall at noon.
            has_hours = column.low % DAY or column.high % DAY or column.typical % (DAY / 2)
            return "moment" if has_hours else "day"
        return "line" if parse_time(str(kind.example(column))) is None else "clock"

    @property
    def is_free_text(self) -> bool:
        return self.widget in ("prose", "line")

    @property
    def has_range(self) -> bool:
        return not (self.is_free_text or self._type.has_levels)

    @property
    def range(self) -> str:
        low, high = self.shown(self.column.low), self.shown(self.column.high)
        return f"only {low}" if low == high else f"{low} to {high}"

    @property
    def choices(self) -> list[str]:
        return in_order(self.column.levels[:_MOST_SUGGESTIONS])

    @property
    def example(self) -> str:
        example = self._type.example(self.column)
        if example is None or self._takes_anything:
            return ""
        if not self.has_range:
            return str(example)
        # A median may fall halfway between two years, or two minutes.
        low, typical, high = self.column.low, self.column.typical, self.column.high
        step = 1 if self.widget == "amount" else _MINUTE
        if low % step == high % step == 0 and high - low > step and typical % step == step / 2:
            typical -= step / 2
        if self.widget == "amount":
            return self.notation.typed(typical)
        return self.shown(typical).replace(" ", "T")

    def shown(self, value: float) -> str:
        if self.widget == "amount":
            return self.notation.amount(value)
        if self.widget == "day":
            value -= value % DAY
        text = str(self._type.shown(value, self.column.levels))
        if self.widget == "moment":
            text = text.replace("T", " ") if "T" in text else f"{text} 00:00:00"
        return text.removesuffix(":00") if self.has_range else text

    def read(self, typed: str) -> FieldValue:
        """By the predictor's own rule. Raises `RowError` for what it would refuse."""
        cell = self._cell(typed.strip())
        values, guesses = read_rows([self._reader], [{self.name: cell or None}])
        value = float(values[0, 0])
        if self.is_free_text:
            return FieldValue(cell or None, value, cell or UNKNOWN)
        if math.isnan(value):
            return FieldValue(None, value, UNKNOWN)
        if self._type.has_levels:
            level = self.shown(value) if value >= 0 else cell
            return FieldValue(level, value, level, cell if guesses else None)
        if self.widget == "amount":
            return FieldValue(self._type.shown(value, ()), value, self.shown(value))
        return FieldValue(cell, value, self.shown(value))

    def _cell(self, typed: str) -> str:
        if self._type.is_moment and (seconds := dates.parse_date(typed, dates.ISO)) is not None:
            # Where training wrote year-day-month, only the compact form is taken for ISO 8601.
            is_misread = not math.isnan(seconds) and self._reader.parse_one(typed) != seconds
            if is_misread:
                day, _, time = dates.iso_text(seconds).partition("T")
                return f"{day.replace('-', '')}T{time.replace(':', '') or '000000'}"
        return self.notation.cell(typed)
