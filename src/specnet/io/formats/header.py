"""Finding the header among a sheet's first rows, below any titles."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted
from specnet.io.formats.stacked import Row, joined
from specnet.parsing.dates import looks_like_date
from specnet.parsing.names import tidy_names
from specnet.parsing.numbers import is_gap, is_number, parse_number
from specnet.spec.data import Reading

SAMPLE_ROWS = 100
MOST_HEADER_ROWS = 4
_FEWEST_BARE_ROW_NAMES = 10
_SURVEY_MARK = re.compile(r"\{.ImportId.:.*|(Open-Ended )?Response")
"""What Qualtrics and SurveyMonkey write in the last row of a header."""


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
        self._used = {at for row in self._body for at, cell in enumerate(row) if cell}
        self.width = Counter(map(len, self._body)).most_common(1)[0][0]

    def after_titles(self) -> int:
        return _after_titles(self.rows, self.filled, self._used, self.measured)

    def header_top(self, start: int) -> int:
        """The rows just above a header belong to it, if they tell more of its columns apart."""
        top = start
        while top > max(0, start + 1 - MOST_HEADER_ROWS):
            above, header = self.rows[top - 1], self.rows[top : start + 1]
            is_title = not any(above[1:]) or any(map(looks_like_date, above))
            if is_title or len(above) != self.width or not self._names_more(header, above, 0):
                break
            top -= 1
        return top

    def header_rows(self, top: int, start: int) -> list[int]:
        """The rows from `top` to `start`, and those below that are still not data."""
        found = list(range(top, max(start + 1, self.survey_end(top))))
        for at in [at for at in self.filled if at > found[-1]][: MOST_HEADER_ROWS - len(found)]:
            if not (self.continues_header(at) or self._completes(found, at)):
                break
            found.append(at)
        return found

    def survey_end(self, top: int, is_known: Callable[[str], bool] | None = None) -> int:
        """Where the data starts if a survey tool wrote the header on row `top`, and else 0."""
        for at, row in enumerate(self.rows[top + 1 : top + 3], top + 1):
            marks = {
                n
                for n, cell in enumerate(row)
                if _SURVEY_MARK.fullmatch(cell) and not (is_known and is_known(cell))
            }
            if marks and not self.recurs(at, among=marks) and not self._measures_in(row):
                return at + 1
            if self._measures_in(row):
                break
        return 0

    def is_data(self, at: int) -> bool:
        """Whether the row is like those below it, and so no header."""
        row, below = self.rows[at], [self.rows[n] for n in self.filled if n > at]
        if self.words_in(row):
            return False
        return _has_like_measures(row, below[:5], self.measured) or _has_like_words(row, below)

    def has_row_names(self, *, is_quoted: bool) -> bool:
        """Whether the first row is a header that, as R writes it, has no field for the row names.

        Without R's quotes, a few such rows could as well have a stray separator each.
        """
        header, *rows = (self.rows[at] for at in self.filled)
        names = {row[0] for row in rows if len(row) == len(header) + 1}
        return (
            len(names) == len(rows) >= (1 if is_quoted else _FEWEST_BARE_ROW_NAMES)
            and len(header) > 1
            and any(row[-1] for row in rows)
            and not any(map(is_measure, header))
            and not any("." in name and is_number(name) for name in names)
            and (len(rows) == 1 or self.is_data(self.filled[1]))
        )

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

    def _completes(self, header: list[int], at: int) -> bool:
        """Whether the row names columns that the header leaves unnamed, and is unlike the data."""
        row, below = self.rows[at], [self.rows[n] for n in self.filled if n > at]
        upper = [self.rows[n] for n in header]
        # The first column may have no name, as pandas and R write it.
        if not self._names_more(upper, row, len(upper), among=self._used - {0}):
            return False
        if measures := self._measures_in(row):
            return len(measures) > 1 and _are_years(measures) and not self.is_data(at)
        if any(cell[:1].isdigit() for cell in row) or self.recurs(at, among=self.measured):
            return False
        blanks = [n for n, cell in enumerate(row) if not cell]
        odd_blanks = sum(all(any(other[n : n + 1]) for other in below) for n in blanks)
        return bool(below) and self.words_in(row) + odd_blanks > self.recurs(at)

    def _names_more(
        self, header: list[Row], row: Row, depth: int, among: Container[int] | None = None
    ) -> bool:
        """Whether more columns have a name of their own once the row is put in at this depth."""
        columns = self._used if among is None else among
        before, after = (
            {name for at, name in enumerate(joined(rows)) if name and at in columns}
            for rows in (header, [*header[:depth], row, *header[depth:]])
        )
        return len(after) > len(before)

    def _measures_in(self, row: Row) -> Row:
        return [cell for at, cell in enumerate(row) if at in self.measured and is_measure(cell)]

    def fitted(self, header: Row) -> Row:
        """The header at the rows' width, if only blank fields at the end differ."""
        if any(header[self.width :]) or any(any(row[len(header) :]) for row in self._body):
            return header
        return (header + [""] * self.width)[: self.width]


def find_header(sample: FirstRows, skipped: list[Row], reading: Reading, label: str) -> Header:
    rows, filled = sample.rows, sample.filled
    start = filled[0] if reading.skip_rows is not None else sample.after_titles()
    header, end, own, notices = rows[start], start + 1, [], []
    if reading.names is not None:
        if sample.words_in(header) and not sample.recurs(start, among=sample.measured):
            notices.append(f"{label}: `names` replaces the header")
            own = header
        else:
            end = start
            own = max(skipped, key=lambda row: sum(map(bool, row)), default=[])
        header = reading.names
    elif sample.is_data(start):
        header, end = [""] * len(header), start
        notices.append(f"{label} has no header, so its columns are column_1 and so on")
    else:
        found = sample.header_rows(sample.header_top(start), start)
        header, start, end = joined([rows[at] for at in found]), found[0], found[-1] + 1
        if len(found) > 1:
            notices.append(f"{label}: the header has {len(found)} rows, which are not data")
    notices = sample.title_notices(start, label) + notices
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


def _after_titles(rows: list[Row], filled: list[int], used: set[int], measured: set[int]) -> int:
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


def _has_like_words(row: Row, below: list[Row]) -> bool:
    """Whether nearly all its cells are levels of their columns.

    A header that is repeated does not count, nor a tick box's column, which holds only its name.
    """
    columns = itertools.zip_longest(*(other for other in below if other != row), fillvalue="")
    levels = (set(column) - {""} for column in columns)
    recurring = sum(
        cell in some and len(some) > 1 and not is_measure(cell)
        for cell, some in zip(row, levels, strict=False)
    )
    return recurring * 4 >= sum(map(bool, row)) * 3


def _has_like_measures(row: Row, below: list[Row], measured: set[int]) -> bool:
    own, *others = (
        [cell for at, cell in enumerate(one) if at in measured and not is_gap(cell)]
        for one in [row, *below]
    )
    if not own:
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
