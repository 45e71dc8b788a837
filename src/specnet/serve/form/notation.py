"""Numbers as a visitor reads them."""

import math
from dataclasses import dataclass

from specnet.parsing.units import PERCENT, is_currency

_GROUPED_FROM = 10_000
"""Without a unit, four digits stay together, so that a year is never 2,015."""

_DECIMAL_COMMA = str.maketrans({".": ",", ",": "\N{NO-BREAK SPACE}"})
_FRACTION = "%"
"""Under this unit, the table's 72% is held as 0.72."""


@dataclass(frozen=True)
class Notation:
    """Writes numbers with the training file's decimal mark, and in a column's unit."""

    decimal: str | None = None
    unit: str | None = None

    @property
    def sign(self) -> str:
        return "%" if self.unit == PERCENT else self.unit or ""

    def typed(self, value: float) -> str:
        """As a field holds it, without its unit."""
        return self._marked(f"{self._scaled(value):.12g}")

    def cell(self, typed: str) -> str:
        """A field that is labelled % takes 72 for 72%, where the predictor would take 0.72."""
        return f"{typed}%" if self.unit == _FRACTION and typed[-1:].isdigit() else typed

    def amount(self, value: float, error: float | None = None) -> str:
        """Six digits or, given its usual error, the few that mean something. Whole units stay."""
        value = self._scaled(value)
        places = _places(value, 6)
        if error:
            places = min(places, max(_places(value, 2), _places(self._scaled(error), 2)))
        if value and not 1e-6 <= abs(value) < 1e15:
            text = f"{abs(value):.3g}"
        else:
            grouping = "," if self.unit or abs(value) >= _GROUPED_FROM else ""
            text = f"{abs(value):{grouping}.{places}f}"
            text = text.rstrip("0").rstrip(".") if places else text
        return ("−" if value < 0 else "") + self._with_unit(self._marked(text))

    def chance(self, share: float) -> str:
        """Never 0% or 100%, since no model is certain."""
        if not 0.001 <= share <= 0.999:
            return self._marked("under 0.1%" if share < 0.5 else "over 99.9%")
        return self._marked(f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}")

    def share(self, share: float) -> str:
        """Of counted cases, which may be none or all."""
        return f"{share:.0%}" if share in (0, 1) else self.chance(share)

    def points(self, change: float) -> str:
        """The size of a change in a chance, in percentage points."""
        return self._marked(f"{abs(change) * 100:.1f}")

    def count(self, count: int) -> str:
        return self._marked(f"{count:,}")

    def _scaled(self, value: float) -> float:
        return value * 100 if self.unit == _FRACTION else value

    def _marked(self, text: str) -> str:
        return text.translate(_DECIMAL_COMMA) if self.decimal == "," else text

    def _with_unit(self, text: str) -> str:
        if len(self.sign) == 1 and is_currency(self.sign):
            return self.sign + text
        return text + self.sign if self.sign in ("", "%") else f"{text} {self.sign}"


def _places(value: float, digits: int) -> int:
    """The decimal places that show so many significant digits."""
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
