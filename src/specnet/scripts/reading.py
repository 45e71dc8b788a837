"""A script's first step: from files to the rows and values that specnet itself would use.

Each column gets the plainest pandas expression that gives specnet's value in every row.
"""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from specnet.columns.level_codes import label_code
from specnet.columns.table import Column
from specnet.compiler.planning import Compiled
from specnet.compiler.prepare.columns import gap_markers
from specnet.compiler.prepare.formulas import formulas_of, in_working_order, reads_of, upstream
from specnet.compiler.prepare.rows import gap_rule_name, value_in
from specnet.diagnostics.wording import quoted
from specnet.encoding.numbers import DAY
from specnet.parsing import dates
from specnet.parsing.levels import text_of
from specnet.parsing.names import Names
from specnet.records.arrays import Rows
from specnet.scripts.code import call, cells, function, literal, number
from specnet.scripts.formulas import ColumnFormulas
from specnet.scripts.script import Script
from specnet.scripts.sources import SourceFile, readings
from specnet.scripts.support import refusal
from specnet.spec.columns import Keep

_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_COUNTS = {
    "epoch_seconds": 'unit="s"',
    "epoch_milliseconds": 'unit="ms"',
    "epoch_microseconds": 'unit="us"',
    "spreadsheet": 'unit="D", origin="1899-12-30"',
}
_AS_CSV = "save the table as a plain CSV file"


def _numbers(code: str, column: Column) -> Iterator[str]:
    yield code
    yield f'pd.to_numeric({code}, errors="coerce")'
    yield f'pd.to_numeric({code}.str.replace(",", "."), errors="coerce")'
    yield f'pd.to_numeric({code}.str.replace(r"[^0-9.-]", "", regex=True), errors="coerce")'


def _levels(code: str, column: Column) -> Iterator[str]:
    yield code
    yield f'{code}.str.strip().replace("", np.nan)'


def _dates(code: str, column: Column) -> Iterator[str]:
    day = column.format or dates.ISO
    formats = ["ISO8601"] if day == dates.ISO else [day, *(f"{day} {time}" for time in _CLOCKS)]
    for how in [_COUNTS[day]] if day in _COUNTS else (f"format={literal(x)}" for x in formats):
        yield f"seconds({code}, {how})"
        yield f'seconds({code}, {how}, errors="coerce")'


def _times(code: str, column: Column) -> Iterator[str]:
    for clock in _CLOCKS:
        yield f'seconds({code}, format="{clock}", errors="coerce") % {DAY:.0f}'


_CONVERSIONS: dict[str, Callable[[str, Column], Iterator[str]]] = {
    "number": _numbers,
    "category": _levels,
    "date": _dates,
    "time": _times,
}
"""The column types that a script can read, each with the expressions to try."""


@dataclass
class ScriptTable:
    """The script's `table`, beside specnet's."""

    compiled: Compiled
    labels: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each category, the value that pandas holds for each level."""
    derives_features: bool = False

    @property
    def rows(self) -> Rows:
        return self.compiled.prepared.parts.used

    def has_gaps(self, name: str) -> bool:
        return bool(np.isnan(self.compiled.prepared.table[name].values[self.rows]).any())

    def code_for(self, column: Column, value: float) -> str:
        """One of specnet's values, as the script writes it."""
        if column.type.has_levels:
            return literal(self.labels[column.name][column.levels[int(value)]])
        if column.type.is_moment:
            return call("seconds", literal(dates.iso_text(value)))
        return number(value)

    def agrees(self, column: Column, series: Any) -> bool:
        """Whether pandas's cells are the column's. If so, its labels are noted."""
        gaps = np.isnan(column.values)
        if not isinstance(series, pd.Series) or not np.array_equal(series.isna(), gaps):
            return False
        if not column.type.has_levels:
            slack = 1e-3 if column.type.is_moment else 0
            return pd.api.types.is_numeric_dtype(series) and np.allclose(
                series.to_numpy(float)[~gaps], column.values[~gaps], rtol=1e-9, atol=slack
            )
        pairs = pd.DataFrame({"code": column.codes()[~gaps], "label": series.to_numpy()[~gaps]})
        pairs = pairs.drop_duplicates()
        codes, labels = pairs["code"].tolist(), pairs["label"].tolist()
        self.labels[column.name] = {column.levels[c]: x for c, x in zip(codes, labels, strict=True)}
        are_alike = {type(label) for label in labels} in (set(), {str}, {int}, {float}, {bool})
        return are_alike and pairs["code"].is_unique and pairs["label"].is_unique


def write_reading(
    script: Script, compiled: Compiled, files: Sequence[SourceFile], about: str
) -> ScriptTable:
    prepared, table = compiled.prepared, ScriptTable(compiled)
    reads = reads_of(prepared.spec, Names(prepared.table.names))
    by = prepared.splitting.by
    wanted = [
        name
        for name, entry in prepared.entries.items()
        if entry.role in ("feature", "target", "weight")
        or entry.settings.keep
        or (by and by.name == name)
    ]
    needed = {*wanted, *upstream(wanted, reads)}
    raw = [prepared.table[n] for n in prepared.entries if n in needed and n not in reads]
    for column in raw:
        # To choose rows or to group them, any column of levels will do.
        is_learned = prepared.entries[column.name].role in ("feature", "target")
        if column.type.name not in _CONVERSIONS and (is_learned or not column.type.has_levels):
            part = f"the {column.type} column {quoted(column.name)}"
            raise refusal(part, 'give it role = "ignore"', prepared.entries[column.name].key())
    script.packages += sorted({file.package for file in files if file.package})
    names = [name for name in prepared.table.names if name not in reads]
    lines = _reading(script, table, files, names, raw)
    script.add_and_run(script.heading(f"Read the table. {about}".strip()), *lines, part="the table")
    _write_formulas(
        script, table, raw, {n: reads[n] for n in in_working_order(reads) if n in needed}
    )
    script.add_and_run(*_row_filters(table), part="the choice of rows")
    if not np.array_equal(script.variables["table"].index, table.rows):
        raise refusal("the choice of rows", "apply `keep` to the file itself", ("columns",))
    return table


