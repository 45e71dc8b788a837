"""CSV, TSV and whitespace-aligned text."""

import csv
import importlib.util
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, size
from specnet.io.cells import Batch, Cells
from specnet.io.formats import header
from specnet.io.formats.csv_rows import CsvRows
from specnet.io.formats.decoding import detect_encoding, not_text, transcoded
from specnet.io.formats.expected import Expected
from specnet.io.formats.lines import numbered
from specnet.io.formats.matching import header_of
from specnet.io.formats.stacked import Row
from specnet.io.formats.text import data_rows
from specnet.parsing.numbers import Decimal, is_number, shown_decimal
from specnet.spec import limits
from specnet.spec.data import WHITESPACE, Reading

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 40, 8_000
_DECIMAL_SAMPLE_CELLS = 20_000


@cache
def _own_csv() -> Any:
    """A private instance of the `csv` module's parser, for long fields.

    The limit on a field belongs to the instance, so the calling program's stays as it is.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.LINE_BYTES)
    return module


@dataclass(frozen=True)
class _Text:
    """A UTF-8 file with a known separator."""

    path: Path
    label: str
    separator: str
    pads_quotes: bool = False

    def records(self, skip: int = 0, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row after the first `skip` lines, with the line it starts on. Slow, but exact."""
        parser = _own_csv()
        lines = itertools.islice(_lines(self.path, self.label), skip, None)
        aligned = self.separator == WHITESPACE
        reader = parser.reader(
            (line.replace("\t", " ").strip() + "\n" for line in lines) if aligned else lines,
            delimiter=" " if aligned else self.separator,
            skipinitialspace=aligned or self.pads_quotes,
            strict=strict,
        )
        line = skip + 1
        try:
            for row in reader:
                yield line, row
                line = skip + reader.line_num + 1
        except parser.Error:
            raise errors.RAGGED_ROW.error(
                f"a quote on line {line} of {self.label} is not closed where its field ends",
                'put the whole field in quotes, and double any quote inside it: "5"" disk"',
                ("data",),
            ) from None


def read_delimited(
    path: Path,
    label: str,
    reading: Reading,
    scratch: Path,
    likely_decimal: Decimal | None,
    expected: Expected | None,
) -> Cells:
    detected: dict[str, Any] = {}
    notices: list[str] = []
    encoding = reading.text_encoding or detect_encoding(path, label, expected, notices)
    if encoding.lower() not in ("utf-8", "utf-8-sig"):
        path = transcoded(path, encoding, label, scratch)
        detected["text_encoding"] = encoding.lower()
    skip = reading.skip_rows or 0
    lines = list(itertools.islice(_lines(path, label), skip, skip + header.SAMPLE_ROWS))
    text = _Text(path, label, reading.separator or _detect_separator(lines, label))
    if text.separator != ",":
        detected["separator"] = text.separator
    sample = list(itertools.islice(text.records(skip), header.SAMPLE_ROWS))
    if text.separator == WHITESPACE or _pads_quotes(sample):
        text = _rewritten(replace(text, pads_quotes=True), scratch)
        sample = list(itertools.islice(text.records(skip), header.SAMPLE_ROWS))

    skipped = _skipped_rows(text, skip) if reading.names else []
    top = [row for _, row in sample]
    if not reading.names and _has_row_names(top, lines, label, expected):
        next(filter(any, top)).insert(0, "")
        notices.append(f"{label}: the header is one field short, so column_1 holds R's row names")
    found = header_of(top, skipped, reading, label, expected)
    found.notices[:0] = notices
    if found.titles:
        detected["skip_rows"] = sample[found.titles][0] - 1
    body = sample[found.first_data_row :]
    read = partial(_batches, text, body[0][0] - 1, len(found.names)) if body else list
    batches = data_rows(read, found.notices, label, expected)
    batches = _with_decimal(batches, reading, text.separator, likely_decimal, detected)
    line_bytes = sum(map(len, lines)) / len(lines)
    rows = int(text.path.stat().st_size / line_bytes)
    detected |= found.detected
    return Cells(
        label, found.names, batches, rows, detected, found.notices, found.unnamed, found.replaced
    )


def _skipped_rows(text: _Text, skip: int) -> list[Row]:
    """Each line is parsed alone, since what is skipped need not be well formed."""
    lines = itertools.islice(_lines(text.path, text.label), max(0, skip - header.SAMPLE_ROWS), skip)
    parse = partial(_own_csv().reader, delimiter=text.separator)
    return [row for line in lines for row in parse([line.rstrip()])]


def _has_row_names(
    rows: list[Row], lines: list[str], label: str, expected: Expected | None
) -> bool:
    if len({len(row) for row in rows if any(row)}) != 2:
        return False
    is_quoted = all(line.startswith('"') for line in lines[:2])
    found = header.FirstRows(rows, label).has_row_names(is_quoted=is_quoted)
    if found and expected and not is_quoted:
        expected.refuse_if_strict(f"the header of {label} is one field short", "name every column")
    return found


