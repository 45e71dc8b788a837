"""A text's terms, each as one whole number: its words, its pairs of words, and runs of letters.

It is arithmetic on one long row of character codes, written once against a backend. NumPy computes
it, and the ONNX exporter records it.
"""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from specnet.encoding.primitives import Array, Backend

_PRIME = 2**31 - 1
_CODE, _RUN = 2**15, 2**60
"""Above every character's code, and above every word's key."""

_BY_PLACE = np.array([pow(25_214_903_917, place + 1, 2**36 - 5) for place in range(32)] + [0])
"""What a word's characters are multiplied by. Those after the last place do not count."""


def _sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """`groups` must rise."""
    sums = np.zeros((count, *values.shape[1:]), values.dtype)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    sums[groups[firsts]] = np.add.reduceat(values, firsts) if firsts.size else 0
    return sums


def _shifted(x: np.ndarray, by: int) -> np.ndarray:
    result = np.zeros_like(x)
    result[max(-by, 0) : max(len(x) - max(by, 0), 0)] = x[max(by, 0) : len(x) + min(by, 0)]
    return result


def _find(keys: np.ndarray, x: np.ndarray) -> np.ndarray:
    at = np.searchsorted(keys, x)
    return np.where(keys.take(at, mode="clip") == x, at, -1) if keys.size else x * 0 - 1


NUMPY_TEXT = SimpleNamespace(
    shifted=_shifted,
    chosen=lambda x, mask: x[mask],
    take=lambda table, at: table[at],
    positions=lambda x: np.arange(len(x)),
    length=len,
    running_count=np.cumsum,
    sums=_sums,
    end_to_end=np.concatenate,
    find=_find,
    counted=lambda x: np.unique(x, return_counts=True),
    where=np.where,
    minimum=np.minimum,
    maximum=np.maximum,
    log=np.log,
    sqrt=np.sqrt,
    as_float=lambda x: x.astype(np.float64),
    upright=lambda x: x[:, None],
)


def terms_of(
    codes: Array, owners: Array, letters: int, runs: Sequence[int], xp: Backend = NUMPY_TEXT
) -> tuple[Array, Array]:
    """Each term's key, and the text that it is in. `runs` are the lengths of runs of letters."""
    spelling = xp.where(codes <= letters, codes, 0)
    starts = (codes >= 1) & (xp.minimum(spelling, xp.shifted(spelling, -1)) <= 0)
    words, word_owners = _words(xp, codes, starts), xp.chosen(owners, starts)
    step = xp.shifted(word_owners + 1, 1) - word_owners  # After the last word it is 0 or less.
    has_next, short = (step >= 1) & (step <= 1), words % _PRIME
    pairs = -1 - (short * _PRIME + xp.shifted(short, 1))  # Only a pair's key is negative.
    found = [(words, word_owners), (xp.chosen(pairs, has_next), xp.chosen(word_owners, has_next))]
    found += [_runs(xp, spelling, owners, length) for length in runs]
    keys, term_owners = zip(*found, strict=True)
    return xp.end_to_end(keys), xp.end_to_end(term_owners)


def _words(xp: Backend, codes: Array, starts: Array) -> Array:
    is_used = codes >= 1
    codes, starts = xp.chosen(codes, is_used), xp.chosen(starts, is_used)
    positions, word = xp.positions(codes), xp.running_count(starts) - 1
    firsts = xp.chosen(positions, starts)
    places = xp.minimum(positions - xp.take(firsts, word), len(_BY_PLACE) - 1)
    return xp.sums(codes * xp.take(_BY_PLACE, places), word, xp.length(firsts))


def _runs(xp: Backend, spelling: Array, owners: Array, length: int) -> tuple[Array, Array]:
    """A run may begin or end with the space beside its word."""
    parts = [spelling, *(xp.shifted(spelling, by) for by in range(1, length))]
    keys, least = parts[0], parts[1] if length > 2 else xp.maximum(parts[0], parts[-1])
    for part in parts[1:]:
        keys = keys * _CODE + part
    for part in parts[2:-1]:
        least = xp.minimum(least, part)
    return xp.chosen(keys + length * _RUN, least >= 1), xp.chosen(owners, least >= 1)
