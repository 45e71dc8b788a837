"""Fitting each feature's gap rule and encoding on the training rows."""

from collections.abc import Sequence

import numpy as np

from specnet.columns.level_codes import LevelCodes
from specnet.columns.protocol import Fitting
from specnet.columns.table import Column
from specnet.compiler.prepare.columns import gap_markers
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.prepare.rows import gap_rule, value_in
from specnet.diagnostics import Key
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import UNSEEN, ColumnPlan, Feature
from specnet.spec.columns import ColumnChoice, ConstantFill, NGrams, TargetMeans, choice_named


def written_encoding(prepared: Prepared, column: Column) -> tuple[ColumnChoice | None, Key]:
    """The encoding that the spec gives a feature, and where. One for another type is skipped."""
    entry, kind = prepared.entries[column.name], column.type.name
    candidates = [
        (entry.settings.encoding, entry.key("encoding")),
        (prepared.spec.defaults.of(kind).encoding, ("defaults", kind, "encoding")),
    ]
    suited = ((choice, key) for choice, key in candidates if choice and choice.suits(kind))
    return next(suited, (None, entry.key()))


def default_input(prepared: Prepared, column: Column, input: str) -> FeatureInput:
    encoding, key = written_encoding(prepared, column)
    return FeatureInput(input, encoding or choice_named(column.type.options.encodings[0]), key)


def fit_feature(
    prepared: Prepared, column: Column, inputs: Sequence[FeatureInput]
) -> tuple[Feature, list[Encoded]]:
    """Encodings that learn from the target are left to `compiler.learned`."""
    entry = prepared.entries[column.name]
    rule, values = gap_rule(prepared.spec, entry, column), prepared.training_values(column)
    had_gaps, constant = bool(np.isnan(values).any()), None
    if isinstance(rule, ConstantFill):
        constant = value_in(column, rule.value, entry.key("missing"))
    plain = [one for one in inputs if not isinstance(one.encoding, TargetMeans | NGrams)]
    counts = prepared.training_counts(column) if column.type.has_levels else (np.arange(0), 0)
    own_fields, encoded = column.type.fit(Fitting(column, values, plain, rule, constant, *counts))
    feature = Feature(
        name=column.name,
        type=column.type.name,
        encoding=", ".join(dict.fromkeys(one.encoding.type for one in inputs)),
        format=column.format,
        unit=column.unit,
        missing_values=gap_markers(prepared.spec, entry),
        missing=rule.type,
        had_gaps=had_gaps,
        **own_fields,
    )
    return feature, encoded


def column_values(prepared: Prepared, column: ColumnPlan, rows: Rows) -> Floats:
    """A column's values, with a category in the Plan's own codes."""
    source = prepared.table[column.name]
    if source.type.has_levels and not column.levels:  # A text's millions need no looking up.
        return source.values[rows] * 0 + UNSEEN
    return (
        source.recoded(LevelCodes(column.levels).code, rows)
        if source.type.has_levels
        else source.values[rows]
    )


def feature_values(prepared: Prepared, features: Sequence[Feature], rows: Rows) -> Floats:
    return np.stack([column_values(prepared, feature, rows) for feature in features]).T
