"""Telling words, in any script, from codes."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

_WORD = r"(?<!\w)[^\W\d_]{2,}"
_TWO_WORDS = re.compile(rf"{_WORD}\b.*?[\s,;|].*?{_WORD}\b", re.DOTALL)
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The letters of Thai, Lao, Burmese, Khmer, Japanese and Chinese, as ranges for a pattern."""

_PHRASE = re.compile(f"[{UNSPACED}]{{4}}")
_DIGITS = re.compile(r"\S*\d\S*")
_LEAST_SHARE, _FEWEST_WORDINGS, _JUDGED_CHARACTERS = 0.3, 10, 100


def are_wordy(texts: Sequence[str]) -> bool:
    """Whether many of these different texts have several words. `Order no. 17` has only its 17."""
    starts = (text[:_JUDGED_CHARACTERS] for text in texts)
    wordy = [text for text in starts if _TWO_WORDS.search(text) or _PHRASE.search(text)]
    wordings = {text if _PHRASE.search(text) else _DIGITS.sub("", text) for text in wordy}
    return len(wordy) >= _LEAST_SHARE * len(texts) and len(wordings) >= _FEWEST_WORDINGS


def split_unspaced(words: Iterable[str]) -> Iterator[str]:
    """Where a script has no spaces, each two neighbouring letters stand in for a word."""
    for word in words:
        if _PHRASE.search(word):
            yield from map("".join, itertools.pairwise(word))
        else:
            yield word
