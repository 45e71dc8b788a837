"""A run's history and encoded rows as DataFrames."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from specnet.api.sources import DataLike
from specnet.extras import require_package
from specnet.records.outcome import Epoch
from specnet.records.plan import Plan

if TYPE_CHECKING:
    import pandas as pd


def history_frame(history: list[Epoch]) -> "pd.DataFrame":
    require_package("pandas", "`history_frame`", "read `history`")
    import pandas as pd

    return pd.DataFrame(history).set_index("epoch").astype(float)


def encoded_frame(
    plan: Plan, encoded: np.ndarray | Mapping[str, np.ndarray], data: DataLike
) -> "pd.DataFrame":
    """`encoded` is what `Run.encode` gave for `data`."""
    require_package("pandas", "`encode_frame`", "call `encode`")
    import pandas as pd

    arrays = encoded.values() if isinstance(encoded, Mapping) else [encoded]
    index = data.index if isinstance(data, pd.DataFrame) else None
    frames = {
        entry.name: pd.DataFrame(array, index, [slot.label for slot in entry.slots])
        for entry, array in zip(plan.inputs, arrays, strict=True)
    }
    return pd.concat(frames, axis=1) if len(frames) > 1 else next(iter(frames.values()))
