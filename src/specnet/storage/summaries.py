"""The distributions that a run keeps, for explanations and for `drift`."""

import numpy as np

from specnet.compiler.prepare.prepared import Prepared
from specnet.parsing.levels import as_text
from specnet.pipeline.model import Model
from specnet.predict.distributions import Grouping, distributions_of, predictions_of
from specnet.predict.drift.clocks import Clocks
from specnet.predict.drift.groups import group_size, numbered
from specnet.records.arrays import Floats, Rows, thinned
from specnet.records.distributions import Distributions

_SUMMARISED_ROWS = 20_000


def summarised(stored: Model, scored: Model) -> Distributions:
    """`scored` is the model before any refit. It never saw the test rows."""
    prepared, is_refitted = scored.compiled.prepared, stored.fitted.training.refitted_on is not None
    parts = prepared.parts
    every = parts.used if is_refitted else parts.fitting
    rows = thinned(every, _SUMMARISED_ROWS)
    by = prepared.splitting.by if prepared.splitting.method == "time" else None
    time_column = by.name if by else None
    clocks = Clocks(stored.compiled.plan, time_column)
    predicted, outputs = _held_out(scored, clocks)
    tested = stored.compiled.features(predicted) if len(parts.test) and not is_refitted else None
    name, keys = _groups(prepared)
    groups = Grouping() if keys is None else Grouping(keys[rows], keys[predicted])
    found = distributions_of(
        stored.predictor, stored.compiled.features(rows), outputs, groups, tested
    )
    own = {}
    if tested is None:
        outputs = stored.predictor.outputs(clocks.stopped(stored.compiled.features(predicted)))
        own = predictions_of(stored.predictor, outputs, groups.outputs)
    return found.model_copy(
        update={
            "own_predictions": own,
            "group_column": name,
            "group_size": 1.0 if keys is None else group_size(numbered(keys[every], len(every))),
            "time_column": time_column,
        }
    )


def _held_out(model: Model, clocks: Clocks) -> tuple[Rows, Floats]:
    """Test rows if there are any: validation rows are each predicted by only some members."""
    parts = model.compiled.prepared.parts
    if not len(parts.test) and len(parts.validation) and not clocks:
        sample = thinned(np.arange(len(model.validation_rows)), _SUMMARISED_ROWS)
        return model.validation_rows[sample], model.validation_outputs[sample]
    rows = thinned(
        next(filter(len, (parts.test, parts.validation, parts.fitting))), _SUMMARISED_ROWS
    )
    return rows, model.predictor.outputs(clocks.stopped(model.compiled.features(rows)))


def _groups(prepared: Prepared) -> tuple[str | None, Floats | None]:
    """The id that rows share, if there is one, and a number for the group of each row of the table.

    Duplicates, and the rows of one time, are groups without an id.
    """
    splitting, table = prepared.splitting, prepared.table
    together = splitting.groups(np.arange(table.row_count))
    if splitting.method == "group" and splitting.by:
        return splitting.by.name, together
    if subject := prepared.dependence.subject:
        return subject.name, subject.values
    for name in prepared.named("id"):  # A written split leaves them as text.
        ids = as_text(table.verbatim[name].combine_chunks()).dictionary_encode()
        if 1 < len(ids.dictionary) < len(ids) - ids.null_count:
            codes = ids.indices.to_numpy(zero_copy_only=False).astype(float)
            return name, np.where(codes == ids.dictionary.index("").as_py(), np.nan, codes)
    return None, splitting.by.values if splitting.method == "time" and splitting.by else together
