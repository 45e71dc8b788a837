"""Times of day: alone, or within a timestamp and with a zone."""

import math
import re
from collections.abc import Iterable

from specnet.parsing.numbers import is_gap, narrowed

_DAY = 86_400
_HALF = "(?P<half>오전|오후|午前|午後|上午|下午)? ?"
_REST = r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
_LATIN = r"(?: ?(?P<latin>[AP])\.?M\.?)?"
_CLOCK = re.compile(
    rf"{_HALF}(?P<hour>[0-9]{{1,2}})(?::(?P<minute>[0-5][0-9]){_REST})?{_LATIN}", re.IGNORECASE
)
_DOTTED = re.compile(r"(?<![0-9.])([0-9]{1,2})\.([0-5][0-9])\.([0-5][0-9])(?![0-9])")
_IN_WORDS = re.compile(r"([0-9]{1,2})[시時时] ?([0-9]{1,2})[분分](?: ?([0-9]{1,2})[초秒])?")
_SIGN_OF_A_TIME = re.compile(r"[:mM]|\.[0-9]{2}\.")

_ZONES = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "EDT AST",
        -3: "ADT BRT",
        0: "Z UT UTC GMT WET",
        1: "CET BST WEST WAT MEZ",
        2: "CEST EET SAST MESZ",
        3: "EEST MSK EAT",
        5.5: "IST",
        7: "ICT WIB",
        8: "SGT HKT AWST PHT",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        10.5: "ACDT",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
"""Hours ahead of UTC. No standard lists these, and date libraries leave them to their callers."""

_IN_TIMESTAMP = re.compile(
    rf"(?:T|,? +(?:at )?|(?<=[a-z][0-9]{{4}}):|(?<=[a-z][0-9]{{2}}):){_HALF}"
    rf"(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9]){_REST}{_LATIN}"
    rf"(?: ?(?P<zone>{'|'.join(_ZONES)}))?"
    r"(?: ?(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?:?)?"
    r"(?: \([^()]*\))?(?P<year> [0-9]{4})?$",
    re.IGNORECASE,
)


def parse_time(text: str) -> float | None:
    """The seconds since midnight, NaN for a gap, or None if the text is no time of day."""
    if is_gap(text):
        return math.nan
    clock = _CLOCK.fullmatch(_DOTTED.sub(r"\1:\2:\3", _tidied(text)))
    if not clock or not (clock["minute"] or clock["half"] or clock["latin"]):
        return None
    seconds = _seconds(clock)
    return seconds % _DAY if seconds <= _DAY else None


def may_hold_times(texts: Iterable[str]) -> bool:
    """One glance at them all, which spares most columns the parsing of each text."""
    joined = "\n".join(texts)
    return not joined.isascii() or _SIGN_OF_A_TIME.search(joined) is not None


def without_time(text: str) -> tuple[str, float]:
    """A timestamp's day, and the seconds from that day's start in UTC."""
    text = text if text.isascii() else _tidied(text)
    if not (time := _IN_TIMESTAMP.search(text)):
        return text, 0
    offset = int(time["hours"] or 0) * 3600 + int(time["minutes"] or 0) * 60
    if not time["sign"]:
        offset = int(_ZONES[(time["zone"] or "Z").upper()] * 3600)
    seconds = _seconds(time) + (offset if time["sign"] == "-" else -offset)
    return text[: time.start()] + (time["year"] or ""), seconds


def _tidied(text: str) -> str:
    def with_colons(time: re.Match[str]) -> str:
        return ":".join(part.zfill(2) for part in time.groups() if part)

    return _IN_WORDS.sub(with_colons, " ".join(narrowed(text).split()))


def _seconds(clock: re.Match[str]) -> float:
    hour, half = int(clock["hour"]), clock["half"] or clock["latin"]
    if half and hour < 24:
        hour = hour % 12 + 12 * (half in ("P", "p", "오후", "午後", "下午"))
    return hour * 3600 + int(clock["minute"] or 0) * 60 + float(clock["second"] or 0)
