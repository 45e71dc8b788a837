"""Noticing values in new rows that training never met."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from specnet.columns.protocol import Respelt
from specnet.columns.registry import type_named
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted
from specnet.encoding.numbers import rounding
from specnet.io.cells import Place
from specnet.predict.rows import RowError
from specnet.records.arrays import Floats
from specnet.records.plan import Feature

Tally = Counter[tuple[str, str]]
"""Rows by column and by what is unfamiliar in it."""

_UNSEEN, _GAP, _FAR = (
    "a level that training never saw",
    "a gap, where training had none",
    "a value far outside the training range",
)
_OUTSIDE, _MARGIN = "a value outside the training range", 0.1
"""By this share of the range. Later dates always are, so even `strict` lets it pass."""

_RESPELT = "a level spelt otherwise than in training"


class Familiarity:
    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._types = [type_named(feature.type) for feature in features]
        bounds = [kind.familiar_range(f) for kind, f in zip(self._types, features, strict=True)]
        low, high = np.array(bounds, dtype=float).T
        self._far_low, self._far_high = low - rounding(low), high + rounding(high)
        ends = np.array([(f.low, f.high) for f in features]).T
        has_range = np.array([not kind.has_levels for kind in self._types])
        margin = _MARGIN * (ends[1] - ends[0])
        self._low = np.where(has_range, ends[0] - margin - rounding(ends[0]), self._far_low)
        self._high = np.where(has_range, ends[1] + margin + rounding(ends[1]), self._far_high)

    def count(self, values: Floats, place: Place, tally: Tally, *, strict: bool) -> None:
        values = values[:, : len(self._features)]
        familiar = (values >= self._low) & (values <= self._high)
        if familiar.all():
            return
        for at in np.flatnonzero(~familiar.all(axis=0)).tolist():
            feature, gaps = self._features[at], np.isnan(values[:, at])
            is_far = (values[:, at] < self._far_low[at]) | (values[:, at] > self._far_high[at])
            odd = {_UNSEEN if self._types[at].has_levels else _FAR: is_far}
            odd[_OUTSIDE] = ~familiar[:, at] & ~gaps & ~is_far
            odd |= {} if feature.had_gaps else {_GAP: gaps}
            for what, rows in odd.items():
                if rows.any():
                    _refuse_if_asked(feature, what, int(rows.argmax()), place, strict)
                    tally[feature.name, what] += int(rows.sum())


def count_respelt(found: Sequence[Respelt], place: Place, tally: Tally, *, strict: bool) -> None:
    for name, rows, text, level in found:
        what = f"{_RESPELT} ({quoted(text)} for {quoted(level)})"
        if strict:
            raise _refusal(name, what, int(rows.argmax()), place)
        # A column gets one notice, with its first example.
        earlier = (key for key in tally if key[0] == name and key[1].startswith(_RESPELT))
        tally[next(earlier, (name, what))] += int(rows.sum())


def notices_of(tally: Tally) -> list[str]:
    return [
        f"{quoted(name)} has {what}, in {counted(count, 'row')}"
        for (name, what), count in tally.items()
    ]


def refuse_overflow(answers: Sequence[np.ndarray], place: Place) -> None:
    for column in answers:
        if column.dtype.kind == "f" and not (finite := np.isfinite(column)).all():
            row = int(finite.argmin())
            message = (
                f"{place(row)} lies so far outside the training range that the network overflows"
            )
            raise RowError([errors.UNFAMILIAR_ROWS(message, "check its units")], row, None)


def _refuse_if_asked(feature: Feature, what: str, row: int, place: Place, strict: bool) -> None:
    if what == _GAP and feature.missing == "error":
        message = f"{quoted(feature.name)} has {what}, on {place(row)}"
        problem = errors.BAD_CELL(
            message, 'fill it: the spec has missing = "error" for this column'
        )
        raise RowError([problem], row, feature.name)
    if strict and what != _OUTSIDE:
        raise _refusal(feature.name, what, row, place)


def _refusal(name: str, what: str, row: int, place: Place) -> RowError:
    message = f"{quoted(name)} has {what}, on {place(row)}"
    problem = errors.UNFAMILIAR_ROWS(message, "mend the row, or predict without `strict`")
    return RowError([problem], row, name)
