"""The characters that a text column is read by. All others only separate words.

A run stores its alphabet, so its words do not depend on the Unicode tables of any later machine.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specnet.records.arrays import Rows

MOST_CHARACTERS = 2**15 - 1
_MARKS_OF_TONE = "!?%#"
_FULL_WIDTH = 0xFEE0


@dataclass(frozen=True)
class Alphabet:
    """Codes count from 1: first the letters, and then the symbols, each a word on its own."""

    points: Rows
    """Unicode code points, in rising order."""
    codes: Rows
    """For each of the `points`. Capitals and full-width forms share their small letter's."""
    letters: int

    def characters(self, texts: Sequence[str]) -> tuple[Rows, Rows]:
        """The codes of all the texts in a row, with a 0 before each; and whose each code is."""
        points, owners = code_points(texts)
        return self._table.take(points, mode="clip"), owners

    @cached_property
    def _table(self) -> Rows:
        table = np.zeros(self.points.max(initial=0) + 2, np.int64)
        table[self.points] = self.codes
        return table


def code_points(texts: Sequence[str]) -> tuple[Rows, Rows]:
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    points = np.frombuffer(" ".join(["", *composed]).encode("utf-32-le", "replace"), "<i4")
    return points, np.repeat(np.arange(len(texts)), [len(text) + 1 for text in composed])


def fit_alphabet(texts: Sequence[str], least: int) -> Alphabet:
    """The characters that occur at least this often."""
    counts = np.bincount(code_points(texts)[0])
    totals: dict[str, int] = {}
    seen = list(map(chr, np.flatnonzero(counts)))
    for character in seen:
        totals[folded(character)] = totals.get(folded(character), 0) + counts[ord(character)]
    common = [one for one in sorted(totals, key=lambda x: -totals[x]) if totals[one] >= least]
    letters = sorted(filter(is_letter, common[:MOST_CHARACTERS]))
    symbols = sorted(filter(_is_symbol, common[:MOST_CHARACTERS]))
    code_of = {character: code for code, character in enumerate(letters + symbols, 1)}
    forms = {*seen, "’", *code_of, *(one.upper()[0] for one in code_of)}
    forms |= {chr(ord(one) + _FULL_WIDTH) for one in forms if "!" <= one <= "~"}
    known = sorted(one for one in forms if folded(one) in code_of)
    return Alphabet(
        np.array([ord(one) for one in known], np.int64),
        np.array([code_of[folded(one)] for one in known], np.int64),
        len(letters),
    )


def folded(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    return (plain if len(plain) == 1 else character).upper().lower()[0].replace("’", "'")


def is_letter(character: str) -> bool:
    """Digits, accents and an apostrophe are parts of a word too. What styles an emoji is not."""
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return character == "'" or (unicodedata.category(character)[0] in "LMN" and not is_selector)


def _is_symbol(character: str) -> bool:
    return character in _MARKS_OF_TONE or unicodedata.category(character) in ("So", "Sc", "Sm")
