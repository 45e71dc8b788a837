"""Telling a file's format, by its first bytes and then by its name."""

import re
from pathlib import Path

from specnet.diagnostics import errors
from specnet.io.cells import Cells
from specnet.io.formats import arrow, columnar, compound, packed
from specnet.io.formats.expected import Expected
from specnet.parsing.numbers import Decimal
from specnet.spec.data import WHITESPACE, Reading

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_MARKUP = re.compile(
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|\?xml|html|head|meta|style|table|div)[\s>]"
)
_ARFF = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*+)*+@relation\s")
_STATISTICS = {
    "sav": ((".sav", ".zsav"), rb"\$FL[23]@"),
    "por": ((".por",), rb"(?s).{40}ASCII SPSS PORT FILE"),
    "dta": ((".dta",), rb"<stata_dta>"),
    "sas7bdat": ((".sas7bdat",), rb"\0{12}\xc2\xea\x81\x60"),
    "xport": ((".xpt",), rb"HEADER RECORD\*{7}LIB"),
}
"""For each of the statistics packages' formats, its endings and its first bytes."""


def read_file(
    path: Path,
    name: str,
    label: str,
    reading: Reading,
    scratch: Path,
    likely_decimal: Decimal | None,
    expected: Expected | None,
) -> Cells:
    """Each reader is imported only when its format is met."""
    with path.open("rb") as file:
        start = file.read(2048)
    is_zip = start.startswith(b"PK\x03\x04")
    is_workbook = start.startswith(compound.SIGNATURE) or (
        is_zip and (name.lower().endswith(_WORKBOOKS) or re.search(rb"_rels/|xl/|\]\.xml", start))
    )
    if is_workbook:
        from specnet.io.formats.workbook import read_workbook

        return read_workbook(path, label, reading, expected)
    if (is_zip or start.startswith(b"\x1f\x8b")) and path != scratch / "unpacked":
        name = packed.unpack(path, label, scratch / "unpacked") or name.removesuffix(".gz")
        return read_file(
            scratch / "unpacked", name, label, reading, scratch, likely_decimal, expected
        )
    if cells := _read_typed(path, name.lower(), start, label, expected):
        return columnar.wary_of_commas(cells, reading.decimal or likely_decimal)
    if _MARKUP.match(start):
        raise errors.UNREADABLE.error(
            f"{label} holds HTML or XML, whatever its name says",
            "if it shows a table, open it in a spreadsheet program and save it as xlsx or CSV",
            ("data",),
        )
    from specnet.io.formats.delimited import read_delimited

    if name.lower().endswith(".data") and b"," not in start and reading.separator is None:
        reading = reading.model_copy(update={"separator": WHITESPACE})
    return read_delimited(path, label, reading, scratch, likely_decimal, expected)


def _read_typed(
    path: Path, name: str, start: bytes, label: str, expected: Expected | None
) -> Cells | None:
    if start.startswith(b"PAR1\x15") or name.endswith(".parquet"):
        return arrow.read_parquet(path, label)
    if start.startswith(b"ARROW1\0"):
        return arrow.read_feather(path, label)
    if name.endswith(_JSON) or re.match(rb'\s*(\[\s*)?\{\s*"', start):
        from specnet.io.formats.records import read_json

        return read_json(path, label)
    if name.endswith(".arff") or _ARFF.match(start):
        from specnet.io.formats.weka import read_arff

        return read_arff(path, label)
    for kind, (endings, signature) in _STATISTICS.items():
        if name.endswith(endings) or re.match(signature, start):
            from specnet.io.formats.statistics import read_statistics

            return read_statistics(path, kind, label, expected)
    return None
