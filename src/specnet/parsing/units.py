"""Numbers with a unit before or after them, or with a word for their thousands."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from specnet.parsing.durations import parse_duration
from specnet.parsing.numbers import Decimal, narrowed, parse_number, sign_of

SECONDS, PERCENT = "seconds", "percent"
"""Under the first, any duration is read. Under the second, `72%` is 72 and not 0.72."""

_OR = " or "
_BOUNDS = {"<=": 0, ">=": 0, "≤": 0, "≥": 0, "<": -1, ">": 1}
"""How many steps of its last digit a value lies from its bound."""

_EASTERN = {
    sign: 10**power
    for signs, power in {"백百": 2, "천千": 3, "만万萬": 4, "억億亿": 8, "조兆": 12}.items()
    for sign in signs
}
_POWERS = {"k": 3, "thousand": 3, "lakh": 5, "m": 6, "million": 6, "crore": 7}
_POWERS |= {"b": 9, "bn": 9, "billion": 9}
_SAME = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "krw": "₩", "원": "₩", "inr": "₹"}
_SAME |= {"jpy": "¥", "円": "¥", "cny": "元", "rs": "₹"}
_CURRENCY = re.compile(
    r"rp|rm|kr|zł|kč|ft|tk|php|chf|aed|sar|sek|nok|dkk|pln|czk|brl|mxn|zar|rub|try|idr|myr|thb"
    r"|vnd|sgd|hkd|nzd|cad|aud|pkr|ngn|元"
)

_NUMBER = r"(?:[0-9]+(?:[.,'’ ][0-9]+)*|\.[0-9]+)"
_SIGN = f"[{''.join(_EASTERN)}]"
_START = r"[^\s0-9.,:;+\-–~()\[\]<>≤≥=_#@&*?!|\\]"
_AMOUNT = re.compile(
    rf"(?P<minus>-)?(?P<before>{_START}{{1,12}}\.?)? ?(?P<sign>[-+])?"
    rf"(?:(?P<eastern>(?:{_NUMBER} ?{_SIGN}+ ?)+{_NUMBER}?)|(?P<digits>{_NUMBER})"
    r"(?:(?:(?P<letter>[kKMB])| ?(?P<word>(?i:thousand|lakh|million|crore|billion|bn))s?)"
    r"(?= |$))?)"
    rf" ?(?P<after>{_START}[^0-9,;:()@]{{0,15}}(?:(?<=[mtn])[23]|(?<=/)100 ?[a-z]+)?)?"
)
_EASTERN_PART = re.compile(rf"({_NUMBER})? ?({_SIGN}|$)")
_LONGEST = 60


class Amount(NamedTuple):
    value: float
    unit: str = ""
    scale: str = ""
    """What stood for its thousands, such as `k` or `만`."""
    is_prefixed: bool = False


def amount_of(text: str, decimal: Decimal = ".") -> Amount | None:
    if (value := parse_number(text, decimal)) is not None:
        return Amount(value, sign_of(text))
    text = " ".join(narrowed(text).replace("−", "-").split())
    if not (parts := _AMOUNT.fullmatch(text) if len(text) < _LONGEST else None):
        return None
    before, after = parts["before"] or "", parts["after"] or ""
    scale = parts["letter"] or parts["word"] or ""
    if not scale and after in ("m", "b") and is_currency(before):
        scale, after = after, ""
    if parts["eastern"]:
        value, scale = _eastern(parts["eastern"], decimal), re.findall(_SIGN, text)[0]
    elif (value := parse_number(parts["digits"], decimal)) is not None and scale:
        value = _rounded(value * 10 ** _POWERS[scale.casefold()])
    if value is None:
        return None
    is_negative = "-" in (parts["minus"], parts["sign"])
    return Amount(
        -value if is_negative else value, f"{before} {after}".strip(), scale, bool(before)
    )


def in_either_mark(text: str) -> Amount | None:
    return amount_of(text, ".") or amount_of(text, ",")


@lru_cache(maxsize=1024)
def unit_key(unit: str) -> str:
    """One spelling for `CC` and `cc`, `lb` and `lbs.`, `m²` and `m2`; but `mW` is not `MW`."""
    key = unicodedata.normalize("NFKC", unit).replace(" ", "").replace(".", "")
    if re.fullmatch(r"[mM][A-KM-Z][a-z]?", key):
        return key
    key = key.casefold()
    return _SAME.get(key) or re.sub(r"(?<=[a-z]{2})s$", "", key)


def is_currency(unit: str) -> bool:
    key = unit_key(unit)
    return bool(_CURRENCY.fullmatch(key)) or any(unicodedata.category(c) == "Sc" for c in key)


def bound_of(text: str) -> str:
    """The sign of a cell such as `<1` or `20+`, or a blank."""
    text = narrowed(text).strip()
    return next(filter(text.startswith, _BOUNDS), "+" if text.endswith("+") else "")


def either_of(units: Iterable[str]) -> str:
    """A value for `unit` that allows each of these."""
    return _OR.join(dict.fromkeys(one for unit in units for one in unit.split(_OR) if one))


class UnitParser:
    """Reads numbers that have one of the units in `unit`, or none.

    A unit among `gaps` makes a gap of its cells. With `takes_any`, every unit is read.
    """

    def __init__(self, unit: str, gaps: Collection[str] = (), *, takes_any: bool = False) -> None:
        written = unit.split(_OR)
        self._bounds = {one for one in written if one and bound_of(one) == one}
        self._units = [one for one in written if one not in self._bounds] or [""]
        self._keys, self._gaps = set(map(unit_key, self._units)), set(map(unit_key, gaps))
        self._takes_any, self.is_duration = takes_any, SECONDS in self._units
        # Among kilograms, `3k` is more likely a slip than 3,000.
        self._takes_letters = any(not one or is_currency(one) for one in self._units)

    def __call__(self, text: str, decimal: Decimal = ".") -> float | None:
        text = text.strip()
        if self._bounds and (bound := bound_of(text)) in self._bounds:
            return self._beyond(narrowed(text).replace(bound, "", 1), bound, decimal)
        if self.is_duration and (seconds := parse_duration(text, decimal)) is not None:
            return seconds
        for unit in self._units:
            sign = "%" if unit == PERCENT and text.endswith("%") else unit
            bare = text.removesuffix(sign) if text.endswith(sign) else text.removeprefix(sign)
            is_bare = unit != "%" and bare.strip()[-1:].isdigit() and not sign_of(bare)
            if is_bare and (value := parse_number(bare, decimal)) is not None:
                return value
        if (amount := amount_of(text, decimal)) is None:
            return None
        if not amount.unit:
            return amount.value if self._takes_letters or amount.scale not in set("kKMB") else None
        if (key := unit_key(amount.unit)) in self._gaps:
            return math.nan
        return amount.value if self._takes_any or key in self._keys else None

    def _beyond(self, text: str, bound: str, decimal: Decimal) -> float | None:
        """`>20` is 21 and `<0.5` is 0.4, so that each keeps its order and stays apart."""
        if (value := self(text, decimal)) is None:
            return None
        fraction = re.search(rf"\{decimal}([0-9]+)", text)
        places = (len(fraction[1]) if fraction else 0) + 2 * ("%" in text and "%" in self._units)
        return _rounded(value + _BOUNDS.get(bound, 0) * 10.0**-places)


def _eastern(text: str, decimal: Decimal) -> float | None:
    """`1억 2천만` is 1 × 10⁸ + (2 × 10³) × 10⁴."""
    total = group = 0.0
    for digits, sign in _EASTERN_PART.findall(text.strip()):
        if (count := parse_number(digits, decimal) if digits else 0) is None:
            return None
        size = _EASTERN.get(sign, 1)
        if size < _EASTERN["만"]:
            group += count * size
        else:
            total, group = total + (group + count) * size, 0
    return _rounded(total + group)


def _rounded(value: float) -> float:
    """Without the error of a float's product, so that `1.1k` equals 1100."""
    return float(f"{value:.15g}")
