"""How a single value is written in a report."""

import re
from typing import Any

from specnet.diagnostics import figures

_LONGEST_CELL = 60
_BEFORE_A_TIME = re.compile(r"(?<=-\d\d)T(?=\d\d:)")


def cell(value: Any) -> str:
    return figures.table_cell(value, _LONGEST_CELL)


def amount(value: Any) -> str:
    """A statistic or a prediction in a column's own units. A date's time goes below it."""
    if type(value) in (int, float):
        return figures.amount(value)
    return _BEFORE_A_TIME.sub("\n", cell(value))


def exact(value: Any) -> str:
    """A value from the table or the spec, which should look as it does there."""
    if isinstance(value, float):
        return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.15g}"
    return cell(None if value is None else str(value))


def share(part: float, whole: float) -> str:
    return figures.percent(part / whole) if whole else cell(None)
