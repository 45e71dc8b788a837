"""What the types whose values have an order share: numbers, dates and the like."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from specnet.columns.cells import (
    markers_of,
)
from specnet.columns.protocol import (
    ColumnType,
    Fitting,
    OnnxInputs,
)
from specnet.columns.table import Column
from specnet.encoding.automatic import (
    AutoEncoding,
    Ranks,
    SoftRobust,
    ValueFlags,
)
from specnet.encoding.inputs import Encoded, slots_of
from specnet.encoding.numbers import Chains, fit_number, quantiles
from specnet.encoding.primitives import step
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import Feature
from specnet.records.report import Histogram
from specnet.spec import columns as choices
from specnet.spec.columns import ColumnChoice

_BINS, _QUARTILE_ROWS = 20, 500_000
_MOST_FLAGGED_VALUES = 8
_HEAP_SHARE = 0.2


class Ordered(ColumnType):
    how_to_write: str
    """Advice for a value in the spec that is not of this type."""

    @abstractmethod
    def value_of(self, column: Column, written: Any) -> float | None:
        """A value from the spec, as the column holds it."""

    def further_encodings(self, values: Floats, rows: int, is_by_time: bool) -> list[ColumnChoice]:
        """What `auto` adds for this type, given the different values among so many rows."""
        return []

    def gap_values(self, feature: Feature) -> Sequence[float]:
        """The values that `missing_values` stands for."""
        return markers_of(feature).numbers

    def statistics(self, column: Column, most_levels: int | None) -> dict[str, Any]:
        if not (observed := column.observed()).size:
            return {}
        sample = observed[:: len(observed) // _QUARTILE_ROWS + 1]
        spread = [observed.min(), *quantiles(sample, [0.25, 0.5, 0.75]), observed.max()]
        places = zip(
            ("mean", "min", "q1", "median", "q3", "max"), [observed.mean(), *spread], strict=True
        )
        return {name: self.shown(float(value), ()) for name, value in places} | {
            "std": float(observed.std(ddof=1)) if self.is_amount and observed.size > 1 else None,
            "histogram": histogram(sample, _BINS),
        }

    def fit(self, fitting: Fitting) -> tuple[dict[str, Any], list[Encoded]]:
        values, gaps = fitting.values, np.isnan(fitting.values)
        observed = values[~gaps] if gaps.any() else values
        low, typical, high = quantiles(observed, [0, 0.5, 1]) if observed.size else (0, 0, 0)
        is_mean = isinstance(fitting.gap_rule, choices.Mean) and observed.size
        usual = observed.mean() if is_mean else typical
        values[gaps] = filler = usual if fitting.constant is None else fitting.constant
        flag: Chains = {" (gap)": (step("is_gap"),)} if gaps.any() and observed.size else {}
        encoded = []
        for one in fitting.inputs:
            chains, rows = (
                one.encoding.fit(values)
                if isinstance(one.encoding, AutoEncoding)
                else (fit_number(one.encoding, values), 0)
            )
            filled = {label: (step("fill", filler), *steps) for label, steps in chains.items()}
            # `auto` shows a number in several ways, and its gaps only once.
            if one is fitting.inputs[0] or not isinstance(one.encoding, AutoEncoding):
                filled |= flag
            slots = slots_of(fitting.column.name, filled)
            encoded.append(Encoded(one.input, slots, (rows, 1) if rows else None))
        return {"low": float(low), "typical": float(typical), "high": float(high)}, encoded

    def auto_encodings(self, column: Column, rows: Rows, is_by_time: bool) -> list[ColumnChoice]:
        values, counts = np.unique(column.observed(rows), return_counts=True)
        if len(values) <= 2:
            return [choices.MinMax()]
        further = self.further_encodings(values, int(counts.sum()), is_by_time)
        if has_few(values):
            return [SoftRobust(), ValueFlags(values=values.tolist()), *further]
        # Trees cope well with a heap of one value, such as zero. A flag lets a network do so too.
        heaps = values[counts > _HEAP_SHARE * counts.sum()].tolist()
        return [Ranks(), SoftRobust(), *([ValueFlags(values=heaps)] if heaps else []), *further]

    def familiar_range(self, feature: Feature) -> tuple[float, float]:
        """The training range, and its own width on either side."""
        return 2 * feature.low - feature.high, 2 * feature.high - feature.low

    def onnx_input[Node](self, feature: Feature, inputs: OnnxInputs[Node]) -> Node:
        return inputs.numbers(feature.name, self.gap_values(feature))

    def example(self, feature: Feature) -> int | float | str | None:
        return self.shown(feature.typical, ())


def has_few(values: Floats) -> bool:
    """Whether `auto` gives each of these different values a flag."""
    return len(values) <= _MOST_FLAGGED_VALUES


def histogram(values: Floats, bins: int) -> Histogram:
    low, high = float(values.min()), float(values.max())
    places = (values - low) / (high - low or 1) * bins
    counts = np.bincount(np.minimum(places.astype(np.intp), bins - 1), minlength=bins)
    return Histogram(low=low, high=high, counts=counts.tolist())
