"""Text: prose, names, titles and lists. It is read as a category is, but a run keeps no cell."""

from dataclasses import replace
from typing import Any

import numpy as np

from specnet.columns.category import Category, CategoryBuilder, CategoryReader
from specnet.columns.protocol import FirstCells, Fitting
from specnet.columns.table import Column
from specnet.encoding.inputs import Encoded
from specnet.io.cells import Place
from specnet.parsing.levels import in_order
from specnet.parsing.words import are_wordy
from specnet.records.arrays import Rows
from specnet.records.plan import UNSEEN, Feature
from specnet.spec.columns import ColumnChoice, NGrams

_FEWEST_TEXTS = 20
_LEVELS_IN_A_TEXT = 10
"""By memory: a text is longer than a level, and brings its terms and its vector."""


class TextBuilder(CategoryBuilder):
    holds = "text"

    @property
    def held_bytes(self) -> int:
        return super().held_bytes * _LEVELS_IN_A_TEXT

    def finish(self, column: Column, place: Place) -> Column:
        """In order, so that a split by these texts does not depend on the order of the rows."""
        codes = {text: code for code, text in enumerate(in_order(self._levels.codes))}
        by_code = np.array([codes[text] for text in self._levels.codes])
        return replace(column.looked_up(by_code), levels=tuple(codes))


class TextReader(CategoryReader):
    holds = "text"


class Text(Category):
    name, builder, reader = "text", TextBuilder, TextReader
    keeps_levels = False

    def recognises(self, first: FirstCells) -> bool:
        """Most cells differ, and have words. Where they repeat more, they are levels."""
        if first.wants_levels or first.is_target or not are_wordy(first.probes):
            return False
        different, cells = len(first.text.unique()), len(first.text) - first.text.null_count
        return different >= max(_FEWEST_TEXTS, cells / 2)

    def statistics(self, column: Column, most_levels: int | None) -> dict[str, Any]:
        return {"levels": {}, "distinct": len(column.levels)}

    def fit(self, fitting: Fitting) -> tuple[dict[str, Any], list[Encoded]]:
        return {}, []

    def auto_encodings(self, column: Column, rows: Rows, is_by_time: bool) -> list[ColumnChoice]:
        return [NGrams()]

    def familiar_range(self, feature: Feature) -> tuple[float, float]:
        return UNSEEN, np.inf

    def json_schema(self, feature: Feature) -> dict[str, Any]:
        return {"type": ["string", "null"], "contentMediaType": "text/plain"}

    def example(self, feature: Feature) -> str | None:
        return None


TYPE = Text()
