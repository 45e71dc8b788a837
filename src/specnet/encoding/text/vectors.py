"""Applying a fitted vocabulary: a text's vector is a weighted sum of its terms' rows in a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specnet.encoding.primitives import Array, Backend
from specnet.encoding.text.alphabet import Alphabet
from specnet.encoding.text.terms import NUMPY_TEXT, terms_of
from specnet.records import plan
from specnet.records.arrays import Floats, Rows

_CHUNK_CHARACTERS = 30_000
"""Small enough that each step's result stays in the processor's cache."""


@dataclass(frozen=True)
class Terms:
    """The terms that a column knows."""

    alphabet: Alphabet
    runs: Sequence[int]
    keys: Rows
    """In rising order."""
    rarities: Floats

    def knows(self, word: str) -> bool:
        """Whether one term spans the whole word, which is then common enough to be shown."""
        codes, owners = self.alphabet.characters([word])
        if not codes[1:].all():
            return False
        runs = [len(word)] if len(word) in self.runs else []
        keys = terms_of(codes, owners, self.alphabet.letters, runs)[0]
        return bool((NUMPY_TEXT.find(self.keys, keys[[0, -1]]) >= 0).any())

    def weighed(
        self, keys: Array, owners: Array, count: Array, xp: Backend = NUMPY_TEXT
    ) -> tuple[Array, Array, Array, Array]:
        """TF-IDF: each text's known terms with weights whose squares sum to 1; and its length."""
        found, size = xp.find(self.keys, keys), max(len(self.keys), 1)
        pairs, times = xp.counted(xp.chosen(owners * size + found, found >= 0))
        owners, terms = pairs // size, pairs % size
        weights = (xp.log(xp.as_float(times)) + 1) * xp.take(self.rarities, terms)
        lengths = xp.sqrt(xp.sums(weights * weights, owners, count))
        return owners, terms, weights / xp.take(lengths, owners), xp.log(lengths + 1)


@dataclass(frozen=True)
class Vectoriser:
    terms: Terms
    table: np.ndarray
    """A row for each term."""
    by_length: Floats
    offsets: Floats

    @classmethod
    def of(cls, vocabulary: plan.Vocabulary) -> Vectoriser:
        x = {name: array.values() for name, array in vocabulary.arrays.items()}
        alphabet = Alphabet(x["points"], x["codes"], int(x["letters"]))
        terms = Terms(alphabet, x["runs"].tolist(), x["keys"], x["rarities"].astype(float))
        return cls(terms, x["table"], x["by_length"], x["offsets"])

    @cached_property
    def arrays(self) -> dict[str, plan.Array]:
        terms, alphabet = self.terms, self.terms.alphabet
        whole = {"points": alphabet.points, "codes": alphabet.codes, "letters": alphabet.letters}
        whole |= {"runs": np.array(terms.runs), "keys": terms.keys}
        return {name: plan.Array.of(np.asarray(x), "<i8") for name, x in whole.items()} | {
            "rarities": plan.Array.of(terms.rarities, "<f2"),
            "table": plan.Array.of(self.table, "<f2"),
            "by_length": plan.Array.of(self.by_length),
            "offsets": plan.Array.of(self.offsets),
        }

    def apply(self, codes: Array, owners: Array, count: Array, xp: Backend = NUMPY_TEXT) -> Array:
        """From the characters of `count` texts."""
        found = terms_of(codes, owners, self.terms.alphabet.letters, self.terms.runs, xp)
        owners, terms, weights, lengths = self.terms.weighed(*found, count, xp)
        rows = xp.as_float(xp.take(self.table, terms)) * xp.upright(weights)
        return xp.sums(rows, owners, count) + xp.upright(lengths) * self.by_length + self.offsets

    def __call__(self, texts: Sequence[str]) -> Floats:
        vectors = [self.apply(*self.terms.alphabet.characters(x), len(x)) for x in chunks(texts)]
        return np.concatenate([np.empty((0, len(self.offsets))), *vectors])


def chunks(texts: Sequence[str], characters: int = _CHUNK_CHARACTERS) -> Iterator[Sequence[str]]:
    start, size = 0, 0
    for end, text in enumerate(texts, 1):
        if (size := size + len(text) + 1) >= characters or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
