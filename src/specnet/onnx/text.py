"""Reading text as ONNX nodes. The one operator of ONNX Runtime's own splits it into characters."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np

from specnet.encoding.text.vectors import Vectoriser
from specnet.onnx.backend import ONNX, where
from specnet.onnx.graph import Value, side_by_side

_POINTS = 0x110000
_LAST_COMPOSED = 0x30000
_HANGUL = range(0xAC00, 0xD7A4)
_STACKED_MARKS = 2


def text_vectors(texts: Value, is_gap: Value, vectoriser: Vectoriser) -> Value:
    """`Vectoriser.__call__` for a column of strings. A gap is read as a blank."""
    graph, alphabet = texts.graph, vectoriser.terms.alphabet
    has_hangul = bool(np.isin(alphabet.points, _HANGUL).any())
    singles, pairs = _compositions(has_hangul)
    # The space keeps each text apart from the one before, and gives even a blank a character.
    spaced = graph.constant(" ", object).op("StringConcat", texts)
    characters = graph.node(
        "Tokenizer",
        [spaced],
        object,
        domain="com.microsoft",
        mark=0,
        mincharnum=1,
        pad_value="",
        separators=[""],
    )
    known = {*alphabet.points.tolist(), *pairs.values(), *(x for pair in pairs for x in pair)}
    by_character = {chr(point): point for point in known} | singles | {"": -1}
    grid = characters.mapped(by_character, 0)
    count, width = (grid.op("Shape", start=at, end=at + 1) for at in (0, 1))
    points = grid.indexed("Reshape", [-1])
    owners, is_real = _positions(points) // width, points >= 0
    points, owners = points.chosen(is_real), owners.chosen(is_real)
    composed = {first * _POINTS + second: whole for (first, second), whole in pairs.items()}
    for _ in range(_STACKED_MARKS):
        wholes = (points * _POINTS + _shifted(points, 1)).mapped(composed, 0)
        stays = _shifted(wholes, -1) <= 0
        points, owners = where(wholes >= 1, wholes, points).chosen(stays), owners.chosen(stays)
    codes = points.mapped(
        dict(zip(alphabet.points.tolist(), alphabet.codes.tolist(), strict=True)), 0
    )
    codes = where(is_gap.indexed("Gather", owners), 0, codes)
    vectors: Value = vectoriser.apply(codes, owners, count, ONNX_TEXT)
    return vectors


@cache
def _compositions(with_hangul: bool) -> tuple[dict[str, int], dict[tuple[int, int], int]]:
    """What Unicode's NFC makes of one character, and of a character and the mark after it."""
    singles, pairs = {}, {}
    for point in range(_LAST_COMPOSED):
        character = chr(point)
        if unicodedata.is_normalized("NFD", character) or (point in _HANGUL and not with_hangul):
            continue
        parts = unicodedata.normalize("NFD", character)
        whole, start = (unicodedata.normalize("NFC", one) for one in (parts, parts[:-1]))
        if whole != character and len(whole) == 1:
            singles[character] = ord(whole)
        elif whole == character and len(start) == 1:
            pairs[ord(start), ord(parts[-1])] = point
    return singles, pairs


def _length(x: Value) -> Value:
    return x.graph.node("Shape", [x], np.int64, end=1)


def _positions(x: Value) -> Value:
    return (_zeros(_length(x), np.int64) + 1).indexed("CumSum", 0) - 1


def _zeros(shape: Value, dtype: type) -> Value:
    return shape.graph.constant(0, dtype).indexed("Expand", shape)


def _shifted(x: Value, by: int) -> Value:
    if by < 0:
        return (
            x.graph.constant([0] * -by, x.dtype).op("Concat", x, axis=0).indexed("Slice", [0], [by])
        )
    return x.op("Concat", [0] * by, axis=0).indexed("Slice", [by], [2**62])


def _take(table: Value | np.ndarray, at: Value) -> Value:
    if isinstance(table, np.ndarray):
        table = at.graph.constant(table, table.dtype.type)
    return table.indexed("Gather", at)


def _sums(values: Value, groups: Value, count: Value) -> Value:
    shape = count.op("Concat", values.graph.node("Shape", [values], np.int64, start=1), axis=0)
    inputs = [_zeros(shape, values.dtype), groups.indexed("Unsqueeze", [1]), values]
    return values.graph.node("ScatterND", inputs, values.dtype, reduction="add")


def _counted(x: Value) -> Sequence[Value]:
    different, *_, counts = x.graph.nodes("Unique", [x], [np.int64] * 4)
    return different, counts


ONNX_TEXT = SimpleNamespace(
    shifted=_shifted,
    chosen=Value.chosen,
    take=_take,
    positions=_positions,
    length=_length,
    running_count=lambda x: x.cast(np.int64).indexed("CumSum", 0),
    sums=_sums,
    end_to_end=lambda parts: side_by_side(parts, axis=0),
    find=lambda keys, x: x.mapped({key: at for at, key in enumerate(keys.tolist())}, -1),
    counted=_counted,
    where=lambda condition, yes, no: where(condition, yes, yes.graph.constant(no, yes.dtype)),
    minimum=lambda x, y: x.op("Min", y),
    maximum=lambda x, y: x.op("Max", y),
    log=ONNX.log,
    sqrt=ONNX.sqrt,
    as_float=ONNX.as_float,
    upright=lambda x: x.indexed("Unsqueeze", [1]),
)
"""The counterpart of `specnet.encoding.text.terms.NUMPY_TEXT`."""
