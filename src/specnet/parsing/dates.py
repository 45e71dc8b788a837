"""Dates: finding how a column spells them, and reading them as seconds since 1970."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from specnet.parsing.clock import without_time
from specnet.parsing.numbers import is_gap, parse_number
from specnet.records.arrays import Floats

ISO = "%Y-%m-%d"
COMPACT = "%Y%m%d"
COUNTS = {
    "epoch_seconds": (1.0, 0),
    "epoch_milliseconds": (1e3, 0),
    "epoch_microseconds": (1e6, 0),
    "spreadsheet": (1 / 86_400, 25_569),
}
"""The formats that are numbers: how many make a second, and which stands for the start of 1970."""

UP_TO = " up to "
"""After a format with `%y`, it leads the last of the hundred years that are meant."""
_OR = " or "
"""It joins formats that one column mixes, as a spreadsheet leaves `01-12-2016` and `1/13/2016`."""

_DAY_FIRST = [f"%d{mark}%m{mark}{year}" for year in ("%Y", "%y") for mark in "/-."]
_NAMED_MONTH = [
    shape.replace("M", month)
    for month in ("%b", "%B")
    for shape in (
        *("%d M %Y", "%d-M-%Y", "%d-M-%y", "%d M %y", "%d/M/%Y", "%dM%Y", "%d M, %Y", "%d. M %Y"),
        *("M %d, %Y", "M %d %Y", "%a, %d M %Y", "%A, M %d, %Y", "%A, %d M %Y", "M %Y", "M-%y"),
        *("%a M %d %Y", "%dM%y"),
    )
]
_YEAR_FIRST = [ISO, "%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d.", "%Y. %m. %d", "%Y-%m", "%Y/%m"]
MONTH_AND_YEAR = ["%m/%Y", "%m-%Y", "%m.%Y"]
_EAST_ASIAN = ["%Y년 %m월 %d일", "%Y년%m월%d일", "%Y年%m月%d日"]

_LOOKS_LIKE = re.compile(
    r"[0-9]{1,4}[-/.년年] ?[0-9]{1,2}[-/.월月]|^[0-9]{4}[-/][0-9]{2}$"
    r"|^(?:[0-9][-/]|[01][0-9][-/.])(?:19|20)[0-9]{2}$"
    r"|^[0-9]{8}T[0-9]{4}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    r"[-/ ,.]*(?:[0-9]{2}|[0-9],? [0-9]{2})",
    re.IGNORECASE,
)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_800)
_LONGEST = 100


def swapped(format: str) -> str:
    """Month-first for a day-first format, and the reverse."""
    return re.sub("%[dm]", lambda part: "%m" if part[0] == "%d" else "%d", format)


_FORMATS = [
    *(*_YEAR_FIRST, *_DAY_FIRST, *map(swapped, _DAY_FIRST)),
    *(*_NAMED_MONTH, *MONTH_AND_YEAR, *_EAST_ASIAN),
]


def looks_like_date(text: str) -> bool:
    return len(text) < _LONGEST and _LOOKS_LIKE.search(text.strip()) is not None


def are_iso(texts: Sequence[str]) -> bool:
    """Whether all are plain ISO 8601, which needs no search for a format."""
    try:
        return all(
            text[4:5] == text[7:8] == "-" and datetime.datetime.fromisoformat(text)
            for text in texts
        )
    except ValueError:
        return False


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
    if format in COUNTS and (count := parse_number(text.replace(",", "."))) is not None:
        seconds = float(from_counts(np.array(count), format))
        return None if np.isnan(seconds) else seconds
    if (text[4:5] == "-" and not swaps_iso(format)) or text[8:9] == "T":
        try:
            return seconds_of(datetime.datetime.fromisoformat(text))
        except ValueError:
            pass
    rest, time = without_time(text) if len(text) < _LONGEST else (text, 0)
    day = _parse(rest, format)
    return _parse(text, format) if day is None else day + time


def swaps_iso(format: str) -> bool:
    """Whether `2021-03-04` is the third of April."""
    return format.startswith("%Y-%d")


def from_counts(counts: Floats, format: str) -> Floats:
    """The seconds, with NaN beyond the calendar, as milliseconds taken for seconds are."""
    in_a_second, start = COUNTS[format]
    seconds = (counts - start) / in_a_second
    if in_a_second < 1:  # A fraction of a day is seldom exact.
        seconds = seconds.round(3)
    return np.where(
        (_YEARS_1_TO_9999[0] <= seconds) & (seconds < _YEARS_1_TO_9999[1]), seconds, np.nan
    )


def parse_dates(texts: Sequence[str], format: str) -> tuple[Floats, list[int]]:
    """The seconds, and the positions of the texts that are no dates."""
    parsed = [parse_date(text, format) for text in texts]
    return np.array(parsed, dtype=float), [at for at, value in enumerate(parsed) if value is None]


def best_formats(texts: Sequence[str], *, compact: bool = False) -> list[str]:
    """The format that reads most of the texts, or two if the order is in doubt, or none."""
    days = list(dict.fromkeys(without_time(text.strip()[:_LONGEST])[0] for text in texts))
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
    if hits[best] < len(others) and (mixed := _mixed_formats(hits, len(others))):
        return mixed
    if best in _DAY_FIRST and hits.get(swapped(best)) == hits[best]:
        return [best, swapped(best)]
    if best in _DAY_FIRST and best.endswith("%y"):
        # Most such dates also read year-first. It is a rival only if it draws them much closer.
        year_first = f"%y{best[2:6]}%d"
        own, rival = (parse_dates(others, format)[0] for format in (best, year_first))
        if np.ptp(rival) * 3 < np.ptp(own):
            return [best, year_first]
    return [best]


def _mixed_formats(hits: dict[str, int], count: int) -> list[str]:
    """Formats that differ only in their marks, and between them read all of so many days."""
    alike: dict[str, list[str]] = {}
    for format in hits:
        if format.endswith("%Y") and {format, swapped(format)} & set(_DAY_FIRST):
            alike.setdefault(format[:2], []).append(format)
    return [_OR.join(same) for same in alike.values() if sum(map(hits.__getitem__, same)) == count]


def spelt(day: datetime.date, format: str) -> str:
    return day.strftime(format.partition(UP_TO)[0].partition(_OR)[0])


def parse_respelt(texts: Sequence[str], usual: str) -> Floats:
    """Dates that are not in their `usual` format, with NaN where the texts leave a doubt.

    Day and month may not change places, since the cells that fit both orders would be misread.
    """
    pattern, up_to, last_year = usual.partition(UP_TO)
    seconds, used = np.full(len(texts), np.nan), pattern.split(_OR)
    while (unread := np.flatnonzero(np.isnan(seconds))).size:
        rest = [texts[at].strip() for at in unread.tolist()]
        is_compact = all(len(text) == len("20240131") for text in rest if text.isdigit())
        formats = best_formats(rest, compact=is_compact)
        tried = [one for format in formats for one in format.split(_OR)]
        if not formats or any(one in used or swapped(one) in used for one in tried):
            break
        readings = np.array([parse_dates(rest, one + up_to + last_year)[0] for one in formats])
        seconds[unread] = np.where((readings == readings[0]).all(axis=0), readings[0], np.nan)
        used += tried
    return seconds


def is_valid_format(format: str) -> bool:
    sample = datetime.datetime(2001, 2, 3, tzinfo=datetime.UTC)
    try:
        text = spelt(sample, format)
        return format in COUNTS or ("%" in format and _parse(text, format) is not None)
    except ValueError:
        return False


@lru_cache(maxsize=65536)
def _parse(text: str, format: str) -> float | None:
    if _OR in format:
        readings = (_parse(text, one) for one in format.split(_OR))
        return next((seconds for seconds in readings if seconds is not None), None)
    pattern, up_to, last_year = format.partition(UP_TO)
    try:
        moment = datetime.datetime.strptime(text, pattern)
        if up_to and "%y" in pattern:
            moment = moment.replace(year=int(last_year) - (int(last_year) - moment.year) % 100)
        return seconds_of(moment)
    except ValueError, OverflowError, re.error:
        return None
