"""From prepared rows to a Plan: fitting the encodings, and laying out the network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from specnet.compiler.auto import presets
from specnet.compiler.auto.blend import planned_parts
from specnet.compiler.auto.network import AutoBuilder
from specnet.compiler.features import column_values, feature_values, fit_feature
from specnet.compiler.learned import (
    LearnedInput,
    copies_by_fold,
    learned_encodings,
    with_vocabularies,
)
from specnet.compiler.members import members_of, table_fields, written_schedule
from specnet.compiler.monitors import Score
from specnet.compiler.network.outputs import OutputRequest, unsuited_metrics
from specnet.compiler.network.units import rescaled
from specnet.compiler.network.written import WrittenBuilder
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.schedule import class_weights, settle_callbacks
from specnet.compiler.sources import plan_formulas
from specnet.compiler.streaming.notices import streaming_notices
from specnet.compiler.targets import fit_target, weighted
from specnet.compiler.text_vectors import TextVectors
from specnet.compiler.warm_start import warm_plan
from specnet.compiler.wild_targets import without_wild_targets
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import counted, quoted
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.io.memory import require_memory_to_train
from specnet.io.scratch import require_disk
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import (
    UNSEEN,
    ColumnPlan,
    Feature,
    Plan,
    Target,
)
from specnet.spec import limits
from specnet.spec.model import Auto

_COPIES_OF_WEIGHTS = 10
"""Weights, gradients, the optimiser's state, the best epoch, checkpoints and the saved models."""


@dataclass(frozen=True)
class Compiled:
    """A Plan, with the rows that it was made from."""

    plan: Plan
    prepared: Prepared
    learned: Sequence[LearnedInput] = ()
    texts: Mapping[str, TextVectors] = field(default_factory=dict)
    """Empty until `compiler.texts` has fitted them."""

    def values(self, column: ColumnPlan, rows: Rows) -> Floats:
        return column_values(self.prepared, column, rows)

    def features(self, rows: Rows, *, out_of_fold: bool = False) -> Floats:
        """The Plan's `value_columns`. Whatever learns from them must take them out of fold."""
        values, table = feature_values(self.prepared, self.plan.features, rows), self.prepared.table
        vectors = [
            x.at(table[name], rows, out_of_fold=out_of_fold) for name, x in self.texts.items()
        ]
        return np.hstack([values, *vectors]) if vectors else values

    def truths(self, rows: Rows) -> dict[str, Floats]:
        return {target.name: self.values(target, rows) for target in self.plan.targets}

    def weights(self, rows: Rows) -> Floats:
        if self.plan.weight is None:
            return np.broadcast_to(1.0, len(rows))
        return self.prepared.table[self.plan.weight].values[rows]

    def notices(self) -> list[str]:
        """What the reader worked out, the rows left out, and levels that only validation has."""
        notices = [*self.prepared.table.notices, *streaming_notices(self.prepared)]
        notices += [f"left out {counted(n, 'row')} {why}" for why, n in self.plan.left_out.items()]
        for feature in self.plan.features:
            if not self.prepared.table[feature.name].type.keeps_levels:
                continue
            codes = self.values(feature, self.prepared.parts.validation)
            if unseen := int((codes == UNSEEN).sum()):
                where = counted(unseen, "validation row")
                notices.append(
                    f"{quoted(feature.name)} has a level that training never sees, in {where}"
                )
        return notices


def compile_plan(prepared: Prepared) -> Compiled:
    problems = Problems()
    if isinstance(prepared.spec.model, Auto):
        prepared = without_wild_targets(prepared)
    with problems.gathering():
        _check_weights(prepared)
        if prepared.earlier:
            plan, learned = (
                warm_plan(prepared, prepared.earlier.plan, problems),
                list[LearnedInput](),
            )
        else:
            plan, learned = _plan(prepared, problems)
        _check_answer_names(plan, prepared)
        _check_size(plan, len(prepared.parts.fitting))
        if prepared.overflow:
            _check_disk(plan, prepared.count(prepared.parts.fitting))
    problems.raise_any()
    return Compiled(plan, prepared, learned)


