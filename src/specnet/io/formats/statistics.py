"""SPSS, Stata and SAS files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from specnet.diagnostics import errors
from specnet.io.cells import Cells
from specnet.io.formats.columnar import typed_cells
from specnet.io.formats.expected import Expected
from specnet.io.memory import require_memory
from specnet.parsing.levels import text_array, text_of

_BYTES_PER_CELL = 50
"""The library gives each cell as a Python object."""
_XPORT_RECORD_BYTES = 80

_SECOND, _DAY, _MONTH = (np.timedelta64(1, unit) for unit in ("s", "D", "M"))
_MILLISECOND, _WEEK = np.timedelta64(1, "ms"), np.timedelta64(1, "W")
_1960, _1582 = np.datetime64("1960"), np.datetime64("1582-10-14")
# A date is a count, and only its display format says of what and since when. A time has no epoch.
# The library knows few of the formats, and wraps a long duration around the clock.
_SPSS = [
    ("[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR", _SECOND, _1582),
    ("TIME", _SECOND, None),
]
_SAS = [
    ("DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|(E|B|IS)8601D[NTXZ]", _SECOND, _1960),
    ("(NL)?DATE|DDMM|MMDD|MMYY|MONYY|YY[MQ]|W(EEK|ORD)DAT|JULIAN|(E|B|IS)8601DA", _DAY, _1960),
    ("TIME|HHMM|TOD|(E|B|IS)8601TM", _SECOND, None),
]
_STATA = [
    ("%-?t[cC][Hh]", _MILLISECOND, None),
    ("%-?t[cC]", _MILLISECOND, _1960),
    ("%-?t?d", _DAY, _1960),
    ("%-?tw", _WEEK, _1960),
    ("%-?tm", _MONTH, _1960),
    ("%-?tq", 3 * _MONTH, _1960),
    ("%-?th", 6 * _MONTH, _1960),
]
_COUNTS: dict[str, Sequence[tuple[str, Any, Any]]] = {
    "sav": _SPSS,
    "por": _SPSS,
    "sas7bdat": _SAS,
    "xport": _SAS,
    "dta": _STATA,
}


def read_statistics(path: Path, kind: str, label: str, expected: Expected | None) -> Cells:
    """Values that the file declares missing come from the library as gaps."""
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        if kind == "xport" and path.stat().st_size % _XPORT_RECORD_BYTES:
            raise ValueError("it is cut short")  # It states no length, so the library cannot tell.
        _, about = read(path, metadataonly=True, output_format="dict")
        # Not every format states its length.
        cells = (about.number_rows or 0) * about.number_columns or path.stat().st_size / 8
        require_memory(cells * _BYTES_PER_CELL, label, "save it as Parquet", ("data",))
        columns, about = read(path, output_format="dict", disable_datetime_conversion=True)
        arrays = [
            _column(columns.pop(name), name, kind, about, expected) for name in about.column_names
        ]
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise errors.UNREADABLE.error(
            f"cannot read {label} as an SPSS, Stata or SAS file: {error}",
            "save it again, or as CSV",
            ("data",),
        ) from None
    return typed_cells(label, about.column_names, [arrays], len(arrays[0]) if arrays else 0)


def _column(
    values: list[Any], name: str, kind: str, about: Any, expected: Expected | None
) -> pa.Array:
    labels = about.variable_value_labels.get(name)
    if labels and _stand_for_labels(values, labels, expected):
        return text_array(labels.get(value, value) for value in values).dictionary_encode()
    for pattern, step, epoch in _COUNTS[kind]:
        if re.match(pattern, about.original_variable_types.get(name) or ""):
            counts = np.array(values, float)
            return _times(counts, step) if epoch is None else _dates(counts, step, epoch)
    is_single = about.readstat_variable_types[name] == "float"
    return pa.array(values, pa.float32() if is_single else None, from_pandas=True)


def _stand_for_labels(values: list[Any], labels: dict[Any, str], expected: Expected | None) -> bool:
    """A scale with labels only at its ends stays a number. New rows follow the run."""
    codes = [code for code in set(values) if text_of(code)]
    if expected is None:
        return all(code in labels for code in codes)
    known = sum(expected.is_known_cell(labels[code]) for code in codes if code in labels)
    return known * 2 > len(codes)


def _dates(counts: np.ndarray, step: np.timedelta64, epoch: np.datetime64) -> pa.Array:
    if step.dtype == _SECOND.dtype:  # Seconds may have fractions.
        counts, step = (counts * 1000).round(), _MILLISECOND
    whole = np.nan_to_num(counts).astype(np.int64)
    if step.dtype == _WEEK.dtype:  # Each of Stata's years has 52 weeks, from its first day.
        dates = epoch + whole // 52 + whole % 52 * 7 * _DAY
    else:
        dates = epoch + whole * step
    return pa.array(dates.astype("datetime64[ms]"), mask=np.isnan(counts))


def _times(counts: np.ndarray, step: np.timedelta64) -> pa.Array:
    """Times of day, or seconds if some do not fit in a day."""
    seconds = counts * (step / _SECOND)
    if ((seconds < 0) | (seconds >= _DAY / _SECOND)).any():
        return pa.array(seconds, from_pandas=True)
    micros = np.nan_to_num(seconds * 1e6).round().astype(np.int64)
    return pa.array(micros, mask=np.isnan(counts)).cast(pa.time64("us"))
