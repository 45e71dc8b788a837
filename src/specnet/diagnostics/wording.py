"""Small phrases that messages share."""

import difflib
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LONGEST_QUOTE = 60


def printable(text: str) -> str:
    """Spell out control characters, so that a cell cannot steer the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(value: object) -> str:
    return f'"{shortened(str(value), _LONGEST_QUOTE)}"'


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def joined(phrases: Iterable[str], word: str = "and", most: int = 8) -> str:
    items = list(phrases)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {word} ".join([", ".join(items[:-1]), items[-1]]) if items[1:] else "".join(items)


def listed(values: Iterable[object], word: str = "and", most: int = 8) -> str:
    return joined(map(quoted, values), word, most)


def nearest(word: object, known: Iterable[str]) -> str | None:
    folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(str(word).casefold()[:100], folded, n=1, cutoff=0.65)
    return folded[matches[0]] if matches else None


def suggestion(word: object, known: Iterable[str]) -> str:
    names = list(known)
    if match := nearest(word, names):
        return f"did you mean {quoted(match)}?"
    return f"choose from {listed(names, 'or', most=14)}" if names else "remove it"


def size(byte_count: float) -> str:
    if byte_count < 1e6:
        return f"{byte_count / 1e3:,.0f} kB"
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.0f} MB"


def figure(value: float | None) -> str:
    """A number as people read it: four significant digits, and no exponent in everyday sizes."""
    if value is None:
        return "–"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
