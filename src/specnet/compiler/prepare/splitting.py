"""`[split]` applied to the rows in use."""

import datetime
import itertools
from dataclasses import dataclass

import numpy as np

from specnet.columns.table import Column, Table
from specnet.compiler.prepare.dependence import Dependence
from specnet.compiler.prepare.duplicates import merged_groups
from specnet.compiler.prepare.rows import value_in
from specnet.compiler.prepare.splitter import Method, Splitter
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted
from specnet.parsing.names import Names
from specnet.records.arrays import Floats, Fold, Parts, Rows
from specnet.spec import limits
from specnet.spec.data import Split

_TEST, _VALIDATION, _OUTER, _MEMBERS = range(4)
_INNER = _MEMBERS + limits.MEMBERS
"""Salts, so that each cut is shuffled on its own."""

_PART_NAMES = ("train", "validation", "test")
_MOST_FOLDS = 400
_FEWEST_VALIDATION_ROWS = 24
_LATEST_SHARE = 0.1


@dataclass(frozen=True)
class MemberFolds:
    """Members that take turns at validation: each holds out one of `folds` equal shares."""

    members: int
    folds: int
    designs: int = 1
    """`members` counts those of one design. Each design has one on each of the same folds."""


class TableSplit:
    """One way of parting the rows of a table.

    `reason` says why specnet chose the split, and is blank for one that the spec gives.
    """

    def __init__(
        self,
        split: Split,
        table: Table,
        targets: list[Column],
        dependence: Dependence,
        reason: str = "",
    ) -> None:
        self.split, self.reason, self._table = split, reason, table
        by = None if split.by is None else Names(table.names).find(split.by)
        self.by = None if by is None else table[by]
        classes = next((target for target in targets if target.type.has_levels), None)
        self.classes = classes
        usual: Method = "stratified" if classes else "random"
        self.method = split.method or usual
        if (self.method == "stratified" or split.stratify) and classes is None:
            help, key = (
                ("remove `stratify`", "stratify")
                if split.stratify
                else ('use method = "random"', "method")
            )
            message = "a stratified split needs a category target"
            raise errors.BAD_SPLIT.error(message, help, ("split", key))
        if self.method == "time" and self.by and self.by.type.has_levels:
            message = f"{quoted(by)} holds neither dates nor numbers, so it has no order in time"
            raise errors.BAD_SPLIT.error(message, 'give it type = "date"', ("split", "by"))
        self._groups = self._grouping(dependence.duplicates if split.group_duplicates else None)
        if self.method == "time":
            # A row without a date counts as the earliest, so that it is never a test row.
            times = np.nan_to_num(self.by.values, nan=-limits.MAGNITUDE) if self.by else None
            self._splitter = Splitter("time", split.seed, times)
        # A column gives only the parts that it names; any further cut is made in the usual way.
        elif classes and (self.method in ("stratified", "column") or split.stratify):
            self._splitter = Splitter("stratified", split.seed, classes.values, self._groups)
        else:
            method: Method = "random" if self._groups is None else "group"
            self._splitter = Splitter(method, split.seed, self._groups)

    @property
    def is_grouped(self) -> bool:
        return self._groups is not None

    def set_test_aside(self, rows: Rows) -> tuple[Rows, Rows]:
        """The rows to fit with, and the test rows."""
        test = self.split.test
        if self.by and not self.reason:
            self._refuse_unplaced(self.by, rows)
        if self.method == "column":
            is_test = self._in_part("test", rows)
        elif isinstance(test, datetime.date) and self.by:
            is_test = self.by.values[rows] >= value_in(self.by, test, ("split", "test"))
        else:
            is_test = np.zeros(len(rows), dtype=bool)
            is_test[self._splitter.hold_out(rows, float(str(test)), _TEST)[1]] = True
        if is_test.all():
            raise self._empty("training", "test", len(rows))
        if test and not is_test.any() and self.method != "column":
            raise self._empty("test", "test", len(rows))
        return rows[~is_test], rows[is_test]

    def parts(self, fitting: Rows, test: Rows, member_folds: MemberFolds | None) -> Parts:
        members, share = member_folds.members if member_folds else 1, self.split.validation
        marked = self._in_part("validation", fitting) if self.method == "column" else None
        if marked is not None and (
            marked.any() or not (member_folds or self.split.says("validation"))
        ):
            folds = [Fold(np.flatnonzero(~marked), np.flatnonzero(marked))]
        elif member_folds and share:
            folds = self._member_folds(fitting, member_folds)
        else:
            folds = [self._held_out(fitting, _VALIDATION)]
        if not all(fold.train.size for fold in folds):
            raise self._empty("training", "validation", len(fitting))
        designs = member_folds.designs if member_folds else 1
        chosen = (folds[at // designs % len(folds)] for at in range(members * designs))
        return Parts(fitting, test, tuple(chosen))

    def outer_folds(self, fitting: Rows, count: int) -> list[Fold]:
        """Folds for cross-validation."""
        folds = list(self._splitter.folds(fitting, count, _OUTER))[::-1]
        if len(folds) < count:
            raise errors.BAD_SPLIT.error(
                f"a {self.method} split of these rows gives only {len(folds)} of {count} folds",
                "ask for fewer folds",
                ("split",),
            )
        return folds

    def groups(self, rows: Rows) -> Floats | None:
        """Where rows stay together, a number for each row's group."""
        return None if self._groups is None else self._groups[rows]

    def subjects(self, rows: Rows) -> Floats | None:
        """In a split by groups, a number for each row's group."""
        return self.groups(rows) if self.method == "group" else None

    def inner_folds(self, rows: Rows, count: int) -> list[Fold]:
        """Folds within these rows, for a baseline or an encoding. By time, they are random."""
        splitter = Splitter("random", 0) if self.method == "time" else self._splitter
        return list(splitter.folds(rows, min(count, len(rows)), _INNER))

    def _grouping(self, duplicates: Rows | None) -> Floats | None:
        if self.by is None or self.method != "group":
            return None if duplicates is None else duplicates.astype(float)
        groups, gaps = self.by.values.copy(), np.isnan(self.by.values)
        groups[gaps] = np.nanmax(groups, initial=0) + np.arange(gaps.sum()) + 1  # Each on its own.
        is_enough = duplicates is None or (groups == groups[duplicates]).all()
        return groups if duplicates is None or is_enough else merged_groups(groups, duplicates)

    def _held_out(self, fitting: Rows, salt: int, share: float | None = None) -> Fold:
        fold = Fold(*self._splitter.hold_out(fitting, share or self.split.validation, salt))
        if self.split.validation and not fold.validation.size:
            raise self._empty("validation", "validation", len(fitting))
        return fold

    def _member_folds(self, fitting: Rows, member_folds: MemberFolds) -> list[Fold]:
        count, share = member_folds.folds, self.split.validation
        if self.method == "time":  # All validate on the latest rows, and afterwards learn them.
            share = share if self.split.says("validation") else _LATEST_SHARE
            return [self._held_out(fitting, _VALIDATION, share)]
        if not self.split.says("validation"):  # A small table holds out more, for its intervals.
            enough = len(fitting) * member_folds.members // _FEWEST_VALIDATION_ROWS
            count = min(count, max(enough, -(-count // member_folds.designs), member_folds.members))
        else:
            count = round(1 / share)
            if count < 2 or abs(count * share - 1) > 0.02:  # No equal turns give this share.
                salts = range(_MEMBERS, _MEMBERS + member_folds.members)
                return [self._held_out(fitting, salt) for salt in salts]
        folds = self._splitter.folds(fitting, min(count, len(fitting), _MOST_FOLDS), _VALIDATION)
        if usable := list(itertools.islice(folds, member_folds.members)):
            return usable
        raise self._empty("validation", "validation", len(fitting))

    def _in_part(self, part: str, rows: Rows) -> np.ndarray:
        assert self.by is not None
        codes = [code for code, level in enumerate(self.by.levels) if level.casefold() == part]
        return np.isin(self.by.values[rows], codes)

    def _refuse_unplaced(self, by: Column, rows: Rows) -> None:
        unplaced = np.isnan(by.values[rows])
        if self.method == "column":
            unplaced = ~np.any([self._in_part(part, rows) for part in _PART_NAMES], axis=0)
        if unplaced.any():
            row = int(rows[unplaced.argmax()])
            value = "blank" if np.isnan(by.values[row]) else quoted(by.levels[int(by.values[row])])
            wanted = '"train", "validation" or "test"' if self.method == "column" else "a value"
            raise errors.BAD_SPLIT.error(
                f"{quoted(by.name)} is {value} on {self._table.place(row)}, so that "
                "row has no part",
                f"give each row {wanted}, or leave such rows out with `keep`",
                ("split", "by"),
            )

    def _empty(self, part: str, key: str, count: int) -> Exception:
        return errors.BAD_SPLIT.error(
            f"a {self.method} split of {counted(count, 'row')} leaves no {part} rows",
            f"use more rows or groups, or change `{key}`, which may be 0",
            ("split", key),
        )
