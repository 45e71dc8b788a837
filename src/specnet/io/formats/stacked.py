"""Column names from a header of several rows."""

import itertools
from collections import Counter
from collections.abc import Sequence

Row = list[str]


def stacked_names(rows: Sequence[Row]) -> Row:
    """Each column's top name, and as many of those below it as tell it from the other columns."""
    names, *lower = rows
    for row in lower:
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else f"{name} {more}".strip()
            for name, more in itertools.zip_longest(names, row, fillvalue="")
        ]
    return names


def joined(rows: Sequence[Row]) -> Row:
    """As `stacked_names`, where a group's name also covers the blanks to its right.

    That is how a merged cell is stored in a workbook, and how it is exported.
    """
    columns = [list(column) for column in itertools.zip_longest(*rows, fillvalue="")]
    for left, column in itertools.pairwise(columns):
        own = next((depth for depth, cell in enumerate(column) if cell), 0)
        if any(left[own:]):
            column[:own] = left[:own]
    return stacked_names([[column[depth] for column in columns] for depth in range(len(rows))])
