"""Dates: finding how a column spells them, and reading them as seconds since 1970."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from specnet.parsing.numbers import is_gap
from specnet.records.arrays import Floats

ISO = "%Y-%m-%d"
COMPACT = "%Y%m%d"

_DAY_FIRST = [f"%d{mark}%m{mark}{year}" for year in ("%Y", "%y") for mark in "/-."]
_NAMED_MONTH = [
    shape.replace("M", month)
    for month in ("%b", "%B")
    for shape in (
        *("%d M %Y", "%d-M-%Y", "%d-M-%y", "%d M %y", "%d/M/%Y", "%dM%Y", "%d M, %Y", "%d. M %Y"),
        *("M %d, %Y", "M %d %Y", "%a, %d M %Y", "%A, M %d, %Y", "%A, %d M %Y", "M %Y", "M-%y"),
    )
]
_YEAR_FIRST = [ISO, "%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d.", "%Y. %m. %d", "%Y-%m", "%Y/%m"]
MONTH_AND_YEAR = ["%m/%Y", "%m-%Y", "%m.%Y"]
_EAST_ASIAN = ["%Y년 %m월 %d일", "%Y年%m月%d日"]

_LOOKS_LIKE = re.compile(
    r"[0-9]{1,4}[-/.년年] ?[0-9]{1,2}[-/.월月]|^[0-9]{4}[-/][0-9]{2}$"
    r"|^(?:[0-9][-/]|[01][0-9][-/.])(?:19|20)[0-9]{2}$"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ,.]*[0-9]{2}",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(
    r"(?:T|,? +)([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?: ?([AP])M)?"
    r" ?(?:Z|UTC|GMT|([-+])([0-9]{2}):?([0-9]{2})?)?$",
    re.IGNORECASE,
)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_LONGEST = 80


def swapped(format: str) -> str:
    """Month-first for a day-first format, and the reverse."""
    return re.sub("%[dm]", lambda part: "%m" if part[0] == "%d" else "%d", format)


_FORMATS = [
    *(*_YEAR_FIRST, *_DAY_FIRST, *map(swapped, _DAY_FIRST)),
    *(*_NAMED_MONTH, *MONTH_AND_YEAR, *_EAST_ASIAN),
]


def looks_like_date(text: str) -> bool:
    return len(text) < _LONGEST and _LOOKS_LIKE.search(text.strip()) is not None


def seconds_of(moment: datetime.date) -> float:
    """A time with no zone is taken as UTC."""
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return (moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - _EPOCH).total_seconds()


def iso_text(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s")).removesuffix("T00:00:00")


def parse_date(text: str, format: str) -> float | None:
    """The seconds, NaN for a gap, or None if the text is no date.

    `format` need only describe the day: a time may follow it, and ISO 8601 is always understood.
    """
    text = text.strip()
    if is_gap(text):
        return np.nan
    if text[4:5] == "-" and not format.startswith("%Y-%d"):
        try:
            return seconds_of(datetime.datetime.fromisoformat(text))
        except ValueError:
            pass
    time = _TIME_OF_DAY.search(text) if len(text) < _LONGEST else None
    if time and int(time[1]) < 24 and (day := _parse(text[: time.start()], format)) is not None:
        return day + _seconds_into_day(time)
    return _parse(text, format)


def parse_dates(texts: Sequence[str], format: str) -> tuple[Floats, list[int]]:
    """The seconds, and the positions of the texts that are no dates."""
    parsed = [parse_date(text, format) for text in texts]
    return np.array(parsed, dtype=float), [at for at, value in enumerate(parsed) if value is None]


def best_formats(texts: Sequence[str], *, compact: bool = False) -> list[str]:
    """The format that reads most of the texts, or two if the order is in doubt, or none."""
    days = list(dict.fromkeys(_TIME_OF_DAY.sub("", text.strip()[:_LONGEST]) for text in texts))
    days = [day for day in days if not is_gap(day)]
    # ISO dates read under any format, so they say nothing about the others.
    others = [day for day in days if parse_date(day, ISO) is None]
    probes = others[:: max(1, len(others) // 8)]
    if not compact:
        probes = [day for day in probes if looks_like_date(day)]
    fitting = [
        format
        for format in ([*_FORMATS, COMPACT] if compact else _FORMATS)
        if any(_parse(day, format) is not None for day in probes)
    ]
    if not fitting:
        return [ISO] if len(others) < len(days) else []
    hits = {format: sum(_parse(day, format) is not None for day in others) for format in fitting}
    best = max(hits, key=lambda format: hits[format])
    if best in _DAY_FIRST and hits.get(swapped(best)) == hits[best]:
        return [best, swapped(best)]
    if best in _DAY_FIRST and best.endswith("%y"):
        # Most such dates also read year-first. It is a rival only if it draws them much closer.
        year_first = f"%y{best[2:6]}%d"
        own, rival = (parse_dates(others, format)[0] for format in (best, year_first))
        if np.ptp(rival) * 3 < np.ptp(own):
            return [best, year_first]
    return [best]


def parse_respelt(texts: Sequence[str], usual: str) -> Floats:
    """Dates that are not in their `usual` format, with NaN where the texts leave a doubt.

    Day and month may not change places, since the cells that fit both orders would be misread.
    """
    seconds, used = np.full(len(texts), np.nan), [usual]
    while (unread := np.flatnonzero(np.isnan(seconds))).size:
        rest = [texts[at].strip() for at in unread.tolist()]
        is_compact = all(len(text) == len("20240131") for text in rest if text.isdigit())
        formats = best_formats(rest, compact=is_compact)
        if not formats or any(format in used or swapped(format) in used for format in formats):
            break
        readings = np.array([parse_dates(rest, format)[0] for format in formats])
        seconds[unread] = np.where((readings == readings[0]).all(axis=0), readings[0], np.nan)
        used += formats
    return seconds


def is_valid_format(format: str) -> bool:
    sample = datetime.datetime(2001, 2, 3, tzinfo=datetime.UTC)
    try:
        return "%" in format and _parse(sample.strftime(format), format) is not None
    except ValueError:
        return False


@lru_cache(maxsize=65536)
def _parse(text: str, format: str) -> float | None:
    try:
        return seconds_of(datetime.datetime.strptime(text, format))
    except (ValueError, re.error):
        return None


def _seconds_into_day(time: re.Match[str]) -> float:
    hour, minute, second, half, zone_sign, zone_hours, zone_minutes = time.groups()
    hours = int(hour) % 12 + 12 * (half.upper() == "P") if half else int(hour)
    zone = int(zone_hours or 0) * 3600 + int(zone_minutes or 0) * 60
    return (
        hours * 3600 + int(minute) * 60 + float(second or 0) + (zone if zone_sign == "-" else -zone)
    )
