"""The compiler's first half: roles, rows and parts, before anything is fitted."""

from dataclasses import dataclass, replace

import numpy as np

from specnet.compiler import presets
from specnet.compiler.columns import column_problems, split_column
from specnet.compiler.entries import Entry, resolve_entries
from specnet.compiler.parts import Division
from specnet.compiler.rows import select_rows
from specnet.data.table import Column, Table
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import listed, quoted
from specnet.records.arrays import Fold, Parts, Rows
from specnet.spec.base import ColumnType
from specnet.spec.columns import Role
from specnet.spec.root import Spec


@dataclass(frozen=True)
class Prepared:
    spec: Spec
    table: Table
    entries: dict[str, Entry]
    division: Division
    parts: Parts
    left_out: dict[str, int]
    labelled: Rows
    """The rows that settle a target's labels, the same in every fold of a cross-validation."""

    def named(self, role: Role) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.role == role]

    def columns(self, role: Role) -> list[Column]:
        return [self.table[name] for name in self.named(role)]

    @property
    def target_types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns("target")}

    def within(self, fold: Fold) -> "Prepared":
        """The same job on the non-test rows alone, with a fold's held-out rows as its test rows."""
        fitting, test = self.parts.fitting[fold.train], self.parts.fitting[fold.validation]
        turns = presets.turns(self.spec)
        return replace(self, parts=self.division.parts(fitting, test, turns))

    def trained_on(self, rows: Rows) -> "Prepared":
        """The same job with these as its only rows."""
        none = np.arange(0)
        return replace(self, parts=Parts(rows, none, (Fold(np.arange(len(rows)), none),)))


def prepare(spec: Spec, table: Table, problems: Problems) -> Prepared | None:
    """Errors are added to `problems`. The result is None if they leave nothing more to check."""
    entries = resolve_entries(spec, table.names, problems)
    problems += column_problems(spec, table, entries)
    targets = [table[name] for name, entry in entries.items() if entry.role == "target"]
    is_split_known = not any(problem.key == ("split", "by") for problem in problems)
    if (by := split_column(spec, table.names)) and table[by].problem:
        return None
    if not targets or any(target.type == "date" for target in targets) or not is_split_known:
        return None
    with problems.gathering():
        _check_roles(entries)
        rows, left_out = select_rows(spec, table, entries, problems)
        for target in targets:
            require_variety(target, rows, entries[target.name], "")
        division = Division(spec, table, targets)
        fitting, test = division.set_test_aside(rows)
        parts = division.parts(fitting, test, presets.turns(spec))
        return Prepared(spec, table, entries, division, parts, left_out, fitting)
    return None


def prepare_or_raise(spec: Spec, table: Table) -> Prepared:
    problems = Problems()
    prepared = prepare(spec, table, problems)
    problems.raise_any()
    assert prepared is not None
    return prepared


def require_variety(target: Column, rows: Rows, entry: Entry, where: str) -> None:
    values = target.values[rows]
    if not np.ptp(values):
        only = target.levels[int(values[0])] if target.levels else f"{values[0]:g}"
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
