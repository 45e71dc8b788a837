"""Reading the columns that the spec uses, with the types that it gives them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.category import CATEGORY, as_category
from specnet.columns.cells import Markers
from specnet.columns.number import NUMBER
from specnet.columns.protocol import ColumnType, Request
from specnet.columns.registry import type_named
from specnet.columns.stored import stored
from specnet.columns.table import Column, Table
from specnet.columns.typing import type_column, type_table
from specnet.compiler.prepare.deriving import with_formulas
from specnet.compiler.prepare.entries import Entry, names_an_id, resolve_entries
from specnet.compiler.prepare.rows import select_rows
from specnet.compiler.prepare.settings import unsuited_settings
from specnet.diagnostics import Diagnostic, Problems, errors
from specnet.diagnostics.wording import quoted
from specnet.io.cells import Cells
from specnet.io.memory import streaming_memory
from specnet.parsing import dates
from specnet.parsing.names import Names
from specnet.records.arrays import Floats, Mask, Rows
from specnet.spec.base import Cell
from specnet.spec.column_types import types_with
from specnet.spec.columns import LevelEncoding, NGrams
from specnet.spec.root import Spec

_FOR_LEVELS = [{"category"}, {"category", "text"}]


def gap_markers(spec: Spec, entry: Entry) -> tuple[Cell, ...]:
    return (*spec.data.missing_values, *entry.settings.missing_values)


def split_column(spec: Spec, names: list[str]) -> str | None:
    return None if spec.split.by is None else Names(names).find(spec.split.by)


def load_table(
    spec: Spec, cells: Cells, *, every_column: bool = False, may_stream: bool = False
) -> Table:
    entries = resolve_entries(spec, cells.names, Problems())
    names, by = Names(cells.names), split_column(spec, cells.names)

    def request_for(name: str) -> Request:
        entry = entries[name]
        format = entry.settings.format
        is_typed = every_column or name == by or _is_used(entry) or name in cells.unnamed
        is_spare = _may_flatter(spec) and not is_typed and not names.is_repeated(name)
        return Request(
            type=_declared_type(spec, entry, is_split_column=name == by),
            markers=Markers(gap_markers(spec, entry)),
            format=format if format is None or dates.is_valid_format(format) else dates.ISO,
            unit=entry.settings.unit,
            typed=is_typed,
            verbatim=entry.role == "id" or (is_spare and names_an_id(name)),
            if_dates=is_spare,
            wants_levels=_wants_levels(entry),
            is_target=entry.role == "target",
        )

    def memory_for(needed: float) -> int | None:
        return streaming_memory(needed, spec.train.memory_bytes) if may_stream else None

    return completed(spec, type_table(cells, request_for, memory_for), entries)


def completed(spec: Spec, typed: Table, entries: dict[str, Entry]) -> Table:
    """A typed table with its formulas, its two-class targets and the ids that a split may need."""
    table = with_formulas(spec, typed, entries)
    rows = _kept_rows(spec, table, entries)
    columns = [
        as_category(column) if _is_two_class_target(entries[column.name], column, rows) else column
        for column in table.columns
    ]
    spare = [*table.spare, *(_repeated_ids(table) if _may_flatter(spec) else ())]
    ids = {name: text for name, text in table.verbatim.items() if entries[name].role == "id"}
    return replace(table, columns=columns, spare=spare, verbatim=ids)


def _may_flatter(spec: Spec) -> bool:
    return spec.split.method in (None, "random", "stratified")


def _repeated_ids(table: Table) -> Iterator[Column]:
    """Typing millions of different ids would be slow, so Arrow counts them first."""
    typed = {column.name for column in [*table.columns, *table.spare]}
    for name, text in table.verbatim.items():
        if name in typed:
            continue
        if table.memory:  # Too many to count, or to keep: a hash stands for each.
            yield Column(name, NUMBER, stored(len(text), partial(_hashed, text)))
        elif pc.count_distinct(text).as_py() < len(text) - text.null_count:
            yield type_column(name, text, table.place)


def _hashed(texts: pa.ChunkedArray, rows: Rows) -> Floats:
    from pandas.util import hash_array

    ids = pc.utf8_trim_whitespace(texts.take(rows)).fill_null("").to_numpy()
    return np.where(ids == "", np.nan, hash_array(ids, categorize=False) >> 12)  # 52 bits fit.


def column_problems(spec: Spec, table: Table, entries: dict[str, Entry]) -> Iterator[Diagnostic]:
    names, by = Names(table.names), split_column(spec, table.names)
    for name, entry in entries.items():
        if names.is_repeated(name) and (entry.role != "ignore" or _is_used(entry) or name == by):
            yield errors.COLUMN_MISMATCH(
                f"{table.label} has more than one column named {quoted(name)}",
                'rename one of them, give all columns `names` under [data], or set role = "ignore"',
                entry.key(),
            )
        elif _is_used(entry) or name == by:
            format = entry.settings.format
            if format is not None and not dates.is_valid_format(format):
                message = f"{quoted(format)} is not a date format"
                yield errors.BAD_VALUE(message, 'write it like "%d/%m/%Y"', entry.key("format"))
            elif problem := table[name].problem:
                yield replace(problem, key=entry.key())
            yield from unsuited_settings(entry, table[name].type.name)


def _is_used(entry: Entry) -> bool:
    has_use = entry.is_source or entry.settings.keep is not None
    return has_use or entry.role in ("feature", "target", "weight")


def _wants_levels(entry: Entry) -> bool:
    choices = entry.settings.encoding, entry.settings.missing
    return any(one and set(types_with(one.type)) in _FOR_LEVELS for one in choices)


def _declared_type(spec: Spec, entry: Entry, *, is_split_column: bool) -> ColumnType | None:
    settings = entry.settings
    implied = (types_with(key) for key in sorted(settings.model_fields_set))
    if name := settings.type or next((suited[0] for suited in implied if suited), None):
        return type_named(name)
    if isinstance(settings.encoding, NGrams):
        return type_named(types_with(settings.encoding.type)[0])
    if is_split_column and spec.split.method == "column":
        return CATEGORY
    if isinstance(settings.encoding, LevelEncoding) and entry.role == "target":
        return CATEGORY
    is_time = is_split_column and spec.split.method == "time"
    is_usual = entry.role == "feature" and not is_time
    return type_named(spec.defaults.type) if spec.defaults.type and is_usual else None


def _kept_rows(spec: Spec, table: Table, entries: dict[str, Entry]) -> Mask | None:
    """Any fault in `keep` is reported later."""
    if any(entry.settings.keep for entry in entries.values()):
        with Problems().gathering():
            return select_rows(spec, table, entries, Problems())[0]
    return None


def _is_two_class_target(entry: Entry, column: Column, rows: Mask | None) -> bool:
    if entry.role != "target" or entry.settings.type or not column.type.is_amount:
        return False
    keep = entry.settings.keep
    has_bounds = keep and (keep.min, keep.max) != (None, None)  # They are for numbers.
    return len(column.distinct(None if has_bounds else rows, most=2)) == 2
