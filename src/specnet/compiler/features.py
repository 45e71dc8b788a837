"""Fitting each feature's gap rule and encoding on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from specnet.columns.table import Column
from specnet.columns.values import LevelCodes
from specnet.compiler.prepare.columns import gap_markers
from specnet.compiler.prepare.entries import Entry
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.prepare.rows import gap_rule, value_in
from specnet.compiler.targets import label_code
from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import listed, quoted
from specnet.encoding import categories
from specnet.encoding.automatic import AutoEncoding
from specnet.encoding.numbers import Chains, fit_number
from specnet.encoding.primitives import step
from specnet.parsing.levels import in_order, level_of, text_of
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import ColumnPlan, Feature, Slot
from specnet.spec import columns as choices
from specnet.spec.columns import ColumnChoice

_USUAL_ENCODINGS = {
    "number": choices.Standard,
    "category": choices.OneHot,
    "date": choices.Calendar,
}


@dataclass(frozen=True)
class FeatureInput:
    """A feature on its way into one input, with the encoding that it has there."""

    input: str
    encoding: ColumnChoice
    key: Key


@dataclass(frozen=True)
class Encoded:
    """A use's slots. With `embedding`, its rows and size, the one slot picks a row."""

    input: str
    slots: list[Slot]
    embedding: tuple[int, int] | None = None


def written_encoding(prepared: Prepared, column: Column) -> tuple[ColumnChoice | None, Key]:
    """What the spec gives this feature, and where. One that does not suit it gives way."""
    entry = prepared.entries[column.name]
    default = getattr(prepared.spec.defaults, column.type).encoding
    candidates = [
        (entry.settings.encoding, entry.key("encoding")),
        (default, ("defaults", column.type, "encoding")),
    ]
    suited = ((choice, key) for choice, key in candidates if choice and column.type in choice.suits)
    return next(suited, (None, entry.key()))


def default_input(prepared: Prepared, column: Column, input: str) -> FeatureInput:
    encoding, key = written_encoding(prepared, column)
    return FeatureInput(input, encoding or _USUAL_ENCODINGS[column.type](), key)


def fit_feature(
    prepared: Prepared, column: Column, feature_inputs: Sequence[FeatureInput]
) -> tuple[Feature, list[Encoded]]:
    entry = prepared.entries[column.name]
    rule, values = gap_rule(prepared.spec, entry, column), column.values[prepared.parts.train]
    gaps = np.isnan(values)
    feature = Feature(
        name=column.name,
        type=column.type,
        encoding=", ".join(
            dict.fromkeys(feature_input.encoding.type for feature_input in feature_inputs)
        ),
        format=column.format,
        missing_values=gap_markers(prepared.spec, entry),
        missing=rule.type,
        had_gaps=bool(gaps.any()),
    )
    if column.type == "category":
        levels = _levels(column, values[~gaps], int(gaps.sum()), rule, feature_inputs)
        encoded = [
            _encode_category(column, levels, feature_input) for feature_input in feature_inputs
        ]
        return feature.model_copy(update={"levels": levels.names}), encoded
    observed = values[~gaps] if feature.had_gaps else values
    low, typical, high = np.quantile(observed, [0, 0.5, 1]).tolist() if observed.size else (0, 0, 0)
    filler = _filler(column, entry, rule, observed, typical)
    values[gaps] = filler
    flag: Chains = {" (gap)": (step("is_gap"),)} if feature.had_gaps and observed.size else {}
    encoded = []
    for feature_input in feature_inputs:
        encoding = feature_input.encoding
        chains, rows = (
            encoding.fit(values)
            if isinstance(encoding, AutoEncoding)
            else (fit_number(encoding, values), 0)
        )
        filled = {label: (step("fill", filler), *steps) for label, steps in chains.items()}
        # `auto` shows a number in several ways, and its gaps only once.
        filled |= (
            flag
            if feature_input is feature_inputs[0] or not isinstance(encoding, AutoEncoding)
            else {}
        )
        encoded.append(
            Encoded(feature_input.input, _slots(column.name, filled), (rows, 1) if rows else None)
        )
    extent = {"low": float(low), "typical": float(typical), "high": float(high)}
    return feature.model_copy(update=extent), encoded


def column_values(prepared: Prepared, column: ColumnPlan, rows: Rows) -> Floats:
    """A column's values, with a category in the Plan's own codes."""
    source = prepared.table[column.name]
    return (
        source.recoded(LevelCodes(column.levels).code, rows)
        if column.type == "category"
        else source.values[rows]
    )


def feature_values(prepared: Prepared, features: Sequence[Feature], rows: Rows) -> Floats:
    return np.stack([column_values(prepared, feature, rows) for feature in features]).T


def _filler(
    column: Column, entry: Entry, rule: ColumnChoice, observed: Floats, median: float
) -> float:
    if isinstance(rule, choices.ConstantFill):
        return value_in(column, rule.value, entry.key("missing"))
    return float(observed.mean()) if isinstance(rule, choices.Mean) and observed.size else median


def _levels(
    column: Column,
    codes: Floats,
    gaps: int,
    rule: ColumnChoice,
    feature_inputs: Sequence[FeatureInput],
) -> categories.Levels:
    found = np.bincount(codes.astype(np.intp), minlength=len(column.levels)).tolist()
    counts = {level: count for level, count in zip(column.levels, found, strict=True) if count}
    for feature_input in feature_inputs:
        counts = dict.fromkeys(_order(column, feature_input) or [], 0) | counts
    ordered = in_order(counts)
    ranks = np.argsort([-counts[level] for level in ordered], kind="stable").astype(np.intp)
    names = tuple(ordered[rank] for rank in ranks)
    by_code = np.array([counts[name] for name in names], dtype=np.intp)
    return categories.Levels(names, by_code, ranks, gaps, isinstance(rule, choices.OwnLevel))


def _order(column: Column, feature_input: FeatureInput) -> list[str] | None:
    """A number in the spec stands for its level however many zeros the table gives that."""

    def spelt(written: Any) -> str:
        code = label_code(column.levels, written) if type(written) is float else None
        return level_of(text_of(written)) if code is None else column.levels[code]

    return list(map(spelt, getattr(feature_input.encoding, "order", None) or [])) or None


def _encode_category(
    column: Column, levels: categories.Levels, feature_input: FeatureInput
) -> Encoded:
    name, encoding = column.name, feature_input.encoding
    if isinstance(encoding, choices.OneHot):
        return Encoded(feature_input.input, _slots(name, categories.fit_one_hot(encoding, levels)))
    if isinstance(encoding, choices.Embedded):
        steps, rows = categories.fit_embedding(encoding, levels)
        # Every step updates the whole table, so a very tall one is kept narrow.
        size = encoding.size or min(round(1.6 * rows**0.56), 32, max(4, 2**19 // rows))
        return Encoded(feature_input.input, _slots(name, {"": steps}), (rows, size))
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
        feature_input.input, _slots(name, categories.fit_ordinal(encoding, levels, order))
    )


def _slots(name: str, chains: Chains) -> list[Slot]:
    return [Slot(column=name, label=name + suffix, steps=steps) for suffix, steps in chains.items()]
