"""Parting a table's rows so that none that an earlier run has seen validates or tests."""

from dataclasses import replace

import numpy as np

from specnet.columns.level_codes import label_code
from specnet.columns.registry import type_named
from specnet.compiler.auto.presets import FOLDS
from specnet.compiler.prepare.earlier import EarlierRun
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.prepare.splitting import MemberFolds
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import counted, listed, quoted
from specnet.records.arrays import Fold, Parts, Rows
from specnet.records.plan import BLEND, Plan
from specnet.spec.model import Auto


def starting_from(prepared: Prepared, earlier: EarlierRun) -> Prepared:
    prepared.require_in_memory("--from")
    _require_same_columns(prepared, earlier)
    table, splitting, plan = prepared.table, prepared.splitting, earlier.plan
    rows = prepared.parts.used
    is_copy = earlier.copies(table, rows)
    is_seen = is_copy | earlier.relatives(table, rows)
    if (groups := splitting.groups(rows)) is not None:
        is_seen = np.isin(groups, groups[is_seen])
    if is_seen.all():
        raise errors.BAD_SPLIT.error(
            f"the run {earlier.name} has learned from all these rows, or from their groups or "
            "their times, so none is left to test on",
            "add new rows, or train without --from",
            ("split",),
        )
    left_out, seen = dict(prepared.left_out), rows[is_seen]
    if _has_learned_encodings(plan) and is_copy.any():  # Their inputs would hold their answers.
        left_out[f"that the encodings of {earlier.name} were fitted on"] = int(is_copy.sum())
        seen = rows[is_seen & ~is_copy]
    designs = len(plan.networks)
    each = len(plan.members) // designs
    is_auto = isinstance(prepared.spec.model, Auto)
    folds = MemberFolds(each, max(FOLDS, each), designs) if is_auto else None
    parts = _with_more_training(
        splitting.parts(*splitting.set_test_aside(rows[~is_seen]), folds), seen
    )
    notice = f"training starts from the encodings and weights of {earlier.name}"
    if seen.size:
        notice += f"; {counted(len(seen), 'row')} that it has as good as seen only train"
    _require_known_labels(prepared, earlier, parts.fitting)
    return replace(
        prepared,
        table=replace(table, notices=[*table.notices, notice]),
        parts=parts,
        left_out=left_out,
        labelled=parts.fitting,
        earlier=earlier,
    )


def _has_learned_encodings(plan: Plan) -> bool:
    has_means = any(entry.transform and entry.name != BLEND for entry in plan.inputs)
    return has_means or any(feature.vocabulary for feature in plan.features)


def _with_more_training(parts: Parts, rows: Rows) -> Parts:
    fitting = np.union1d(parts.fitting, rows)

    def widened(fold: Fold) -> Fold:
        train = np.union1d(parts.fitting[fold.train], rows)
        return Fold(*map(fitting.searchsorted, (train, parts.fitting[fold.validation])))

    folds = {id(fold): widened(fold) for fold in parts.folds}  # Members may share one.
    return Parts(fitting, parts.test, tuple(folds[id(fold)] for fold in parts.folds))


def _require_same_columns(prepared: Prepared, earlier: EarlierRun) -> None:
    """Other columns of the table are not read, as in prediction."""
    problems, table = Problems(), prepared.table
    for column in (*earlier.plan.features, *earlier.plan.targets):
        name, kind = quoted(column.name), type_named(column.type)
        if column.name not in table:
            message = f"{table.label} has no column {name}, which the run {earlier.name} uses"
            problems.append(errors.COLUMN_MISMATCH(message, "add it, or train without --from"))
            continue
        now, key = table[column.name], prepared.entries[column.name].key()
        if now.type is not kind and not (now.type.has_levels and kind.has_levels):
            message = f"{name} is a {now.type} here, and a {kind} in the run {earlier.name}"
            problems.append(errors.COLUMN_MISMATCH(message, f'give it type = "{kind}"', key))
        elif now.unit and column.unit and now.unit != column.unit:
            message = (
                f"{name} is in {now.unit} here, and in {column.unit} in the run {earlier.name}"
            )
            problems.append(errors.COLUMN_MISMATCH(message, "convert it", key))
    problems.raise_any()


def _require_known_labels(prepared: Prepared, earlier: EarlierRun, rows: Rows) -> None:
    for target in (target for target in earlier.plan.targets if target.has_classes):
        column = prepared.table[target.name]
        present = (column.levels[at] for at in np.flatnonzero(column.level_counts(rows)))
        if new := [label for label in present if label_code(target.levels, label) is None]:
            raise errors.COLUMN_MISMATCH.error(
                f"the run {earlier.name} has no output for {listed(new)} in {quoted(target.name)}",
                "leave those rows out with `keep`, or train without --from",
                prepared.entries[target.name].key(),
            )
