"""New rows for a run: a table, or a spec that stands for its `[data]`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from specnet.columns.cells import Markers, is_numeric
from specnet.diagnostics import Problems
from specnet.io.cells import Batch, Cells
from specnet.io.formats.columnar import wary_of_commas
from specnet.io.formats.expected import Expected
from specnet.io.locating import local_paths
from specnet.io.reader import TableLike, named_like, open_like
from specnet.observer import Observer
from specnet.parsing.levels import as_text, level_of, text_of
from specnet.parsing.names import Names
from specnet.parsing.numbers import parse_number
from specnet.records.plan import Plan
from specnet.spec.data import Data, Reading
from specnet.spec.loading import LoadedSpec, is_spec_path, load_spec
from specnet.spec.root import Spec

type DataLike = TableLike | Spec
"""A path that ends in `.toml` is a spec. A dict is always a row."""


def open_rows(
    plan: Plan, data: DataLike | Data, reading: Reading | None, observer: Observer, *, strict: bool
) -> AbstractContextManager[Cells]:
    expected = _expected(plan, strict=strict)
    if isinstance(data, Spec) or is_spec_path(data):
        return _open_spec(load_spec(data), reading or Reading(), expected, plan, observer)
    return open_like(data, reading, expected)


def files_behind(data: str | os.PathLike[str]) -> list[Path]:
    """The files on this machine that the rows come from, and any spec that names them."""
    if not is_spec_path(data):
        return local_paths(os.fspath(data))
    loaded = load_spec(data)
    tables = (found for path in loaded.spec.data.paths for found in local_paths(path))
    return [*loaded.files, *tables]


def _expected(plan: Plan, *, strict: bool) -> Expected:
    @cache
    def known_cells() -> set[str]:  # Most files never need them, and there may be millions.
        return {
            level_of(text_of(cell))
            for column in (*plan.features, *plan.targets, *plan.sources)
            for cell in (*column.levels, *column.missing_values)
        }

    return Expected(
        features=[column.name for column in plan.raw_features],
        targets=[column.name for column in plan.raw_columns(plan.targets)],
        reading=Reading(**dict(plan.reading)),
        replaced_header=plan.replaced_header,
        is_known_cell=lambda cell: level_of(cell) in known_cells(),
        strict=strict,
    )


@contextmanager
def _open_spec(
    loaded: LoadedSpec, reading: Reading, expected: Expected, plan: Plan, observer: Observer
) -> Iterator[Cells]:
    from specnet.compiler.static import source_problems

    written = loaded.spec.data
    with loaded.locating():
        # The rest of the spec is not used, so its faults do not matter.
        faults = [one for one in loaded.problems if (one.key or ())[:1] in ((), ("data",))]
        Problems([*(faults or source_problems(written)), *loaded.unset_variables]).raise_any()
        own = reading.reading(**dict(written.reading()))
        with _open_data(loaded, own, expected, observer) as cells:
            known = {cell for column in plan.raw_features for cell in column.missing_values}
            markers = [cell for cell in written.missing_values if cell not in known]
            yield _blanked(cells, Markers(markers), expected) if markers else cells


@contextmanager
def _open_data(
    loaded: LoadedSpec, reading: Reading, expected: Expected, observer: Observer
) -> Iterator[Cells]:
    from specnet.plugins.datasets import open_dataset
    from specnet.plugins.lookup import find_dataset

    if loaded.spec.data.source is None:
        with open_like(loaded.spec.data, reading, expected, loaded.scrub) as cells:
            yield cells
        return
    with open_dataset(find_dataset(loaded.spec.data, observer.warn)) as cells:
        decimal = reading.decimal or expected.reading.decimal
        yield named_like(wary_of_commas(cells, decimal), expected)


def _blanked(cells: Cells, markers: Markers, expected: Expected) -> Cells:
    """With gaps for the `missing_values` that only the new rows' spec has."""
    used = set(map(Names(cells.names).find, [*expected.features, *expected.targets]))

    def blank(array: pa.Array) -> pa.Array:
        texts = as_text(array)
        marked = [
            text
            for text in texts.drop_null().unique().to_pylist()
            if level_of(text) in markers.texts or parse_number(text) in markers.numbers
        ]
        cells = array if is_numeric(array) else texts
        return (
            pc.if_else(pc.is_in(texts, pa.array(marked, texts.type)), None, cells)
            if marked
            else array
        )

    def blanked(batch: Batch) -> Batch:
        pairs = zip(cells.names, batch.arrays, strict=True)
        return replace(batch, arrays=[blank(x) if name in used else x for name, x in pairs])

    return replace(cells, batches=map(blanked, cells.batches))
