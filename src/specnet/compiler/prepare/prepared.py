"""A table with its roles, its rows in use and their parts, before anything is fitted."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specnet.columns.category import as_category
from specnet.columns.table import Column, Table
from specnet.compiler.auto import presets
from specnet.compiler.prepare.columns import column_problems, split_column
from specnet.compiler.prepare.default_split import candidates
from specnet.compiler.prepare.dependence import Dependence
from specnet.compiler.prepare.earlier import EarlierRun
from specnet.compiler.prepare.entries import Entry, resolve_entries
from specnet.compiler.prepare.overflow import Census, Overflow
from specnet.compiler.prepare.retyping import odd_labels, retyped
from specnet.compiler.prepare.rows import select_rows
from specnet.compiler.prepare.splitting import TableSplit
from specnet.diagnostics import Problems, SpecnetError, errors
from specnet.diagnostics.wording import counted, listed, quoted, size
from specnet.records.arrays import Floats, Fold, Mask, Parts, Rows, positions
from specnet.spec.columns import Role
from specnet.spec.data import Split
from specnet.spec.root import Spec


@dataclass(frozen=True)
class Prepared:
    spec: Spec
    table: Table
    entries: dict[str, Entry]
    splitting: TableSplit
    dependence: Dependence
    parts: Parts
    left_out: dict[str, int]
    labelled: Rows
    """The rows that settle a target's labels, the same in every fold of a cross-validation."""
    overflow: Overflow | None = None
    """With it, `table` is a sample, and these are the other rows."""
    earlier: EarlierRun | None = None
    """The run whose encodings and weights training starts from."""

    @property
    def whole_table(self) -> Table:
        return self.overflow.table if self.overflow else self.table

    def source_rows(self, rows: Rows) -> Rows:
        """Where these stand in the whole table."""
        return self.overflow.sources[rows] if self.overflow else rows

    def count(self, rows: Rows) -> int:
        """These rows and their followers on disk."""
        return len(rows) + (int(self.overflow.followers[rows].sum()) if self.overflow else 0)

    def fold_size(self, positions: Rows) -> int:
        """The `count` of one side of a fold."""
        return self.count(self.parts.fitting[positions]) if self.overflow else len(positions)

    def training_values(self, column: Column) -> Floats:
        """A copy. A sample gets the extremes and the gap that only rows on disk may have."""
        values = column.values[self.parts.train]
        if not self.overflow:
            return values
        census = self.census(column)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        beyond = [end for end in census.ends if not low <= end <= high]
        return np.concatenate([values, beyond, [np.nan] * min(census.gaps, 1)])

    def training_counts(self, column: Column) -> tuple[Rows, int]:
        """How many of all the training rows have each level, and how many a gap."""
        rows, census = self.parts.train, self.census(column)
        counts = column.level_counts(rows)
        return counts + census.level_counts, len(rows) - int(counts.sum()) + census.gaps

    def census(self, column: Column) -> Census:
        """Of the training rows on disk, if there are any."""
        return self._censuses.get(column.name, Census())

    @cached_property
    def _censuses(self) -> dict[str, Census]:
        names = [column.name for column in self.table.columns]
        return self.overflow.censuses(names, self.parts.train) if self.overflow else {}

    def are_duplicates(self, held_out: Rows, learned: Rows) -> Mask:
        """Which held-out rows have the features of a row that is learned from."""
        found = self.overflow.copied[held_out] if self.overflow else np.zeros(len(held_out), bool)
        groups = self.dependence.duplicates
        return found if groups is None else found | np.isin(groups[held_out], groups[learned])

    def require_in_memory(self, job: str) -> None:
        if self.table.memory:
            raise errors.TOO_LARGE.error(
                f"{job} needs the whole table in memory, and {self.table.label} takes more than "
                f"{size(self.table.memory)}",
                "use fewer rows or raise `memory` under [train]; `train` can stream it",
                ("train", "memory"),
            )

    def named(self, role: Role) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.role == role]

    def columns(self, role: Role) -> list[Column]:
        return [self.table[name] for name in self.named(role)]

    @property
    def target_learning(self) -> dict[str, str]:
        """For each target, "regression" or "classification"."""
        return {column.name: str(column.type.options.learning) for column in self.columns("target")}

    @property
    def has_classes(self) -> bool:
        """Whether any target is a category."""
        return any(column.type.has_levels for column in self.columns("target"))

    def within(self, fold: Fold) -> Prepared:
        """The same job on the non-test rows alone, with a fold's held-out rows as its test rows."""
        self.require_in_memory("cross-validation")
        fitting, test = self.parts.fitting[fold.train], self.parts.fitting[fold.validation]
        member_folds = presets.member_folds(self.spec, len(fitting))
        return replace(self, parts=self.splitting.parts(fitting, test, member_folds))


