"""Which of `auto`'s inputs each feature enters, in the encodings that its type offers."""

import numpy as np

from specnet.columns.table import Column
from specnet.compiler.features import written_encoding
from specnet.compiler.network.wiring import FEATURES
from specnet.compiler.prepare.dependence import outcomes, share_explained
from specnet.compiler.prepare.prepared import Prepared
from specnet.encoding.automatic import Codes, Ranks, SoftRobust, ValueIndex
from specnet.encoding.inputs import FeatureInput
from specnet.records.arrays import Rows, thinned
from specnet.spec.columns import NGrams

RANKS, SCALED, TEXTS, OWN = "ranks", "scaled", "texts", "as_written"
"""With `FEATURES`, the inputs. The first two have one slot for each many-valued number."""

_SAMPLE_ROWS = 100_000
_FEWEST_CODES, _ROWS_FOR_A_CODE, _NEIGHBOURS, _OWN_SHARE = 12, 3, 4, 0.05


def choose_inputs(prepared: Prepared) -> dict[str, list[FeatureInput]]:
    rows, inputs = thinned(prepared.parts.train, _SAMPLE_ROWS), {}
    for column in prepared.columns("feature"):
        written, key = written_encoding(prepared, column)
        if written:
            inputs[column.name] = [FeatureInput(OWN, written, key)]
            continue
        offered = column.type.auto_encodings(column, rows, prepared.splitting.method == "time")
        if column.type.is_amount and _holds_codes(prepared, column, rows):
            offered = [*(one for one in offered if not isinstance(one, ValueIndex)), Codes()]
        is_ranked = isinstance(offered[0], Ranks)
        names: dict[type, str] = (
            {Ranks: RANKS, SoftRobust: SCALED} if is_ranked else {NGrams: TEXTS}
        )
        inputs[column.name] = [
            FeatureInput(names.get(type(one), FEATURES), one, key) for one in offered
        ]
    return inputs


def _holds_codes(prepared: Prepared, column: Column, rows: Rows) -> bool:
    """Whether a whole number says much more about a target than its neighbouring numbers do."""
    if (column.observed(rows[:100]) % 1).any():
        return False
    rows = rows[~np.isnan(column.values[rows])]
    if (groups := prepared.dependence.duplicates) is not None:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    different, codes = np.unique(column.values[rows], return_inverse=True)
    if not _FEWEST_CODES < len(different) <= len(rows) / _ROWS_FOR_A_CODE or (different % 1).any():
        return False
    for y in outcomes(prepared.columns("target"), rows):
        if (alone := share_explained(codes, y)) > _OWN_SHARE:
            return alone > 2 * share_explained(codes // _NEIGHBOURS, y)
    return False
