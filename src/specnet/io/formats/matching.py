"""Finding the header in a file of new rows, by the names that a trained run expects."""

from collections.abc import Sequence

from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, listed, quoted
from specnet.io.formats.expected import Expected
from specnet.io.formats.header import MOST_HEADER_ROWS, FirstRows, Header, find_header, is_measure
from specnet.io.formats.stacked import Row, joined, stacked_names
from specnet.parsing.names import matched_positions, tidy_names
from specnet.parsing.numbers import is_gap
from specnet.spec.data import Reading


def header_of(
    rows: list[Row], skipped: list[Row], reading: Reading, label: str, expected: Expected | None
) -> Header:
    """`rows` are the first after any `skip_rows`, and `skipped` those before them."""
    sample = FirstRows(rows, label)
    found = _Matcher(sample, label, expected).header(reading) if expected else None
    return found or find_header(sample, skipped, reading, label)


class _Matcher:
    def __init__(self, sample: FirstRows, label: str, expected: Expected) -> None:
        self._sample, self._label, self._expected = sample, label, expected

    def header(self, reading: Reading) -> Header | None:
        if reading.names is not None:
            return self._by_position(reading.names)
        return self._by_name() or self._without_names() or self._as_in_training()

    def _by_name(self) -> Header | None:
        rows, filled = self._sample.rows, self._sample.filled
        # What stands above a header is left out as titles, so the search ends where data starts.
        count = next((n for n, at in enumerate(filled, 1) if self._is_plain_data(at)), len(filled))
        for height in range(1, MOST_HEADER_ROWS + 1):
            for first in range(min(count, count + 2 - height, len(filled) + 1 - height)):
                header = filled[first : first + height]
                if self._names_over([rows[at] for at in header]):
                    return self._under(header)
        return None

    def _under(self, header: list[int]) -> Header:
        """The header on these rows, with the units or the like that follow it."""
        sample, start = self._sample, header[0]
        end = named = max(header[-1] + 1, sample.survey_end(start, self._expected.is_known_cell))
        for at in (at for at in sample.filled if at >= named):
            was_skipped = at < (self._expected.reading.skip_rows or 0)
            is_units = at < start + MOST_HEADER_ROWS and sample.continues_header(at)
            if not (is_units or was_skipped) or self._could_be_data(at):
                break
            end = at + 1
        names = self._names_over([row for row in sample.rows[start:end] if any(row)])
        names = names or self._names_over([sample.rows[at] for at in header])
        notices = self._titles_above(start) + self._left_out(range(named, end))
        return self._found(names, start, end, notices)

    def _names_over(self, rows: list[Row]) -> list[str]:
        """A run may know a column by its own name alone, without its group's."""
        return self._names_in(joined(rows)) or self._names_in(stacked_names(rows))

    def _names_in(self, row: Row) -> list[str]:
        """The run's names for the columns if the row is a header with every feature, else none."""
        expected, row = self._expected, self._sample.fitted(row)
        if "column_1" in expected.replaced_header and len(row) + 1 == self._sample.width:
            row = ["", *row]  # R writes no name over its row names.
        own, unnamed = tidy_names(row)
        names = expected.renamed(own)
        # Any row with blanks in the right places has the names that stand in for blanks.
        stand_ins = [name for name, cell in zip(names, own, strict=True) if cell in unnamed]
        return names if expected.is_met_by(names) and not expected.is_met_by(stand_ins) else []

    def _without_names(self) -> Header | None:
        """For a run whose features are `column_1` and so on."""
        blanks = [""] * self._sample.width
        if not self._expected.is_met_by(tidy_names(blanks)[0]):
            return None
        return None if self._own_header(self._first_data_row()) else self._by_position(blanks)

    def _as_in_training(self) -> Header | None:
        expected, width = self._expected, self._sample.width
        trained = expected.reading.names or []
        names = trained if len(trained) == width else _without(trained, expected.targets)
        if not expected.by_position or len(names) != width:
            return None
        own = self._own_header(self._first_data_row())
        is_moved = any(at not in (None, to) for to, at in enumerate(matched_positions(names, own)))
        if own and (expected.replaced_header or is_moved):
            raise errors.COLUMN_MISMATCH.error(
                f"{self._label} has the columns {listed(own)}, but the training file had "
                f"{listed(expected.replaced_header or trained)}",
                "use the training file's header, or say which column is which with `--names`",
            )
        if not own and names == trained:
            return self._by_position(names)
        guess = f"{self._label}: its columns are taken by position, as {listed(names)}"
        expected.refuse_if_strict(guess, "write those names in its header")
        found = self._by_position(names)
        found.notices.append(f"{guess}; check that they are in that order")
        return found

    def _by_position(self, names: list[str]) -> Header:
        end = self._first_data_row()
        unexplained = [at for at in range(end) if not self._names_in(self._sample.rows[at])]
        return self._found(self._sample.fitted(names), 0, end, self._left_out(unexplained))

    def _first_data_row(self) -> int:
        sample, end = self._sample, 0
        latest = max(sample.after_titles() + 1, self._expected.reading.skip_rows or 0)
        for at in sample.filled:
            if at >= latest or (self._could_be_data(at) and not self._names_in(sample.rows[at])):
                break
            end = at + 1
        return end

    def _own_header(self, end: int) -> Row:
        """The last row before `end` that has words over the measured columns."""
        rows = (row for row in reversed(self._sample.rows[:end]) if self._sample.words_in(row))
        return next(rows, [])

    def _is_plain_data(self, at: int) -> bool:
        """Whether the row is full, with numbers or dates wherever they belong."""
        sample, row = self._sample, self._sample.rows[at]
        measures = sum(is_measure(cell) for n, cell in enumerate(row) if n in sample.measured)
        is_skipped = at < (self._expected.reading.skip_rows or 0)
        is_full = len(row) == sample.width and sum(map(bool, row)) * 2 > sample.width
        return is_full and 0 < measures == len(sample.measured) and not is_skipped

    def _could_be_data(self, at: int) -> bool:
        sample, row = self._sample, self._sample.rows[at]
        cells = {position: cell for position, cell in enumerate(row) if not is_gap(cell)}
        if len(sample.fitted(row)) != sample.width:
            return all(map(is_measure, cells.values()))
        if sample.recurs(at) or any(map(self._expected.is_known_cell, cells.values())):
            return True
        measures = sum(is_measure(cell) for cell in cells.values())
        is_title = (
            not measures and list(cells) == [0] and at < (self._expected.reading.skip_rows or 0)
        )
        return not is_title and measures >= sample.words_in(row)

    def _titles_above(self, start: int) -> list[str]:
        return self._sample.title_notices(start, self._label)

    def _left_out(self, positions: Sequence[int]) -> list[str]:
        """A notice for rows that can be neither data nor a header that the run knows."""
        rows = [self._sample.rows[at] for at in positions if any(self._sample.rows[at])]
        if not rows:
            return []
        what = f"{counted(len(rows), 'row')} of words above the data"
        what += f", from {quoted(next(filter(None, rows[0])))}"
        self._expected.refuse_if_strict(f"{self._label} has {what}", "remove what is not data")
        return [f"{self._label}: left out {what}"]

    def _found(self, header: Row, start: int, end: int, notices: list[str]) -> Header:
        return Header(*tidy_names(header), end, start, {}, notices)


def _without(names: list[str], targets: Sequence[str]) -> list[str]:
    return [name for name in names if name not in targets]
