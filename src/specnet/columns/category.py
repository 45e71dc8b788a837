"""Categories: each cell is one of a column's levels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from specnet.columns.cells import (
    cell_text,
    is_nested,
    markers_of,
)
from specnet.columns.level_codes import LevelCodes, LevelCollector, label_code
from specnet.columns.protocol import (
    Builder,
    ColumnType,
    FirstCells,
    Fitting,
    OnnxInputs,
    Parsed,
    Reader,
    Request,
    Respelt,
)
from specnet.columns.stored import mapped
from specnet.columns.table import Column
from specnet.diagnostics import errors
from specnet.diagnostics.wording import joined, listed, quoted
from specnet.encoding import categories
from specnet.encoding.inputs import Encoded, FeatureInput, slots_of
from specnet.io.cells import Batch, Place
from specnet.parsing import numbers
from specnet.parsing.levels import (
    as_text,
    in_order,
    level_of,
    loosely,
    text_of,
)
from specnet.parsing.numbers import Decimal
from specnet.parsing.words import are_wordy
from specnet.records.arrays import Rows, thinned
from specnet.records.plan import ColumnPlan, Feature
from specnet.spec import columns as choices
from specnet.spec.columns import ColumnChoice

_MOST_ONE_HOT_LEVELS, _MANY_LEVELS, _JUDGED_LEVELS = 12, 40, 300
_EXAMPLES = 20
_USUAL_FOR_A_SLIP = 20


class CategoryBuilder(Builder):
    holds = "levels"

    def __init__(self, name: str, request: Request, first: Sequence[Batch], at: int) -> None:
        super().__init__(name, request, first, at)
        self._levels = LevelCollector(request.markers)

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        return Parsed(self._levels(cells, batch.decimals[0]))

    @property
    def held_bytes(self) -> int:
        return self._levels.held_bytes

    def finish(self, column: Column, place: Place) -> Column:
        unsorted = replace(column, levels=tuple(self._levels.codes))
        slips = _slips(unsorted)
        levels = tuple(in_order(level for level in unsorted.levels if level not in slips))
        codes = LevelCodes(levels)
        column = column.looked_up(np.array([codes.code(slips.get(x, x)) for x in unsorted.levels]))
        if not slips:
            return replace(column, levels=levels)
        read = joined(
            (f"{quoted(rare)} as {quoted(usual)}" for rare, usual in slips.items()), most=3
        )
        notice = f"in {quoted(self.name)}, a rare spelling is read as the usual one: {read}"
        return replace(column, levels=levels, notice=notice)


class CategoryReader(Reader):
    holds = "levels"

    def __init__(self, column: ColumnPlan, decimal: Decimal | None = None) -> None:
        super().__init__(column, decimal)
        self._levels = column.levels
        self.codes = LevelCodes(column.levels, self.markers)

    def parse(self, cells: pa.Array, batch: Batch) -> Parsed:
        decimal = "," if self.decimal == "," else batch.decimals[0]
        texts, positions = numbers.distinct(as_text(cells))
        matches = np.array([self.codes.match(text, decimal) for text in texts]).reshape(-1, 2)
        codes, guessed = matches[:, 0], matches[:, 1].astype(bool)
        if not guessed.any():
            return Parsed(codes[positions])
        first = positions[guessed[positions].argmax()]
        example = texts[first].strip(), self._levels[int(codes[first])]
        return Parsed(codes[positions], respelt=Respelt(self.name, guessed[positions], *example))

    def parse_one(self, cell: Any) -> float | None:
        code, is_guess = self.codes.match(cell_text(cell), "," if self.decimal == "," else ".")
        return None if is_guess or (code < 0 and is_nested(cell)) else code


class Category(ColumnType):
    name, builder, reader = "category", CategoryBuilder, CategoryReader
    has_levels = keeps_levels = True
    values_are = "position in its order, from 0"

    def recognises(self, first: FirstCells) -> bool:
        return True

    def shown(self, value: float, levels: Sequence[str]) -> str:
        return levels[int(value)]

    def statistics(self, column: Column, most_levels: int | None) -> dict[str, Any]:
        counts = column.level_counts()
        commonest = np.argsort(-counts, kind="stable")[:most_levels]
        levels = {column.levels[code]: int(counts[code]) for code in commonest}
        return {"levels": levels, "distinct": len(counts)}

    def fit(self, fitting: Fitting) -> tuple[dict[str, Any], list[Encoded]]:
        levels = _counted_levels(fitting)
        encoded = [_encoded(fitting.column, levels, one) for one in fitting.inputs]
        return {"levels": levels.names}, encoded

    def auto_encodings(self, column: Column, rows: Rows, is_by_time: bool) -> list[ColumnChoice]:
        seen = np.flatnonzero(column.level_counts(rows))
        count, some = len(seen), thinned(seen, _JUDGED_LEVELS)
        if count > _MANY_LEVELS and are_wordy([column.levels[code] for code in some]):
            return [choices.Embedded(min_count=2), choices.NGrams()]
        if count > _MOST_ONE_HOT_LEVELS:
            return [choices.Embedded(min_count=2)]
        return [choices.OneHot(drop_first=bool(count == 2), max_levels=_MOST_ONE_HOT_LEVELS)]

    def familiar_range(self, feature: Feature) -> tuple[float, float]:
        return 0, math.inf

    def onnx_input[Node](self, feature: Feature, inputs: OnnxInputs[Node]) -> Node:
        return inputs.levels(feature.name, feature.levels, markers_of(feature))

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        examples = list(feature.levels[:_EXAMPLES])
        return {"type": ["string", "number", "boolean", "null"], "examples": examples}

    def example(self, feature: Feature) -> str | None:
        return next(iter(feature.levels), None)


TYPE = CATEGORY = Category()


def as_category(column: Column) -> Column:
    """A number column as the category of its different values."""
    different = column.distinct()
    codes = mapped(
        lambda x: np.where(np.isnan(x), np.nan, different.searchsorted(x)), column.values
    )
    return replace(column, type=CATEGORY, values=codes, levels=tuple(map(text_of, different)))


def _slips(column: Column) -> dict[str, str]:
    """The usual spelling of each rare level that differs from it only in case or a last stop."""
    counted = cache(column.level_counts)  # Whichever are fewer go first: the levels or the rows.
    has_many = len(column.levels) * _USUAL_FOR_A_SLIP > len(column.values)
    if has_many and counted().max(initial=0) < _USUAL_FOR_A_SLIP:
        return {}
    alike: dict[str, list[int]] = {}
    for code, level in enumerate(column.levels):
        # In a code of one or two letters, such as `mW`, case is likely to be meant.
        key = loosely(level)
        if key == "no" or (len(key) > 2 and key != key.upper()):
            alike.setdefault(key, []).append(code)
    slips: dict[str, str] = {}
    for codes in (codes for codes in alike.values() if codes[1:]):
        counts = counted()
        *rare, usual = sorted(codes, key=counts.__getitem__)
        if counts[rare[-1]] * _USUAL_FOR_A_SLIP <= counts[usual]:
            slips |= {column.levels[code]: column.levels[usual] for code in rare}
    return slips


def _counted_levels(fitting: Fitting) -> categories.Levels:
    column, found = fitting.column, fitting.level_counts
    counts = {level: n for level, n in zip(column.levels, found.tolist(), strict=True) if n}
    for one in fitting.inputs:
        counts = dict.fromkeys(_order(column, one) or [], 0) | counts
    ordered = in_order(counts)
    ranks = np.argsort([-counts[level] for level in ordered], kind="stable").astype(np.intp)
    names = tuple(ordered[rank] for rank in ranks)
    by_code = np.array([counts[name] for name in names], dtype=np.intp)
    gaps_are_a_level = isinstance(fitting.gap_rule, choices.OwnLevel)
    return categories.Levels(names, by_code, ranks, fitting.gaps, gaps_are_a_level)


def _order(column: Column, feature_input: FeatureInput) -> list[str] | None:
    """A number in the spec stands for its level however many zeros the table gives that."""

    def spelt(written: Any) -> str:
        code = label_code(column.levels, written) if type(written) is float else None
        return level_of(text_of(written)) if code is None else column.levels[code]

    return list(map(spelt, getattr(feature_input.encoding, "order", None) or [])) or None


def _encoded(column: Column, levels: categories.Levels, feature_input: FeatureInput) -> Encoded:
    name, encoding = column.name, feature_input.encoding
    if isinstance(encoding, choices.OneHot):
        return Encoded(
            feature_input.input, slots_of(name, categories.fit_one_hot(encoding, levels))
        )
    if isinstance(encoding, choices.Embedded):
        steps, rows = categories.fit_embedding(encoding, levels)
        # Every step updates the whole table, so a very tall one is kept narrow.
        size = encoding.size or min(round(1.6 * rows**0.56), 32, max(4, 2**19 // rows))
        return Encoded(feature_input.input, slots_of(name, {"": steps}), (rows, size))
    assert isinstance(encoding, choices.Ordinal)
    order = _order(column, feature_input)
    if order and len(set(order)) < len(order):
        message = "`order` lists a level twice"
        raise errors.BAD_VALUE.error(message, "list each level once", (*feature_input.key, "order"))
    if order and (absent := sorted(set(levels.names) - set(order))):
        raise errors.BAD_VALUE.error(
            f"`order` leaves out {listed(absent)}, which {quoted(name)} holds",
            "list every level, lowest first",
            (*feature_input.key, "order"),
        )
    return Encoded(
        feature_input.input, slots_of(name, categories.fit_ordinal(encoding, levels, order))
    )
