"""Assembling a network's inputs and nodes."""

from collections.abc import Iterable, Sequence

from specnet.compiler.network.configs import config_of
from specnet.compiler.network.layers import Embedding, Flatten
from specnet.compiler.network.wiring import Namer
from specnet.encoding.inputs import Encoded
from specnet.encoding.out_of_fold import LearnedEncoding
from specnet.records.plan import Input, Network, Node, Output, Slot, Transform
from specnet.spec.layers import Concatenate, KerasLayer, Shape


class LayerGraph:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.inputs: list[Input] = []
        self.nodes: list[Node] = []
        self.shapes: dict[str, Shape] = {}
        self.learned: dict[str, LearnedEncoding] = {}
        """By the name of its input, each encoding that learns from the target."""
        self.namer = Namer(reserved)

    def add_input(
        self,
        name: str,
        slots: Sequence[Slot],
        *,
        is_index: bool = False,
        transform: Transform | None = None,
    ) -> str:
        entry = Input(name=name, slots=tuple(slots), is_index=is_index, transform=transform)
        self.inputs.append(entry)
        self.shapes[name] = (len(slots),)
        return name

    def add(
        self,
        layer: KerasLayer,
        *sources: str,
        name: str | None = None,
        is_detached: bool = False,
        shares: str | None = None,
    ) -> str:
        name, fed = name or self.namer(layer.type), [self.shapes[source] for source in sources]
        self.shapes[name] = layer.shape(fed)
        self.nodes.append(
            Node(
                name=name,
                layer=config_of(layer),
                sources=sources,
                shape=self.shapes[name],
                parameters=0 if shares else layer.parameters(fed),
                is_detached=is_detached,
                shares=shares,
            )
        )
        return name

    def add_features(self, name: str, encoded: Sequence[Encoded]) -> list[str]:
        """An input for the plain slots, and one for each embedding and each learned encoding."""
        slots = [
            slot for one in encoded if not one.embedding and not one.learned for slot in one.slots
        ]
        pieces = [self.add_input(name, slots)] if slots else []
        for one in encoded:
            if one.embedding:
                index = self.add_input(self.namer("levels"), one.slots, is_index=True)
                rows, size = one.embedding
                pieces.append(
                    self.add(Flatten(), self.add(Embedding(input_dim=rows, output_dim=size), index))
                )
            elif one.learned:
                own = self.namer("learned")
                self.learned[own] = one.learned
                pieces.append(self.add_input(own, one.slots, transform=one.learned.unfitted))
        return pieces

    def joined(self, pieces: Sequence[str]) -> str:
        return pieces[0] if len(pieces) == 1 else self.add(Concatenate(), *pieces)

    def network(self, outputs: Sequence[Output], stack: tuple[str, ...] = ()) -> Network:
        return Network(
            inputs=tuple(entry.name for entry in self.inputs),
            nodes=tuple(self.nodes),
            outputs=tuple(outputs),
            stack=stack,
        )
