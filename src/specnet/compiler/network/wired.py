"""One layer of a written network, with its names resolved."""

from dataclasses import dataclass

from specnet.diagnostics import Key
from specnet.hooks import Block
from specnet.hooks.finding import Found
from specnet.spec.layers import Deferred, KerasLayer


@dataclass(frozen=True)
class Wired:
    name: str
    layer: KerasLayer
    sources: tuple[str, ...]
    key: Key
    """Where the spec writes it. A block's layers all have the block's key."""
    block: Found[Block] | None = None
    """What `layer` stands for, until it is expanded."""
    shares: str | None = None
    """The layer that owns its weights."""

    @property
    def is_unresolved(self) -> bool:
        """Whether a fault, which has been reported, leaves its kind unknown."""
        return isinstance(self.layer, Deferred) and not self.block
