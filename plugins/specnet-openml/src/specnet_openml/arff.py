"""An ARFF file as a DataFrame. Its cells are read as text, and then typed a column at a time."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.externals import _arff

_ATTRIBUTE = re.compile(r"""\s*(@attribute\s+(?:'.*?'|".*?"|\S+))\s+(.*\S)""", re.IGNORECASE)
_CELLS_PER_BATCH = 1_000_000
_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "a": "%p",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
}
"""From Java's date patterns, which ARFF uses, to `strptime`'s."""


def read_arff(lines: Iterable[str]) -> pd.DataFrame:
    declared: list[str] = []

    def as_strings(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            if attribute := _ATTRIBUTE.match(line):
                declared.append(attribute[2])
            yield f"{attribute[1]} STRING" if attribute else line
            if line.lstrip().lower().startswith("@data"):
                yield from lines

    content = _arff.load(as_strings(iter(lines)), return_type=_arff.DENSE_GEN)
    size = _CELLS_PER_BATCH // len(declared) + 1
    batches = [
        [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        for rows in itertools.batched(content["data"], size, strict=False)
    ]
    return pd.DataFrame(
        {
            name: _typed(pa.chunked_array([batch[at] for batch in batches], pa.string()), kind)
            for at, ((name, _), kind) in enumerate(
                zip(content["attributes"], declared, strict=True)
            )
        }
    )


def _typed(cells: pa.ChunkedArray, declared: str) -> Any:
    kind, *pattern = declared.split(maxsplit=1)
    if kind.lower() in ("integer", "numeric", "real"):
        with suppress(pa.ArrowInvalid):  # The cells decide, since "integer" columns hold 1.5 too.
            return cells.cast(pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype())
        return cells.cast(pa.float64()).to_pandas()
    text = cells.to_pandas()
    if kind.lower() == "date":
        with suppress(KeyError, ValueError):  # Or else specnet reads it as it would a CSV's.
            return pd.to_datetime(text, format=_date_format(*pattern) if pattern else "ISO8601")
    return text.astype("category") if kind.startswith("{") else text


def _date_format(pattern: str) -> str:
    bare = pattern[1:-1] if pattern[0] in "'\"" else pattern
    return re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda part: _DATE_FIELDS[part[0]] if part[2] else part[1],
        bare.replace("\\", ""),
    )
