"""From each column's counts to whether it has moved."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from specnet.predict.drift.counters import BinCounter, Change
from specnet.records.drift import ColumnDrift

FALSE_ALARMS = 0.04
"""The most that chance may flag anything at all. The columns share it equally (Bonferroni)."""

SMALLEST_EFFECT = 0.1
"""In standard deviations. A million rows would otherwise prove differences that harm nobody."""


@dataclass
class Watched:
    """A feature or a prediction. Each counter takes one column of a matrix of values."""

    name: str
    counters: list[tuple[int, BinCounter]]
    indirect: list[tuple[int, BinCounter, str]] = field(default_factory=list)
    """Counters of values that would mean nothing to a reader, with the words for a change."""
    note: str = ""
    smallest_effect: float = SMALLEST_EFFECT
    second: Watched | None = None
    """The same values beside another reference, from which they must differ too."""

    @property
    def counter_count(self) -> int:
        return len(self.counters) + len(self.indirect)

    def clearest_change(self, group_size: float) -> Change | None:
        changes = [one for _, counter in self.counters for one in counter.changes(group_size)]
        for _, counter, words in self.indirect:
            changes += [one._replace(words=words) for one in counter.changes(group_size)]
        large = (one for one in changes if abs(one.effect) >= self.smallest_effect)
        clearest = min(large, key=lambda one: (one.p_value, -abs(one.effect)), default=None)
        if clearest is None or self.second is None:
            return clearest
        other = self.second.clearest_change(group_size)
        return other and clearest._replace(p_value=max(clearest.p_value, other.p_value))


def judged(columns: Sequence[Watched], group_size: float) -> list[ColumnDrift]:
    found = []
    for column in columns:
        change, tests = column.clearest_change(group_size), len(columns) * column.counter_count
        p_value = min(change.p_value * tests, 1.0) if change else 1.0
        moved = bool(p_value < FALSE_ALARMS)
        found.append(
            ColumnDrift(
                name=column.name,
                moved=moved,
                change=change.words if change and moved else "",
                p_value=p_value,
                shares=[share for _, counter in column.counters for share in counter.shares()],
                note=column.note,
            )
        )
    return found
