"""Deciding from a column's cells whether it holds numbers, dates or a category."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.values import Markers, is_numeric, is_temporal
from specnet.parsing import dates, numbers
from specnet.parsing.levels import as_text, text_of
from specnet.parsing.numbers import Decimal
from specnet.records.arrays import Floats
from specnet.spec.base import ColumnType

# Leading zeros, or more digits than a float holds exactly.
_CODE = r"^\s*(0[0-9]+|[0-9]{16,})\s*$"
_EXACT_INTEGERS = 1e15
_FEW_LEVELS = 10
_PROBES = 200


def infer_type(
    cells: pa.Array, decimals: tuple[Decimal, ...], markers: Markers
) -> ColumnType | None:
    """The type, or None if the cells are all gaps."""
    if is_temporal(cells):
        return "date"
    if pa.types.is_dictionary(cells.type):
        return "category"
    if is_numeric(cells):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_code = pa.types.is_integer(cells.type) and (np.abs(values) >= _EXACT_INTEGERS).any()
        return "category" if is_code else _type_of_numbers(values)
    text = markers.blank(as_text(cells))
    probes = [
        cell for cell in text.unique()[:_PROBES].to_pylist() if not numbers.is_gap(cell or "")
    ]
    if probes and not any(map(numbers.is_number, probes)):
        return "date" if _are_dates(probes) else "category"
    if any(probe[0] == "0" for probe in probes) and all(map(dates.looks_like_date, probes)):
        return "date" if _are_dates(probes) else "category"  # Such as 01.2024.
    values, strays = numbers.parse_numbers(text, decimals[0])
    if strays is not None:
        readings = [(values, strays), *(numbers.parse_numbers(text, mark) for mark in decimals[1:])]
        values, strays = min(readings, key=lambda read: 0 if read[1] is None else read[1].sum())
    if strays is not None and not _are_few(text.filter(strays), values[~np.isnan(values)]):
        return "date" if _are_dates(probes) else "category"
    if pc.any(pc.match_substring_regex(text, _CODE)).as_py():
        return "category"
    return _type_of_numbers(values)


def _type_of_numbers(values: Floats) -> ColumnType | None:
    observed = values[~np.isnan(values)]
    if not observed.size:
        return None
    if observed.min() >= 1900_01_01 and observed.max() <= 2100_12_31:
        days = map(text_of, np.unique(observed))
        if all(dates.parse_date(day, dates.COMPACT) is not None for day in days):
            return "date"
    return "number"


def _are_few(strays: pa.Array, good: Floats) -> bool:
    """Whether words among numbers are slips or gap markers, rather than levels such as `3+`."""
    different, words = len(np.unique(good)), len(strays.unique())
    if different <= _FEW_LEVELS:
        is_lone = len(strays) <= 2 and len(strays) * 3 <= len(good) and different >= 3
        return is_lone and (different * 2 > len(good) or words == len(strays))
    are_codes = pc.any(pc.match_substring_regex(strays, "[0-9]")).as_py()
    most_words = max(min(different // 4, 5), 0 if are_codes else different // 20)
    return len(strays) * 9 <= len(good) or words <= most_words


def _are_dates(probes: list[str]) -> bool:
    if sum(map(dates.looks_like_date, probes)) * 2 < len(probes):
        return False
    formats = dates.best_formats(probes)
    if formats and formats[0] in dates.MONTH_AND_YEAR:  # Quarters and weeks are written so too.
        leading = [int(part[1]) for probe in probes if (part := re.match(r"([0-9]+)\D", probe))]
        return 4 < max(leading, default=0) <= 12
    # Day-first mixed with month-first is still a column of dates, with cells to mend.
    twins = [*formats, *map(dates.swapped, formats)]
    read = sum(any(dates.parse_date(p, format) is not None for format in twins) for p in probes)
    return read * 3 >= len(probes) * 2
