"""Durations, in seconds: `2h 50m`, `1 days 02:00:00`, `26:10:00` and `PT2H`."""

import re

from specnet.parsing.numbers import Decimal, narrowed, parse_number

_DAY = 86_400
_YEAR = 365.2425 * _DAY
_SECONDS = {
    word: seconds
    for words, seconds in {
        "ms msec millisecond milliseconds": 0.001,
        "s sec secs second seconds 초 秒": 1,
        "m min mins minute minutes 분 分 分钟": 60,
        "h hr hrs hour hours 시간 時間 小时": 3600,
        "d day days 일 日 天": _DAY,
        "w wk wks week weeks 주 週間 周": 7 * _DAY,
        "mo mos month months 개월 ヶ月 个月": _YEAR / 12,
        "y yr yrs year years 년 年": _YEAR,
    }.items()
    for word in words.split()
}
_COUNT = r"[0-9]+(?:[.,][0-9]+)?"
_PART = re.compile(rf"({_COUNT}) ?([^\W0-9]+)\.?,? ?")
_WRITTEN = re.compile(
    rf"(?P<minus>-)?(?P<parts>(?:{_PART.pattern})*)"
    r"(?:(?P<plus>\+)?(?P<clock>[0-9]+(?::[0-5][0-9]){1,2}(?:[.,][0-9]+)?))?"
)
_ISO = re.compile(
    r"(?P<minus>-)?P(?=.*[0-9])(?:(?P<y>N)Y)?(?:(?P<mo>N)M)?(?:(?P<w>N)W)?(?:(?P<d>N)D)?"
    r"(?:T(?:(?P<h>N)H)?(?:(?P<m>N)M)?(?:(?P<s>N)S)?)?".replace("N", _COUNT)
)
_LONGEST = 80


def parse_duration(text: str, decimal: Decimal = ".") -> float | None:
    """A clock of two parts is minutes and seconds, unless it follows a count of days."""
    text = " ".join(narrowed(text).split())
    if not 0 < len(text) < _LONGEST:
        return None
    if iso := _ISO.fullmatch(text):
        counts = ((count, _SECONDS.get(word, 0)) for word, count in iso.groupdict().items())
        total = sum(_value(count) * size for count, size in counts if count and size)
        return -total if iso["minus"] else total
    written = _WRITTEN.fullmatch(text)
    if not written or not (written["parts"] or written["clock"]):
        return None
    parts = _PART.findall(written["parts"])
    amounts = [parse_number(count, decimal) for count, _ in parts]
    sizes = [_SECONDS.get(word.casefold(), 0) for _, word in parts]
    if None in amounts or 0 in sizes or sizes != sorted(set(sizes), reverse=True):
        return None
    total = sum((amount or 0) * size for amount, size in zip(amounts, sizes, strict=True))
    places = written["clock"].split(":") if written["clock"] else []
    steps = (3600, 60, 1) if parts or len(places) == 3 else (60, 1)
    clock = sum(_value(place) * size for place, size in zip(places, steps, strict=False))
    if not written["minus"]:
        return total + clock
    # pandas and Python write an hour ago as `-1 days +23:00:00` and `-1 day, 23:00:00`.
    return clock - total if parts else -clock


def _value(count: str) -> float:
    return float(count.replace(",", "."))
