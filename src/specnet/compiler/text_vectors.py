"""A text feature's vectors for the rows of the training table."""

from dataclasses import dataclass

import numpy as np

from specnet.columns.table import Column
from specnet.records.arrays import Matrix, Rows


@dataclass(frozen=True)
class TextVectors:
    by_text: Matrix
    """For each of the column's different texts, as a new row would get it; and last for a gap."""
    rows: Rows
    scores: Matrix
    """For each of the `rows`, the scores from regressions that never saw it."""

    def at(self, column: Column, rows: Rows, *, out_of_fold: bool) -> Matrix:
        vectors = self.by_text[column.codes(rows)]
        if out_of_fold and self.rows.size:
            at = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
            is_learned = self.rows[at] == rows
            vectors[is_learned, : self.scores.shape[1]] = self.scores[at[is_learned]]
        return vectors
