"""The parts of a Plan that follow from the rows, whatever its encodings and networks are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from specnet.compiler.network.configs import config_of
from specnet.compiler.prepare.prepared import Prepared
from specnet.records.plan import FileReading, Member, RowCounts, Schedule
from specnet.spec.train import Callback


def written_schedule(prepared: Prepared, callbacks: Sequence[Callback]) -> Schedule:
    train = prepared.spec.train
    return Schedule(
        optimizer=config_of(train.optimizer),
        epochs=train.epochs,
        batch_size=train.batch_size,
        callbacks=tuple(map(config_of, callbacks)),
    )


def members_of(
    prepared: Prepared, schedules: Sequence[Schedule], own_inputs: Sequence[dict[str, str]]
) -> tuple[Member, ...]:
    """`schedules` has one for each network, and `own_inputs` one for each fold."""
    return tuple(
        Member(
            network=at % len(schedules),
            schedule=schedules[at % len(schedules)],
            own_inputs=own,
            seed=int(np.random.SeedSequence([prepared.spec.seed, at]).generate_state(1)[0] >> 1),
            train_rows=prepared.fold_size(fold.train),
            validation_rows=prepared.fold_size(fold.validation),
        )
        for at, (fold, own) in enumerate(zip(prepared.parts.folds, own_inputs, strict=True))
    )


def table_fields(prepared: Prepared) -> dict[str, Any]:
    """Where members take turns, `rows` are the first one's, so that they add up to those in use."""
    table, splitting, first = prepared.table, prepared.splitting, prepared.parts.folds[0]
    detected = {key: table.detected.get(key) for key in ("decimal", "text_encoding")}
    return {
        "name": prepared.spec.name,
        "ids": tuple(prepared.named("id")),
        "weight": next(iter(prepared.named("weight")), None),
        "reading": FileReading(**dict(prepared.spec.data.reading(**detected))),
        "replaced_header": table.replaced_header,
        "split_method": splitting.method,
        "split_reason": splitting.reason,
        "is_grouped": splitting.is_grouped,
        "rows": RowCounts(
            train=prepared.fold_size(first.train),
            validation=prepared.fold_size(first.validation),
            test=prepared.count(prepared.parts.test),
        ),
        "left_out": prepared.left_out,
    }
