"""Telling the user that a table streams, and how many rows its scores rest on."""

from collections.abc import Iterator

from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics.wording import counted, joined, quoted, size

_FEW_SCORED_ROWS = 100


def streaming_notices(prepared: Prepared) -> Iterator[str]:
    table, parts = prepared.table, prepared.parts
    if not table.memory:
        return
    yield f"{table.label} takes more than {size(table.memory)}, so it streams from disk"
    held_out = {"validation": parts.validation, "test": parts.test}
    sampled = {part: rows for part, rows in held_out.items() if len(rows) < prepared.count(rows)}
    if not sampled:
        return
    yield "scores come from " + joined(
        f"{len(rows):,} of the {prepared.count(rows):,} {part} rows"
        for part, rows in sampled.items()
    )
    part, rows = sampled.popitem()
    for target in (one for one in prepared.columns("target") if one.type.has_levels):
        is_learned = target.level_counts(parts.train) > 0
        count, level = min(
            (int(count), level)
            for count, level, learned in zip(
                target.level_counts(rows), target.levels, is_learned, strict=True
            )
            if learned
        )
        if count < _FEW_SCORED_ROWS:
            few = counted(count, f"scored {part} row")
            yield (
                f"{quoted(target.name)} is {quoted(level)} in only {few}, "
                "so that class's scores are rough; a larger `memory` scores more"
            )
