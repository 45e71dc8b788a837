"""`prepare` for a table on disk: the usual one on a sample, and then extended to every row."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from specnet.columns.category import as_category
from specnet.columns.stored import row_pieces
from specnet.columns.table import Column, Table
from specnet.compiler.prepare.dependence import Dependence
from specnet.compiler.prepare.entries import resolve_entries
from specnet.compiler.prepare.overflow import NO_LEADER, Overflow
from specnet.compiler.prepare.prepared import Prepared, prepare
from specnet.compiler.prepare.rows import select_rows
from specnet.compiler.prepare.splitting import TableSplit
from specnet.compiler.streaming.leaders import (
    KeyIndex,
    Leaders,
    identities,
    keeps_duplicates_together,
    leaders_for,
)
from specnet.compiler.streaming.sample import random_draws, sample_rows, sample_size, some_of_each
from specnet.compiler.wild_targets import wild_reason, wild_rows_on_disk
from specnet.diagnostics import Problems
from specnet.io.scratch import DiskArray, Scratch
from specnet.io.threads import in_threads
from specnet.records.arrays import Fold, Mask, Parts, Rows, positions
from specnet.spec.model import Auto
from specnet.spec.root import Spec

_TRAIN, _VALIDATION, _TEST = range(3)


def prepare_streamed(spec: Spec, whole: Table, problems: Problems) -> Prepared | None:
    entries = resolve_entries(spec, whole.names, Problems())  # `prepare` reports its faults.
    used, left_out = select_rows(spec, whole, entries, problems)
    targets = [whole[name] for name, entry in entries.items() if entry.role == "target"]
    wild = {target.name: wild_rows_on_disk(target, used) for target in targets}
    sources = sample_rows(
        spec, whole, targets, used, np.concatenate([np.arange(0), *wild.values()])
    )
    # Both passes would report a row at fault, and the first has counted them all.
    sample = prepare(spec, whole.at(sources), found := Problems())
    reported = {(one.code, one.key) for one in problems}
    problems += [one for one in found if (one.code, one.key) not in reported]
    if sample is None:
        return None
    whole = _typed_like(sample, whole)
    identity = identities(sample, whole)
    leaders = leaders_for(sample, whole, sources, identity)
    overflow = _overflow(whole, sources, _followers(leaders, used, sources))
    added = _rows_to_add(sample, overflow, [one.name for one in targets if one.type.has_levels])
    enlarged, overflow = _with_more_rows(replace(sample, left_out=left_out), overflow, added)
    return _without_unfit_rows(enlarged, replace(overflow, wild=wild), identity)


def _typed_like(sample: Prepared, whole: Table) -> Table:
    """The split may have taken a spare column into use, or made classes of a target's numbers."""
    whole = whole.with_spare(sample.splitting.split.by)
    columns = [
        as_category(one) if sample.table[one.name].type is not one.type else one
        for one in whole.columns
    ]
    return replace(whole, columns=columns, notices=sample.table.notices)


def _followers(leaders: Leaders, used: Mask, sources: Rows) -> Iterator[Rows]:
    used[sources] = False

    def of_piece(rows: Rows) -> Rows:
        own, follows = np.full(len(rows), NO_LEADER), used[rows]
        own[follows] = leaders(rows[follows])
        return own

    return in_threads(of_piece, row_pieces(len(used)))


def _overflow(whole: Table, sources: Rows, pieces: Iterator[Rows]) -> Overflow:
    """`pieces` hold the leader of every row."""
    leaders, followers = DiskArray(Scratch(), np.int32), np.zeros(len(sources), np.intp)
    for own in pieces:
        leaders.append(own)
        np.add.at(followers, own[own != NO_LEADER], 1)
    return Overflow(whole, sources, leaders, followers, np.zeros(len(sources), bool))


def _sides(prepared: Prepared) -> Rows:
    sides = np.full(prepared.table.row_count, _TRAIN)
    sides[prepared.parts.validation], sides[prepared.parts.test] = _VALIDATION, _TEST
    return sides


