"""How `auto` shows the network each feature that the spec gives no encoding."""

import numpy as np

from specnet.compiler import presets
from specnet.compiler.features import Use, written_encoding
from specnet.compiler.prepare import Prepared
from specnet.compiler.wiring import FEATURES
from specnet.data.table import Column
from specnet.encoding.chosen import Cycles, DayIndex, Ranks, SoftRobust, ValueFlags, ValueIndex
from specnet.encoding.numbers import DAY
from specnet.records.arrays import Floats, Rows, thinned
from specnet.spec.columns import Embedded, MinMax, OneHot

RANKS, SCALED, OWN = "ranks", "scaled", "as_written"
"""With `FEATURES`, the inputs. The first two have one slot for each many-valued number."""

_SAMPLE_ROWS = 100_000
_ROWS_FOR_A_VALUE, _ROWS_FOR_A_DAY = 100, 4


def choose_uses(prepared: Prepared) -> dict[str, list[Use]]:
    rows = thinned(prepared.parts.train, _SAMPLE_ROWS)
    uses = {}
    for column in prepared.columns("feature"):
        encoding, key = written_encoding(prepared, column)
        values, counts = np.unique(column.observed(rows), return_counts=True)
        if encoding:
            uses[column.name] = [Use(OWN, encoding, key)]
        elif column.type == "category":
            is_wide = len(values) > presets.MOST_ONE_HOT_LEVELS
            usual = (
                Embedded(min_count=2)
                if is_wide
                else OneHot(drop_first=len(values) == 2, max_levels=presets.MOST_ONE_HOT_LEVELS)
            )
            uses[column.name] = [Use(FEATURES, usual, key)]
        else:
            uses[column.name] = _number_uses(
                column, values, counts, prepared.division.method == "time"
            )
    return uses


def _number_uses(column: Column, values: Floats, counts: Rows, is_by_time: bool) -> list[Use]:
    """`values` are the column's different values, in order, and `counts` their rows."""
    if len(values) <= 2:
        return [Use(FEATURES, MinMax(), ())]
    if len(values) <= presets.MOST_FLAGGED_VALUES:
        uses = [
            Use(FEATURES, SoftRobust(), ()),
            Use(FEATURES, ValueFlags(values=values.tolist()), ()),
        ]
    else:
        # Trees cope well with a heap of one value, such as zero. A flag lets a network do so too.
        heaps = values[counts > 0.2 * counts.sum()].tolist()
        uses = [Use(RANKS, Ranks(), ()), Use(SCALED, SoftRobust(), ())]
        uses += [Use(FEATURES, ValueFlags(values=heaps), ())] if heaps else []
        if column.type == "number" and len(values) <= min(
            presets.MOST_EMBEDDED_VALUES, counts.sum() / _ROWS_FOR_A_VALUE
        ):
            uses.append(Use(FEATURES, ValueIndex(), ()))
    if column.type == "date":
        uses.append(Use(FEATURES, Cycles(), ()))
        # What is special about a day cannot be known for later days.
        if not is_by_time and len(np.unique(values // DAY)) * _ROWS_FOR_A_DAY <= counts.sum():
            uses.append(Use(FEATURES, DayIndex(), ()))
    return uses
