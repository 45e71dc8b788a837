"""The sentences about a model that the terminal, notebooks and reports share."""

from collections.abc import Iterable
from typing import Any

from specnet.diagnostics.wording import counted, joined


def split_sentence(method: str, reason: str) -> str:
    """`reason` is blank for a split that the spec gave."""
    how = method if method in ("random", "stratified") else f"by {method}"
    return f"The split is {how}" + (f": {reason}." if reason else ".")


def blend_sentences(shares: Iterable[Any], verb: str = "is") -> list[str]:
    """For each of the first few targets, who has what share in its prediction."""
    parts: dict[str, list[str]] = {}
    for one in map(dict, shares):
        parts.setdefault(one["target"], []).append(f"{one['share']:.0%} {one['name']}")
    return [f"The blend for {name} {verb} {joined(own)}." for name, own in parts.items()][:5]


def refit_sentence(rows: int) -> str:
    return (
        f"The stored model was trained again on all {counted(rows, 'row')}, test rows included. "
        "The scores and intervals are those of the model before it, which never saw the test rows."
    )
