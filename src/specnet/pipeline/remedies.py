"""The settings with which `init` makes a column usable, each with a sentence on what it did."""

import datetime
import re

import numpy as np

from specnet.columns.table import Column, Remedy
from specnet.diagnostics.wording import listed, quoted
from specnet.parsing import dates, units
from specnet.parsing.levels import are_numbers
from specnet.spec.limits import MAGNITUDE

_MOST_MARKERS, _MOST_CLASSES = 20, 20
_DAY_WORDS = {"date", "datum", "fecha", "dob", "datetime", "timestamp"}
_MOMENT_WORDS = {*_DAY_WORDS, "day", "time", "ts", "epoch", "unix", "unixtime", "at", "dt", "utc"}
_MOMENT_WORDS |= {"created", "updated", "modified"}
_EASTERN_DAY = re.compile("날짜|일자|일시|日付|日時|日期")
_LIKELY_YEARS = {"spreadsheet": (1950, 2050)}
_EPOCH_YEARS = (1990, 2050)


def remedies_for(column: Column, *, is_target: bool) -> list[Remedy]:
    found = []
    if column.problem and column.remedy:
        settings, says = column.remedy
        lost = "; those rows are left out" if is_target and "missing_values" in settings else ""
        found.append(Remedy(settings, f"{column.problem.message}: {says}{lost}"))
        if "type" in settings:
            return found
    if column.format and column.other_format:
        format, other = _likelier_first(column, [column.format, column.other_format])
        says = f"the dates in {quoted(column.name)} are ambiguous; check the guess, {format}"
        found.append(Remedy({"format": format}, f"{says}: they also fit {other}"))
    if column.strays:
        found += _for_strays(column, is_target=is_target)
    if column.problem and not found and not is_target:
        says = f"{column.problem.message}: {column.problem.help}"
        found.append(Remedy({"role": "ignore"}, f'{says}; or keep it with type = "category"'))
    if not is_target and (count_format := _count_format(column)):
        says = f"{quoted(column.name)} is read as dates, by its name and range ({count_format})"
        settings = {"type": "date", "format": count_format}
        found.append(Remedy(settings, f"{says}; if it holds amounts, remove both keys"))
    return found


def _for_strays(column: Column, *, is_target: bool) -> list[Remedy]:
    def having(cells: list[str]) -> str:
        return f"{quoted(column.name)} has {listed(cells, most=3)} among its {column.type}s"

    found, words = [], list(column.strays)
    if column.type.is_amount:
        unit, read = _unit_for(column)
        words = [cell for cell in words if cell not in read]
        if read:
            how = "just beyond their bounds" if any(map(units.bound_of, read)) else "on one scale"
            found.append(Remedy({"unit": unit}, f"{having(read)}, here read {how}; check that"))
    if not words:
        return found
    if is_target and len(np.unique(column.observed())) <= _MOST_CLASSES:
        return [Remedy({"type": "category"}, f"{having(words)}, so each value is a class")]
    keep = 'type = "category" would keep them'
    if len(words) > _MOST_MARKERS and not is_target:
        says = f"{having(words)}; to use it, mend them or list them in `missing_values`; {keep}"
        return [Remedy({"role": "ignore"}, says)]
    lost = ", and their rows left out" if is_target else ""
    says = f"{having(words)}, here read as gaps{lost}; check that: {keep}"
    format = {"format": column.format} if column.format and not column.other_format else {}
    return [*found, Remedy({"missing_values": words, **format}, says)]


def _unit_for(column: Column) -> tuple[str, list[str]]:
    """A `unit` under which cells such as `<1` or `12kg` are numbers, and which cells it reads."""
    own = column.remedy.settings.get("unit") if column.remedy else column.unit
    amounts = filter(None, map(units.in_either_mark, column.strays))
    named = {one.unit for one in amounts if len(one.unit) > 1 and not one.is_prefixed}
    base = own or (named.pop() if len(named) == 1 else "")
    unit = units.either_of([base, *map(units.bound_of, column.strays)])
    parser = units.UnitParser(unit)
    values = {cell: parser(cell, "," if parser(cell) is None else ".") for cell in column.strays}
    read = [cell for cell, x in values.items() if unit and x is not None and abs(x) < MAGNITUDE]
    return unit, read


def _count_format(column: Column) -> str | None:
    """The format of a date that is written as a number, if its name and its range agree."""
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))
    names_a_day = bool(words & _DAY_WORDS or _EASTERN_DAY.search(column.name))
    if not (names_a_day or words & _MOMENT_WORDS) or words & {"id", "per"} or column.problem:
        return None
    if column.type.is_amount and column.unit is None:
        values = column.observed()
    else:  # Microseconds have so many digits that they were taken for codes.
        values = np.array(column.levels if are_numbers(column.levels) else (), dtype=float)
    if not values.size:
        return None
    for format in dates.COUNTS:
        years = _LIKELY_YEARS.get(format, _EPOCH_YEARS)
        first, last = (dates.seconds_of(datetime.date(year, 1, 1)) for year in years)
        low, high = dates.from_counts(np.array([values.min(), values.max()]), format)
        if first <= low and high < last and (names_a_day or format not in _LIKELY_YEARS):
            return format
    return None


def _likelier_first(column: Column, formats: list[str]) -> list[str]:
    """The column's two formats, first the one whose dates lie more evenly."""
    days = np.unique(column.observed().astype("datetime64[s]").astype("datetime64[D]")).tolist()
    texts = [dates.spelt(day, formats[0]) for day in days]

    def unevenness(format: str) -> float:
        seconds = dates.parse_dates(texts, format)[0]
        gaps = np.diff(np.unique(seconds[~np.isnan(seconds)]))
        return float(gaps.std() / gaps.mean()) if gaps.size else 0

    return sorted(formats, key=unevenness)
