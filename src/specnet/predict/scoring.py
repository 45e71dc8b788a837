"""Predictions for raw rows, whether a stream of batches or a few dicts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.columns.cells import cell_text
from specnet.columns.formula import Deriver
from specnet.columns.registry import reader_for
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed
from specnet.io.cells import Batch, Cells, Place
from specnet.parsing.levels import as_text
from specnet.parsing.names import Names
from specnet.predict.explaining import CellOf, Explainer, Reason
from specnet.predict.familiarity import (
    Familiarity,
    Tally,
    count_respelt,
    notices_of,
    refuse_overflow,
)
from specnet.predict.predictor import USUAL, Answers, Options, Predictor
from specnet.predict.rows import place_in_rows, positions_of, read_batch, read_rows
from specnet.predict.texts import Texts
from specnet.records.arrays import Floats
from specnet.records.distributions import Distributions

_EXPLAINED_ROWS = 256
"""Explaining is slow, so it reports its progress and writes its rows in small batches."""


class Scorer:
    """A predictor behind the Plan's way of reading. A `Tally` gathers what was unfamiliar."""

    def __init__(self, predictor: Predictor, distributions: Distributions | None = None) -> None:
        self.predictor, self.plan = predictor, predictor.plan
        self.explainer = Explainer(predictor, distributions)
        self._deriver = Deriver(self.plan, self.plan.features)
        raw = self.plan.raw_features
        self._readers = [reader_for(column, self.plan.reading.decimal) for column in raw]
        self._familiarity, self._texts = Familiarity(self.plan.features), Texts(self.plan.features)
        # A misspelt level would pass unseen where only a formula reads its column.
        names = {feature.name for feature in self.plan.features}
        compared = {one.name for one in self.plan.sources if one.is_compared} - names
        self._compared = [
            (at, Familiarity([column])) for at, column in enumerate(raw) if column.name in compared
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.predictor, self.explainer.distributions)

    def values(
        self, cells: Cells, tally: Tally | None = None, *, strict: bool = False
    ) -> Iterator[tuple[Batch, Floats]]:
        positions = positions_of(
            [reader.name for reader in self._readers], cells.names, cells.label
        )
        for batch in cells.batches:
            values, respelt = read_batch(self._readers, positions, batch)
            if tally is not None:
                count_respelt(respelt, batch.place, tally, strict=strict)
                self._count_compared(values, batch.place, tally, strict=strict)
            texts_of = partial(_texts_of_batch, batch, cells)
            yield batch, self._texts.appended(self._deriver(values), texts_of)

    def outputs(self, cells: Cells, tally: Tally) -> Iterator[tuple[Batch, Floats]]:
        for batch, values in self.values(cells, tally):
            self._familiarity.count(values, batch.place, tally, strict=False)
            yield batch, self.predictor.outputs(values)

    def answer(self, values: Floats, place: Place, options: Options, cell_of: CellOf) -> Answers:
        if options.explains:
            return self.explainer.contribution_columns(values, place)
        answers = self.predictor.answers(self.predictor.outputs(values), options)
        refuse_overflow(list(answers.values()), place)
        if options.reasons:
            answers |= self.explainer.reason_columns(values, place, options.reasons, cell_of)
        return answers

    def no_answers(self, options: Options) -> Answers:
        """The prediction columns, with no rows."""
        if not options.needs_contributions:
            return self.predictor.answers(np.empty((0, self.plan.output_width)), options)
        values = np.empty((0, self.plan.value_count))
        return self.answer(values, place_in_rows, options, _cells_of_rows([]))

    def copied(
        self, names: Sequence[Any], keep: Sequence[str], label: str, options: Options = USUAL
    ) -> dict[str, int]:
        """The id columns that are present, and those to keep, with their positions."""
        given = [str(name).strip() for name in names]
        finder = Names(given)
        wanted = list(
            dict.fromkeys([*(name for name in self.plan.ids if finder.find(name)), *keep])
        )
        # Training has refused any id that has the name of a plain prediction.
        may_clash = keep or options.needs_contributions
        if may_clash and (clashes := set(wanted) & set(self.no_answers(options))):
            message = f"{listed(clashes)} is also the name of a prediction"
            raise errors.UNSUITED_REQUEST.error(message, "rename it, or do not keep it")
        return dict(zip(wanted, positions_of(wanted, given, label), strict=True)) if wanted else {}

    def stream(
        self, cells: Cells, options: Options, keep: Sequence[str], tally: Tally
    ) -> Iterator[pa.RecordBatch]:
        """At least one batch, so that even a table with no rows gets its header."""
        copied, is_empty = self.copied(cells.names, keep, cells.label, options), True
        for batch, values in self.values(cells, tally, strict=options.strict):
            is_empty = False
            columns = {name: as_text(batch.arrays[at]) for name, at in copied.items()}
            self._familiarity.count(values, batch.place, tally, strict=options.strict)
            step = _EXPLAINED_ROWS if options.needs_contributions else max(len(values), 1)
            for start in range(0, max(len(values), 1), step):
                place, cell_of = _from_row(start, batch, cells)
                yield as_batch(
                    {name: column[start : start + step] for name, column in columns.items()}
                    | self.answer(values[start : start + step], place, options, cell_of)
                )
        if is_empty:
            yield as_batch(
                dict.fromkeys(copied, pa.array([], pa.string())) | self.no_answers(options)
            )

    def rows(
        self, rows: Sequence[Mapping[Any, Any]], options: Options, keep: Sequence[str] = ()
    ) -> tuple[list[dict[str, Any]], list[str]]:
        """A dict for each row, and the notices."""
        tally = Tally()
        values = self._read(rows, tally, strict=options.strict)
        answers = self.answer(values, place_in_rows, options, _cells_of_rows(rows))
        columns = [column.tolist() for column in answers.values()]
        results = [dict(zip(answers, row, strict=True)) for row in zip(*columns, strict=True)]
        for at, row in enumerate(rows if keep or self.plan.ids else ()):
            results[at] = self._copied_from(row, keep, options, at) | results[at]
        return results, notices_of(tally)

    def reasons(
        self, rows: Sequence[Mapping[Any, Any]], count: int
    ) -> list[dict[str, list[Reason]]]:
        """For each row and target, the `count` largest contributions as data."""
        values = self._read(rows, Tally(), strict=False)
        found = self.explainer.reasons(values, place_in_rows, count, _cells_of_rows(rows))
        return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]

    def _read(self, rows: Sequence[Mapping[Any, Any]], tally: Tally, *, strict: bool) -> Floats:
        values, respelt = read_rows(self._readers, rows)
        count_respelt(respelt, place_in_rows, tally, strict=strict)
        if self.plan.formulas:
            self._count_compared(values, place_in_rows, tally, strict=strict)
            values = self._deriver(values)
        self._familiarity.count(values, place_in_rows, tally, strict=strict)
        return self._texts.appended(values, partial(_texts_of_rows, rows))

    def _count_compared(self, raw: Floats, place: Place, tally: Tally, *, strict: bool) -> None:
        for at, familiarity in self._compared:
            familiarity.count(raw[:, [at]], place, tally, strict=strict)

    def _copied_from(
        self, row: Mapping[Any, Any], keep: Sequence[str], options: Options, at: int
    ) -> dict[str, Any]:
        is_plain = not (keep or options.needs_contributions)
        if is_plain and all(name in row for name in self.plan.ids):
            return {name: row[name] for name in self.plan.ids}
        cells, copied = list(row.values()), self.copied(list(row), keep, place_in_rows(at), options)
        return {name: cells[position] for name, position in copied.items()}


