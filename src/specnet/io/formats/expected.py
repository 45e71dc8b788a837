"""What a trained run expects of a file of new rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from specnet.diagnostics import errors
from specnet.parsing.names import Names, matched_positions
from specnet.spec.data import Reading


@dataclass(frozen=True)
class Expected:
    """With this, a reader keeps every row that could be data, even one of empty fields."""

    features: Sequence[str]
    targets: Sequence[str]
    reading: Reading
    """How the training file was read."""
    replaced_header: Sequence[str]
    """The training file's own column names, where `reading.names` replaced them."""
    is_known_cell: Callable[[str], bool]
    """Whether the text is one of the run's levels or gap markers."""
    strict: bool = False
    by_position: bool = False
    """Whether `reading.names` may be given to columns that their header does not identify."""

    def is_met_by(self, names: Sequence[str]) -> bool:
        return all(map(Names(names).find, self.features))

    def renamed(self, header: list[str]) -> list[str]:
        """The header in the run's names, if it is written like the training file's."""
        if not self.replaced_header:
            return header
        positions = matched_positions(self.replaced_header, header)
        given = dict(zip(positions, self.reading.names or (), strict=False))
        names = [given.get(at, name) for at, name in enumerate(header)]
        return names if self.is_met_by(names) else header

    def refuse_if_strict(self, message: str, help: str) -> None:
        if self.strict:
            raise errors.UNFAMILIAR_ROWS.error(message, f"{help}, or predict without `strict`")
