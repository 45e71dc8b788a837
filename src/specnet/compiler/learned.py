"""Encodings that learn from the target: laying them out, and fitting them just before training.

Each member has a copy of its own, fitted on its training rows alone, so that nothing it learns from
has seen the answer of one of its validation rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from specnet.compiler.features import column_values, feature_values
from specnet.compiler.network.wiring import Namer
from specnet.compiler.prepare.entries import unknown_column
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics import errors
from specnet.diagnostics.problem import error_of
from specnet.diagnostics.wording import listed, quoted
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.encoding.out_of_fold import Labelled, LearnedEncoding, cross_fit
from specnet.encoding.primitives import apply
from specnet.encoding.target_means import LevelMeans
from specnet.parsing.names import Names
from specnet.records.arrays import Floats, Fold, Rows
from specnet.records.plan import Feature, Input, Plan, Slot, Target, Transform, Vocabulary
from specnet.spec import limits
from specnet.spec.columns import NGrams, TargetMeans

INNER_FOLDS = 5
_MOST_SCORES = 40


@dataclass(frozen=True)
class LearnedInput:
    """One of the Plan's inputs, which is yet to be fitted on one fold's training rows."""

    name: str
    encoding: LearnedEncoding
    fold: Fold


def learned_encodings(
    prepared: Prepared,
    inputs: Mapping[str, Sequence[FeatureInput]],
    features: Sequence[Feature],
    targets: Sequence[Target],
) -> Iterator[Encoded]:
    labels = [label for target in targets for label, _ in answers(target)]
    by_name = {feature.name: feature for feature in features}
    for name, its_inputs in inputs.items():
        for one in its_inputs:
            if not isinstance(one.encoding, TargetMeans):
                continue
            names = list(dict.fromkeys([name, *_partners(prepared, one.encoding, one)]))
            means = LevelMeans([by_name[n] for n in names], len(labels), one.encoding.smoothing)
            if (size := means.combinations * means.width) > limits.TARGET_MEANS:
                raise errors.TOO_LARGE.error(
                    f"{listed(names)} would need {size:,} target means, and the limit is "
                    f"{limits.TARGET_MEANS:,}",
                    'combine fewer columns, or use encoding = "embedding"',
                    one.key,
                )
            subject = " × ".join(names)
            slots = [Slot(column=name, label=f"{subject} (mean of {x})", steps=()) for x in labels]
            yield Encoded(one.input, slots, learned=means)


def with_vocabularies(
    inputs: Mapping[str, Sequence[FeatureInput]],
    features: Sequence[Feature],
    targets: Sequence[Target],
) -> tuple[tuple[Feature, ...], list[Encoded]]:
    """The features, with an unfitted vocabulary for each that is read as text; and their slots."""
    labels = [label for target in targets for label, _ in answers(target)][:_MOST_SCORES]
    result, encoded = [], []
    for feature in features:
        name, vocabulary = feature.name, None
        for one in inputs[name]:
            if not isinstance(ngrams := one.encoding, NGrams):
                continue
            wanted = Vocabulary(scores=len(labels), **{k: x for k, x in ngrams if k != "type"})
            if (vocabulary := vocabulary or wanted) != wanted:
                message = f"{quoted(name)} has `ngrams` twice, with different options"
                raise errors.UNSUITED_SETTING.error(message, "give both the same", one.key)
            parts = [*(f"score for {label}" for label in labels), "length"]
            parts += [f"topic {number + 1}" for number in range(ngrams.topics)]
            slots = [
                Slot(column=name, label=f"{name} ({part})", steps=(), component=at)
                for at, part in enumerate(parts, 1)
            ]
            encoded.append(Encoded(one.input, slots))
        result.append(feature.model_copy(update={"vocabulary": vocabulary}))
    return tuple(result), encoded


def copies_by_fold(
    inputs: Sequence[Input],
    encodings: Mapping[str, LearnedEncoding],
    folds: Sequence[Fold],
    namer: Namer,
) -> tuple[list[Input], list[dict[str, str]], list[LearnedInput]]:
    """The Plan's inputs, each member's own, and what remains to be fitted."""
    laid_out = [entry for entry in inputs if not entry.transform]
    own: dict[int, dict[str, str]] = {}
    pending = []
    for fold in folds:
        if id(fold) in own:  # Members may share a fold.
            continue
        names = {name: namer(name) if own else name for name in encodings}
        own[id(fold)] = names
        for entry in inputs:
            if entry.transform:
                laid_out.append(entry.model_copy(update={"name": names[entry.name]}))
                pending.append(LearnedInput(names[entry.name], encodings[entry.name], fold))
    return laid_out, [own[id(fold)] for fold in folds], pending


def fit_learned(plan: Plan, prepared: Prepared, learned: LearnedInput) -> tuple[Transform, Floats]:
    """The fitted transform, and the out-of-fold vectors of the fold's training rows."""
    rows = prepared.parts.fitting[learned.fold.train]
    features = {feature.name: feature for feature in plan.features}
    sources = [features[name] for name in learned.encoding.unfitted.sources]
    labelled = Labelled(feature_values(prepared, sources, rows), *answers_of(plan, prepared, rows))
    return cross_fit(learned.encoding, labelled, prepared.splitting.inner_folds(rows, INNER_FOLDS))


def answers_of(plan: Plan, prepared: Prepared, rows: Rows) -> tuple[Floats, Floats]:
    """What an encoding learns of these rows, and their weights."""
    columns = np.hstack([_answer_columns(prepared, target, rows) for target in plan.targets])
    return columns, prepared.table[plan.weight].values[rows] if plan.weight else np.ones(len(rows))


def answers(target: Target) -> list[tuple[str, int | None]]:
    """What an encoding learns of a target: its number, or a flag for each class. Two need one."""
    if not target.has_classes:
        return [(target.name, None)]
    codes = [target.positive] if target.is_binary else range(len(target.levels))
    return [(f"{target.name} = {target.levels[code]}", code) for code in codes]


def _answer_columns(prepared: Prepared, target: Target, rows: Rows) -> Floats:
    truth = column_values(prepared, target, rows)
    if not target.has_classes:
        return apply(target.steps, truth).reshape(-1, 1)
    return np.asarray(truth[:, None] == [code for _, code in answers(target)], dtype=float)


def _partners(prepared: Prepared, encoding: TargetMeans, one: FeatureInput) -> Iterator[str]:
    finder = Names(prepared.table.names)
    for at, wanted in enumerate(encoding.others):
        key = (*one.key, "with", at)
        if (name := finder.find(wanted)) is None:
            raise error_of([unknown_column(wanted, prepared.table.names, key)])
        if prepared.entries[name].role != "feature" or not prepared.table[name].type.keeps_levels:
            message = f"{quoted(name)} is not a category feature"
            raise errors.UNSUITED_SETTING.error(message, 'give it type = "category"', key)
        yield name
