"""Columns whose dates all parse, but may not mean what they were read as."""

import datetime
from collections.abc import Sequence

import numpy as np

from specnet.diagnostics import Diagnostic, errors
from specnet.diagnostics.wording import counted, quoted
from specnet.parsing import dates
from specnet.records.arrays import Floats

_FEWEST_SWAPPED = 5
_CENTURY = [dates.seconds_of(datetime.date(year, 1, 1)) for year in (1976, 2060)]
"""Two-digit years are read as 1969 to 2068. Dates near both ends have been cut in two."""

_FAR_YEARS = 20


def in_the_past(format: str) -> str:
    return f"{format}{dates.UP_TO}{datetime.date.today().year}"


def reaches_the_future(seconds: Floats, format: str, years: int = 1) -> bool:
    """Whether two-digit years, whose century is open, were read as so many years ahead."""
    start = dates.seconds_of(datetime.date(datetime.date.today().year + years, 1, 1))
    return "%y" in format and dates.UP_TO not in format and bool((seconds >= start).any())


def century_doubt(
    name: str, texts: Sequence[str], seconds: Floats, format: str, *, is_written: bool
) -> Diagnostic | None:
    is_cut = (seconds < _CENTURY[0]).any() and (seconds > _CENTURY[1]).any()
    if not reaches_the_future(seconds, format, 0 if is_cut else _FAR_YEARS):
        return None
    if is_written and not is_cut:
        return None
    return errors.AMBIGUOUS(
        f"the years in {quoted(name)}, as in {quoted(texts[int(np.nanargmax(seconds))])}, "
        "have two digits and could belong to either century",
        f'give the last year that they can mean, as in format = "{in_the_past(format)}"',
        ("columns", name),
    )


def ambiguity(
    name: str, texts: Sequence[str], seconds: Floats, formats: Sequence[str]
) -> Diagnostic | None:
    """`seconds` holds the different `texts`, read with the first of the `formats` that fit."""
    at = ("columns", name)
    if len(formats) > 1:
        telling = (t for t in texts if len({dates.parse_date(t, one) for one in formats}) > 1)
        orders = " and ".join(_order(format) for format in formats)
        return errors.AMBIGUOUS(
            f"the dates in {quoted(name)}, such as {quoted(next(telling, texts[0]))}, are "
            f"ambiguous: all {counted(len(texts), 'value')} fit both {orders}",
            f'give this column format = "{formats[0]}" or format = "{formats[1]}"',
            at,
        )
    if _order(formats[0]) != "year-first" and _are_half_converted(texts, seconds):
        return errors.AMBIGUOUS(
            f"a spreadsheet has converted only those dates in {quoted(name)} whose day is 12 or "
            "less, and so has probably swapped their day and month",
            "import the original file again, giving the spreadsheet the right order",
            at,
        )
    return None


def _order(format: str) -> str:
    return {"%d": "day-first", "%m": "month-first"}.get(format[:2], "year-first")


def _are_half_converted(texts: Sequence[str], seconds: Floats) -> bool:
    """Whether the ISO dates are exactly those that could be read in the wrong order."""
    known = ~np.isnan(seconds)
    is_iso = np.array([text[4:5] == "-" for text in texts])[known]
    days = seconds[known].astype("datetime64[s]").astype("datetime64[D]")
    is_early = (days - days.astype("datetime64[M]")).astype(int) < 12
    return bool(_FEWEST_SWAPPED <= is_iso.sum() < len(is_iso) and (is_iso == is_early).all())
