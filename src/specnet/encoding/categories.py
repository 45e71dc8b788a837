"""Fitting the encodings of categories.

An unseen level joins the rare levels if some were folded together. Otherwise it gets a neutral
value: the training mean of each slot or, in an embedding, a row of zeros.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specnet.encoding.numbers import Chains
from specnet.encoding.primitives import curve, step
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import UNSEEN, Step
from specnet.spec.columns import LevelEncoding, OneHot


@dataclass(frozen=True)
class Levels:
    """A category in the training rows. A level's code is its position, commonest first."""

    names: tuple[str, ...]
    counts: Rows
    ranks: Rows
    """Each level's position in sorted order."""
    gaps: int
    gaps_are_a_level: bool

    @property
    def gap_code(self) -> float:
        """What a gap is filled with: a code past the levels, the mode's, or that of the unseen."""
        if not self.gaps_are_a_level:
            return 0.0 if self.names else UNSEEN
        return float(len(self.names)) if self.gaps else UNSEEN

    def kept(self, encoding: LevelEncoding) -> int:
        """How many levels stay apart. The rest fold into one."""
        common = int((self.counts >= encoding.min_count).sum())
        return min(common, encoding.max_levels or common)


def fit_one_hot(encoding: OneHot, levels: Levels) -> Chains:
    kept, last = levels.kept(encoding), len(levels.names) - 1
    spans = {f" = {levels.names[code]}": (code, code) for code in np.argsort(levels.ranks[:kept])}
    counts = np.append(levels.counts, 0)
    if levels.gap_code != UNSEEN:
        counts[int(levels.gap_code)] += levels.gaps
    if kept <= last:
        spans[" (rare)"] = (kept, last)
    if levels.gap_code > last:
        spans[" (gap)"] = (last + 1, last + 1)
    fill, total = step("fill", levels.gap_code), max(1, counts.sum())
    chains: Chains = {}
    for label, (first, end) in list(spans.items())[encoding.drop_first :]:
        unseen = first == kept if kept <= last else counts[first] / total
        chains[label] = (fill, step("has_level", first, end, unseen))
    return chains


def fit_ordinal(encoding: LevelEncoding, levels: Levels, order: Sequence[str] | None) -> Chains:
    kept = len(levels.names) if order else levels.kept(encoding)
    if order:
        position = {level: at for at, level in enumerate(order)}
        places = np.array([position[level] for level in levels.names], dtype=float)
    else:
        places = np.full(len(levels.names), float(kept))
        places[np.argsort(levels.ranks[:kept])] = np.arange(kept)
    mean = float(places @ levels.counts / max(1, levels.counts.sum()))
    unseen = kept if kept < len(levels.names) else mean
    chains = {"": _lookup(levels, np.concatenate([[unseen], places, [mean]]))}
    return chains | ({" (gap)": (step("is_gap"),)} if levels.gap_code >= len(places) else {})


def fit_embedding(encoding: LevelEncoding, levels: Levels) -> tuple[tuple[Step, ...], int]:
    """The steps that give a row of the embedding, and its number of rows."""
    kept, count = levels.kept(encoding), len(levels.names)
    rows = np.minimum(np.arange(count), kept) + 1.0
    gap_row = min(count, kept + 1) + 1
    steps = _lookup(levels, np.concatenate([[kept + 1 if kept < count else 0], rows, [gap_row]]))
    return steps, gap_row + (levels.gap_code == count)


def _lookup(levels: Levels, by_code: Floats) -> tuple[Step, ...]:
    """`by_code` starts with the unseen and ends with the gap. Straight stretches need no knots."""
    bends = np.concatenate([[True], np.diff(by_code, 2) != 0, [True]])
    codes = np.arange(len(by_code)) + UNSEEN
    return step("fill", levels.gap_code), curve(codes[bends], by_code[bends])
