"""JSON: a list of records, or a record on each line."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from specnet.diagnostics import errors
from specnet.io.cells import Cells
from specnet.io.formats.columnar import read_records
from specnet.io.memory import require_memory

_BYTES_PER_BYTE = 8
"""How much larger Python's dicts are than their JSON."""


def read_json(path: Path, label: str) -> Cells:
    require_memory(path.stat().st_size * _BYTES_PER_BYTE, label, "save it as Parquet", ("data",))
    try:
        data = path.read_bytes()
        documents = list(_documents(data.decode(json.detect_encoding(data))))
    except (ValueError, RecursionError) as error:
        raise errors.UNREADABLE.error(
            f"{label} is not valid JSON: {error}", "mend it, or save it again", ("data",)
        ) from None
    records = list(itertools.chain(*(d if isinstance(d, list) else [d] for d in documents)))
    is_nested = len(records) == 1 and isinstance(records[0], dict) and _holds_tables(records[0])
    if is_nested or not all(isinstance(record, dict) for record in records):
        raise errors.UNREADABLE.error(
            f"{label} does not hold records",
            'write [{"a": 1, "b": 2}, …], as pandas does with orient="records"',
            ("data",),
        )
    return read_records(records, label)


def _documents(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while True:
        while text[at : at + 1].isspace():
            at += 1
        if at == len(text):
            return
        document, at = decoder.raw_decode(text, at)
        yield document


def _holds_tables(record: dict[str, Any]) -> bool:
    return any(isinstance(value, list | dict) for value in record.values())
