"""`LevelCodes` as ONNX nodes.

ONNX cannot trim text, and changes its case only through a locale that may not be installed. So a
text that is not exactly a level is matched by regular expressions.
"""

import functools
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from specnet.columns.cells import Markers
from specnet.columns.level_codes import LevelCodes
from specnet.onnx.graph import Value
from specnet.parsing.levels import TRUTH, level_pattern, loose_pattern, loosely
from specnet.parsing.numbers import GAP_MARKERS
from specnet.records.plan import UNSEEN

GAP = -2
_UNSEEN = int(UNSEEN)
_SPACES = r"[\t-\r\x1c-\x1f\x85\p{Z}]*"
"""What `str.strip` removes."""

# These keep each expression within RE2's memory, and the file quick to load.
_MOST_LEVELS, _LONGEST_LEVEL, _GROUP_BYTES = 1000, 60, 4000

Spellings = Iterable[tuple[str, float]]
"""Regular expressions, each with its code. No text fits those of two codes."""


def level_codes(texts: Value, levels: Sequence[str], markers: Markers) -> tuple[Value, Value]:
    """Each text's code, `GAP` or `UNSEEN`: without guesses, and then with them."""
    known = LevelCodes(levels, markers)
    exact = texts.mapped({text: _whole(code) for text, code in known.by_text.items()}, _UNSEEN)
    common = [level for level in levels[:_MOST_LEVELS] if len(level) <= _LONGEST_LEVEL]
    certain = _retried(texts, exact, _same(known, [*common, "", *sorted(markers.texts)]))
    return certain, _retried(texts, certain, _guessed(known, common))


def _same(known: LevelCodes, texts: Sequence[str]) -> Iterator[tuple[str, float]]:
    yield from ((level_pattern(text), known.by_text[text]) for text in texts)
    yield from ((f"(?i:{word})", code) for word, code in known.booleans.items() if code >= 0)
    if known.are_numbers:
        yield from ((f"(?i:{re.escape(gap)})", math.nan) for gap in sorted(GAP_MARKERS))


def _guessed(known: LevelCodes, levels: Sequence[str]) -> Iterator[tuple[str, float]]:
    yield from ((loose_pattern(level), known.by_loose[loosely(level)]) for level in levels)
    if known.by_truth:
        for word, truth in TRUTH.items():
            yield f"(?i:{level_pattern(word)})", known.by_truth[truth]


def _retried(texts: Value, codes: Value, spellings: Spellings) -> Value:
    """`codes`, after another try for the unseen. Only their rows pay for it."""
    patterns: dict[int, list[str]] = {}
    for pattern, code in spellings:
        if code != UNSEEN:
            patterns.setdefault(_whole(code), []).append(pattern)
    if not patterns:
        return codes
    graph, is_unseen = texts.graph, codes.op("Equal", _UNSEEN)
    found = _position(texts.chosen(is_unseen), ["|".join(alike) for alike in patterns.values()])
    retried = graph.constant([_UNSEEN, *patterns], np.int64).indexed("Gather", found)
    # A running count takes each unseen row to its own answer, past one spare entry.
    padded = graph.constant([_UNSEEN], np.int64).op("Concat", retried, axis=0)
    spread = padded.indexed("Gather", is_unseen.cast(np.int64).indexed("CumSum", 0))
    return graph.node("Where", [is_unseen, spread, codes], np.int64)


def _position(texts: Value, patterns: Sequence[str]) -> Value:
    """Which pattern each text fits, counted from 1, or 0.

    A match only says yes or no, so each expression asks for one binary digit of the position.
    """

    def fits(chosen: Iterable[str]) -> Value:
        pattern = f"{_SPACES}(?:{'|'.join(chosen)}){_SPACES}"
        return texts.graph.node("RegexFullMatch", [texts], np.bool_, pattern=pattern).cast(np.int64)

    terms, size = [], max(1, _GROUP_BYTES // max(len(one.encode()) for one in patterns))
    for start in range(0, len(patterns), size):
        group = patterns[start : start + size]
        terms += [fits(group) * start] if start else []
        for digit in (2**power for power in range(len(group).bit_length())):
            terms.append(fits(one for at, one in enumerate(group, 1) if at & digit) * digit)
    return functools.reduce(operator.add, terms)


def _whole(code: float) -> int:
    return GAP if math.isnan(code) else int(code)
