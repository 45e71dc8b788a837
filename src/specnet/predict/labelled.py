"""Reading rows whose targets are known, beside the model's outputs for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from specnet.columns.formula import Deriver
from specnet.columns.registry import reader_for
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, quoted
from specnet.io.cells import Cells
from specnet.parsing import numbers
from specnet.parsing.levels import as_text
from specnet.parsing.names import Names
from specnet.predict.familiarity import Tally, count_respelt
from specnet.predict.rows import positions_of, read_batch
from specnet.predict.scoring import Scorer
from specnet.records.arrays import Floats
from specnet.records.plan import Target


@dataclass(frozen=True)
class LabelledRows:
    outputs: Floats
    truths: dict[str, Floats]
    """For each target that the table has."""
    texts: dict[str, pa.ChunkedArray]
    """The cells of the other columns that were asked for."""


def read_labelled(
    scorer: Scorer, cells: Cells, others: Sequence[str], tally: Tally
) -> LabelledRows:
    plan, finder = scorer.plan, Names(cells.names)
    targets = [
        target
        for target in plan.targets
        if all(finder.find(column.name) for column in plan.raw_columns([target]))
    ] or plan.targets
    deriver = Deriver(plan, targets)
    readers = [reader_for(column, plan.reading.decimal) for column in deriver.raw]
    positions = positions_of([reader.name for reader in readers], cells.names, cells.label)
    places = dict(zip(others, positions_of(others, cells.names, cells.label), strict=True))
    outputs, truths = [], []
    texts: dict[str, list[pa.Array]] = {name: [] for name in places}
    for batch, batch_outputs in scorer.outputs(cells, tally):
        outputs.append(batch_outputs)
        truth, respelt = read_batch(readers, positions, batch)
        truths.append(deriver(truth))
        # Training read `1,000` as the label 1000 too.
        guesses = [one for one in respelt if not numbers.is_number(one.level)]
        count_respelt(guesses, batch.place, tally, strict=False)
        for name, at in places.items():
            texts[name].append(as_text(batch.arrays[at]))
    known = np.concatenate(truths) if truths else np.empty((0, len(targets)))
    if np.isnan(known).all():
        message = f"{cells.label} has no row with a value for {listed(t.name for t in targets)}"
        raise errors.NOTHING_TO_LEARN.error(message, "use `predict` for rows without a target")
    for target, truth in zip(targets, known.T, strict=True):
        _count_unscorable(target, truth, cells.label, tally)
    return LabelledRows(
        np.concatenate(outputs),
        {target.name: truth for target, truth in zip(targets, known.T, strict=True)},
        {name: pa.chunked_array(pieces) for name, pieces in texts.items()},
    )


def _count_unscorable(target: Target, truth: Floats, label: str, tally: Tally) -> None:
    if target.has_classes and (truth < 0).any() and not (truth >= 0).any():
        raise errors.BAD_CELL.error(
            f"no label of {quoted(target.name)} in {label} is one that the run knows",
            f"write them as {listed(target.levels, 'or')}",
        )
    odd = {"no value to score against": np.isnan(truth)}
    odd |= {"a label that training never saw": truth < 0} if target.has_classes else {}
    tally.update({(target.name, what): int(rows.sum()) for what, rows in odd.items() if rows.any()})
