import csv
import gzip
import re
from pathlib import Path

import pytest
from helpers import read
from hypothesis import given, settings
from hypothesis import strategies as st

from specnet.io.formats import csv_rows

# The last two are rows; the others hold no value.
PIECES = ["", "  ", ",,", ",", "{},x,1", '{},"x\n\ny","p\r\nq"']


@settings(max_examples=60)
@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=60),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    copies=st.sampled_from([1, 150]),
)
def test_each_row_knows_its_line_after_the_file_is_gone(pieces, end, copies):
    text, line = [f"line,a,b{end}2,x,1{end}"], 3
    for piece in pieces * copies:
        text.append(piece.format(line) + end)
        line += len(re.findall("\r\n|\r|\n", text[-1]))
    Path("t.csv.gz").write_bytes(gzip.compress("".join(text).encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_rows, "_BLOCK_BYTES", 1)
        table = read("t.csv.gz", separator=",", skip_rows=0)
    Path("t.csv.gz").unlink()
    assert table.row_count == 1 + copies * sum("{}" in piece for piece in pieces)
    assert list(map(table.place, range(table.row_count))) == [
        f"line {line:.0f} of t.csv.gz" for line in table["line"].values
    ]


def test_a_late_line_of_spaces_neither_repeats_nor_loses_rows(monkeypatch):
    monkeypatch.setattr(csv_rows, "_BLOCK_BYTES", 1)
    lines = [" " if line == 30_000 else f"{line},x" for line in range(2, 40_000)]
    Path("t.csv").write_text("line,a\n" + "\n".join(lines))
    table = read("t.csv")
    assert list(table["line"].values) == [line for line in range(2, 40_000) if line != 30_000]
    assert table.place(table.row_count - 1) == "line 39999 of t.csv"


@pytest.mark.parametrize(
    "row", ['{},x,"' + "a\n" * 50 + '"', '{},"a\nb",x', "\ufeffx,{},x", "{},x," + "x" * 2000]
)
def test_a_row_is_whole_wherever_a_block_ends(monkeypatch, row):
    monkeypatch.setattr(csv_rows, "_BLOCK_BYTES", 1)
    rows = [row.format(at) for at in range(60_000 // len(row))]
    Path("t.csv").write_bytes("\n".join(["1,1,1"] * 5000 + rows).encode())
    batches = csv_rows.CsvRows(Path("t.csv"), ",", 3, 0).batches([])
    found = [list(one.values()) for batch in batches for one in batch.to_pylist()]
    assert found == [["1"] * 3] * 5000 + list(csv.reader(rows))


def test_blank_lines_are_not_announced_as_empty_rows():
    Path("t.csv").write_text("a,b\n1,2\n\n,\n3,4\n\n")
    assert read("t.csv").notices == ["t.csv: left out 1 empty row"]
