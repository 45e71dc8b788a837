"""Counting a column's new values in the bins that training left, and comparing the two."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from specnet.diagnostics.figures import percent
from specnet.diagnostics.wording import quoted
from specnet.predict.distributions import CROWD
from specnet.predict.drift import two_samples
from specnet.predict.drift.groups import effective_rows
from specnet.predict.drift.two_samples import Contrast
from specnet.records.arrays import Floats, Rows
from specnet.records.distributions import Distribution
from specnet.records.drift import BinShare

_CUTS = 11
_SHOWN_LEVELS = 10


class Change(NamedTuple):
    p_value: float
    """Multiplied by the number of tests that were tried to find it."""
    effect: float
    words: str


class BinCounter(ABC):
    """Its memory does not grow with the rows."""

    def __init__(self, reference: Distribution, rows: int, bins: int) -> None:
        """`reference` describes that many `rows`."""
        self.reference, self.counts = reference, np.zeros(bins)
        self._rows = rows
        self._worth = effective_rows(rows, reference.group_size, reference.correlation)

    def add(self, values: Floats) -> None:
        self.counts += np.bincount(self._bins(values), minlength=len(self.counts))

    @abstractmethod
    def changes(self, group_size: float) -> Iterator[Change]:
        """The new rows come in groups of that size."""

    @abstractmethod
    def shares(self) -> list[BinShare]: ...

    @abstractmethod
    def _bins(self, values: Floats) -> Rows:
        """The last is for gaps."""

    @property
    def _now(self) -> Floats:
        return self.counts / max(self.counts.sum(), 1)

    def _new_worth(self, group_size: float) -> float:
        return effective_rows(self.counts.sum(), group_size, self.reference.correlation)


class GapCounter(BinCounter):
    def __init__(self, reference: Distribution, rows: int, dropped: float = 0.0) -> None:
        """Up to the share `dropped` of the table was left out of training for a gap here."""
        # Where training had no gap, nothing shows that gaps would not take whole groups.
        unknown = {} if reference.gaps else {"correlation": 1.0}
        super().__init__(reference.model_copy(update=unknown), rows, 2)
        self._dropped = dropped

    def _bins(self, values: Floats) -> Rows:
        return (~np.isfinite(values)).astype(np.intp)

    def changes(self, group_size: float) -> Iterator[Change]:
        before, now = self.reference.gaps, self._now[1]
        found = two_samples.of_shares(
            before, before + self._dropped, self._worth, now, self._new_worth(group_size)
        )
        yield _change(found, 1, "missing", before, now)

    def shares(self) -> list[BinShare]:
        before, now = self.reference.gaps, self._now[1]
        return [BinShare(label="missing", training=before, now=now)] if before or now else []


class RangeCounter(BinCounter):
    """For values with an order. They are cut at about each tenth, and at both ends."""

    def __init__(
        self,
        reference: Distribution,
        rows: int,
        shown: Callable[[float], str] = str,
        *,
        may_rise: bool = False,
    ) -> None:
        quantiles = np.array(reference.quantiles)
        picks = np.linspace(0, len(quantiles) - 1, _CUTS).round().astype(np.intp)
        points = np.unique(quantiles[picks])
        # A value that many rows share must stay on one side of a cut, even as a float32.
        margin = np.minimum(1e-5 * np.abs(points), 1e-3 * np.ptp(quantiles) or np.inf)
        starts = quantiles.searchsorted(points - margin)
        ends = quantiles.searchsorted(points + margin, "right")
        # A quantile that no other equals stands in the middle of its rows.
        halves = 0.5 * (ends - starts == 1)
        self._below = np.array([halves[0], *(ends - halves)]) / len(quantiles)
        self._cuts = np.array([np.nextafter(points[0] - margin[0], -np.inf), *(points + margin)])
        self._points, self._shown = points.tolist(), shown
        self._slack, self._may_rise = 0.5 / len(quantiles), may_rise
        super().__init__(reference, rows, len(self._cuts) + 2)

    def _bins(self, values: Floats) -> Rows:
        return np.where(np.isfinite(values), self._cuts.searchsorted(values), len(self.counts) - 1)

    @property
    def _before(self) -> Floats:
        return np.asarray(np.diff(self._below, prepend=0, append=1))

    def changes(self, group_size: float) -> Iterator[Change]:
        if not (present := self._now[:-1].sum()):
            return
        rows, new_rows = (
            self._worth * (1 - self.reference.gaps),
            self._new_worth(group_size) * present,
        )
        now = self._now[:-1] / present
        below = np.minimum(np.cumsum(now)[:-1], 1)
        # Half of the chance of a false alarm goes to the cuts, and half to a shift of the whole.
        for at, (before, share) in enumerate(zip(self._below, below, strict=True)):
            found = two_samples.of_shares(
                before - self._slack, before + self._slack, rows, share, new_rows
            )
            if not (self._may_rise and found.effect < 0):
                yield self._at_cut(at, found, 2 * len(below), share)
        shift = two_samples.of_ranks(self._before, rows, now, new_rows)
        if not (self._may_rise and shift.effect > 0):
            at = int(np.argmax((self._below - below) * np.sign(shift.effect)))
            yield self._at_cut(at, shift, 2, below[at])

    def _at_cut(self, at: int, found: Contrast, tests: int, below: float) -> Change:
        """In the words of the side that has grown."""
        point, before = self._shown(self._points[max(at - 1, 0)]), self._below[at]
        side = "up to" if at else "below"
        if below <= before:
            side, before, below = "above" if at else "from", 1 - before, 1 - below
        whole = "rows with a value" if self.reference.gaps or self.counts[-1] else "rows"
        return _change(found, tests, f"{side} {point}", before, below, whole=whole)

    def shares(self) -> list[BinShare]:
        points = list(map(self._shown, self._points))
        between = (f"over {low}, to {high}" for low, high in itertools.pairwise(points))
        lowest = f"up to {points[0]}" if self._below[0] else points[0]
        labels = [f"below {points[0]}", lowest, *between, f"over {points[-1]}"]
        before = self._before * (1 - self.reference.gaps)
        now = self._now[:-1]
        if self._below[0]:  # No crowd has the lowest point, so it needs no bin of its own.
            before[:2], now[:2] = (0, before[:2].sum()), (0, now[:2].sum())
        return [
            BinShare(label=label, training=old, now=new)
            for label, old, new in zip(labels, before, now, strict=True)
            if old or new
        ]


class LevelCounter(BinCounter):
    def __init__(
        self, reference: Distribution, rows: int, levels: Sequence[str], shown: Collection[str]
    ) -> None:
        """Only the levels in `shown` are ever named, since the rest could name someone."""
        super().__init__(reference, rows, len(levels) + 2)
        self._levels, self._shown = levels, shown
        self._before = np.pad(reference.shares, (0, len(levels) - len(reference.shares)))

    def _bins(self, values: Floats) -> Rows:
        unseen = len(self._levels)
        return np.where(values >= 0, values, unseen + np.isnan(values)).astype(np.intp)

    def changes(self, group_size: float) -> Iterator[Change]:
        now, new_rows = self._now, self._new_worth(group_size)
        tests = 2 * (1 if len(self._levels) == 2 else len(self._levels))
        rare = min((CROWD - 1) / self._rows, self.reference.rare)
        for code in np.flatnonzero((self._before > 0) | (now[:-2] > rare)).tolist():
            before, level = self._before[code], self._levels[code]
            found = two_samples.of_shares(before, before or rare, self._worth, now[code], new_rows)
            label = quoted(level) if level in self._shown else "one category"
            yield _change(found, tests, label, before or rare, now[code], is_bound=not before)
        novel = self.reference.novel
        found = two_samples.of_shares(0, novel, self._worth, now[-2], new_rows)
        words = f"categories that training never saw in {percent(now[-2])} of rows"
        yield Change(2 * found.p_value, found.effect, words)

    def shares(self) -> list[BinShare]:
        now, before = self._now, self._before
        largest = np.argsort(-np.maximum(before, now[:-2]), kind="stable")[:_SHOWN_LEVELS]
        named = [code for code in largest if self._levels[code] in self._shown]
        others = np.setdiff1d(np.arange(len(before)), named)
        rows = [(self._levels[code], before[code], now[code]) for code in named]
        rows += [
            ("other categories", before[others].sum() + self.reference.rare, now[others].sum())
        ]
        rows += [("never seen in training", 0.0, now[-2])]
        return [
            BinShare(label=label, training=old, now=new) for label, old, new in rows if old or new
        ]


def _change(
    found: Contrast,
    tests: int,
    what: str,
    before: float,
    now: float,
    *,
    is_bound: bool = False,
    whole: str = "rows",
) -> Change:
    then = f"at most {percent(before)}" if is_bound else percent(before)
    words = f"{what} in {percent(now)} of {whole}, against {then} in training"
    return Change(found.p_value * tests, found.effect, words)