def _plan(prepared: Prepared, problems: Problems) -> tuple[Plan, list[LearnedInput]]:
    """Errors that leave the rest checkable are added to `problems`. Others are raised."""
    spec, model = prepared.spec, prepared.spec.model
    types = prepared.target_learning
    problems += unsuited_metrics(spec.train.metrics, types, ("train", "metrics"))
    callbacks, watched = settle_callbacks(prepared, problems)
    builders: Sequence[AutoBuilder | WrittenBuilder] = (
        [
            AutoBuilder(prepared, model, design)
            for design in presets.designs(model, has_category=prepared.has_classes)
        ]
        if isinstance(model, Auto)
        else [WrittenBuilder(prepared, model)]
    )
    builder, [requests, *_] = builders[0], [one.requests() for one in builders]
    targets = _fit_targets(prepared, requests, watched)
    feature_inputs = builder.feature_inputs()
    features, encoded = _fit_features(prepared, feature_inputs)
    in_order = [targets[name] for name in types]
    features, of_texts = with_vocabularies(feature_inputs, features, in_order)
    encoded += [*of_texts, *learned_encodings(prepared, feature_inputs, features, in_order)]
    weights: dict[str, tuple[float, ...]] = {}
    with problems.gathering():
        weights = class_weights(prepared, targets)
    for name, by_class in weights.items():
        targets[name] = weighted(targets[name], by_class, prepared.entries[name])
    networks = [
        rescaled(one.network(features, encoded, requests, targets), requests, prepared)
        for one in builders
    ]
    schedules = [one.schedule(written_schedule(prepared, callbacks)) for one in builders]
    graph, folds = builder.graph, prepared.parts.folds
    inputs, own_inputs, learned = copies_by_fold(graph.inputs, graph.learned, folds, graph.namer)
    formulas, sources = plan_formulas(prepared, features)
    in_order = [targets[name] for name in types]  # Now with their class weights.
    plan = Plan(
        features=features,
        targets=tuple(in_order),
        formulas=formulas,
        sources=sources,
        inputs=tuple(inputs),
        networks=tuple(networks),
        parts=tuple(planned_parts(prepared, networks[0].outputs, in_order)),
        members=members_of(prepared, schedules, own_inputs),
        class_weights=weights,
        tempers=builder.tempers,
        **table_fields(prepared),
    )
    return plan, learned


def _fit_targets(
    prepared: Prepared, requests: list[OutputRequest], watched: list[Score]
) -> dict[str, Target]:
    problems, targets = Problems(), {}
    for request in requests:
        for name in request.targets:
            monitored = [score.metric for score in watched if score.target == name]
            wanted = [*prepared.spec.train.metrics, *request.metrics, *monitored]
            with problems.gathering():
                targets[name] = fit_target(prepared, prepared.table[name], request.loss, wanted)
    problems.raise_any()
    return targets


def _fit_features(
    prepared: Prepared, feature_inputs: dict[str, list[FeatureInput]]
) -> tuple[tuple[Feature, ...], list[Encoded]]:
    problems, features, encoded = Problems(), {}, []
    for name, its_inputs in feature_inputs.items():
        with problems.gathering():
            features[name], its_encoded = fit_feature(prepared, prepared.table[name], its_inputs)
            encoded += its_encoded
    problems.raise_any()
    return tuple(features[name] for name in prepared.named("feature")), encoded


def _check_weights(prepared: Prepared) -> None:
    for column in prepared.columns("weight"):
        if not prepared.training_values(column).any():
            message = f"the weight {quoted(column.name)} is zero in every training row"
            raise errors.NOTHING_TO_LEARN.error(
                message, "check it", prepared.entries[column.name].key()
            )


def _check_answer_names(plan: Plan, prepared: Prepared) -> None:
    answers = {
        name
        for t in plan.targets
        for name in (t.prediction_column, *t.probability_columns, *t.quantile_columns)
    }
    # Intervals are written beside ids, but never beside the true targets.
    bounds = {f"{target.name}_{end}" for target in plan.targets for end in ("low", "high")}
    for name in (answers & {*plan.ids, *prepared.named("target")}) | (bounds & {*plan.ids}):
        raise errors.TWO_ROLES.error(
            f"{quoted(name)} has the name of a column of predictions",
            'rename it, or give it role = "ignore"',
            prepared.entries[name].key(),
        )


def _check_disk(plan: Plan, rows: int) -> None:
    floats = len(plan.slots) + plan.output_width + 3 * (len(plan.targets) + 1)
    require_disk(4 * floats * rows, f"encoding {rows:,} rows of {len(plan.slots):,} inputs")


def _check_size(plan: Plan, rows: int) -> None:
    at = ("model", "layers")
    help = "use fewer units or a smaller batch, and embeddings for columns with many levels"
    if plan.parameters > limits.PARAMETERS:
        message = (
            f"the network has {plan.parameters:,} parameters, and the limit is "
            f"{limits.PARAMETERS:,}"
        )
        raise errors.TOO_LARGE.error(message, help, at)
    slots, units = (
        len(plan.slots),
        max(sum(node.width for node in one.nodes) for one in plan.networks),
    )
    outputs = plan.output_width
    batch = max(min(max(member.schedule.batch_size for member in plan.members), rows), 256)
    floats = plan.parameters * _COPIES_OF_WEIGHTS + 3 * batch * units + rows * (slots + 2 * outputs)
    what = f"training {plan.parameters:,} parameters on {rows:,} rows of {slots:,} inputs"
    require_memory_to_train(4 * floats, what, help, at)
