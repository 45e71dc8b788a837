"""ARFF, the format of Weka and OpenML."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import arff
import pyarrow as pa
import pyarrow.compute as pc

from specnet.diagnostics import errors
from specnet.io.cells import Cells
from specnet.io.formats.columnar import typed_cells
from specnet.io.memory import require_memory

_BYTES_PER_BYTE = 12
_DECLARATION = re.compile(
    r"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]+(date|integer)\b(.*)"""
)
_JAVA_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


def read_arff(path: Path, label: str) -> Cells:
    require_memory(path.stat().st_size * _BYTES_PER_BYTE, label, "save it as Parquet", ("data",))
    try:
        text = path.read_text("utf-8-sig")
        table = arff.loads(_DECLARATION.sub(_redeclared, text))
    except (arff.ArffException, ValueError) as error:
        raise errors.UNREADABLE.error(
            f"{label} is not valid ARFF: {error}", "mend it, or save it as CSV", ("data",)
        ) from None
    rows, attributes = table["data"], table["attributes"]
    patterns = {
        name.strip("'\""): rest.strip(" '\"") for name, _, rest in _DECLARATION.findall(text)
    }
    arrays = [
        _column([row[at] for row in rows], kind, patterns.get(name, ""))
        for at, (name, kind) in enumerate(attributes)
    ]
    return typed_cells(label, [name for name, _ in attributes], [arrays], len(rows))


def _redeclared(found: re.Match[str]) -> str:
    """The library refuses dates, and cuts the fractions that Weka allows in an `integer`."""
    return f"@attribute {found[1]} {'numeric' if found[2].lower() == 'integer' else 'string'}"


def _column(values: list[Any], kind: str | list[str], date_pattern: str) -> pa.Array:
    if isinstance(kind, list):
        return pa.array(values, pa.string()).dictionary_encode()
    cells = pa.array(values, pa.string() if kind == "STRING" else pa.float64())
    if date_pattern:
        with suppress(pa.ArrowException):  # Rarer patterns are left for typing to recognise.
            codes = re.sub(
                "|".join(_JAVA_FIELDS), lambda field: _JAVA_FIELDS[field[0]], date_pattern
            )
            return pc.strptime(cells, codes, "s")
    return cells
