"""`encode`: raw rows as a run's network takes them."""

from typing import TYPE_CHECKING

import numpy as np

from specnet.api.sources import DataLike
from specnet.extras import require_package
from specnet.observer import Observer
from specnet.records.arrays import Matrix

if TYPE_CHECKING:
    import pandas as pd

    from specnet.api.run import Run


def encode(run: Run, data: DataLike, observer: Observer) -> Matrix | dict[str, np.ndarray]:
    inputs = _by_input(run, data, observer)
    return inputs if len(inputs) > 1 else next(iter(inputs.values()))


def encode_frame(run: Run, data: DataLike, observer: Observer) -> pd.DataFrame:
    require_package("pandas", "`encode_frame`", "call `encode`")
    import pandas as pd

    inputs = _by_input(run, data, observer)
    index = data.index if isinstance(data, pd.DataFrame) else None
    frames = {
        entry.name: pd.DataFrame(inputs[entry.name], index, [slot.label for slot in entry.slots])
        for entry in run.manifest.plan.inputs
    }
    return pd.concat(frames, axis=1) if len(frames) > 1 else next(iter(frames.values()))


def _by_input(run: Run, data: DataLike, observer: Observer) -> dict[str, np.ndarray]:
    plan, encoder = run.manifest.plan, run.scorer.predictor.encoder
    with run.open_rows(data, None) as cells:
        pieces = [encoder(values) for _, values in run.scorer.values(cells)]
    for notice in cells.notices:
        observer.notice(notice)
    matrix = np.concatenate(pieces) if pieces else np.empty((0, encoder.width), np.float32)
    return {
        entry.name: matrix[:, span].astype(np.int32 if entry.is_index else np.float32)
        for entry, span in zip(plan.inputs, plan.input_spans.values(), strict=True)
    }
