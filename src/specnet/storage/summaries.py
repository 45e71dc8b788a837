"""The distributions that a run keeps, for explanations and for `drift`."""

import numpy as np

from specnet.compiler.prepare.prepared import Prepared
from specnet.pipeline.model import Model
from specnet.predict.distributions import Grouping, distributions_of
from specnet.predict.drift.groups import group_size, numbered
from specnet.records.arrays import Floats, Rows, thinned
from specnet.records.distributions import Distributions

_SUMMARISED_ROWS = 20_000


def summarised(stored: Model, scored: Model) -> Distributions:
    """`scored` is the model before any refit. It never saw the test rows."""
    prepared, is_refitted = scored.compiled.prepared, stored.fitted.training.refitted_on is not None
    parts = prepared.parts
    every = np.union1d(parts.fitting, parts.test) if is_refitted else parts.fitting
    rows = thinned(every, _SUMMARISED_ROWS)
    predicted, outputs = _held_out(scored)
    tested = stored.compiled.features(predicted) if len(parts.test) and not is_refitted else None
    groups = Grouping(_groups(prepared, rows)[1], _groups(prepared, predicted)[1])
    found = distributions_of(
        stored.predictor, stored.compiled.features(rows), outputs, groups, tested
    )
    name, all_groups = _groups(prepared, every)
    by = prepared.splitting.by if prepared.splitting.method == "time" else None
    return found.model_copy(
        update={
            "group_column": name,
            "group_size": 1.0
            if all_groups is None
            else group_size(numbered(all_groups, len(every))),
            "time_column": by and by.name,
        }
    )


def _held_out(model: Model) -> tuple[Rows, Floats]:
    """Test rows if there are any: validation rows are each predicted by only some members."""
    parts = model.compiled.prepared.parts
    if not len(parts.test) and len(parts.validation):
        sample = thinned(np.arange(len(parts.validation)), _SUMMARISED_ROWS)
        return parts.validation[sample], model.validation_outputs[sample]
    rows = thinned(parts.test if len(parts.test) else parts.fitting, _SUMMARISED_ROWS)
    return rows, model.outputs(rows)


def _groups(prepared: Prepared, rows: Rows) -> tuple[str | None, Floats | None]:
    """The column whose values the rows share, and each row's group. Duplicates have no column."""
    splitting = prepared.splitting
    if splitting.method == "group" and splitting.by:
        return splitting.by.name, splitting.groups(rows)
    if key := prepared.dependence.subject or (splitting.by if splitting.method == "time" else None):
        return key.name, key.values[rows]
    return None, splitting.groups(rows)
