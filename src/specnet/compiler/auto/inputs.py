"""How `auto` shows the network each feature that the spec gives no encoding."""

import numpy as np

from specnet.columns.table import Column
from specnet.compiler.auto import presets
from specnet.compiler.features import FeatureInput, written_encoding
from specnet.compiler.network.wiring import FEATURES
from specnet.compiler.prepare.prepared import Prepared
from specnet.encoding.automatic import Cycles, DayIndex, Ranks, SoftRobust, ValueFlags, ValueIndex
from specnet.encoding.numbers import DAY
from specnet.records.arrays import Floats, Rows, thinned
from specnet.spec.columns import Embedded, MinMax, OneHot

RANKS, SCALED, OWN = "ranks", "scaled", "as_written"
"""With `FEATURES`, the inputs. The first two have one slot for each many-valued number."""

_SAMPLE_ROWS = 100_000
_ROWS_FOR_A_VALUE, _ROWS_FOR_A_DAY = 100, 4


def choose_inputs(prepared: Prepared) -> dict[str, list[FeatureInput]]:
    rows = thinned(prepared.parts.train, _SAMPLE_ROWS)
    feature_inputs = {}
    for column in prepared.columns("feature"):
        encoding, key = written_encoding(prepared, column)
        values, counts = np.unique(column.observed(rows), return_counts=True)
        if encoding:
            feature_inputs[column.name] = [FeatureInput(OWN, encoding, key)]
        elif column.type == "category":
            is_wide = len(values) > presets.MOST_ONE_HOT_LEVELS
            usual = (
                Embedded(min_count=2)
                if is_wide
                else OneHot(drop_first=len(values) == 2, max_levels=presets.MOST_ONE_HOT_LEVELS)
            )
            feature_inputs[column.name] = [FeatureInput(FEATURES, usual, key)]
        else:
            feature_inputs[column.name] = _number_inputs(
                column, values, counts, prepared.splitting.method == "time"
            )
    return feature_inputs


def _number_inputs(
    column: Column, values: Floats, counts: Rows, is_by_time: bool
) -> list[FeatureInput]:
    """`values` are the column's different values, in order, and `counts` their rows."""
    if len(values) <= 2:
        return [FeatureInput(FEATURES, MinMax(), ())]
    if len(values) <= presets.MOST_FLAGGED_VALUES:
        feature_inputs = [
            FeatureInput(FEATURES, SoftRobust(), ()),
            FeatureInput(FEATURES, ValueFlags(values=values.tolist()), ()),
        ]
    else:
        # Trees cope well with a heap of one value, such as zero. A flag lets a network do so too.
        heaps = values[counts > 0.2 * counts.sum()].tolist()
        feature_inputs = [FeatureInput(RANKS, Ranks(), ()), FeatureInput(SCALED, SoftRobust(), ())]
        feature_inputs += [FeatureInput(FEATURES, ValueFlags(values=heaps), ())] if heaps else []
        if column.type == "number" and len(values) <= min(
            presets.MOST_EMBEDDED_VALUES, counts.sum() / _ROWS_FOR_A_VALUE
        ):
            feature_inputs.append(FeatureInput(FEATURES, ValueIndex(), ()))
    if column.type == "date":
        feature_inputs.append(FeatureInput(FEATURES, Cycles(), ()))
        # What is special about a day cannot be known for later days.
        if not is_by_time and len(np.unique(values // DAY)) * _ROWS_FOR_A_DAY <= counts.sum():
            feature_inputs.append(FeatureInput(FEATURES, DayIndex(), ()))
    return feature_inputs
