"""Column names: tidying a header, and finding the column that a name means."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from specnet.diagnostics import errors
from specnet.spec import limits

_BIRTH = re.compile(r"birth|born|(^|[^a-z])dob([^a-z]|$)|geburt|생년|生年|出生", re.IGNORECASE)


def names_a_birth(name: str) -> bool:
    return _BIRTH.search(name) is not None


def tidy_names(header: Iterable[object]) -> tuple[list[str], frozenset[str]]:
    """The names, and which of them stand in for a blank."""
    given = [unicodedata.normalize("NFC", str(name)).strip().lstrip("\ufeff") for name in header]
    if len(given) > limits.COLUMNS:
        raise errors.TOO_LARGE.error(
            f"the table has {len(given):,} columns, and the limit is {limits.COLUMNS:,}",
            "check the separator, or save fewer columns",
        )
    names = [name or f"column_{position}" for position, name in enumerate(given, 1)]
    return names, frozenset(names) - frozenset(given)


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


def matched_positions(wanted: Sequence[str], header: Sequence[str]) -> list[int | None]:
    """Where each name stands in the header. One that both repeat equally often matches in turn."""
    finder, counts = Names(header), Counter(wanted)
    places: dict[str | None, list[int]] = {}
    for at, name in enumerate(header):
        places.setdefault(name, []).append(at)
    turns = {}
    for name, count in counts.items():
        match = finder.find(name)
        is_clear = match == name or match not in counts
        if is_clear and len(found := places.get(match, [])) == count:
            turns[name] = iter(found)
    return [next(turns[name]) if name in turns else None for name in wanted]


class Names:
    """A table's column names. One that differs only in case or spacing matches, if it is alone."""

    def __init__(self, names: Sequence[str]) -> None:
        self._counts = Counter(names)
        self._by_loose: dict[str, list[str]] = {}
        for name in self._counts:
            self._by_loose.setdefault(_loose(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        if wanted in self._counts:
            return wanted
        fits = self._by_loose.get(_loose(wanted), [])
        return fits[0] if len(fits) == 1 else None

    def matching(self, pattern: str) -> list[str]:
        """The columns that a name, or a pattern with `*` and `?`, covers."""
        if found := self.find(pattern):
            return [found]
        if "*" not in pattern and "?" not in pattern:
            return []
        # `fnmatch` is safe from runaway backtracking; brackets are common in names, so plain.
        shape = fnmatch.translate(pattern.replace("[", "[[]"))
        exact = [name for name in self._counts if re.match(shape, name)]
        return exact or [name for name in self._counts if re.match(shape, name, re.IGNORECASE)]

    def is_repeated(self, name: str) -> bool:
        return self._counts[name] > 1
