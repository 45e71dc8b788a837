"""Whether texts quote their rows' answers."""

import re
from collections import Counter
from collections.abc import Sequence

from specnet.parsing.words import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|\d[\d,]*(?:\.\d+)?|[^\W\d_{UNSPACED}]+")
_FEWEST_ROWS, _OF_ALL_ROWS, _OF_ONE_ANSWER, _MOST_MISQUOTED = 10, 0.3, 0.8, 0.05
_LONGEST_TEXT = 5_000


def quoting(texts: Sequence[str], answers: Sequence[str]) -> int:
    """How many texts quote their own answer, if that is usual and no coincidence; else 0."""
    said, labels = [_spaced(text[:_LONGEST_TEXT]) for text in texts], list(map(_spaced, answers))
    rows = Counter(labels)
    own = Counter(x for text, x in zip(said, labels, strict=True) if x.strip() and x in text)
    # An answer tells only if the texts of other answers hardly ever hold it.
    telling = {
        label: count
        for label, count in own.items()
        if _is_telling(label, count / rows[label], said, labels)
    }
    total = sum(telling.values())
    marks_a_label = any(
        n >= max(_FEWEST_ROWS, _OF_ONE_ANSWER * rows[x]) for x, n in telling.items()
    )
    is_usual = total >= max(_FEWEST_ROWS, _OF_ALL_ROWS * len(texts))
    return total if is_usual or (marks_a_label and len(rows) == 2) else 0


def _is_telling(label: str, share: float, said: Sequence[str], labels: Sequence[str]) -> bool:
    others = [label in text for text, one in zip(said, labels, strict=True) if one != label]
    return bool(others) and sum(others) <= _MOST_MISQUOTED * share * len(others)


def _spaced(text: str) -> str:
    """Its words between spaces, so that only whole ones match. `$1,200.00` is `1200`."""
    words = (word.replace(",", "") for word in _WORD.findall(text.casefold()))
    return f" {' '.join(x.rstrip('0').rstrip('.') if '.' in x else x for x in words)} "
