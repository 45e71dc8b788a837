"""The manual's commands beside their output: reading, comparing and refreshing them.

A `console` block has commands after `$ `, and a `pycon` block has statements after `>>> `.
A line of `…` in the output stands for any number of lines.
"""

import math
import re
from difflib import SequenceMatcher, ndiff
from itertools import pairwise

BLOCK = re.compile(r"^```(?P<language>\w+) ?(?P<name>\S*)\n(?P<text>.*?)^```", re.M | re.S)
PROMPTS = {"console": "$ ", "pycon": ">>> "}
OMITTED = "…"
TOLERANCE = 0.15
"""Another processor rounds differently, and training then takes another path.

A page should omit figures that move further than this, such as `auto`'s scores on training rows.
"""

_CLOCK = re.compile(r"\d{4}-?\d\d-?\d\d[T -]\d\d[:-]?\d\d(?:[:-]?\d\d)?|\b[\d.]+ s\b")
_NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(?:,\d{3}\b(?!\.\d))*(?:\.\d+)?(?:e[-+]\d+)?(?!\w)")
_COUNTED = re.compile(r"% interval| (?:of (?:the )?[\d,]+ )?(?:\w+ )?(?:rows|columns|parameters)\b")


def steps(text, prompt):
    """Each command of a block, with the lines that are shown below it."""
    before, *parts = re.split(f"^{re.escape(prompt)}", text, flags=re.M)
    assert not before, f"the block does not start with {prompt!r}"
    return [(command, shown) for command, *shown in map(str.splitlines, parts)]


def lines_of(output):
    return [line.rstrip() for line in output.rstrip().splitlines()]


def agrees(shown, real, *, trained):
    """Whether the lines are the same, but for times and, if `trained`, for near figures."""
    if OMITTED not in shown:
        return _passages_agree(shown, real, trained)
    size = shown.index(OMITTED)
    return _passages_agree(shown[:size], real[:size], trained) and any(
        agrees(shown[size + 1 :], real[start:], trained=trained)
        for start in range(size + 1, len(real) + 1)
    )


def refreshed(shown, real):
    """The real lines, cut as the shown ones are, or all of them if they are too few for that."""
    if OMITTED not in shown:
        return real
    cuts = [at for at, line in enumerate(shown) if line == OMITTED]
    lines, done = real[: cuts[0]], cuts[0]
    end = len(real) - len(shown[cuts[-1] + 1 :])
    for passage in (shown[start + 1 : stop] for start, stop in pairwise(cuts)):
        start = max(
            range(done + 1, end - len(passage)),
            key=lambda at: _likeness(passage, real[at : at + len(passage)]),
            default=end,
        )
        done = start + len(passage)
        lines += [OMITTED, *real[start:done]]
    return [*lines, OMITTED, *real[end:]] if done < end else real


def disagreement(shown, real, *, trained):
    """A diff that leaves unmarked, where it can, the lines that differ only as they may."""
    real = refreshed(shown, real)
    excused = [
        next((old for old in shown[at : at + 1] if agrees([old], [new], trained=trained)), new)
        for at, new in enumerate(real)
    ]
    lines = ndiff(shown, real if excused == shown else excused)
    return [line for line in lines if not line.startswith("?")]


def _likeness(shown, real):
    return SequenceMatcher(None, "\n".join(shown), "\n".join(real), autojunk=False).ratio()


def _passages_agree(shown, real, trained):
    if len(shown) != len(real):
        return False
    shown, real = (_CLOCK.sub("TIME", "\n".join(lines)) for lines in (shown, real))
    if not trained:
        return shown == real
    (words, figures), (real_words, real_figures) = _take_figures(shown), _take_figures(real)
    return words == real_words and all(map(_are_near, figures, real_figures, strict=True))


def _take_figures(text):
    """The text with a mark for each trained figure, and those figures. Counts stay in the text."""
    figures = []

    def take(number):
        if _is_count(number):
            return number[0]
        figures.append(number[0].replace(",", ""))
        return "\0"

    # A figure with another digit widens its table's column.
    return re.sub("  +", "  ", _NUMBER.sub(take, text)), figures


def _is_count(number):
    before = number.string[: number.start()]
    heading = before.rpartition("\n\n")[2].partition("\n")[0]
    column = number.end() - before.rfind("\n") - 1
    return (
        _COUNTED.match(number.string, number.end())
        or heading[:column].endswith("  rows")
        or number.string.isdigit()  # Such as what `len` gives.
        or before.endswith(" = ")  # A value of the row itself, as in "age = 38".
    )


def _are_near(shown, real):
    return math.isclose(float(shown), float(real), rel_tol=TOLERANCE)
