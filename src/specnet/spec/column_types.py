"""The register of column types, with what a spec may say of each.

A type's behaviour is in the module of its name in `specnet.columns`. This much is kept apart so
that checking a spec without its data loads no NumPy.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

Learning = Literal["regression", "classification"]

_FILLS = ("median", "mean", "constant", "drop", "error")
_SCALINGS = ("standard", "minmax", "robust", "quantile", "log", "cyclic", "none")
_LEVEL_ENCODINGS = ("one_hot", "ordinal", "embedding", "target", "ngrams")


@dataclass(frozen=True)
class TypeOptions:
    encodings: tuple[str, ...]
    """The default comes first, here and in `gap_rules`."""
    gap_rules: tuple[str, ...]
    keys: tuple[str, ...] = ()
    """The settings of a column that only some types take."""
    learning: Learning | None = None
    """How it is predicted, if it can be a target."""


COLUMN_TYPES = {
    "date": TypeOptions(("calendar",), _FILLS, ("format",)),
    "time": TypeOptions(("calendar",), _FILLS),
    "number": TypeOptions(_SCALINGS, _FILLS, ("unit",), "regression"),
    "text": TypeOptions(("ngrams",), ("level", "drop", "error")),
    "category": TypeOptions(
        _LEVEL_ENCODINGS, ("level", "mode", "drop", "error"), (), "classification"
    ),
}
"""A column is of the first type that recognises its cells."""

if TYPE_CHECKING:
    TypeName = str
else:
    TypeName = Literal[tuple(COLUMN_TYPES)]


def types_with(option: str) -> list[str]:
    """The types that take this encoding, gap rule or key, or that are learned in this way."""
    return [
        name
        for name, one in COLUMN_TYPES.items()
        if option in (*one.encodings, *one.gap_rules, *one.keys, one.learning)
    ]
