"""The few primitives that every encoding reduces to.

Each is written once, against a `Backend`: NumPy computes it, and the ONNX exporter records it.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from specnet.records.plan import Step

Array = Any
"""Rows by columns: a NumPy array, or a value in an ONNX graph."""

Backend = Any
"""An object with the functions of `NUMPY`."""

Curve = tuple[np.ndarray, np.ndarray]


def _interpolate(x: np.ndarray, curves: Sequence[Curve]) -> np.ndarray:
    result = np.empty_like(x)
    for at, (knots, values) in enumerate(curves):
        result[:, at] = np.interp(x[:, at], knots, values)
    return result


NUMPY = SimpleNamespace(
    where=np.where,
    isnan=np.isnan,
    sign=np.sign,
    abs=np.abs,
    log=np.log,
    log1p=np.log1p,
    expm1=np.expm1,
    exp=np.exp,
    sqrt=np.sqrt,
    sin=np.sin,
    floor=np.floor,
    power=np.power,
    fmod=np.fmod,
    constant=lambda value, like: np.float64(value),
    clip=lambda x, low, high: np.minimum(np.maximum(x, low), high),
    run=lambda model, x: model(x),
    interpolate=_interpolate,
    as_float=lambda x: x.astype(np.float64),
    columns=lambda x, positions: x.take(positions, axis=1),
    rows_of=lambda table, x: table[x[:, 0].astype(np.intp)],
    side_by_side=lambda parts: np.concatenate(parts, axis=1),
    row_max=lambda x: x.max(axis=1, keepdims=True),
    row_sum=lambda x: x.sum(axis=1, keepdims=True),
    row_argmax=lambda x: x.argmax(axis=1, keepdims=True),
)

_PRIMITIVES: dict[str, Callable[..., Array]] = {
    "fill": lambda xp, x, value: xp.where(xp.isnan(x), value, x),
    "is_gap": lambda xp, x: xp.as_float(xp.isnan(x)),
    "equals": lambda xp, x, value: xp.as_float((x >= value) & (x <= value)),
    "between": lambda xp, x, low, high: xp.as_float((x >= low) & (x <= high)),
    "has_level": lambda xp, x, first, last, unseen: xp.where(
        x < 0, unseen, xp.as_float((x >= first) & (x <= last))
    ),
    "affine": lambda xp, x, shift, factor: (x - shift) * factor,
    "log": lambda xp, x: xp.sign(x) * xp.log1p(xp.abs(x)),
    "exp": lambda xp, x: xp.sign(x) * xp.expm1(xp.abs(x)),
    "floor": lambda xp, x: xp.floor(x),
    "clip": lambda xp, x, low, high: xp.clip(x, low, high),
    "soft_clip": lambda xp, x, limit: x / xp.sqrt((x / limit) * (x / limit) + 1),
    "wave": lambda xp, x, period, phase: xp.sin((x / period + phase) * (2 * np.pi)),
    "interpolate": lambda xp, x, curves: xp.interpolate(x, curves),
}


def step(kind: Any, *args: float) -> Step:
    return Step(kind=kind, args=tuple(map(float, args)))


def curve(knots: np.ndarray, values: np.ndarray) -> Step:
    """A piecewise-linear map, level beyond its ends. Knots must rise."""
    return step("interpolate", *knots, *values)


def inverse(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(map(_undo, reversed(steps)))


def _undo(done: Step) -> Step:
    if done.kind == "affine":
        shift, factor = done.args
        return step("affine", -shift * factor, 1 / factor)
    if done.kind == "interpolate":
        return curve(*reversed(_curve_of(done)))
    return step({"log": "exp"}[done.kind])


def _curve_of(interpolation: Step) -> Curve:
    knots, values = np.reshape(interpolation.args, (2, -1))
    return knots, values


class Pipelines:
    """Chains of steps, each from one source column to one result column.

    Chains with the same kinds of step run together, so that one row of many columns costs a few
    array operations.
    """

    def __init__(self, chains: Sequence[tuple[int, Sequence[Step]]]) -> None:
        alike: dict[tuple[str, ...], list[int]] = {}
        for at, (_, steps) in enumerate(chains):
            alike.setdefault(tuple(one.kind for one in steps), []).append(at)
        self._blocks = [
            (
                np.array([chains[at][0] for at in members]),
                [_stacked(steps) for steps in zip(*(chains[at][1] for at in members), strict=True)],
            )
            for members in alike.values()
        ]
        self._order = np.argsort([at for members in alike.values() for at in members])

    def __call__(self, values: Array, xp: Backend = NUMPY) -> Array:
        results = []
        for sources, operations in self._blocks:
            x = xp.columns(values, sources)
            for primitive, args in operations:
                x = primitive(xp, x, *args)
            results.append(x)
        return (
            results[0] if len(results) == 1 else xp.columns(xp.side_by_side(results), self._order)
        )


def apply(steps: Sequence[Step], values: np.ndarray) -> np.ndarray:
    """One chain on one column."""
    result: np.ndarray = Pipelines([(0, steps)])(values.reshape(-1, 1))
    return result[:, 0]


def _stacked(steps: Sequence[Step]) -> tuple[Callable[..., Array], Sequence[Any]]:
    kind = steps[0].kind
    if kind == "interpolate":
        return _PRIMITIVES[kind], [[_curve_of(one) for one in steps]]
    return _PRIMITIVES[kind], list(np.array([one.args for one in steps]).T.copy())
