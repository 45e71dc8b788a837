"""The rows of a UTF-8 CSV file as Arrow batches of text."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from specnet.io.formats.lines import has_line_break
from specnet.io.threads import in_threads

_BLOCK_BYTES, _BYTES_FOR_A_COLUMN = 1 << 22, 8192
_SEARCHED_SHARE = 16
"""A block's last line end is looked for in this part of it."""


@dataclass(frozen=True)
class CsvRows:
    path: Path
    separator: str
    width: int
    offset: int
    """The bytes above the first row, apart from a byte order mark."""

    def batches(self, skipped: list[int]) -> Iterator[pa.RecordBatch]:
        """Skips blank rows of another width, and notes in `skipped` how many rows precede each.

        Blocks of lines are parsed side by side for as long as each line is one row.
        """
        given = 0
        for batch in in_threads(self._parsed, self._blocks()):
            if batch is None:
                break
            given += len(batch)
            yield batch
        else:
            return
        for batch in self._in_turn(skipped):
            if given < len(batch):
                yield batch.slice(given)
            given = max(0, given - len(batch))

    def _blocks(self) -> Iterator[pa.Buffer | None]:
        """Whole lines, or None where a line is too long for that."""
        size = self._block_bytes
        with self._opened() as file:
            end = file.tell()
            while file.tell() < file.size():
                start, end = file.tell(), end + size
                block = file.read_buffer(end - start)
                if end >= file.size():
                    yield block
                    return
                searched = max(0, len(block) - size // _SEARCHED_SHARE)
                if not (whole := block[searched:].to_pybytes().rfind(b"\n") + 1):
                    yield None
                    return
                yield block[: searched + whole]
                file.seek(start + searched + whole)

    def _parsed(self, block: pa.Buffer | None) -> pa.RecordBatch | None:
        # Arrow would drop a byte order mark, which here is part of a cell.
        if block is None or block[:3].to_pybytes() == codecs.BOM_UTF8:
            return None
        options = self._options(len(block))
        # One look at the block is far quicker than one at each cell.
        options["convert_options"].check_utf8 = np.frombuffer(block, np.uint8).max() > 0x7F
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(block), **options)
        except pa.ArrowInvalid:
            return None
        (batch,) = table.combine_chunks().to_batches()
        # A block that ends within quotes leaves a line break in its last cell.
        return None if has_line_break(batch.column(self.width - 1)) else batch

    def _in_turn(self, skipped: list[int]) -> Iterator[pa.RecordBatch]:
        def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(f' \t"\x1a{self.separator}'):
                return "error"
            skipped.append(row.number - 1 - len(skipped))
            return "skip"

        with self._opened() as file:
            yield from pyarrow.csv.open_csv(file, **self._options(self._block_bytes, skip_if_blank))

    @property
    def _block_bytes(self) -> int:
        return max(_BLOCK_BYTES, self.width * _BYTES_FOR_A_COLUMN)

    @contextmanager
    def _opened(self) -> Iterator[pa.NativeFile]:
        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offset + 3 * (file.read(3) == codecs.BOM_UTF8))
            yield file

    def _options(
        self, block_bytes: int, on_ragged_row: Callable[[pyarrow.csv.InvalidRow], str] | None = None
    ) -> dict[str, Any]:
        names = [str(at) for at in range(self.width)]
        return {
            # Arrow numbers rows only on one thread.
            "read_options": pyarrow.csv.ReadOptions(
                column_names=names, block_size=block_bytes, use_threads=False
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            "convert_options": pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        }
