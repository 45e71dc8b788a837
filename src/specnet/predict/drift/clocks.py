"""Features that move with time alone. Later rows always differ in them, and that is no drift."""

from specnet.columns.registry import type_named
from specnet.parsing.names import names_a_birth
from specnet.records.arrays import Floats
from specnet.records.plan import Feature, Plan


class Clocks:
    def __init__(self, plan: Plan, time_column: str | None) -> None:
        """`time_column` is what a split by time went by, which may be a number."""
        self._plan, self._time_column = plan, time_column
        self._held = {
            at: feature.high if self.advances(feature) else feature.typical
            for at, feature in enumerate(plan.features)
            if self.advances(feature) or self.is_calendar(feature)
        }

    def __bool__(self) -> bool:
        return bool(self._held)

    def advances(self, feature: Feature) -> bool:
        is_date = type_named(feature.type).is_moment and not names_a_birth(feature.name)
        return is_date or feature.name == self._time_column

    def is_calendar(self, feature: Feature) -> bool:
        """Whether a formula makes it from one date alone, as in `month(sold)`."""
        source, *others = self._plan.raw_columns([feature]) or [feature]
        return not others and source.name != feature.name and self.advances(source)

    def stopped(self, values: Floats) -> Floats:
        """The rows as if all were of one moment, so that no season or trend moves a prediction."""
        if self._held:
            values = values.copy()
            values[:, list(self._held)] = list(self._held.values())
        return values
