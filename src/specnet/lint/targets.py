"""Targets that are hard to learn, or that are judged in a misleading way."""

from collections.abc import Iterator

import numpy as np

from specnet.compiler.wild_targets import wild_rows
from specnet.diagnostics import Key
from specnet.diagnostics.wording import counted, figure, joined, quoted
from specnet.lint.rule import Checks, Finding
from specnet.lint.sample import Sample
from specnet.parsing.numbers import is_gap, is_number
from specnet.spec.metrics import KERAS_NAMES
from specnet.spec.train import Monitor

CHECKS = Checks[Sample]()


@CHECKS.rule("W011")
def rare_class(sample: Sample) -> Iterator[Finding]:
    """A class has fewer than 5 rows to learn from. It is kept, but the network will hardly ever
    predict it, and its scores mean little.
    """
    prepared = sample.prepared
    for target in sample.targets:
        counts = (
            (
                target.level_counts(prepared.parts.fitting) + prepared.census(target).level_counts
            ).tolist()
            if target.type.has_levels
            else []
        )
        rare = [
            f"{quoted(level)} ({counted(count, 'row')})"
            for level, count in zip(target.levels, counts, strict=True)
            if count < 5
        ]
        if rare:
            message = f"{quoted(target.name)} has rare classes: {joined(rare, most=5)}"
            help = "gather more rows, merge them, or leave them out with `keep`"
            if len(rare) > 10 and sum(map(is_number, target.levels)) * 2 > len(target.levels):
                help = 'if these are amounts, give it type = "number"'
            yield Finding(message, help, sample.key(target))


@CHECKS.rule("W019")
def gap_as_class(sample: Sample) -> Iterator[Finding]:
    """A class is spelt as R, pandas or a database writes a gap. Among words only a blank is a gap,
    since `NA` can be a region, so the network will learn to predict this one. Giving the target
    its `missing_values`, even an empty list, says which it is.
    """
    for target in sample.targets:
        if sample.prepared.entries[target.name].settings.says("missing_values"):
            continue
        for level in target.levels:
            if is_gap(level) and level.casefold() not in ("none", "nil", "-"):
                yield Finding(
                    f"{quoted(level)} is a class of {quoted(target.name)}, but looks like a gap",
                    f"if it is one, add missing_values = [{quoted(level)}]",
                    sample.key(target),
                )


@CHECKS.rule("W012")
def accuracy_on_imbalance(sample: Sample) -> Iterator[Finding]:
    """One class has more than 90% of the rows, so always predicting it is already accurate.
    Stopping, tuning or choosing a threshold by accuracy then favours a model that does just that.
    """
    spec = sample.prepared.spec
    for target in sample.targets:
        entry = sample.prepared.entries[target.name]
        deciders: dict[Key, object] = {
            ("tune", "metric"): spec.tune.metric,
            entry.key("threshold"): entry.settings.threshold,
        }
        for at, callback in enumerate(spec.train.callbacks):
            if isinstance(callback, Monitor):
                deciders["train", "callbacks", at, "monitor"] = callback.monitor
        share = sample.distinct(target)[1].max() / len(sample.rows)
        if not target.type.has_levels or share <= 0.9:
            continue
        for key, name in deciders.items():
            metric = str(name).removeprefix("val_").removeprefix(f"{target.name}_")
            if KERAS_NAMES.get(metric, metric) == "accuracy":
                message = (
                    f"accuracy decides here, but one class of {quoted(target.name)} has "
                    f"{share:.0%} of the rows"
                )
                yield Finding(
                    message, 'use "f1" or "balanced_accuracy", or to monitor "auc" or the loss', key
                )


@CHECKS.rule("W013")
def few_valued_target(sample: Sample) -> Iterator[Finding]:
    """The target is read as a number but takes only a few whole values. That suits a rating or a
    count, and is wrong for class codes. Giving its `type` says which it is.
    """
    for target in sample.targets:
        values, counts = sample.distinct(target)
        is_unsaid = sample.prepared.entries[target.name].settings.type is None
        if (
            target.type.is_amount
            and is_unsaid
            and len(values) <= min(10, counts.sum() / 3)
            and not np.any(values % 1)
        ):
            yield Finding(
                f"the target {quoted(target.name)} is treated as a number, but has only "
                f"{len(values)} whole values",
                'add type = "category" if they are codes, or type = "number" if they are amounts',
                sample.key(target),
            )


@CHECKS.rule("W023")
def wild_target(sample: Sample) -> Iterator[Finding]:
    """A target's value lies many times further out than all the others, as when a decimal point is
    lost. One such row can outweigh the rest, in training and in the scores. `auto` does not learn
    from it; a written network does.
    """
    prepared, table = sample.prepared, sample.prepared.whole_table
    rows = np.concatenate([prepared.parts.fitting, prepared.parts.test])
    for target in sample.targets:
        overflow, values = prepared.overflow, table[target.name].values
        if (wild := overflow.wild[target.name] if overflow else wild_rows(target, rows)).size:
            places = (
                f"{figure(value)} on {table.place(row)}"
                for value, row in zip(values[wild], wild.tolist(), strict=True)
            )
            yield Finding(
                f"{quoted(target.name)} is {joined(places, most=3)}, far beyond all the others",
                "mend the value, or leave the row out with `keep`",
                sample.key(target),
            )
