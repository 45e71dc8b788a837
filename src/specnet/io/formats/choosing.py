"""Telling a file's format, by its first bytes and then by its name."""

import re
from pathlib import Path

from specnet.io.cells import Cells
from specnet.io.formats import columnar, compound, packed
from specnet.io.formats.expected import Expected
from specnet.parsing.numbers import Decimal
from specnet.spec.data import WHITESPACE, Reading

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")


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
    decimal = reading.decimal or likely_decimal
    if start.startswith(b"PAR1\x15") or name.lower().endswith(".parquet"):
        return columnar.wary_of_commas(columnar.read_parquet(path, label), decimal)
    if start.startswith(b"ARROW1\0"):
        return columnar.wary_of_commas(columnar.read_feather(path, label), decimal)
    if name.lower().endswith(_JSON) or re.match(rb'\s*(\[\s*)?\{\s*"', start):
        from specnet.io.formats.records import read_json

        return columnar.wary_of_commas(read_json(path, label), decimal)
    from specnet.io.formats.delimited import read_delimited

    if name.lower().endswith(".data") and b"," not in start and reading.separator is None:
        reading = reading.model_copy(update={"separator": WHITESPACE})
    return read_delimited(path, label, reading, scratch, likely_decimal, expected)
