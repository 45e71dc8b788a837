"""The rows of a streamed table that stay on disk, beside the sample that the compiler works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from specnet.columns.stored import PIECE_ROWS, row_pieces
from specnet.columns.table import Column, Table
from specnet.io.scratch import DiskArray
from specnet.records.arrays import Floats, Mask, Rows

NO_LEADER = -1


@dataclass
class Census:
    """What a sample may miss of a column: its gaps, its rare levels and its extremes."""

    gaps: int = 0
    level_counts: Rows | int = 0
    ends: Floats = field(default_factory=lambda: np.zeros(0))
    """The lowest and the highest value, if there is any."""

    def add(self, column: Column, rows: Rows) -> None:
        known = column.observed(rows)
        self.gaps += len(rows) - len(known)
        if column.type.has_levels:
            self.level_counts += np.bincount(known.astype(np.intp), minlength=len(column.levels))
        if known.size:
            self.ends = np.sort([*self.ends, known.min(), known.max()])[[0, -1]]


@dataclass(frozen=True)
class Overflow:
    """Each row on disk follows a row of the sample, its leader, into whichever part that goes.

    So a split, a member's fold and a refit need only be made for the sample.
    """

    table: Table
    """All the rows, the sample's too."""
    sources: Rows
    """Where each of the sample's rows stands in `table`."""
    leaders: DiskArray
    """For each row of `table`; `NO_LEADER` if it is left out, or is in the sample itself."""
    followers: Rows
    """How many each of the sample's rows has."""
    copied: Mask
    """The sample's held-out rows that have a duplicate among the training rows on disk."""
    wild: dict[str, Rows] = field(default_factory=dict)
    """For each target, the rows of `table` with a wild value."""

    def following(self, leaders: Rows, size: int = PIECE_ROWS) -> Iterator[tuple[Rows, Rows]]:
        """In pieces, the rows of `table` that follow any of these, and the leader of each."""
        is_chosen = np.zeros(len(self.sources) + 1, dtype=bool)  # The last is for no leader.
        is_chosen[leaders] = True
        for rows in row_pieces(self.table.row_count, size=size):
            own = self.leaders.take(rows)
            if (chosen := is_chosen[own]).any():
                yield rows[chosen], own[chosen]

    def censuses(self, names: Sequence[str], leaders: Rows) -> dict[str, Census]:
        found = {name: Census() for name in names}
        for rows, _ in self.following(leaders):
            for name, census in found.items():
                census.add(self.table[name], rows)
        return found
