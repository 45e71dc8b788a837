"""Splitting rows into parts. Each method only says how rows are ordered and which stay together."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from specnet.records.arrays import Floats, Fold, Rows, positions

Method = Literal["random", "stratified", "group", "time", "column"]


@dataclass(frozen=True)
class Splitter:
    """Cuts sets of rows. `keys` holds each row's class, group or time, for the whole table."""

    method: Method
    seed: int
    keys: Floats | None = None
    groups: Floats | None = None
    """In a stratified split, rows that stay together."""

    def hold_out(self, rows: Rows, share: float, salt: int) -> tuple[Rows, Rows]:
        """The positions to keep, and those to hold out. By time, the latest are held out."""
        if not share or len(rows) < 2:
            return np.arange(len(rows)), np.arange(0)
        order, cuts = self._lined_up(rows, salt)
        cut = _nearest(cuts, len(rows) - max(1, math.ceil(round(len(rows) * share, 9))), len(rows))
        return self._parted(order, cut, len(rows), rows)

    def folds(self, rows: Rows, count: int, salt: int) -> Iterator[Fold]:
        """Turns at validation. By time, latest first, each trains only on earlier rows."""
        order, cuts = self._lined_up(rows, salt)
        pieces = count + (self.method == "time")
        wanted = np.linspace(0, len(rows), pieces + 1)[1:-1]
        edges = sorted({0, len(rows), *(_nearest(cuts, round(at), len(rows)) for at in wanted)})
        for end, start in itertools.pairwise(reversed(edges)):
            if self.method == "time":
                fold = Fold(np.sort(order[:start]), np.sort(order[start:end]))
            else:
                fold = Fold(*self._parted(order, start, end, rows))
            if fold.train.size and fold.validation.size:
                yield fold

    def _parted(self, order: Rows, start: int, end: int, rows: Rows) -> tuple[Rows, Rows]:
        held = np.zeros(len(order), dtype=bool)
        held[order[start:end]] = True
        if self.method == "stratified" and self.keys is not None:
            # A class that training never sees cannot be learned, so its last row stays.
            classes = self.keys[rows].astype(np.intp)
            lost = np.bincount(classes[~held], minlength=classes.max() + 1) == 0
            candidates = np.flatnonzero(lost[classes])
            staying = candidates[np.unique(classes[candidates], return_index=True)[1]]
            if self.groups is not None:
                staying = np.flatnonzero(np.isin(self.groups[rows], self.groups[rows[staying]]))
            held[staying] = False
        return positions(~held), positions(held)

    def _lined_up(self, rows: Rows, salt: int) -> tuple[Rows, Rows | None]:
        """An order in which any stretch is a fair part, and where it may be cut if not anywhere."""
        random = np.random.default_rng([self.seed, salt])
        if self.keys is None:
            return np.arange(len(rows)) if self.method == "time" else random.permutation(
                len(rows)
            ), None
        keys = self.keys[rows]
        if self.method == "stratified":
            if self.groups is None:
                return _interleaved(keys.astype(np.intp), random), None
            keys = _group_places(keys.astype(np.intp), self.groups[rows], random)
        if self.method == "group":
            groups, members = np.unique(keys, return_inverse=True)
            keys = random.permutation(len(groups)).astype(float)[members]
        order = np.argsort(keys, kind="stable")
        return order, np.flatnonzero(np.diff(keys[order])) + 1


def _interleaved(classes: Rows, random: np.random.Generator) -> Rows:
    """A shuffled order along which every class is spread evenly."""
    shuffled = random.permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled].astype(np.int32), kind="stable")]
    counts = np.bincount(classes)
    rank = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    offsets = np.repeat(random.random(len(counts)), counts)
    return by_class[np.argsort((rank + offsets) / np.repeat(counts, counts), kind="stable")]


def _group_places(classes: Rows, groups: Floats, random: np.random.Generator) -> Floats:
    """Each row's group's place in a stratified order, where a group counts as its rarest class."""
    rarest_first = np.argsort(np.bincount(classes)[classes], kind="stable")
    members = np.unique(groups, return_inverse=True)[1]
    leaders = rarest_first[np.unique(members[rarest_first], return_index=True)[1]]
    return np.argsort(_interleaved(classes[leaders], random)).astype(float)[members]


def _nearest(cuts: Rows | None, wanted: int, count: int) -> int:
    """The allowed cut nearest to `wanted`, or the end if the rows cannot be parted."""
    if cuts is None:
        return wanted
    return int(cuts[np.abs(cuts - wanted).argmin()]) if cuts.size else count