def _is_spaced(lines: list[str], label: str) -> bool:
    """Whether spaces alone divide the lines evenly, into quoted fields or some numbers."""
    bare = (re.sub('"[^"]*"', '"', line) for line in lines if line.strip())
    first = next(bare, "")
    if any(separator in first for separator in _SEPARATORS):
        return False
    names, rows = first.split(), [line.split() for line in bare]
    if len(names) < 2 or {len(row) - len(names) for row in rows} not in ({0}, {1}):
        return False
    has_numbers = any(all(map(is_number, column)) for column in zip(*rows, strict=True))
    # A CSV file of one column may hold "12 kg" under "net weight".
    return set(names) == {'"'} or (has_numbers and not label.lower().endswith(".csv"))


def _detect_separator(lines: list[str], label: str) -> str:
    if _is_spaced(lines, label):
        return WHITESPACE
    sample = "".join(line.rstrip("\r\n")[:_SNIFFED_CHARACTERS] + "\n" for line in lines)
    # The sniffer is slow, and a few long lines tell it as much as many short ones.
    count = min(_SNIFFED_LINES, sample.count("\n", 0, 8 * _SNIFFED_CHARACTERS) + 1)
    sample = "".join(sample.splitlines(keepends=True)[:count])
    if not sample.strip() or not any(rival in sample for rival in _SEPARATORS[1:]):
        return ","
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return str((dialect and dialect.delimiter) or ",")


def _lines(path: Path, label: str) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.LINE_BYTES), ""), 1):
            if len(line) >= limits.LINE_BYTES:
                raise errors.TOO_LARGE.error(
                    f"line {number} of {label} is longer than {size(limits.LINE_BYTES)}",
                    "check that the file is a table, with a row on each line",
                    ("data",),
                )
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                raise not_text(f"line {number} of {label}", "UTF-8")
            yield line


def _pads_quotes(sample: list[tuple[int, list[str]]]) -> bool:
    """Whether a space stands between a separator and a quote, as in `1, "a, b"`."""
    return any(re.match(' +"', cell) for _, row in sample for cell in row if '"' in cell)


def _rewritten(text: _Text, scratch: Path) -> _Text:
    """The same rows on the same lines, in the plain CSV that Arrow reads."""
    plain = _Text(
        scratch / "plain", text.label, "," if text.separator == WHITESPACE else text.separator
    )
    with plain.path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=plain.separator).writerows(row for _, row in text.records())
    return plain


def _batches(text: _Text, skip: int, width: int) -> Iterator[Batch]:
    skipped: list[int] = []
    check_rows = cache(partial(_check_rows, text, skip, width))
    above = itertools.islice(_lines(text.path, text.label), skip)
    offset = sum(len(line.encode()) for line in above)
    batches = CsvRows(text.path, text.separator, width, offset).batches(skipped)
    try:
        yield from numbered(batches, text.path, text.label, skip + 1, skipped, check_rows)
    except pa.ArrowInvalid as error:
        check_rows()
        raise errors.UNREADABLE.error(
            f"cannot read {text.label}: {error}", "check that it is a table", ("data",)
        ) from None


def _check_rows(text: _Text, skip: int, width: int) -> None:
    for line, row in text.records(skip, strict=True):
        if len(row) != width and any(cell.strip() for cell in row):
            raise errors.RAGGED_ROW.error(
                f"line {line} of {text.label} has {counted(len(row), 'field')}, "
                f"but the header has {width}",
                "mend the row and quote any field that holds the separator; if the header is "
                "misread, or lacks R's row names, set `separator`, `skip_rows` or `names` "
                "under [data]",
                ("data",),
            )


def _with_decimal(
    batches: Iterator[Batch],
    reading: Reading,
    separator: str,
    likely: Decimal | None,
    detected: dict[str, Any],
) -> Iterator[Batch]:
    mark = reading.decimal
    for batch in batches:
        if mark is None:
            each = max(4, _DECIMAL_SAMPLE_CELLS // 10 // len(batch.arrays))
            cells = (cell for array in batch.arrays for cell in _with_marks(array, each))
            # Files with decimal commas are seldom separated by commas, and mostly by semicolons.
            usual: Decimal | None = "." if likely != "," else None
            mark = shown_decimal(cells) or (usual if separator == "," else likely)
            if mark and (mark == "," or separator != ","):
                detected["decimal"] = mark
        marks: tuple[Decimal, ...] = (",", ".") if mark == "," else (".", ",")
        yield replace(batch, decimals=marks[: 1 if reading.decimal else 2], is_ambiguous=not mark)


def _with_marks(cells: pa.Array, most: int) -> list[str]:
    """Some cells that hold a point or a comma, drawn from all through the batch."""
    spread = cells.take(np.arange(0, len(cells), max(1, len(cells) // (most * 10))))
    marked = [cell for cell in spread.to_pylist() if cell and ("." in cell or "," in cell)]
    return marked[:: max(1, len(marked) // most)]
