"""Numbers for readers, rounded so that they never claim more than is so."""

import math
from collections.abc import Sequence

from specnet.diagnostics.wording import figure, shortened

_MOST_DECIMALS = 4


def percent(share: float) -> str:
    """To one decimal, or to as many as keep nearly all from 100% and nearly none from 0%."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        rounded = round(100 * share, decimals)
        if share in (0, 1) or rounded not in (0, 100):
            return f"{rounded:,.10g}%"
    return "<0.0001%" if rounded == 0 else ">99.9999%"


def score(value: float | None) -> str:
    """As `figure`, but one that falls short of a perfect 1 is not rounded up to it."""
    if value is not None and value < 1 and figure(value) == "1":
        return f"{min(value, 0.999999):.6g}"
    return figure(value)


def amount(value: float) -> str:
    """A number in a column's own units, which may be years or codes: only millions get commas."""
    if abs(value) >= 1e9:
        return f"{value:.4g}"  # All its digits would not fit a table on paper.
    return figure(value).replace(",", "") if abs(value) < 1e6 else figure(value)


def in_hundredths(shares: Sequence[float]) -> list[float]:
    """Rounded by their largest remainders, so that their sum stays the same."""
    whole = [math.floor(100 * share) for share in shares]
    neediest = sorted(range(len(shares)), key=lambda at: whole[at] - 100 * shares[at])
    raised = neediest[: round(100 * sum(shares)) - sum(whole)]
    return [(count + (at in raised)) / 100 for at, count in enumerate(whole)]


def table_cell(value: object, longest: int) -> str:
    """A score, a count or a name, the last cut to so many characters."""
    if value is None or isinstance(value, float):
        return score(value)
    return f"{value:,}" if type(value) is int else shortened(str(value), longest)
