"""Finding the header among a sheet's first rows, below any titles."""

import itertools
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted
from specnet.parsing.dates import looks_like_date
from specnet.parsing.names import tidy_names
from specnet.parsing.numbers import is_gap, is_number, parse_number
from specnet.spec.data import Reading

SAMPLE_ROWS = 100
Row = list[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    unnamed: frozenset[str]
    first_data_row: int
    """A position among the sampled rows."""
    titles: int
    """How many of the sampled rows come before the table."""
    detected: dict[str, Any]
    notices: list[str]
    replaced: tuple[str, ...] = ()
    """The file's own names, where the `names` option stands in their place."""


class FirstRows:
    """A sheet's first rows, and what those further down show of its columns."""

    def __init__(self, rows: list[Row], label: str) -> None:
        self.rows = [[cell.strip() for cell in row] for row in rows]
        self.filled = [at for at, row in enumerate(self.rows) if any(row)]
        if not self.filled:
            raise errors.NOTHING_TO_LEARN.error(
                f"{label} is empty", "check the path, `sheet` and `skip_rows`", ("data",)
            )
        self._body = [self.rows[at] for at in self.filled[len(self.filled) // 2 :]][:20]
        self.measured = _measured_columns(self._body)
        self.width = Counter(map(len, self._body)).most_common(1)[0][0]

    def after_titles(self) -> int:
        return _after_titles(self.rows, self.filled, self._body, self.measured)

    def title_notices(self, start: int, label: str) -> list[str]:
        if not (titles := [self.rows[at] for at in self.filled if at < start]):
            return []
        first = next(cell for cell in titles[0] if cell)
        return [f"{label}: skipped {counted(len(titles), 'title row')}, from {quoted(first)}"]

    def words_in(self, row: Row) -> int:
        """How many of its cells are words where numbers or dates belong."""
        return _words_over(self.measured, row)

    def recurs(self, at: int, among: Container[int] | None = None) -> bool:
        """Whether a word of this row comes again in its column, as a name or a unit would not."""
        row = self.rows[at]
        words = {(n, cell) for n, cell in enumerate(row) if not (is_gap(cell) or is_measure(cell))}
        words = {word for word in words if among is None or word[0] in among}
        return any(not words.isdisjoint(enumerate(below)) for below in self.rows[at + 1 :])

    def continues_header(self, at: int) -> bool:
        """Whether the row holds units or the lower half of the names."""
        row = self.rows[at]
        has_digits = any(cell[:1].isdigit() or is_measure(cell) for cell in row)
        return self.words_in(row) >= 2 and not has_digits and not self.recurs(at)

    def fitted(self, header: Row) -> Row:
        """The header at the rows' width, if only blank fields at the end differ."""
        if any(header[self.width :]) or any(any(row[len(header) :]) for row in self._body):
            return header
        return (header + [""] * self.width)[: self.width]


def find_header(sample: FirstRows, skipped: list[Row], reading: Reading, label: str) -> Header:
    rows, filled = sample.rows, sample.filled
    start = filled[0] if reading.skip_rows is not None else sample.after_titles()
    below = [at for at in filled if at > start][:5]
    notices = sample.title_notices(start, label)
    header, end, own = rows[start], start + 1, []
    if reading.names is not None:
        if sample.words_in(header) and not sample.recurs(start, among=sample.measured):
            notices.append(f"{label}: `names` replaces the header")
            own = header
        else:
            end = start
            own = max(skipped, key=lambda row: sum(map(bool, row)), default=[])
        header = reading.names
    elif _is_data(header, [rows[at] for at in below], sample.measured):
        header, end = [""] * len(header), start
        notices.append(f"{label} has no header, so its columns are column_1 and so on")
    elif below and sample.continues_header(below[0]):
        header, end = joined(header, rows[below[0]]), below[0] + 1
        notices.append(f"{label}: the row below the header holds words, so it counts as header")
    names, unnamed = tidy_names(sample.fitted(header))
    detected = {"names": names} if end == start and reading.names is None else {}
    replaced = _as_header(sample.fitted(own), len(names))
    return Header(names, unnamed, end, start, detected, notices, replaced)


def _as_header(row: Row, width: int) -> tuple[str, ...]:
    """The row as the names of `width` columns, unless it is too short or sparse to be that."""
    row = ["", *row] if len(row) == width - 1 else row  # R writes no name over its row names.
    is_header = len(row) == width and sum(map(bool, row)) * 2 > width
    return tuple(tidy_names(row)[0]) if is_header else ()


def _measured_columns(body: list[Row]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    columns = itertools.zip_longest(*body, fillvalue="")
    cells = ([cell for cell in column if not is_gap(cell)] for column in columns)
    return {at for at, some in enumerate(cells) if sum(map(is_measure, some)) * 2 > len(some)}


def is_measure(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _words_over(measured: set[int], row: Row) -> int:
    cells = [cell for at, cell in enumerate(row) if at in measured]
    return sum(not is_gap(cell) and not is_measure(cell) for cell in cells)


def _after_titles(rows: list[Row], filled: list[int], body: list[Row], measured: set[int]) -> int:
    used = {at for row in body for at, cell in enumerate(row) if cell}
    for at, following in itertools.pairwise(filled):
        row, below = rows[at], rows[following]
        cells = {position for position, cell in enumerate(row) if cell}
        # A header may leave its first column unnamed, as pandas and R do.
        is_full = len(cells) >= len(used) or cells == used - {0}
        is_short = len(cells) * 2 <= len(used) and (not is_full or len(row) < len(below))
        is_outdone = sum(map(bool, below)) > len(cells) and (
            0 < len(measured) == _words_over(measured, below)
            or (following > at + 1 and not is_full)
        )
        is_comment = row[0].startswith("# ") and len(row) != len(below)
        if not (is_short or is_outdone or is_comment):
            return at
    return filled[-1] if len(filled) == 1 else filled[0]


def _is_data(row: Row, below: list[Row], measured: set[int]) -> bool:
    """Whether the first row is like the rest, so that the file has no header."""
    own, *others = (
        [cell for at, cell in enumerate(one) if at in measured and not is_gap(cell)]
        for one in [row, *below]
    )
    if not own or _words_over(measured, row):
        return False
    if not others:
        return all(is_measure(cell) for cell in row if cell)
    # Numbers can be names too, if they have a pattern that the rows below lack.
    return not any(
        is_like(own) and not any(map(is_like, others))
        for is_like in (_are_years, _are_dates, _count_up)
    )


def _are_years(cells: Row) -> bool:
    return all(re.fullmatch("(19|20)[0-9][0-9]", cell) for cell in cells)


def _are_dates(cells: Row) -> bool:
    return all(map(looks_like_date, cells))


def _count_up(cells: Row) -> bool:
    """As pandas's 0, 1, 2 do, or a spectrum's wavelengths."""
    steps = [b - a for a, b in itertools.pairwise(parse_number(cell) or 0 for cell in cells)]
    is_plain = cells == [str(number) for number in range(len(cells))]
    return bool(steps) and min(steps) > 0 and (is_plain or len(steps) >= 6)


def joined(upper: Row, lower: Row) -> Row:
    counts = Counter(upper)
    return [
        name if name and counts[name] == 1 else f"{name} {more}".strip()
        for name, more in itertools.zip_longest(upper, lower, fillvalue="")
    ]