def _reading(
    script: Script,
    table: ScriptTable,
    files: Sequence[SourceFile],
    names: list[str],
    columns: list[Column],
) -> list[str]:
    prepared, misread = table.compiled.prepared, None
    texts = [column.name for column in columns if column.type.has_levels]
    for way in readings(files, prepared.spec.data, prepared.table, names, texts):
        if (frame := script.value_of("table", *way)) is None:
            continue
        lines = list(way)
        if len(frame) != prepared.table.row_count:
            frame = frame.dropna(how="all", ignore_index=True)
            lines += [
                "# Empty rows are no data.",
                'table = table.dropna(how="all", ignore_index=True)',
            ]
        if len(frame) != prepared.table.row_count:
            continue
        script.variables["table"] = frame
        conversions = {column.name: _conversion(script, table, column) for column in columns}
        if None not in conversions.values():
            changes = [
                f"{cells(n)} = {code}" for n, code in conversions.items() if code != cells(n)
            ]
            why = "# Turn what is written in these cells into values to compute with."
            return [*lines, *([why, *changes] if changes else [])]
        misread = misread or next(name for name, code in conversions.items() if code is None)
    if misread is None:
        part = f"the reading of {prepared.table.label}: pandas does not find the same rows"
        raise refusal(part, _AS_CSV, ("data",))
    part = f"the reading of {quoted(misread)}: pandas does not find the same values"
    raise refusal(part, _AS_CSV, prepared.entries[misread].key())


def _conversion(script: Script, table: ScriptTable, column: Column) -> str | None:
    prepared, starts = table.compiled.prepared, [cells(column.name)]
    if markers := gap_markers(prepared.spec, prepared.entries[column.name]):
        # Among words, pandas keeps a number as text.
        for spelt in (markers, list(dict.fromkeys([*markers, *map(str, markers)]))):
            starts.append(f"{starts[0]}.replace({literal(spelt)}, np.nan)")
    conversions = _CONVERSIONS.get(column.type.name, _levels)
    tries = (code for start in starts for code in conversions(start, column))
    return next((code for code in tries if table.agrees(column, script.value_of(code))), None)


def _write_formulas(
    script: Script, table: ScriptTable, raw: list[Column], reads: dict[str, Any]
) -> None:
    """Those that features need go in a function, since new rows need them too."""
    prepared, plan = table.compiled.prepared, table.compiled.plan
    formulas, texts = ColumnFormulas(raw, table.code_for), formulas_of(prepared.spec)
    lines = {
        name: f"{cells(name)} = {formulas.code(name, texts[name], reads[name])}" for name in reads
    }
    shared = [lines.pop(one.name) for one in plan.formulas_for(plan.features)]
    if shared:
        table.derives_features = True
        why = '"""Add the features that are computed from a row, be it old or new."""'
        body = function("derive(table)", why, "table = table.copy()", *shared, "return table")
        script.add_and_run(body, part="the formulas")
    if reads:
        why = "# A formula reads only its own row, so it is safe to compute before the split."
        derive = "table = derive(table)" if shared else ""
        script.add_and_run(why, derive, *lines.values(), part="the formulas")
    for name in reads:
        if not table.agrees(prepared.table[name], script.variables["table"][name]):
            part = f"the formula of {quoted(name)}: pandas gives other values"
            raise refusal(part, "compute it in the file", prepared.entries[name].key("formula"))


def _row_filters(table: ScriptTable) -> Iterator[str]:
    prepared, tests, required = table.compiled.prepared, [], []
    for name, entry in prepared.entries.items():
        if entry.settings.keep:
            tests += _tests(table, prepared.table[name], entry.settings.keep)
        if name in prepared.table and np.isnan((column := prepared.table[name]).values).any():
            required += [name] if gap_rule_name(prepared.spec, entry, column) == "drop" else []
    if tests:
        yield "# Keep only the rows that the model is meant for."
        yield from (f"table = table[{test}]" for test in tests)
    if required:
        yield "# Leave out the rows that lack one of these values, rather than guess it."
        yield f"table = table.dropna(subset={literal(required)})"


def _tests(table: ScriptTable, column: Column, keep: Keep) -> list[str]:
    def code_for(written: Any) -> str:
        return table.code_for(column, value_in(column, written, ()))

    code, tests = cells(column.name), []
    if keep.values is not None and column.type.has_levels:
        codes = (label_code(column.levels, text_of(value)) for value in keep.values)
        kept = [table.code_for(column, one) for one in codes if one is not None]
        tests.append(f"{code}.isin([{', '.join(kept)}])")
    elif keep.values is not None:
        tests.append(f"{code}.isin([{', '.join(map(code_for, keep.values))}])")
    if keep.min is not None:
        tests.append(f"{code} >= {code_for(keep.min)}")
    if type(keep.max) is datetime.date:  # The whole of that day is kept.
        tests.append(f"{code} < {table.code_for(column, value_in(column, keep.max, ()) + DAY)}")
    elif keep.max is not None:
        tests.append(f"{code} <= {code_for(keep.max)}")
    return tests or [f"{code}.notna()"]