def _rows_to_add(sample: Prepared, overflow: Overflow, labelled: list[str]) -> Iterator[Rows]:
    """Only the sample is scored, so it takes many held-out rows, and all of a small part.

    It also takes training rows of any class of the `labelled` targets that its own lack.
    """
    parts, size = sample.parts, sample_size(sample.table)
    random = random_draws(sample.spec, 1)
    for part, room in ((parts.validation, size // 2), (parts.test, size)):
        share = (room - len(part)) / max(1, int(overflow.followers[part].sum()))
        for rows, _ in overflow.following(part):
            yield rows[random.random(len(rows)) < share]
    for name in labelled:
        target, trained = overflow.table[name], overflow.sources[parts.train]
        absent = np.setdiff1d(np.arange(len(target.levels), dtype=float), target.values[trained])
        pieces = (rows for rows, _ in overflow.following(parts.train))
        yield from some_of_each(target, absent, pieces, trained)


def _with_more_rows(
    sample: Prepared, overflow: Overflow, added: Iterator[Rows]
) -> tuple[Prepared, Overflow]:
    """Each row that joins the sample keeps the parts of its leader."""
    whole, spec, old = overflow.table, sample.spec, sample.splitting
    sources = np.unique(np.concatenate([overflow.sources, *added]))
    moved, origins = sources.searchsorted(overflow.sources), overflow.leaders.take(sources)
    origins[moved] = np.arange(len(moved))
    table, parts = whole.at(sources), _parts_like(sample.parts, origins)
    entries = resolve_entries(spec, table.names, Problems())
    dependence = Dependence(table, entries, positions(np.ones(len(sources), bool)))
    classes = [_with_levels(table[old.classes.name])] if old.classes else []
    reason = old.reason and f"{old.reason} (going by a sample of {sample.table.row_count:,} rows)"
    splitting = TableSplit(old.split, table, classes, dependence, reason)

    def leaders() -> Iterator[Rows]:
        new_places = np.append(moved, NO_LEADER)
        for rows in row_pieces(whole.row_count):
            own = new_places[overflow.leaders.take(rows)]
            own[sources[slice(*sources.searchsorted([rows[0], rows[-1] + 1]))] - rows[0]] = (
                NO_LEADER
            )
            yield own

    enlarged = Prepared(
        spec, table, sample.entries, splitting, dependence, parts, sample.left_out, parts.fitting
    )
    return enlarged, _overflow(whole, sources, leaders())


def _with_levels(column: Column) -> Column:
    return column if column.type.has_levels else as_category(column)


def _parts_like(parts: Parts, origins: Rows) -> Parts:
    fitting = positions(np.isin(origins, parts.fitting))

    def among_fitting(side: Rows) -> Rows:
        return positions(np.isin(origins[fitting], parts.fitting[side]))

    # Members that shared a fold still do.
    folds = {id(x): Fold(among_fitting(x.train), among_fitting(x.validation)) for x in parts.folds}
    test = positions(np.isin(origins, parts.test))
    return Parts(fitting, test, tuple(folds[id(fold)] for fold in parts.folds))


def _without_unfit_rows(sample: Prepared, overflow: Overflow, identity: DiskArray) -> Prepared:
    """Wild targets stay out of `auto`, and a held-out row's duplicate out of any other group."""
    whole, sides, left_out = overflow.table, _sides(sample), Counter(sample.left_out)
    twins, copied = KeyIndex(identity.take(overflow.sources)), np.zeros(len(sides), bool)
    drops_copies = sample.splitting.method == "group" and keeps_duplicates_together(sample)
    wild = overflow.wild if isinstance(sample.spec.model, Auto) else {}

    def leaders() -> Iterator[Rows]:
        pieces = row_pieces(whole.row_count)
        for rows, twin in in_threads(lambda rows: (rows, twins(identity.take(rows))), pieces):
            own = overflow.leaders.take(rows)
            is_copy = (own != NO_LEADER) & (twin >= 0) & (sides[twin] > sides[own])
            unfit = {"with a held-out duplicate in another group": is_copy} if drops_copies else {}
            copied[twin[is_copy]] = not drops_copies
            unfit |= {wild_reason(name): np.isin(rows, found) for name, found in wild.items()}
            for reason, chosen in unfit.items():
                left_out[reason] += int(np.sum(own[chosen] != NO_LEADER))
                own[chosen] = NO_LEADER
            yield own

    kept = replace(_overflow(whole, overflow.sources, leaders()), copied=copied, wild=overflow.wild)
    counts = {reason: count for reason, count in left_out.items() if count}
    return replace(sample, overflow=kept, left_out=counts)
