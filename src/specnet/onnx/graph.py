"""Building an ONNX graph with Python's operators."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# onnx's newest opset runs ahead of what ONNX Runtime loads.
_OPSETS = {"": 20, "ai.onnx.ml": 3}
_IR_VERSION = 9
_COMPARISONS = ("Less", "LessOrEqual", "GreaterOrEqual", "Equal", "IsNaN")


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. A plain number or array beside it becomes a constant of its type."""

    graph: Graph
    name: str
    dtype: type

    __array_ufunc__ = None  # So that `array * value` comes here too.

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        inputs = [self, *(self.graph.constant(other, self.dtype) for other in others)]
        return self.graph.node(
            kind, inputs, np.bool_ if kind in _COMPARISONS else self.dtype, **attributes
        )

    def indexed(self, kind: str, *indices: Any, **attributes: Any) -> Value:
        """An operator whose other inputs are positions, axes or a shape."""
        inputs = [self, *(self.graph.constant(index, np.int64) for index in indices)]
        return self.graph.node(kind, inputs, self.dtype, **attributes)

    def mapped(self, table: Mapping[Any, int], otherwise: int) -> Value:
        """The table's whole number for each text or whole number."""
        table = table or {-1: otherwise}  # The operator takes no empty list.
        return self.graph.node(
            "LabelEncoder",
            [self],
            np.int64,
            domain="ai.onnx.ml",
            values_int64s=list(table.values()),
            default_int64=otherwise,
            **{"keys_strings" if self.dtype is object else "keys_int64s": list(table)},
        )

    def chosen(self, mask: Value) -> Value:
        """The rows for which the mask is true."""
        return self.graph.node("Compress", [self, mask], self.dtype, axis=0)

    def cast(self, dtype: type) -> Value:
        return self.graph.node("Cast", [self], dtype, to=_onnx_type(dtype))

    def __add__(self, other: Any) -> Value:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Value:
        return self.op("Sub", other)

    def __rsub__(self, other: Any) -> Value:
        return self.graph.constant(other, self.dtype) - self

    def __mul__(self, other: Any) -> Value:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Value:
        return self.op("Div", other)

    def __rtruediv__(self, other: Any) -> Value:
        return self.graph.constant(other, self.dtype) / self

    def __floordiv__(self, other: Any) -> Value:
        """For whole numbers that are not negative, as is `%`."""
        return self.op("Div", other)

    def __mod__(self, other: Any) -> Value:
        return self.op("Mod", other)

    def __lt__(self, other: Any) -> Value:
        return self.op("Less", other)

    def __le__(self, other: Any) -> Value:
        return self.op("LessOrEqual", other)

    def __ge__(self, other: Any) -> Value:
        return self.op("GreaterOrEqual", other)

    def __and__(self, other: Any) -> Value:
        return self.op("And", other)


class Graph:
    def __init__(self, prefix: str) -> None:
        self._names = (f"{prefix}{number}" for number in itertools.count())
        self._proto = onnx.GraphProto(name="specnet")

    def input(self, name: str, dtype: type, *shape: int) -> Value:
        self._proto.input.append(_described(name, dtype, shape))
        return Value(self, name, dtype)

    def output(self, name: str, value: Value, *shape: int) -> None:
        self._proto.node.append(helper.make_node("Identity", [value.name], [name]))
        self._proto.output.append(_described(name, value.dtype, shape))

    def constant(self, value: Any, dtype: type) -> Value:
        if isinstance(value, Value):
            return value
        name = next(self._names)
        self._proto.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return Value(self, name, dtype)

    def node(self, kind: str, inputs: Sequence[Value], dtype: type, **attributes: Any) -> Value:
        return self.nodes(kind, inputs, [dtype], **attributes)[0]

    def nodes(
        self, kind: str, inputs: Sequence[Value], dtypes: Sequence[type], **attributes: Any
    ) -> list[Value]:
        """An operator with several outputs."""
        outputs = [Value(self, next(self._names), dtype) for dtype in dtypes]
        sources, results = ([value.name for value in values] for values in (inputs, outputs))
        self._proto.node.append(helper.make_node(kind, sources, results, **attributes))
        return outputs

    def include(self, other: onnx.GraphProto, fed: Value) -> Value:
        """Another graph of one input and one output, as part of this one."""
        prefixed = onnx.compose.add_prefix_graph(other, f"{next(self._names)}/")
        self._proto.node.append(helper.make_node("Identity", [fed.name], [prefixed.input[0].name]))
        self._proto.node.extend(prefixed.node)
        self._proto.initializer.extend(prefixed.initializer)
        return Value(self, prefixed.output[0].name, fed.dtype)

    def serialized(self, metadata: dict[str, str] | None = None) -> bytes:
        used = {node.domain for node in self._proto.node}
        versions = _OPSETS | dict.fromkeys(used - set(_OPSETS), 1)
        opsets = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
        model = helper.make_model(
            self._proto, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="specnet"
        )
        helper.set_model_props(model, metadata or {})
        return bytes(model.SerializeToString())


def side_by_side(parts: Sequence[Value], axis: int = 1) -> Value:
    return parts[0].op("Concat", *parts[1:], axis=axis) if parts[1:] else parts[0]


def _onnx_type(dtype: type) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _described(name: str, dtype: type, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _onnx_type(dtype), ["rows", *shape])