def _cells_of_rows(rows: Sequence[Mapping[Any, Any]]) -> CellOf:
    def cell_of(row: int, name: str) -> Any:
        [at] = positions_of([name], list(map(str, rows[row])), place_in_rows(row))
        return list(rows[row].values())[at]

    return cell_of


def _texts_of_rows(rows: Sequence[Mapping[Any, Any]], name: str) -> list[str]:
    cell_of = _cells_of_rows(rows)
    return [
        cell_text(row[name] if name in row else cell_of(at, name)) for at, row in enumerate(rows)
    ]


def _texts_of_batch(batch: Batch, cells: Cells, name: str) -> list[str]:
    [at] = positions_of([name], cells.names, cells.label)
    return [text or "" for text in as_text(batch.arrays[at]).to_pylist()]


def _from_row(start: int, batch: Batch, cells: Cells) -> tuple[Place, CellOf]:
    """The places and the cells of a batch's rows, counted from `start`."""

    def cell_of(row: int, name: str) -> Any:
        [at] = positions_of([name], cells.names, cells.label)
        return batch.arrays[at][start + row].as_py()

    return lambda row: batch.place(start + row), cell_of


def as_batch(columns: Mapping[str, Any]) -> pa.RecordBatch:
    arrays = [
        pa.array(column, pa.string()) if getattr(column, "dtype", None) == np.object_ else column
        for column in columns.values()
    ]
    return pa.record_batch(arrays, names=list(columns))
