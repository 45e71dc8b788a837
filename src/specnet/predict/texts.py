"""The vectors of new rows' texts, which follow the features' own values."""

from collections.abc import Callable, Sequence

import numpy as np

from specnet.encoding.text.vectors import Vectoriser
from specnet.records.arrays import Floats
from specnet.records.plan import Feature


class Texts:
    def __init__(self, features: Sequence[Feature]) -> None:
        self._vectorisers = [
            (at, feature.name, Vectoriser.of(feature.vocabulary))
            for at, feature in enumerate(features)
            if feature.vocabulary
        ]

    def appended(self, values: Floats, texts_of: Callable[[str], Sequence[str]]) -> Floats:
        """`texts_of` gives a feature's cells by its name."""
        blocks = [values]
        for at, name, vectoriser in self._vectorisers:
            different: dict[str, int] = {}
            positions = [
                different.setdefault("" if is_gap else text, len(different))
                for text, is_gap in zip(texts_of(name), np.isnan(values[:, at]), strict=True)
            ]
            blocks.append(vectoriser(list(different))[positions])
        return np.hstack(blocks) if blocks[1:] else values
