"""A chart's axis: where a value lies on it, and its ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_MOST_TICKS, _FEWEST_LOG_TICKS = 7, 3
_SUFFIXES = ((1e15, 1.0, ""), (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k"), (0, 1.0, ""))
"""From what size each applies, and what it stands for. A year gets none."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float
    is_log: bool = False
    is_whole: bool = False
    is_share: bool = False
    named: Sequence[tuple[float, str]] = ()
    """Values and their labels, in place of round numbers."""

    @classmethod
    def over(
        cls, values: Iterable[float | None], start: float, end: float, *, may_be_log: bool = False
    ) -> Axis:
        known = [value for value in values if value is not None] or [0]
        low, high = min(known), max(known)
        if may_be_log and low > 0 and high / low > 30:
            return cls(low / 1.15, high * 1.15, start, end, is_log=True)
        margin = (high - low) * 0.04 or abs(high) * 0.1 or 1
        return cls(
            low - margin, high + margin, start, end, is_whole=all(isinstance(x, int) for x in known)
        )

    def __call__(self, value: float) -> float:
        low, high, at = map(math.log if self.is_log else float, (self.low, self.high, value))
        return round(self.start + (at - low) / (high - low or 1) * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        if self.named:
            return [(self(value), label) for value, label in self.named]
        if self.is_log:
            return [(self(value), _label(value, value)) for value in self._powers()]
        values = self._steps()
        if self.is_share:
            return [(self(value), f"{100 * value:.6g}%") for value in values if 0 <= value <= 1]
        return [(self(value), _label(value, max(-self.low, self.high))) for value in values]

    def _powers(self) -> list[float]:
        """Of ten and, where those are few, their doubles and halves too."""
        first, last = math.ceil(math.log10(self.low)), math.floor(math.log10(self.high))
        if last - first + 1 >= _FEWEST_LOG_TICKS:
            return [10.0**power for power in range(first, last + 1, (last - first) // 5 + 1)]
        values = (x * 10.0**power for power in range(first - 1, last + 1) for x in (1, 2, 5))
        return [value for value in values if self.low <= value <= self.high]

    def _steps(self) -> list[float]:
        rough = max((self.high - self.low) / (_MOST_TICKS - 1), 1 if self.is_whole else 1e-300)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [count * step for count in counts[:_MOST_TICKS]]


def _label(value: float, largest: float) -> str:
    size, suffix = next((size, suffix) for least, size, suffix in _SUFFIXES if largest >= least)
    return f"{value / size:.6g}{suffix}" if value else "0"