def prepare(spec: Spec, table: Table, problems: Problems) -> Prepared | None:
    """Errors are added to `problems`. The result is None if they leave nothing more to check."""
    entries = resolve_entries(spec, table.names, problems)
    problems += column_problems(spec, table, entries)
    targets = [table[name] for name, entry in entries.items() if entry.role == "target"]
    is_split_known = not any(problem.key == ("split", "by") for problem in problems)
    if (by := split_column(spec, table.names)) and table[by].problem:
        return None
    if (
        not targets
        or not all(target.type.options.learning for target in targets)
        or not is_split_known
    ):
        return None
    with problems.gathering():
        _check_roles(entries)
        used, left_out = select_rows(spec, table, entries, problems)
        rows = positions(used)
        for target in targets:
            require_variety(target, rows, entries[target.name], "")
        dependence = Dependence(table, entries, rows)
        prepared = _divided(spec, table, entries, dependence, rows)
        for column in prepared.columns("feature"):
            if column.problem and not table[column.name].problem:
                problems.append(replace(column.problem, key=entries[column.name].key()))
        return replace(prepared, left_out=left_out)
    return None


def _divided(
    spec: Spec, table: Table, entries: dict[str, Entry], dependence: Dependence, rows: Rows
) -> Prepared:
    """The rows in their parts, by the spec's split or else by the first safe one that works."""
    targets = [table[name] for name, entry in entries.items() if entry.role == "target"]
    odd = rows[:0]
    if spec.split.method in (None, "stratified") and spec.split.test:
        # Here the labels choose the test rows, so a stray label is tested on, not learned from.
        odd = odd_labels(entries[targets[0].name], targets[0], rows)
        targets[0] = as_category(targets[0]) if odd.size else targets[0]

    def by(split: Split, reason: str = "") -> Prepared:
        keyed = table.with_spare(split.by)
        splitting = TableSplit(split, keyed, targets, dependence, reason)
        fitting, test = splitting.set_test_aside(rows)
        if splitting.method == "stratified" and odd.size:
            fitting, test = np.setdiff1d(fitting, odd), np.union1d(test, odd)
        parts = splitting.parts(fitting, test, presets.member_folds(spec, len(fitting)))
        roles = _without_group(entries, splitting) if reason else entries
        typed = retyped(spec, keyed, roles, fitting, test)
        return Prepared(spec, typed, roles, splitting, dependence, parts, {}, fitting)

    if spec.split.method:
        return by(spec.split)
    *safer, plain = candidates(spec.split, targets, dependence, rows)
    for candidate in safer:
        with suppress(SpecnetError):
            prepared = by(*candidate)
            if all(np.ptp(target.values[prepared.parts.train]) for target in targets):
                return prepared
    return by(*plain)


def _without_group(entries: dict[str, Entry], splitting: TableSplit) -> dict[str, Entry]:
    """As in a written group split, the groups' names are no feature unless the spec lists them."""
    group = entries[splitting.by.name] if splitting.by and splitting.method == "group" else None
    if group is None or group.is_listed or group.role != "feature":
        return entries
    has_others = sum(entry.role == "feature" for entry in entries.values()) > 1
    return entries | {group.name: replace(group, role="ignore")} if has_others else entries


def prepare_or_raise(spec: Spec, table: Table) -> Prepared:
    problems = Problems()
    prepared = prepare(spec, table, problems)
    problems.raise_any()
    assert prepared is not None
    return prepared


def require_variety(target: Column, rows: Rows, entry: Entry, where: str) -> None:
    values = target.values[rows]
    if not np.ptp(values):
        only = target.levels[int(values[0])] if target.type.has_levels else f"{values[0]:g}"
        if not where and (blanks := int(np.isnan(target.values).sum())):
            raise errors.NOTHING_TO_LEARN.error(
                f"the target {quoted(target.name)} has only one value, {quoted(only)}, and is "
                f"blank in {counted(blanks, 'row')}, which count as unknown and are left out",
                'if a blank means "no", as under a tick box, fill the blanks with a label',
                entry.key(),
            )
        raise errors.NOTHING_TO_LEARN.error(
            f"the target {quoted(target.name)} has only one value{where}, {quoted(only)}",
            "a model needs rows with different outcomes; check the table and the split",
            entry.key(),
        )


def _check_roles(entries: dict[str, Entry]) -> None:
    weights = [entry for entry in entries.values() if entry.role == "weight"]
    if len(weights) > 1:
        message = f"{listed(entry.name for entry in weights)} are all weights"
        raise errors.TWO_ROLES.error(message, "keep one weight column", weights[1].key("role"))
    if not any(entry.role == "feature" for entry in entries.values()):
        help = "list one under [columns], or check the table's `separator` and repeated names"
        raise errors.NO_TARGET.error("no column is left as a feature", help, ("columns",))
