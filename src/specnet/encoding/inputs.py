"""A feature on its way into one of the network's inputs, before and after encoding."""

from dataclasses import dataclass

from specnet.diagnostics import Key
from specnet.encoding.numbers import Chains
from specnet.encoding.out_of_fold import LearnedEncoding
from specnet.records.plan import Slot
from specnet.spec.columns import ColumnChoice


@dataclass(frozen=True)
class FeatureInput:
    input: str
    encoding: ColumnChoice
    key: Key
    """Where the spec gives the encoding."""


@dataclass(frozen=True)
class Encoded:
    input: str
    slots: list[Slot]
    embedding: tuple[int, int] | None = None
    """The rows and the size of an embedding, whose row the one slot picks."""
    learned: LearnedEncoding | None = None
    """What will fill the slots, once it has been fitted on the target."""


def slots_of(column: str, chains: Chains) -> list[Slot]:
    return [Slot(column=column, label=column + end, steps=steps) for end, steps in chains.items()]
