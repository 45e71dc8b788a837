"""The two fits of a blend's parts, as jobs that another process can take.

They take and give plain data, so only the process that runs them loads LightGBM and scikit-learn.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from specnet.blending.inputs import (
    PartInputs,
    PartJob,
    PartSettings,
    PartTask,
    blended_rows,
    most_rows,
)
from specnet.compiler.auto.blend import most_rounds
from specnet.compiler.features import written_encoding
from specnet.compiler.planning import Compiled
from specnet.diagnostics import errors
from specnet.encoding.targets import Head, heads_of
from specnet.evaluation.baselines import BaselineTask
from specnet.records.arrays import Floats, Fold, Parts, Rows, thinned
from specnet.records.plan import BlendPart, Input
from specnet.spec.model import Auto

if TYPE_CHECKING:
    from specnet.blending.parts import PartFitter

_HELD_OUT = 0.25
"""The most that one fit leaves out. Fewer, larger folds than the members' save time."""


def part_job(compiled: Compiled) -> PartJob:
    plan, prepared, asked = compiled.plan, compiled.prepared, blended_rows(compiled)
    rows = np.union1d(thinned(prepared.parts.train, most_rows(plan)), asked)
    values = compiled.features(rows, out_of_fold=True)
    inputs = PartInputs(plan, values)
    numbers, levels = inputs(values)
    levels, folds = levels.astype(np.intp), _held_out(prepared.parts, rows, asked)

    def task(head: Head) -> PartTask:
        target, weights = head.target, compiled.weights(rows)
        truth = compiled.values(target, rows)
        if target.class_weights:
            weights = weights * np.take(target.class_weights, truth.astype(np.intp))
        learned = BaselineTask(
            numbers,
            levels,
            truth if target.has_classes else head.taught(truth)[:, 0],
            weights / weights.mean() if np.ptp(weights) > 0 else None,
            len(target.levels),
            folds,
            math.inf,
        )
        positive = target.positive if head.output.task == "binary" else None
        return PartTask(learned, inputs.level_count, positive)

    assert isinstance(prepared.spec.model, Auto)
    is_own = [written_encoding(prepared, one)[0] is None for one in prepared.columns("feature")]
    return PartJob(
        plan,
        inputs,
        {head.output.node: task(head) for head in heads_of(plan)},
        rows.searchsorted(asked),
        most_rounds(prepared.spec.model, plan.targets),
        prepared.splitting.method == "time",
        [at is not None and is_own[at] for at in inputs.sources],
    )


def fit_out_of_fold(job: PartJob) -> tuple[dict[tuple[str, str], Floats], PartSettings]:
    """Each part's outputs by its kind and output, and what they chose."""
    settings = PartSettings()
    return _fitter(job, settings).out_of_fold(), settings


def fit_final(job: PartJob, settings: PartSettings) -> tuple[list[BlendPart], Input | None]:
    return _fitter(job, settings).final()


def _fitter(job: PartJob, settings: PartSettings) -> PartFitter:
    try:
        from specnet.blending.parts import PartFitter
    except OSError as error:  # LightGBM's wheels leave OpenMP to the system.
        raise errors.NOT_INSTALLED.error(
            f"the blend needs LightGBM, which cannot load: {str(error).splitlines()[0]}",
            "install OpenMP, with `brew install libomp` or `apt install libgomp1`; "
            "or write `blend = false` under [model]",
        ) from error
    return PartFitter(job, settings)


def _held_out(parts: Parts, rows: Rows, asked: Rows) -> list[Fold]:
    """The members' validation rows, a few members' at a time, as positions in `rows`."""
    taken, groups = np.zeros(len(rows), dtype=bool), list[Rows]()
    for fold in parts.folds:
        is_own = np.isin(rows, np.intersect1d(parts.fitting[fold.validation], asked))
        if not (own := np.flatnonzero(is_own & ~taken)).size:
            continue
        if groups and len(groups[-1]) + len(own) <= _HELD_OUT * len(rows):
            own = np.concatenate([groups.pop(), own])
        groups.append(own)
        taken[own] = True
    return [Fold(np.setdiff1d(np.arange(len(rows)), own), own) for own in groups]
