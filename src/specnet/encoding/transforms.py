"""Encodings that make a vector from one or more features, each written once over a `Backend`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from specnet.encoding.primitives import Array, Backend
from specnet.encoding.runtime import OnnxModel
from specnet.records.plan import Transform


def table_rows(xp: Backend, codes: Array, sizes: np.ndarray, fills: np.ndarray) -> Array:
    """One number for each combination of levels. A source's last position is for the unseen."""
    codes = xp.where(xp.isnan(codes), fills, codes)
    strides = np.cumprod([1, *sizes[:-1]])
    return xp.row_sum(xp.where(codes < 0, sizes - 1, codes) * strides)


def _lookup(xp: Backend, codes: Array, table: np.ndarray, **layout: np.ndarray) -> Array:
    return xp.rows_of(table, table_rows(xp, codes, **layout))


def as_function(transform: Transform) -> Callable[[Backend, Array], Array]:
    """From the backend and the sources' values to the vectors."""
    arrays = {name: array.values() for name, array in transform.arrays.items()}
    if transform.kind == "lookup":
        return partial(_lookup, **arrays)
    model = OnnxModel(arrays["model"].tobytes())
    return lambda xp, values: xp.run(model, values)
