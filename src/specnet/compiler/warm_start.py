"""A Plan that keeps an earlier run's encodings and networks, with schedules for the new rows."""

import numpy as np

from specnet.compiler.auto import presets
from specnet.compiler.auto.blend import planned_parts
from specnet.compiler.auto.network import AutoBuilder
from specnet.compiler.members import members_of, table_fields, written_schedule
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.schedule import settle_callbacks
from specnet.diagnostics import Problems
from specnet.records.plan import BLEND, MUON_ADAM, Feature, Plan, Schedule, Target
from specnet.spec.model import Auto

_RATE_SHARE = 0.2
"""Of `auto`'s usual rate, at which training would wash out what the weights had learned."""


def warm_plan(prepared: Prepared, earlier: Plan, problems: Problems) -> Plan:
    written = written_schedule(prepared, settle_callbacks(prepared, problems)[0])
    model, schedules, tempers = prepared.spec.model, [written], False
    if isinstance(model, Auto):
        builder = AutoBuilder(prepared, model, presets.SHARP)
        fresh, tempers = builder.schedule(written), builder.tempers
        by_network = {member.network: member.schedule for member in earlier.members}
        schedules = [_gentler(fresh, schedule) for schedule in by_network.values()]
    targets = tuple(_unbounded(prepared, target) for target in earlier.targets)
    own_inputs = [member.own_inputs for member in earlier.members]
    return earlier.model_copy(
        update=table_fields(prepared)
        | {
            "features": tuple(_widened(prepared, feature) for feature in earlier.features),
            "targets": targets,
            "inputs": tuple(entry for entry in earlier.inputs if entry.name != BLEND),
            "members": members_of(prepared, schedules, own_inputs),
            "parts": tuple(planned_parts(prepared, earlier.outputs, targets)),
            "tempers": tempers,
        }
    )


def _gentler(fresh: Schedule, earlier: Schedule) -> Schedule:
    if fresh.optimizer.type != MUON_ADAM:
        return fresh
    rate = _RATE_SHARE * fresh.optimizer["learning_rate"]
    update = {"learning_rate": rate, "rates": earlier.optimizer["rates"]}
    return fresh.model_copy(update={"optimizer": fresh.optimizer.model_copy(update=update)})


def _widened(prepared: Prepared, feature: Feature) -> Feature:
    """The range of values that get no notice."""
    column = prepared.table[feature.name]
    if column.type.has_levels:
        return feature
    values = np.append(column.observed(prepared.parts.train), [feature.low, feature.high])
    return feature.model_copy(update={"low": float(values.min()), "high": float(values.max())})


def _unbounded(prepared: Prepared, target: Target) -> Target:
    """`auto` takes 0 as the lowest prediction only while no training value is negative."""
    is_implied = target.min is not None and prepared.entries[target.name].settings.min is None
    if is_implied and prepared.training_values(prepared.table[target.name]).min() < 0:
        return target.model_copy(update={"min": None})
    return target
