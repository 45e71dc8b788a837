"""Whether a column's cells are amounts with a unit, and whether they all have the same one."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from specnet.columns.cells import Stray
from specnet.columns.table import Column, Remedy
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, joined, listed, quoted
from specnet.io.cells import Place
from specnet.parsing import numbers, units
from specnet.parsing.durations import parse_duration
from specnet.parsing.units import PERCENT, SECONDS, Amount, UnitParser, unit_key
from specnet.records.arrays import Floats

_MOST_UNITS, _THEIR_SHARE = 3, 0.95
_LEAST_SHARE = 0.1
"""A unit on fewer of the cells than this is a slip."""

_LABEL = re.compile(
    r"st|nd|rd|th|호|동|번|号|號|番|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE
)
_LETTERED = re.compile(r"[0-9]+[A-Za-z]")
_PADDED = re.compile(r"[^0-9.,]*0[0-9]")
_HAS_MARK = re.compile(r"[0-9][.,][0-9]")
_SHAPE = str.maketrans("023456789", "1" * 9)
_amount_of = lru_cache(maxsize=4096)(units.in_either_mark)


def parser_for(text: pa.Array) -> UnitParser | None:
    """What reads these cells, unless they are plain numbers, or codes such as `3B` or `Room 12`."""
    texts, positions = numbers.distinct(text)
    counts: Counter[str] = Counter()
    for cell, count in zip(texts, np.bincount(positions).tolist(), strict=True):
        counts[cell.strip()] += count
    cells = Counter({cell: count for cell, count in counts.items() if not numbers.is_gap(cell)})
    amounts = {cell: one for cell in cells if (one := units.in_either_mark(cell))}
    if _are_durations(cells, amounts):
        return UnitParser(SECONDS)
    dressed = {cell: one for cell, one in amounts.items() if not numbers.is_number(cell)}
    if not dressed or any(map(_PADDED.match, amounts)) or _are_codes(cells, dressed):
        return None
    found: Counter[str] = Counter()
    for cell, one in dressed.items():
        found[unit_key(one.unit)] += cells[cell]
    if sum(count for _, count in found.most_common(_MOST_UNITS)) < _THEIR_SHARE * found.total():
        return None
    are_scaled = all(one.scale for one in dressed.values())
    is_slip = found.total() < max(3, _LEAST_SHARE * cells.total()) and not are_scaled
    return None if is_slip else UnitParser("", takes_any=True)


def _are_durations(cells: Counter[str], amounts: dict[str, Amount]) -> bool:
    """`105 min` alone is a number in minutes. It takes a second unit of time to make seconds."""
    timed = [cell for cell in cells if parse_duration(cell) is not None]
    if sum(cells[cell] for cell in timed) * 2 <= cells.total():
        return False
    if all(_LETTERED.fullmatch(cell) and cell.isupper() for cell in timed):
        return False
    kinds = {unit_key(amounts[cell].unit) if cell in amounts else "" for cell in timed}
    return "" in kinds or len(kinds) > 1


def _are_codes(cells: Counter[str], dressed: dict[str, Amount]) -> bool:
    if any(_LABEL.fullmatch(one.unit) for one in dressed.values()):
        return True
    prefixed = [cell for cell, one in dressed.items() if one.is_prefixed]
    named = [cell for cell in prefixed if not units.is_currency(dressed[cell].unit.split()[0])]
    measured = sum(" " in cell and bool(_HAS_MARK.search(cell)) for cell in named)
    if len(named) * 2 > len(dressed):
        return measured * 2 < len(named)  # `pH 7.2` is measured; `Room 12` and `A12.3` are not.
    if not all(map(_LETTERED.fullmatch, dressed)):
        return False
    letters = {cell[-1] for cell in dressed}
    if letters <= set("kKMB"):
        return letters == {"B"}
    is_usual = sum(cells[cell] for cell in dressed) * 2 > cells.total()
    return not (is_usual and len(letters) == 1 and letters <= set("gmslhdxyVWL"))


class UnitTally:
    """Counts the cells of each unit or sign, where a blank stands for a bare number."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, Stray] = {}
        self._spelt: dict[str, str] = {}
        self._largest: dict[str, float] = {}

    def add(self, text: pa.Array, values: Floats, place: Place, *, are_durations: bool) -> None:
        texts, positions = numbers.distinct(text)
        found = [_unit_of(cell) for cell in texts]
        if are_durations:
            found = ["" if unit == "" else SECONDS for unit in found]
        spellings = {unit: at for at, unit in enumerate(dict.fromkeys(found))}
        codes = np.array([spellings[unit] for unit in found])[positions]
        for unit, code in spellings.items():
            if unit is not None:
                self._note(unit, text, np.where(codes == code, values, np.nan), place)

    def add_bare(self, cells: pa.Array, values: Floats, place: Place) -> None:
        """One example is all that a message needs, so a clean column costs nothing more."""
        if "" not in self._first:
            self._note("", cells, values, place)

    def _note(self, unit: str, cells: pa.Array, values: Floats, place: Place) -> None:
        sizes = np.abs(values)
        if (rows := np.flatnonzero(sizes > 0)).size:  # Zero is the same in every unit.
            key, row = unit_key(unit), int(rows[0])
            self._counts[key] += len(rows)
            self._first.setdefault(key, Stray(place, row, str(cells[row].as_py()).strip()))
            self._spelt.setdefault(key, unit)
            self._largest[key] = max(self._largest.get(key, 0), sizes[rows].max())

    def settle(self, column: Column) -> Column:
        """The column with its unit, or else with a problem that names each kind of cell."""
        keys = [key for key, _ in self._counts.most_common() if key]
        found = [self._spelt[key] for key in keys]
        column = replace(column, unit=units.either_of(found) or column.unit)
        if len(keys) > 1:
            usual, others = found[0], found[1:]
            help = (
                f"convert them to one unit; or give it unit = {quoted(usual)} and list "
                f"{listed(others)} in `missing_values`; or, if they share a scale, "
                f"unit = {quoted(column.unit)}"
            )
            says = (
                f"it is read in {quoted(usual)}, and the "
                f"{counted(sum(self._counts[key] for key in keys[1:]), 'cell')} in "
                f"{listed(others)} as gaps; if they share a scale, set "
                f"unit = {quoted(column.unit)} and remove `missing_values`"
            )
            remedy = Remedy({"unit": usual, "missing_values": others}, says)
        elif "" in self._counts and found == ["%"]:
            keys.append("")
            help = f'give it unit = "{PERCENT}" if 47 means 47%, or unit = "%" if 0.47 does'
            are_fractions = self._largest[""] < 10 * self._largest["%"]
            unit, example = ("%", "0.47") if are_fractions else (PERCENT, "47")
            remedy = Remedy({"unit": unit}, f"a guess: {example} is read as 47%")
        elif "" in self._counts and found == [SECONDS]:
            keys.append("")
            help = f'give each cell a unit, or set unit = "{SECONDS}" if bare numbers are seconds'
            remedy = Remedy({"unit": SECONDS}, "a guess: bare numbers are read as seconds")
        else:
            return column
        firsts = [self._first[key] for key in keys]
        shown = joined((f"{quoted(x.text)} on {x.place(x.row)}" for x in firsts), most=_MOST_UNITS)
        message = f"{quoted(column.name)} mixes units, as in {shown}"
        problem = errors.AMBIGUOUS(message, help, ("columns", column.name))
        return replace(column, problem=problem, remedy=remedy)


def _unit_of(text: str) -> str | None:
    """Cells of one shape have one unit, unless that has digits of its own, as `m2` has."""
    amount = _amount_of(text.translate(_SHAPE)) or _amount_of(text)
    return None if amount is None else amount.unit
