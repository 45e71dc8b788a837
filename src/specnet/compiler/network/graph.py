"""Assembling a Plan's inputs and nodes."""

from collections.abc import Iterable, Sequence

from specnet.compiler.features import Encoded
from specnet.compiler.network.wiring import Namer
from specnet.records.layers import Embedding, Flatten
from specnet.records.plan import Input, Network, Node, Output, Slot
from specnet.spec.layers import Concatenate, KerasLayer, Shape


class LayerGraph:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.inputs: list[Input] = []
        self.nodes: list[Node] = []
        self.shapes: dict[str, Shape] = {}
        self.namer = Namer(reserved)

    def add_input(self, name: str, slots: Sequence[Slot], *, is_index: bool = False) -> str:
        self.inputs.append(Input(name=name, slots=tuple(slots), is_index=is_index))
        self.shapes[name] = self.inputs[-1].shape
        return name

    def add(self, layer: KerasLayer, *sources: str, name: str | None = None) -> str:
        name, fed = name or self.namer(layer.type), [self.shapes[source] for source in sources]
        unwired = layer.model_copy(update={"name": None, "sources": None})
        self.shapes[name] = layer.shape(fed)
        self.nodes.append(
            Node(
                name=name,
                layer=unwired,
                sources=sources,
                shape=self.shapes[name],
                parameters=layer.parameters(fed),
            )
        )
        return name

    def add_features(self, name: str, encoded: Sequence[Encoded]) -> list[str]:
        """An input for the plain slots, and an input and a layer for each embedding."""
        slots = [slot for one in encoded if not one.embedding for slot in one.slots]
        pieces = [self.add_input(name, slots)] if slots else []
        for one in encoded:
            if one.embedding:
                index = self.add_input(self.namer("levels"), one.slots, is_index=True)
                rows, size = one.embedding
                pieces.append(
                    self.add(Flatten(), self.add(Embedding(input_dim=rows, output_dim=size), index))
                )
        return pieces

    def joined(self, pieces: Sequence[str]) -> str:
        return pieces[0] if len(pieces) == 1 else self.add(Concatenate(), *pieces)

    def network(self, outputs: Sequence[Output], stack: tuple[str, ...] = ()) -> Network:
        return Network(
            inputs=tuple(self.inputs), nodes=tuple(self.nodes), outputs=tuple(outputs), stack=stack
        )
